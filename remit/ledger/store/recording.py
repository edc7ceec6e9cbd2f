"""Recording a request: one transaction writes the operation, its tickets, its first events and the caller's answer."""

from dataclasses import dataclass
from decimal import Decimal

import asyncpg

from remit.core.data import pack
from remit.errors import Conflict
from remit.ledger import records
from remit.ledger.outcomes import Outcome
from remit.ledger.records import CapUse, Edit, Proposal, Verdict
from remit.ledger.store import approvals, operations, requests
from remit.ledger.store.requests import Caller
from remit.postgres.database import Database, Row, Transaction, transaction


@dataclass
class Denied(Exception):
    """Nothing may be recorded. Raising it undoes whatever part of a decision already was."""

    outcome: Outcome
    operation_id: str | None = None


async def record(db: Database, caller: Caller, proposal: Proposal, edit: Edit | None = None) -> Row:
    """Returns the call's row. If the call is already recorded, the first record stands."""
    try:
        return await _record(db, caller, proposal, edit)
    except Denied as denied:
        if edit:
            raise Conflict(f"The edit was not made, and the original still waits. {denied.outcome.reason}") from None
        return await requests.deny(db, caller, denied.outcome, proposal, denied.operation_id)
    except (asyncpg.UniqueViolationError, Conflict):
        if recorded := await requests.find(db, caller.id):
            return recorded
        raise


@transaction("record")
async def _record(tx: Transaction, caller: Caller, proposal: Proposal, edit: Edit | None) -> Row:
    old = await approvals.supersede(tx, edit) if edit else None
    if proposal.tickets:
        await _lock_in_order(tx, [proposal, *proposal.tickets])
    previous_id = old["id"] if old else None
    undoes = old["compensates"] if old and old["key"] == proposal.key else None
    verdict, operation_id = await enter(tx, caller, proposal, previous_id=previous_id, undoes=undoes)
    if edit:
        if verdict != "new":
            raise Denied(records.refusal("An operation with that payload already exists."))
        await hand_over(tx, edit.operation_id, operation_id)
    row = await requests.accept(tx, caller, proposal.key, verdict, operation_id)
    if row["cancelled"]:
        raise Denied(records.refusal("The work was cancelled before this was recorded.", proposal.key))
    return row


async def _lock_in_order(tx: Transaction, proposals: list[Proposal]) -> None:
    """Two decisions with the same tickets or caps in another order would otherwise deadlock."""
    await tx.execute(
        """insert into remit.keys (key) select unnest($1::text[])
           on conflict (key) do update set frozen = keys.frozen where false""",
        [proposals[0].key, *sorted({proposal.key for proposal in proposals[1:]} - {proposals[0].key})],
    )
    if caps := sorted({use.name for proposal in proposals for use in proposal.caps}):
        await _lock_caps(tx, caps)


async def _lock_caps(tx: Transaction, names: list[str]) -> None:
    await tx.execute(
        """insert into remit.caps select unnest($1::text[])
           on conflict (name) do update set name = caps.name where false""",
        names,
    )


async def enter(
    tx: Transaction,
    caller: Caller,
    proposal: Proposal,
    *,
    previous_id: str | None = None,
    decision: tuple[str, bool] | None = None,
    undoes: str | None = None,
) -> tuple[Verdict, str]:
    """Admit a proposal under its key, or raise Denied. `decision` is its owner's id and whether that is gated."""
    frozen = await tx.value(
        "insert into remit.keys values ($1) on conflict (key) do update set frozen = keys.frozen returning frozen",
        proposal.key,
    )
    if frozen:
        raise Denied(records.conflict(proposal.key, "This key is frozen until a person has reviewed its record."))
    if proposal.compensates and not undoes:
        undoes = await _undoable(tx, proposal)
    newest = await _newest(tx, proposal.key, undoes)
    existing = operations.view(newest) if newest else None
    verdict = records.admit(proposal, existing, newest["sameness"] if newest else None)
    if existing and verdict != "queue":
        if not records.may_see(proposal, existing):
            raise Denied(records.conflict(proposal.key, "This key is already taken. Nothing new was done."))
        if verdict == "duplicate":
            if decision and await _being_undone(tx, existing.id):
                raise Denied(records.conflict(proposal.key, "It is being undone. Ask again once that has settled."))
            return "duplicate", existing.id
        reason = "This key is already taken by a request with other arguments. Nothing new was done."
        raise Denied(records.conflict(proposal.key, reason, existing), existing.id)

    gated = decision[1] if decision else proposal.gate is not None
    row = await _insert(tx, caller, proposal, verdict == "queue", previous_id, decision, undoes)
    if proposal.caps:
        await _lock_caps(tx, sorted({use.name for use in proposal.caps}))
    for use in proposal.caps:
        await _spend(tx, row["id"], proposal.key, use)
    for position, ticket in enumerate(proposal.tickets or ()):
        _, ticket_id = await enter(tx, caller, ticket, decision=(row["id"], gated))
        await tx.execute(
            "insert into remit.tickets (decision_id, position, operation_id, compensation) values ($1, $2, $3, $4)",
            *(row["id"], position, ticket_id, ticket.compensation and pack(ticket.compensation)),
        )
    if not gated:
        why = "Cleared by its approval rule." if proposal.cleared else None
        await operations.move(
            tx, row["id"], "approved", by="policy", reason=why, due_in=None if decision else operations.GRACE
        )
    elif not decision:
        await operations.webhook(
            tx, proposal.team, "operation.awaiting_approval", operations.operation_data(operations.view(row))
        )
    return "new", row["id"]


