"""An operation's row: locking it, the one transition function, and the news that a transition sends out."""

import secrets
from collections.abc import Sequence
from datetime import timedelta

from remit.core.data import Json, JsonObject
from remit.errors import NotFound
from remit.ledger.outcomes import Outcome
from remit.ledger.records import Operation, outcome_of
from remit.ledger.states import FAILURES, SUCCESSES, TERMINAL, State
from remit.postgres.database import AsJson, Row, Sql, Transaction

DUE_CHANNEL = "remit_due"
GRACE = timedelta(seconds=5)
"""How long whoever made an operation ready has to start on it before the sweeper does."""


def new_id() -> str:
    return "op_" + secrets.token_hex(10)


def view(row: Row) -> Operation:
    return Operation.model_validate(dict(row))


async def lock(tx: Transaction, operation_id: str) -> Row:
    """The operation, with its key's row and then its own locked."""
    await tx.execute(
        "select from remit.keys where key = (select key from remit.operations where id = $1) for no key update",
        operation_id,
    )
    row = await tx.row(
        """select o.*, k.frozen, i.paused, i.id::text as installation, clock_timestamp() as now
           from remit.operations o join remit.keys k using (key), remit.installation i
           where o.id = $1 for no key update of o""",
        operation_id,
    )
    if row is None:
        raise NotFound(f'There is no operation "{operation_id}". List them with `remit ops list`.')
    return row


async def move(
    tx: Transaction,
    operation_id: str,
    state: State,
    *,
    by: str | None = None,
    reason: str | None = None,
    result: Json = None,
    release: bool = False,
    due_in: timedelta | None = None,
    replaced: bool = False,
) -> Row:
    """Change an operation's state. Triggers refuse an illegal change, and log a legal one as the next event.

    `replaced` keeps the change from those who asked, because another operation takes over their request.
    """
    row = await tx.one(
        """update remit.operations
           set state = $2, actor = $3, reason = $4, result = $5, released = $6, sending = false,
               due_at = clock_timestamp() + $7
           where id = $1 returning *""",
        *(operation_id, state, by, reason, None if result is None else AsJson(result)),
        *(release or state in FAILURES, due_in),
    )
    if state in SUCCESSES and row["compensates"]:
        await tx.execute(
            "update remit.operations set released = true, compensated = true where id = $1", row["compensates"]
        )
    if state in TERMINAL or state == "unknown":
        await announce(tx, row, replaced=replaced)
    return row


async def announce(tx: Transaction, row: Row, *, replaced: bool = False) -> None:
    """Tell the callers who have stopped waiting, and wake the operations that wait for this one."""
    operation = view(row)
    news = await tx.one(
        """with late as (
               select distinct conversation from remit.calls
               where operation_id = $1 and verdict <> 'conflict'
                 and (told <> $3 or told is null and waits_until < now())
           ), woken as (
               update remit.operations set due_at = clock_timestamp()
               where $4 and not settled and id = any(array(
                   select id from remit.operations where key = $2 and queued
                   union all select decision_id from remit.tickets where operation_id = $1 or compensation_id = $1))
               returning id
           )
           select array(select conversation from late) as late,
                  (select pg_notify($5, '') from woken limit 1) as woke""",
        *(operation.id, operation.key, operation.status, row["settled"], DUE_CHANNEL),
    )
    # An application that heard of a wait or a doubt must hear how it ended, even if the caller was still listening.
    followed = operation.gate or operation.previous_id or operation.state.startswith("reconciled")
    if not replaced and (news["late"] or followed or operation.status == "unknown"):
        told = await outcome(tx, operation)
        await tx.execute(
            """insert into remit.outbox (team, conversation, type, data)
               select $1, conversation, $2, $3 from unnest($4::text[]) conversation where conversation is not null""",
            *(operation.team, f"operation.{operation.status}", {"effect": operation.effect, **told}, news["late"]),
        )
        await tx.execute(
            "update remit.calls set told = $2 where operation_id = $1 and told is not null and verdict <> 'conflict'",
            *(operation.id, operation.status),
        )
        await webhook(tx, operation.team, f"operation.{operation.status}", operation_data(operation))


def operation_data(operation: Operation) -> JsonObject:
    return operation.model_dump(mode="json") | {"status": operation.status}


async def webhook(sql: Sql, team: str, kind: str, data: JsonObject) -> None:
    await sql.execute("insert into remit.outbox (team, type, data) values ($1, $2, $3)", team, kind, data)


async def nudge(sql: Sql, operation_ids: Sequence[str]) -> None:
    """Have a worker look at these now. An attempt in flight keeps its lease."""
    await sql.execute(
        """with due as (update remit.operations set due_at = clock_timestamp() where id = any($1) and not sending)
           select pg_notify($2, '')""",
        *(operation_ids, DUE_CHANNEL),
    )


async def tickets(sql: Sql, decision_id: str) -> list[Row]:
    return await sql.rows(
        """select o.*, t.position, t.compensation, t.compensation_id
           from remit.tickets t join remit.operations o on o.id = t.operation_id
           where t.decision_id = $1 order by t.position""",
        decision_id,
    )


async def outcome(sql: Sql, operation: Operation, *, duplicate: bool = False) -> Outcome:
    owned = await tickets(sql, operation.id) if operation.kind == "decision" else []
    return outcome_of(operation, duplicate=duplicate, tickets=[view(ticket) for ticket in owned])


async def with_tickets(tx: Transaction, operation: Row) -> list[Row]:
    """An operation and, if it is a decision, the tickets that share its approval. All are locked."""
    owned = await tickets(tx, operation["id"]) if operation["kind"] == "decision" else []
    ids = dict.fromkeys(ticket["id"] for ticket in owned if ticket["decision_id"] == operation["id"])
    return [operation, *[await lock(tx, each) for each in ids]]


async def withdraw(tx: Transaction, operation: Row, by: str, reason: str, *, replaced: bool = False) -> None:
    """End an operation that was never sent, with its tickets, and free their keys."""
    for row in reversed(await with_tickets(tx, operation)):
        if row["state"] == "proposed":
            # Nothing takes over a ticket, so whoever else asked for one is told.
            silent = replaced and row is operation
            await move(tx, row["id"], "rejected", by=by, reason=reason, release=True, replaced=silent)
        elif row["state"] == "approved":
            await move(tx, row["id"], "started", by=by, reason=reason)
            await move(tx, row["id"], "failed", by=by, reason=reason)
