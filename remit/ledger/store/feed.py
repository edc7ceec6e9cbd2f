"""All operations' events in one order, with a cursor that skips none.

A sequence would number an event before its transaction commits, so a reader could pass a number that appears later.
Here events are numbered after they commit, by one numberer at a time.
"""

from collections.abc import Sequence

from remit.ledger.records import Event
from remit.postgres.database import Database, Sql, Transaction

_LOCK = 0x72656D69745F65
BATCH = 1_000
_SELECT = "select e.*, o.key, o.team, o.effect from remit.events e join remit.operations o on o.id = e.operation_id"


class FeedEvent(Event):
    """An operation's event, with enough about the operation to route it."""

    key: str
    team: str
    effect: str


async def number(db: Database) -> bool:
    """Number a batch of committed events. Returns whether there were any."""
    if not await db.value("select true from remit.events where position is null limit 1"):
        return False

    async def in_turn(tx: Transaction) -> None:
        # A statement of its own, so that the next one's snapshot includes the previous numberer's work.
        await tx.execute("select pg_advisory_xact_lock($lock)", lock=_LOCK)
        # Whole operations are taken, and a running maximum orders them, since the clock can step back.
        await tx.execute(
            """with waiting as (
                   select operation_id, seq, max(at) over (partition by operation_id order by seq) as at
                   from remit.events where position is null and operation_id = any(array(
                       select operation_id from remit.events where position is null order by at limit $batch))
               ), numbered as (
                   select operation_id, seq, row_number() over (order by at, operation_id, seq) as n from waiting
               )
               update remit.events e set position = n + (select coalesce(max(position), 0) from remit.events)
               from numbered where (e.operation_id, e.seq) = (numbered.operation_id, numbered.seq)""",
            batch=BATCH,
        )

    await db.atomically(in_turn)
    return True


async def head(sql: Sql) -> int:
    position: int = await sql.value("select coalesce(max(position), 0) from remit.events")
    return position


async def after(sql: Sql, position: int) -> list[tuple[int, FeedEvent]]:
    rows = await sql.rows(
        f"{_SELECT} where position > $after order by position limit $batch", after=position, batch=BATCH
    )
    return [(row["position"], FeedEvent.model_validate(dict(row))) for row in rows]


async def of(sql: Sql, operation_ids: Sequence[str]) -> dict[str, list[FeedEvent]]:
    """These operations' events so far, exactly as the feed gives them."""
    found: dict[str, list[FeedEvent]] = {each: [] for each in operation_ids}
    for row in await sql.rows(f"{_SELECT} where operation_id = any($ids) order by seq", ids=operation_ids):
        found[row["operation_id"]].append(FeedEvent.model_validate(dict(row)))
    return found
