"""An operator's acts: cancelling, resolving doubt, reopening a key, pausing delivery."""

from remit.core.data import Json
from remit.errors import Conflict
from remit.ledger.records import Operation
from remit.ledger.states import SUCCESSES
from remit.ledger.store import operations, recording
from remit.ledger.store.approvals import lock_whole, note
from remit.postgres.database import Row, Transaction, transaction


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
    if op["contradicted"]:
        return await _done(tx, await _rule(tx, op, happened, by, reason, result), by, "resolve", reason)
    if op["kind"] == "decision" and not op["settled"]:
        raise Conflict(f"Operation {operation_id} is a decision. Resolve its ticket that is unknown, and it goes on.")
    if op["state"] != "unknown":
        raise Conflict(f"Operation {operation_id} is {op['state']}. Only an unknown outcome can be resolved.")
    if happened:
        await operations.move(tx, operation_id, "reconciled_success", by=by, reason=reason, result=result)
    else:
        await operations.move(tx, operation_id, "reconciled_failure", by=by, reason=reason)
    return await _done(tx, operation_id, by, "resolve", reason)


async def _rule(tx: Transaction, op: Row, happened: bool, by: str, reason: str, result: Json) -> str:
    """End a contradiction. A settled state is final, so a correction is a next generation that is never sent."""
    upheld = happened == (op["state"] in SUCCESSES)
    other = await tx.value("select id from remit.operations where key = $1 and not settled limit 1", op["key"])
    if other and happened and not upheld:
        raise Conflict(f"Operation {other} has the same key and has not settled. Wait for it, or resolve it first.")
    row = await tx.one(
        "update remit.operations set contradicted = false, released = released or $2 where id = $1 returning *",
        *(op["id"], not upheld),
    )
    if not await tx.value("select true from remit.operations where key = $1 and contradicted limit 1", op["key"]):
        await _thaw(tx, op["key"])
    if upheld:
        await operations.announce(tx, row)
        return str(op["id"])
    taken = bool(await tx.value("select true from remit.operations where key = $1 and not released limit 1", op["key"]))
    corrected = await recording.next_generation(tx, op, by=by, reason=f"It corrects {op['id']}.", queued=taken)
    await tx.execute("delete from remit.cap_uses where operation_id = $1", op["id"])
    await operations.move(tx, corrected, "started", by=by)
    if happened:
        await operations.move(tx, corrected, "succeeded", by=by, reason=reason, result=result, release=taken)
    else:
        await operations.move(tx, corrected, "failed", by=by, reason=reason)
    return corrected


async def _thaw(tx: Transaction, key: str) -> None:
    await tx.execute("update remit.keys set frozen = false where key = $1", key)
    waiting = await tx.rows("select id from remit.operations where key = $1 and not settled", key)
    await operations.nudge(tx, [row["id"] for row in waiting])


@transaction("reopen")
async def reopen(tx: Transaction, operation_id: str, *, by: str, reason: str) -> Operation:
    op = await lock_whole(tx, operation_id)
    if op["state"] == "rejected" and not op["released"]:
        ids = [row["id"] for row in await operations.with_tickets(tx, op)]
        await tx.execute("update remit.operations set released = true where id = any($1) and state = 'rejected'", ids)
    elif op["frozen"]:
        await _thaw(tx, op["key"])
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
    # Whatever was approved when the backup was taken may have been sent since, a decision's later tickets included.
    ready = await tx.rows(
        """select id, kind from remit.operations
           where state in ('approved', 'started') and not settled and not queued order by key"""
    )
    for row in ready:
        op = await operations.lock(tx, row["id"])
        if op["state"] == "approved":
            await operations.move(tx, op["id"], "started", by=by)
        if op["state"] in ("approved", "started") and op["kind"] == "effect":
            why = "The database was restored: it may have been sent after the backup was taken."
            await tx.execute(
                """with counted as (update remit.operations set attempts = attempts + 1 where id = $1 returning *)
                   insert into remit.attempts select $1, attempts, now(), now(), now(), 'doubt', $2 from counted""",
                *(op["id"], why),
            )
            await operations.move(tx, op["id"], "unknown", by=by, reason=why)
    await operations.nudge(tx, [row["id"] for row in ready])
    return sum(row["kind"] == "effect" for row in ready)


@transaction("resume")
async def resume(tx: Transaction, *, by: str, reason: str) -> None:
    await tx.execute("update remit.installation set paused = false")
    await note(tx, by, "resume", None, reason)
    waiting = await tx.rows(
        "select id from remit.operations where state in ('approved', 'started') and not settled and not blocked"
    )
    await operations.nudge(tx, [row["id"] for row in waiting])
