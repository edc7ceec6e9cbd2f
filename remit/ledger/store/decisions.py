"""A decision's progress: its tickets one after another and, when one fails, their compensations in reverse."""

from dataclasses import dataclass

from remit.core.data import JsonObject
from remit.ledger.records import Progress, Proposal, status_of
from remit.ledger.states import SUCCESSES
from remit.ledger.store import escalations, operations, recording
from remit.ledger.store.requests import Caller
from remit.postgres.database import Row, Transaction


@dataclass(frozen=True)
class Drive:
    """The decision waits for this operation, which wakes it on settling."""

    operation_id: str
    key: str


async def step(tx: Transaction, decision: Row) -> Drive | Progress:
    if decision["state"] == "approved":
        await operations.move(tx, decision["id"], "started")
    await tx.execute("update remit.operations set due_at = null where id = $1", decision["id"])
    tickets = await operations.tickets(tx, decision["id"])
    current = next((ticket for ticket in tickets if ticket["state"] not in SUCCESSES), None)
    if current is None:
        await operations.move(tx, decision["id"], "succeeded", result={"effects": _listed(tickets)})
        return Progress(state="succeeded", settled=True)
    if not current["settled"]:
        if current["blocked"] and current["decision_id"] == decision["id"]:
            await tx.execute(
                """update remit.operations
                   set blocked = false, due_at = case state when 'approved' then clock_timestamp() + $2 else due_at end
                   where id = $1""",
                *(current["id"], operations.GRACE),
            )
        return _wait_for(decision, current)
    for ticket in tickets:
        if ticket["state"] == "unknown" and ticket["decision_id"] == decision["id"]:
            return _wait_for(decision, ticket)

    for ticket in tickets:
        if ticket["blocked"] and ticket["decision_id"] == decision["id"]:
            reason = f"Not sent, because {current['key']} did not succeed."
            await operations.withdraw(tx, await operations.lock(tx, ticket["id"]), "policy", reason)
    for ticket in reversed(tickets):
        if undo := await _compensate(tx, decision, ticket):
            return _wait_for(decision, undo)
    return await _fail(tx, decision, current)


def _wait_for(decision: Row, operation: Row) -> Drive | Progress:
    """Keys are shared between teams, and only a worker of an operation's own team has its code."""
    if operation["team"] != decision["team"]:
        return Progress(state="started")
    return Drive(operation["id"], operation["key"])


async def _compensate(tx: Transaction, decision: Row, ticket: Row) -> Row | None:
    """The ticket's compensation, while there is one to wait for."""
    if not ticket["compensation"] or ticket["state"] not in SUCCESSES or ticket["decision_id"] != decision["id"]:
        return None
    undo_id = ticket["compensation_id"]
    if undo_id is None:
        # Locked, or another request could come to rely on the ticket between the check and the compensation.
        if (await operations.lock(tx, ticket["id"]))["compensated"] or await _others_rely_on(tx, decision, ticket):
            return None
        caller = Caller(
            id="",
            name="",
            run_id=decision["run_id"],
            conversation_id=decision["conversation_id"],
            agent=decision["agent"],
        )
        await tx.execute("savepoint compensation")
        try:
            proposal = Proposal.model_validate(ticket["compensation"])
            _, undo_id = await recording.enter(tx, caller, proposal, undoes=ticket["id"])
        except recording.Denied:
            await tx.execute("rollback to savepoint compensation")
            return None
        await tx.execute(
            "update remit.tickets set compensation_id = $3 where decision_id = $1 and position = $2",
            *(decision["id"], ticket["position"], undo_id),
        )
    undo = await tx.one("select id, key, team, settled from remit.operations where id = $1", undo_id)
    return None if undo["settled"] else undo


async def _others_rely_on(tx: Transaction, decision: Row, ticket: Row) -> bool:
    return bool(
        await tx.value(
            """select true from remit.tickets t join remit.operations d on d.id = t.decision_id
               where t.operation_id = $1 and d.id <> $2 and not d.released
               union all select true from remit.calls where operation_id = $1 and verdict = 'duplicate' limit 1""",
            *(ticket["id"], decision["id"]),
        )
    )


async def _fail(tx: Transaction, decision: Row, failed: Row) -> Progress:
    """The key is freed: asked again, the decision finds its standing tickets done and sends only the rest."""
    tickets = await operations.tickets(tx, decision["id"])
    standing = [ticket["key"] for ticket in tickets if ticket["state"] in SUCCESSES and not ticket["compensated"]]
    reason = f"{failed['key']} did not succeed: {failed['reason']}"
    if standing:
        reason = f"Partly done. {reason} Done and standing: {', '.join(standing[:20])}."
        await escalations.about_operation(tx, decision, "partial_decision", reason)
    result = {"partial": bool(standing), "effects": _listed(tickets)}
    await operations.move(tx, decision["id"], "failed", reason=reason, result=result)
    return Progress(state="failed", settled=True)


def _listed(tickets: list[Row]) -> list[JsonObject]:
    return [
        {
            "key": ticket["key"],
            "status": "compensated" if ticket["compensated"] else status_of(ticket["state"]),
            "result": ticket["result"],
        }
        for ticket in tickets
    ]
