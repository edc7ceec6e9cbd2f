"""When each operation is next looked at, and which of those that are due to offer to a worker now."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime, timedelta

from remit.ledger.records import Progress
from remit.ledger.rows import OperationRow, Snapshot
from remit.postgres.database import Sql, Transaction

OLDEST, NEWEST = 6, 2
"""For each effect, how many due operations are on offer at once. The newest are most likely to be waited for."""


def progress(op: OperationRow, wait: timedelta | None) -> Progress:
    return Progress(state=op.state, settled=op.settled, seconds=None if wait is None else wait.total_seconds())


async def rest(tx: Transaction, op: Snapshot, until: datetime | None = None) -> Progress:
    await tx.execute(
        "update remit.operations set due_at = $until, sending = false, held = false, throttled = false where id = $id",
        id=op.id,
        until=until,
    )
    return progress(op, None if until is None else until - op.now)


async def defer(tx: Transaction, op: Snapshot, *, held: bool) -> Progress:
    """Leave it to the sweeper, which offers it again when sending is resumed or its effect has room."""
    await tx.execute(
        """update remit.operations
           set held = $held, sending = false, throttled = false, due_at = case when not $held then $now::timestamptz end
           where id = $id""",
        id=op.id,
        held=held,
        now=op.now,
    )
    return Progress(state=op.state, deferred=True)


@dataclass(frozen=True)
class Offer:
    fresh: list[tuple[str, str]]
    """The id and key of each operation to wake."""
    more: bool
    """Some are due, so it is worth asking again soon."""


async def offer(sql: Sql, team: str, busy: Collection[str]) -> Offer:
    """A few of each effect's due operations, so that a backlog never fills the workers' queue.

    Those on offer keep their places until a worker takes them up. One that is not taken up within five seconds is
    offered again, from the back.
    """
    row = await sql.one(
        """with recursive effects as (
               select min(effect) as effect from remit.operations where team = $team and due_at is not null
               union all select (select min(effect) from remit.operations
                                 where team = $team and due_at is not null and effect > effects.effect)
               from effects where effect is not null
           ), due as (
               select id from effects, lateral (
                   (select id from remit.operations where team = $team and effect = effects.effect and due_at <= now()
                    order by due_at limit $oldest)
                   union (select id from remit.operations
                          where team = $team and effect = effects.effect and due_at <= now()
                          order by due_at desc limit $newest)) ends
               where effect <> all($busy)
           ), woken as (
               update remit.operations
               set woken_at = clock_timestamp(), due_at = case when woken_at >= due_at then now() else due_at end
               where id = any(array(
                   select id from remit.operations where id = any(array(select id from due)) and due_at <= now()
                     and (woken_at is null or woken_at < due_at or woken_at < now() - interval '5 seconds')
                   for no key update skip locked))
               returning id, split_part(key, chr(31), 1) as key
           ), resumed as (
               update remit.operations set held = false, due_at = now() where id = any(array(
                   select id from remit.operations
                   where team = $team and held and id not in (select id from due)
                     and not (select paused from remit.installation)
                     and not exists (select from remit.paused_tenants p where p.tenant = operations.tenant)
                   order by number limit 100 for no key update skip locked))
               returning id
           )
           select array(select array[id, key] from woken) as fresh,
                  exists (select from due) or exists (select from resumed) as more""",
        team=team,
        busy=list(busy),
        oldest=OLDEST,
        newest=NEWEST,
    )
    return Offer([(operation_id, key) for operation_id, key in row["fresh"]], row["more"])
