"""All operations' events in one order, with a cursor that skips none. Facts come between them for a reader who asks.

A sequence would number an event before its transaction commits, so a reader could pass a number that appears later.
Here events are numbered after they commit, by one numberer at a time.
"""

from collections.abc import Sequence
from typing import Literal, overload

from remit.core.data import Data
from remit.ledger.records import Event, Fact, PlainKey
from remit.postgres.database import Database, Sql, Transaction

_LOCK = 0x72656D69745F65
BATCH = 1_000
_SELECT = """select e.operation_id, e.seq, e.type, e.actor, e.reason, e.at, e.position, o.key, o.team, o.effect,
                 o.tenant, '{table}' = 'facts' as is_fact
             from remit.{table} e join remit.operations o on o.id = e.operation_id"""
_EVENTS, _FACTS = (_SELECT.format(table=table) for table in ("events", "facts"))
_HEAD = "greatest((select max(position) from remit.events), (select max(position) from remit.facts), 0)"


class _Routed(Data):
    """Enough about the operation to route its event."""

    key: PlainKey
    team: str
    effect: str
    tenant: str | None = None


class FeedEvent(_Routed, Event):
    """An operation's event, with enough about the operation to route it."""


class FeedFact(_Routed, Fact):
    """It has no `seq`, and is not for a `Reducer`."""


async def number(db: Database) -> bool:
    """Number a batch of committed events. Returns whether there were any."""
    if not await db.value(
        """select exists (select from remit.events where position is null)
               or exists (select from remit.facts where position is null)"""
    ):
        return False

    async def in_turn(tx: Transaction) -> None:
        # A statement of its own, so that the next one's snapshot includes the previous numberer's work.
        await tx.execute("select pg_advisory_xact_lock($lock)", lock=_LOCK)
        # Whole operations are taken, and a running maximum orders them, since the clock can step back.
        await tx.execute(
            f"""with chosen as (
                    (select operation_id, at from remit.events where position is null order by at limit $batch)
                    union all (select operation_id, at from remit.facts where position is null order by at limit $batch)
                    order by at limit $batch
                ), waiting as (
                    select operation_id, seq, fact, max(at) over (partition by operation_id order by seq, fact) as at
                    from (
                        select operation_id, seq, 0 as fact, at from remit.events
                        where position is null and operation_id = any(array(select operation_id from chosen))
                        union all select operation_id, seq, number, at from remit.facts
                        where position is null and operation_id = any(array(select operation_id from chosen))) each
                ), numbered as (
                    select *, {_HEAD} + row_number() over (order by at, operation_id, seq, fact) as n from waiting
                ), facts as (update remit.facts set position = n from numbered where number = fact)
                update remit.events e set position = n from numbered
                where (e.operation_id, e.seq, 0) = (numbered.operation_id, numbered.seq, fact)""",
            batch=BATCH,
        )

    await db.atomically(in_turn)
    return True


async def head(sql: Sql) -> int:
    position: int = await sql.value(f"select {_HEAD}")
    return position


@overload
async def after(sql: Sql, position: int, facts: Literal[False] = False) -> list[tuple[int, FeedEvent]]: ...
@overload
async def after(sql: Sql, position: int, facts: bool) -> Sequence[tuple[int, FeedEvent | FeedFact]]: ...
async def after(sql: Sql, position: int, facts: bool = False) -> Sequence[tuple[int, FeedEvent | FeedFact]]:
    page = "where position > $after order by position limit $batch"
    query = (
        f"({_EVENTS} {page}) union all ({_FACTS} {page}) order by position limit $batch"
        if facts
        else f"{_EVENTS} {page}"
    )
    return [
        (row["position"], (FeedFact if row["is_fact"] else FeedEvent).model_validate(dict(row)))
        for row in await sql.rows(query, after=position, batch=BATCH)
    ]


async def of(sql: Sql, operation_ids: Sequence[str]) -> dict[str, list[FeedEvent]]:
    """These operations' events so far, exactly as the feed gives them."""
    found: dict[str, list[FeedEvent]] = {each: [] for each in operation_ids}
    for row in await sql.rows(f"{_EVENTS} where operation_id = any($ids) order by e.seq", ids=operation_ids):
        found[row["operation_id"]].append(FeedEvent.model_validate(dict(row)))
    return found
