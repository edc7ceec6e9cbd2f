"""A decision's progress: its tickets one after another and, when one fails, their compensations in reverse."""

from dataclasses import dataclass

from remit.agents.data import JsonObject
from remit.agents.ledger import Proposal, status_of
from remit.agents.steps import Progress
from remit.agents.transitions import SUCCESSES
from remit.store import escalations, operations, recording
from remit.store.calls import Caller
from remit.store.database import Row, Transaction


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
                "update remit.operations set blocked = false, due_at = clock_timestamp() + $2 where id = $1",
                *(current["id"], operations.GRACE),
            )
        return Drive(current["id"], current["key"])

    for ticket in tickets:
        if ticket["blocked"] and ticket["decision_id"] == decision["id"]:
            reason = f"Not sent, because {current['key']} did not succeed."
            await operations.withdraw(tx, await operations.lock(tx, ticket["id"]), "policy", reason)
    for ticket in reversed(tickets):
        if drive := await _compensate(tx, decision, ticket):
            return drive
    return await _fail(tx, decision, current)


async def _compensate(tx: Transaction, decision: Row, ticket: Row) -> Drive | None:
    if not ticket["compensation"] or ticket["state"] not in SUCCESSES or ticket["decision_id"] != decision["id"]:
        return None
    undo_id = ticket["compensation_id"]
    if undo_id is None:
        if ticket["compensated"] or await _others_rely_on(tx, decision, ticket):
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
    undo = await tx.one("select key, settled from remit.operations where id = $1", undo_id)
    return None if undo["settled"] else Drive(undo_id, undo["key"])


async def _others_rely_on(tx: Transaction, decision: Row, ticket: Row) -> bool:
    return bool(
        await tx.value(
            """select true from remit.tickets t join remit.operations d on d.id = t.decision_id
               where t.operation_id = $1 and d.id <> $2 and not d.released limit 1""",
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