async def _undoable(tx: Transaction, proposal: Proposal) -> str | None:
    row = await tx.row(
        "select id, state, principal from remit.operations where key = $1 and not released and not queued",
        proposal.compensates,
    )
    if row is None or not (proposal.prepared or row["principal"] == proposal.principal):
        return None
    return row["id"] if records.status_of(row["state"]) == "succeeded" else None


async def _being_undone(tx: Transaction, operation_id: str) -> bool:
    return bool(
        await tx.value(
            """select true from remit.tickets t join remit.operations undo on undo.id = t.compensation_id
               where t.operation_id = $1 and not undo.settled limit 1""",
            operation_id,
        )
    )


async def _newest(tx: Transaction, key: str, undoes: str | None) -> Row | None:
    if undoes:
        # Booked, cancelled, booked again: the first cancellation must not make the second a duplicate.
        await tx.execute(
            """update remit.operations set released = true
               where key = $1 and compensates <> $2 and state in ('succeeded', 'reconciled_success')""",
            *(key, undoes),
        )
    return await tx.row(
        "select * from remit.operations where key = $1 and not released order by generation desc limit 1", key
    )


async def _insert(
    tx: Transaction,
    caller: Caller,
    proposal: Proposal,
    queued: bool,
    previous_id: str | None,
    decision: tuple[str, bool] | None,
    undoes: str | None,
) -> Row:
    gate = None if decision else proposal.gate
    return await tx.one(
        """insert into remit.operations (
               id, key, generation, team, effect, kind, payload, payload_hash, sameness, principal, conversation_id,
               agent, run_id, gate, expires_at, queued, previous_id, edited, decision_id, blocked, compensates, due_at)
           values ($1, $2, (select coalesce(max(generation), 0) + 1 from remit.operations where key = $2),
               $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, clock_timestamp() + $14, $15,
               $16::text, $16 is not null, $17::text, $17 is not null, $18, clock_timestamp() + $19)
           returning *""",
        *(operations.new_id(), proposal.key, proposal.team, proposal.effect),
        *("effect" if proposal.tickets is None else "decision", proposal.payload, proposal.payload_hash),
        *(proposal.sameness, proposal.principal, caller.conversation_id, caller.agent, caller.run_id),
        *(gate and gate.model_dump(mode="json"), gate and gate.expires, queued, previous_id),
        *(decision and decision[0], undoes, None if decision else operations.GRACE),
    )


async def _spend(tx: Transaction, operation_id: str, key: str, use: CapUse) -> None:
    # Two caps may share a total and differ in their window.
    await tx.execute(
        """insert into remit.cap_uses values ($1, $2, $3)
           on conflict (cap, operation_id) do update set amount = greatest(cap_uses.amount, $3)""",
        *(use.name, operation_id, use.amount),
    )
    # A decision that ended partial has spent, but only once together with its retries, which reuse what it did.
    total: Decimal = await tx.value(
        """select sum(amount) from (
               select greatest(sum(amount) filter (where whole), max(amount)) as amount from (
                   select o.id, o.key, o.sameness, o.kind, o.state, u.amount,
                       not o.settled or o.contradicted
                           or o.state in ('succeeded', 'reconciled_success') and not o.compensated as whole
                   from remit.cap_uses u join remit.operations o on o.id = u.operation_id
                   where u.cap = $1 and (not o.settled or o.contradicted or $2::interval is null
                                         or o.updated_at > clock_timestamp() - $2)) uses
               where whole or kind = 'decision' and state = 'failed' and exists (
                   select from remit.operations done
                   where done.decision_id = uses.id and not done.compensated
                     and (done.state in ('succeeded', 'reconciled_success') or done.contradicted))
               group by key, sameness) requests""",
        *(use.name, use.window),
    )
    if total > use.limit:
        left = max(use.limit - total + use.amount, Decimal(0))
        reason = f'This would exceed the cap "{use.name}" of {use.limit:f}: {use.amount:f} asked, {left:f} left.'
        raise Denied(records.refusal(reason, key))


async def next_generation(tx: Transaction, op: Row, *, by: str, reason: str, queued: bool = False) -> str:
    """An approved copy of a settled operation, which takes over its request and spends what it spent."""
    successor = operations.new_id()
    await tx.execute(
        """with made as (
               insert into remit.operations (
                   id, generation, previous_id, sendings, queued, key, team, effect, kind, payload, payload_hash,
                   sameness, principal, conversation_id, agent, run_id, edited, decision_id, blocked, compensates)
               select $2, (select max(generation) + 1 from remit.operations where key = o.key), id, sendings + 1, $3,
                   key, team, effect, kind, payload, payload_hash,
                   sameness, principal, conversation_id, agent, run_id, edited, decision_id, blocked, compensates
               from remit.operations o where id = $1)
           insert into remit.cap_uses select cap, $2, amount from remit.cap_uses where operation_id = $1""",
        *(op["id"], successor, queued),
    )
    await operations.move(tx, successor, "approved", by=by, reason=reason)
    await hand_over(tx, op["id"], successor)
    return successor


async def hand_over(tx: Transaction, old_id: str, new_id: str) -> None:
    """Whoever asked for the old operation now follows the new one."""
    await tx.execute(
        """with asked as (update remit.calls set operation_id = $2 where operation_id = $1 and verdict <> 'conflict'),
                undone as (update remit.tickets set compensation_id = $2 where compensation_id = $1)
           update remit.tickets set operation_id = $2 where operation_id = $1""",
        *(old_id, new_id),
    )
