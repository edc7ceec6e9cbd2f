"""An operation's row: reading it, locking it, and making it due."""

import secrets
from collections.abc import Sequence
from datetime import timedelta

from remit.errors import NotFound
from remit.ledger.outcomes import Outcome, outcome_of
from remit.ledger.rows import OperationRow, Snapshot, TicketRow
from remit.postgres.database import Sql, Transaction

DUE_CHANNEL = "remit_due"
GRACE = timedelta(seconds=5)
"""How long whoever made an operation ready has to start on it before the sweeper does."""

_SNAPSHOT = """
    select o.*, i.id::text as installation, clock_timestamp() as now,
        i.paused or exists (select from remit.paused_tenants where tenant = o.tenant) as paused,
        k.frozen or not o.settled and exists (
            select from remit.operations x where x.key = o.key and not x.released and x.external and x.queued
              and x.number > o.number) as frozen,
        remit.in_doubt(o.id) as doubt, tried.first_sent, tried.last_deadline,
        earlier.key as lacks, coalesce(earlier.status in ('failed', 'rejected'), false) as lacks_for_good,
        case when o.undoes_key is not null then remit.standing(o.undoes_key) end as target,
        own.ticket as undoes_ticket,
        exists (
            select from remit.operations x
            where o.queued and x.key = o.key and not x.released and (not x.settled or x.contradicted)
              and coalesce(x.place, x.number) < coalesce(o.place, o.number)
            union all select from remit.operations x
            where x.key = o.undoes_key and x.id <> o.id and x.id is distinct from o.decision_id
              and (x.contradicted or not x.settled and (
                  x.state = 'unknown' or x.kind = 'decision' and x.state = 'started' or remit.in_doubt(x.id)
                  or own.ticket is null and coalesce(x.place, x.number) < coalesce(o.place, o.number)))
            union all select from remit.operations x where x.key in (o.key, o.undoes_key) and x.undoing
            union all select from remit.operations x
            where x.undoes_key = o.key and x.id <> o.id and (x.contradicted or not x.settled)
              and (x.contradicted or remit.in_doubt(x.id))
        ) as behind
    from remit.operations o join remit.keys k using (key) cross join remit.installation i
    cross join lateral (
        select min(started_at) as first_sent, max(deadline) as last_deadline
        from remit.attempts where operation_id = o.id) tried
    left join lateral (
        select operation_id as ticket from remit.tickets
        where compensation_id = o.id and o.undoes_key is not null limit 1) own on true
    left join lateral (
        select t.key, remit.status(t) as status from remit.tickets mine
        join remit.tickets before on before.decision_id = mine.decision_id and before.position < mine.position
        join remit.operations t on t.id = before.operation_id
        where mine.operation_id = o.id and mine.decision_id = o.decision_id and not remit.fulfilled(t, o.decision_id)
        order by before.position limit 1) earlier on true
    where o.id = $id for no key update of o"""


def new_id() -> str:
    return "op_" + secrets.token_hex(10)


def not_found(operation_id: str) -> NotFound:
    return NotFound(f'There is no operation "{operation_id}". List them with `remit ops list`.')


async def get(sql: Sql, operation_id: str) -> OperationRow:
    row = await sql.row("select * from remit.operations where id = $id", id=operation_id)
    if row is None:
        raise not_found(operation_id)
    return OperationRow.of(row)


async def lock(tx: Transaction, operation_id: str) -> Snapshot:
    """Lock its key and the key that it undoes, then read it: a statement sees only what was committed before it."""
    await tx.execute(
        """select from remit.keys where key = any(array(
               select unnest(array[key, undoes_key]) from remit.operations where id = $id))
           order by key for no key update""",
        id=operation_id,
    )
    row = await tx.row(_SNAPSHOT, id=operation_id)
    if row is None:
        raise not_found(operation_id)
    return Snapshot.of(row)


async def lock_keys(tx: Transaction, in_order: Sequence[str]) -> tuple[str, list[str]]:
    """Returns the installation's id, and those of the keys that are frozen."""
    row = await tx.one(
        """with locked as (
               insert into remit.keys (key) select unnest($keys::text[])
               on conflict (key) do update set frozen = keys.frozen returning *)
           select id::text, array(select key from locked where frozen) as frozen from remit.installation""",
        keys=list(dict.fromkeys(in_order)),
    )
    return row["id"], row["frozen"]


async def nudge(sql: Sql, operation_ids: Sequence[str]) -> None:
    """Have a worker look at these now. An attempt in flight keeps its lease."""
    await sql.execute(
        """with due as (update remit.operations set due_at = clock_timestamp() where id = any($ids) and not sending)
           select pg_notify($channel, '')""",
        ids=operation_ids,
        channel=DUE_CHANNEL,
    )


async def tickets(sql: Sql, decision_id: str) -> list[TicketRow]:
    rows = await sql.rows(
        """select o.*, t.position, t.compensation, t.compensation_id,
               remit.fulfilled(o, t.decision_id) as fulfilled, remit.in_doubt(o.id) as doubt
           from remit.tickets t join remit.operations o on o.id = t.operation_id
           where t.decision_id = $id order by t.position""",
        id=decision_id,
    )
    return [TicketRow.of(row) for row in rows]


async def with_tickets(tx: Transaction, op: OperationRow) -> list[OperationRow]:
    """An operation and, if it is a decision, the tickets that share its approval. All are locked."""
    owned = await tickets(tx, op.id) if op.kind == "decision" else []
    return [op, *[await lock(tx, ticket.id) for ticket in owned if ticket.decision_id == op.id]]


async def outcome(sql: Sql, op: OperationRow, *, duplicate: bool = False) -> Outcome:
    return outcome_of(op, duplicate=duplicate, tickets=await tickets(sql, op.id) if op.kind == "decision" else ())
