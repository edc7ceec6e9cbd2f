"""An effect's `concurrency` and `rate`, across all workers. What finds no slot is parked until there is room."""

from collections.abc import Callable, Sequence
from datetime import timedelta

from remit.ledger.records import Progress
from remit.ledger.retries import LEASE, Limits
from remit.ledger.rows import Snapshot
from remit.ledger.store.operations import DUE_CHANNEL
from remit.postgres.database import Sql, Transaction

_MOST_AT_ONCE = 100

_ROOM = """
    select least($concurrency - count(*) filter (where until > clock_timestamp()),
                 $count - count(*) filter (where taken_at > clock_timestamp() - $per::interval), $most) as room,
           min(taken_at) filter (where taken_at > clock_timestamp() - $per::interval) + $per as opens
    from remit.slots where team = $team and effect = $effect"""


def _about(team: str, effect: str, limits: Limits | None) -> dict[str, object]:
    return {"team": team, "effect": effect, "most": _MOST_AT_ONCE, **vars(limits or Limits())}


async def take(tx: Transaction, op: Snapshot, limits: Limits) -> bool:
    """A slot for the operation's next attempt, if there is room."""
    # A statement of its own, so that the count below includes the previous taker's slot.
    await tx.execute("select pg_advisory_xact_lock(1936486260, hashtext($name))", name=f"{op.team}/{op.effect}")
    return bool(
        await tx.value(
            f"""with gone as (
                    delete from remit.slots where team = $team and effect = $effect and until <= now()
                      and taken_at <= now() - $per::interval and (operation_id, attempt) <> ($id, $attempt))
                insert into remit.slots
                select $id, $attempt, $team, $effect, clock_timestamp(), clock_timestamp() + $lease
                from ({_ROOM} and (operation_id, attempt) <> ($id, $attempt)) free where room > 0
                on conflict (operation_id, attempt) do update set taken_at = excluded.taken_at, until = excluded.until
                returning true""",
            id=op.id,
            attempt=op.attempts + 1,
            lease=LEASE,
            **_about(op.team, op.effect, limits),
        )
    )


async def renew(sql: Sql, held: Sequence[tuple[str, int]]) -> None:
    await sql.execute(
        """update remit.slots set until = clock_timestamp() + $lease
           where (operation_id, attempt) in (select * from unnest($ids::text[], $attempts::integer[]))
             and until > '-infinity'""",
        ids=[operation_id for operation_id, _ in held],
        attempts=[attempt for _, attempt in held],
        lease=LEASE,
    )


async def release(sql: Sql, operation_id: str, attempt: int) -> None:
    """Its call has ended. The slot still counts toward the rate."""
    await sql.execute(
        """with freed as (
               update remit.slots set until = '-infinity' where operation_id = $id and attempt = $attempt
               returning team, effect)
           select pg_notify($channel, '') from freed
           where exists (select from remit.operations o
                         where (o.team, o.effect) = (freed.team, freed.effect) and throttled)""",
        id=operation_id,
        attempt=attempt,
        channel=DUE_CHANNEL,
    )


async def park(tx: Transaction, op: Snapshot) -> Progress:
    await tx.execute(
        """with parked as (
               update remit.operations set throttled = true, sending = false, held = false, due_at = null
               where id = $id)
           select pg_notify($channel, '')""",
        id=op.id,
        channel=DUE_CHANNEL,
    )
    return Progress(state=op.state, deferred=True)


async def let_go(sql: Sql, team: str, limits_of: Callable[[str], Limits | None]) -> timedelta | None:
    """Make due as many of the parked as there is room for, oldest first. Returns how soon a rate will have more."""
    effects = await sql.rows(
        """with recursive effects as (
               select min(effect) as effect from remit.operations where team = $team and throttled
               union all select (select min(effect) from remit.operations
                                 where team = $team and throttled and effect > effects.effect)
               from effects where effect is not null)
           select effect from effects where effect is not null""",
        team=team,
    )
    waits = [
        await sql.value(
            f"""with free as ({_ROOM}), let_go as (
                    update remit.operations set due_at = now() where id = any(array(
                        select id from remit.operations
                        where team = $team and effect = $effect and throttled and due_at is null
                        order by due_at, number
                        limit greatest((select room from free) - (
                            select count(*) from remit.operations
                            where team = $team and effect = $effect and throttled and due_at is not null), 0)
                        for no key update skip locked)))
                select opens - clock_timestamp() from free""",
            **_about(team, row["effect"], limits_of(row["effect"])),
        )
        for row in effects
    ]
    return min((wait for wait in waits if wait is not None), default=None)
