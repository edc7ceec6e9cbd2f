"""A decision's progress: its tickets one after another and, when one fails, their compensations in reverse."""

from dataclasses import dataclass

from remit.core.data import JsonObject
from remit.ledger.admission import Proposal
from remit.ledger.catalog import Catalog
from remit.ledger.next_step import Await, Unwind, decision_step
from remit.ledger.outcomes import Denied
from remit.ledger.records import Progress
from remit.ledger.rows import OperationRow, Snapshot, TicketRow
from remit.ledger.store import escalations, operations, recording, schedule, undoing
from remit.ledger.store.transitions import move, withdraw
from remit.postgres.database import Transaction


@dataclass(frozen=True)
class WaitFor:
    """The decision waits for this operation, which wakes it on settling."""

    operation_id: str
    key: str


async def run(tx: Transaction, catalog: Catalog, decision: Snapshot) -> WaitFor | Progress:
    if decision.state == "approved":
        await move(tx, decision.id, "started")
    await schedule.rest(tx, decision)
    tickets = await operations.tickets(tx, decision.id)
    match decision_step(decision.id, tickets):
        case Await(ticket):
            if ticket.blocked and ticket.decision_id == decision.id:
                await tx.execute(
                    """update remit.operations set blocked = false,
                           due_at = case state when 'approved' then clock_timestamp() + $grace else due_at end
                       where id = $id""",
                    id=ticket.id,
                    grace=operations.GRACE,
                )
            return _wait_for(decision, ticket)
        case Unwind(because):
            return await _unwind(tx, catalog, decision, tickets, because)
    await move(tx, decision.id, "succeeded", result={"effects": _listed(tickets)})
    return Progress(state="succeeded", settled=True)


def _wait_for(decision: Snapshot, op: OperationRow) -> WaitFor | Progress:
    """Keys are shared between teams, and only a worker of an operation's own team has its code."""
    if op.team != decision.team or op.settled:
        return Progress(state="started")
    return WaitFor(op.id, op.name)


async def _unwind(
    tx: Transaction, catalog: Catalog, decision: Snapshot, tickets: list[TicketRow], because: TicketRow
) -> WaitFor | Progress:
    # An earlier ticket that this unwinding has undone is not the cause.
    because = next((t for t in tickets if t.status in ("failed", "rejected") and not t.compensation_id), because)
    cause = f"{because.name} did not succeed: {(await operations.outcome(tx, because)).reason}"
    own = [ticket for ticket in tickets if ticket.decision_id == decision.id]
    for ticket in own:
        if not ticket.settled:
            if (locked := await operations.lock(tx, ticket.id)).doubt or locked.settled:
                await operations.nudge(tx, [decision.id])
                return Progress(state="started", seconds=0)
            await withdraw(tx, locked, "policy", f"Not sent, because {because.name} did not succeed.")
    for ticket in reversed(own):
        if undo := await _compensate(tx, catalog, decision, ticket):
            return _wait_for(decision, undo)
    return await _fail(tx, decision, cause)


async def _compensate(tx: Transaction, catalog: Catalog, decision: Snapshot, ticket: TicketRow) -> OperationRow | None:
    """The ticket's compensation, while there is one to wait for."""
    if ticket.compensation_id:
        undo = await operations.get(tx, ticket.compensation_id)
        return None if undo.settled else undo
    if not ticket.compensation or ticket.status != "succeeded":
        return None
    # Locked, or another request could come to rely on the ticket between the check and the compensation.
    locked = await operations.lock(tx, ticket.id)
    if locked.status != "succeeded" or locked.released or await _others_rely_on(tx, decision, ticket):
        return None
    origin = recording.Origin(
        run_id=decision.run_id,
        conversation_id=decision.conversation_id,
        agent=decision.agent,
        undoes=locked,
        restored=decision.restored,
    )
    try:
        async with tx.savepoint():
            proposal = catalog.respelled(Proposal.model_validate(ticket.compensation)).of_tenant(decision.tenant)
            verdict, undo = await recording.enter(tx, catalog, proposal, origin)
    except Denied:
        return None
    await tx.execute(
        "update remit.tickets set compensation_id = $undo where decision_id = $id and position = $position",
        id=decision.id,
        position=ticket.position,
        undo=undo.id,
    )
    if verdict == "duplicate" and undo.undoes_key is None and (not undo.settled or undo.updated_at > ticket.updated_at):
        await _adopt(tx, undo, ticket)
    return None if undo.settled else undo


async def _adopt(tx: Transaction, undo: OperationRow, ticket: TicketRow) -> None:
    """Someone had asked for this very compensation as a plain effect."""
    await tx.execute("update remit.operations set undoes_key = $key where id = $id", id=undo.id, key=ticket.key)
    await undoing.tie(tx, undo, ticket.id)
    await undoing.follow(tx, undo)


async def _others_rely_on(tx: Transaction, decision: Snapshot, ticket: TicketRow) -> bool:
    return bool(
        await tx.value(
            """select true from remit.tickets t join remit.operations d on d.id = t.decision_id
               where t.operation_id = $ticket and d.id <> $decision and not d.released
               union all select true from remit.calls where operation_id = $ticket and verdict = 'duplicate' limit 1""",
            ticket=ticket.id,
            decision=decision.id,
        )
    )


async def _fail(tx: Transaction, decision: Snapshot, reason: str) -> Progress:
    """The key is freed: asked again, the decision finds its standing tickets done and sends only the rest."""
    tickets = await operations.tickets(tx, decision.id)
    standing = [ticket.name for ticket in tickets if ticket.status == "succeeded"]
    if standing:
        reason = f"Partly done. {reason} Done and standing: {', '.join(standing[:20])}."
        await escalations.about_operation(tx, decision, "partial_decision", reason)
    await move(
        tx, decision.id, "failed", reason=reason, result={"partial": bool(standing), "effects": _listed(tickets)}
    )
    return Progress(state="failed", settled=True)


def _listed(tickets: list[TicketRow]) -> list[JsonObject]:
    return [
        {"key": ticket.name, "status": "compensated" if ticket.compensated else ticket.status, "result": ticket.result}
        for ticket in tickets
    ]
