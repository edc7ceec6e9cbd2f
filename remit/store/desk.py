"""An operator's acts: cancelling, resolving doubt, reopening a key, pausing delivery."""

from remit.agents.data import Json
from remit.agents.ledger import Operation
from remit.errors import Conflict
from remit.store import operations
from remit.store.approvals import lock_whole, note
from remit.store.database import Transaction, transaction


async def _done(tx: Transaction, operation_id: str, by: str, act: str, reason: str) -> Operation:
    await note(tx, by, act, operation_id, reason)
    await operations.nudge(tx, [operation_id])
    return operations.view(await tx.one("select * from remit.operations where id = $1", operation_id))


@transaction("cancel")
async def cancel(tx: Transaction, operation_id: str, *, by: str, reason: str) -> Operation:
    op = await lock_whole(tx, operation_id)
    if op["state"] not in ("proposed", "approved"):
        raise Conflict(f"Operation {op['id']} is already {op['state']}: it is too late to cancel.")
    await operations.withdraw(tx, op, by, f"Cancelled: {reason}")
    return await _done(tx, op["id"], by, "cancel", reason)


@transaction("resolve")
async def resolve(
    tx: Transaction, operation_id: str, *, happened: bool, by: str, reason: str, result: Json
) -> Operation:
    op = await operations.lock(tx, operation_id)
    if op["state"] != "unknown":
        raise Conflict(f"Operation {operation_id} is {op['state']}. Only an unknown outcome can be resolved.")
    if happened:
        await operations.move(tx, operation_id, "reconciled_success", by=by, reason=reason, result=result)
    else:
        await operations.move(tx, operation_id, "reconciled_failure", by=by, reason=reason)
    return await _done(tx, operation_id, by, "resolve", reason)


@transaction("reopen")
async def reopen(tx: Transaction, operation_id: str, *, by: str, reason: str) -> Operation:
    op = await lock_whole(tx, operation_id)
    if op["state"] == "rejected" and not op["released"]:
        ids = [row["id"] for row in await operations.with_tickets(tx, op)]
        await tx.execute("update remit.operations set released = true where id = any($1) and state = 'rejected'", ids)
    elif op["frozen"]:
        await tx.execute("update remit.keys set frozen = false where key = $1", op["key"])
    else:
        raise Conflict(f"Operation {operation_id} is {op['state']}. Only a rejection or a frozen key can be reopened.")
    return await _done(tx, op["id"], by, "reopen", reason)


@transaction("pause")
async def pause(tx: Transaction, *, by: str, reason: str, restored: bool) -> int:
    """Stop all sending. Returns how many operations were put in doubt."""
    await tx.execute("update remit.installation set paused = true")
    await note(tx, by, "pause", None, reason)
    if not restored:
        return 0
    # Whatever was ready to send when the backup was taken may have been sent since.
    ready = await tx.rows(
        """select id from remit.operations
           where state in ('approved', 'started') and kind = 'effect' and not queued and not blocked order by key"""
    )
    for row in ready:
        op = await operations.lock(tx, row["id"])
        if op["state"] == "approved":
            await operations.move(tx, op["id"], "started", by=by)
        if op["state"] in ("approved", "started"):
            why = "The database was restored: it may have been sent after the backup was taken."
            await tx.execute(
                """with counted as (update remit.operations set attempts = attempts + 1 where id = $1 returning *)
                   insert into remit.attempts select $1, attempts, now(), now(), now(), 'doubt', $2 from counted""",
                *(op["id"], why),
            )
            await operations.move(tx, op["id"], "unknown", by=by, reason=why)
    await operations.nudge(tx, [row["id"] for row in ready])
    return len(ready)


@transaction("resume")
async def resume(tx: Transaction, *, by: str, reason: str) -> None:
    await tx.execute("update remit.installation set paused = false")
    await note(tx, by, "resume", None, reason)
    waiting = await tx.rows("select id from remit.operations where state in ('approved', 'started') and not settled")
    await operations.nudge(tx, [row["id"] for row in waiting])
