"""An operator's acts: cancelling, resolving doubt, reopening a key, pausing delivery."""

from dataclasses import replace

from remit.core.data import Json
from remit.errors import Conflict, InvalidInput
from remit.ledger.records import Operation
from remit.ledger.rows import Snapshot
from remit.ledger.store import contradictions, inquiries, operations, provider
from remit.ledger.store.approvals import lock_whole, note
from remit.ledger.store.transitions import move, withdraw
from remit.postgres.database import Transaction, transaction


async def _done(tx: Transaction, operation_id: str, by: str, act: str, reason: str) -> Operation:
    await note(tx, by, act, operation_id, reason)
    await operations.nudge(tx, [operation_id])
    return (await operations.get(tx, operation_id)).view()


@transaction("cancel")
async def cancel(tx: Transaction, operation_id: str, *, by: str, reason: str) -> Operation:
    """Possible for as long as it is certain that nothing has happened."""
    op = await lock_whole(tx, operation_id)
    if op.settled or op.doubt or (op.kind == "decision" and op.state == "started"):
        hint = " To stop the decision, cancel the ticket whose turn it is." * (op.kind == "decision" and not op.settled)
        now = "cancelled" if op.cancelled else "with the provider" if op.pending else op.state
        raise Conflict(f"Operation {op.id} is already {now}: it is too late to cancel.{hint}")
    await withdraw(tx, op, by, f"Cancelled: {reason}", cancelled=True)
    return await _done(tx, op.id, by, "cancel", reason)


@transaction("resolve")
async def resolve(
    tx: Transaction, operation_id: str, *, happened: bool, by: str, reason: str, result: Json, ref: str | None = None
) -> Operation:
    op = await operations.lock(tx, operation_id)
    if op.ref and ref not in (None, op.ref):
        raise Conflict(
            f"Operation {operation_id} has the ref {op.ref}. Leave the ref out, and record any other by itself."
        )
    kept = await provider.learn_ref(tx, op, ref)
    ruled = await _rule(tx, replace(op, ref=op.ref or ref), happened=happened, by=by, reason=reason, result=result)
    if kept:
        await provider.apply(tx, ruled)
    return await _done(tx, ruled, by, "resolve", reason)


async def _rule(tx: Transaction, op: Snapshot, *, happened: bool, by: str, reason: str, result: Json) -> str:
    if op.contradicted:
        return await contradictions.rule(tx, op, happened=happened, by=by, reason=reason, result=result)
    if op.undoing:
        raise Conflict(f"Operation {op.id} happened. What is in doubt is its undo or a ticket: resolve that.")
    if op.kind == "decision" and not op.settled:
        raise Conflict(f"Operation {op.id} is a decision. Resolve its ticket that is unknown, and it goes on.")
    # Pending, or in doubt between two attempts, which a pause or a deploy can put off for ever.
    if op.state == "started" and op.doubt and (op.pending or not op.sending):
        why = "The provider had not finished it." if op.pending else "An attempt was never answered."
        await move(tx, op.id, "unknown", by=by, reason=why, replaced=True)
    elif op.state != "unknown":
        raise Conflict(f"Operation {op.id} is {op.state}. Only an unknown outcome can be resolved.")
    if happened:
        await move(tx, op.id, "reconciled_success", by=by, reason=reason, result=result)
    else:
        await move(tx, op.id, "reconciled_failure", by=by, reason=reason)
    return op.id


@transaction("reopen")
async def reopen(tx: Transaction, operation_id: str, *, by: str, reason: str) -> Operation:
    op = await lock_whole(tx, operation_id)
    if op.state == "rejected" and not op.released:
        await tx.execute(
            "update remit.operations set released = true where id = any($ids) and state = 'rejected'",
            ids=[each.id for each in await operations.with_tickets(tx, op)],
        )
    elif op.frozen:
        await contradictions.thaw(tx, op.key)
    else:
        raise Conflict(f"Operation {operation_id} is {op.state}. Only a rejection or a frozen key can be reopened.")
    return await _done(tx, op.id, by, "reopen", reason)


@transaction("pause")
async def pause(tx: Transaction, *, by: str, reason: str, restored: bool, tenant: str | None = None) -> int:
    """Stop all sending, or one tenant's. Returns how many operations were put in doubt."""
    if tenant is None:
        await tx.execute("update remit.installation set paused = true")
    elif restored:
        raise InvalidInput("A restore takes every tenant back in time. Leave the tenant out.")
    else:
        await tx.execute("insert into remit.paused_tenants values ($tenant) on conflict do nothing", tenant=tenant)
    await note(tx, by, "pause", None, reason, tenant)
    if not restored:
        return 0
    # Whatever had not settled when the backup was taken may have gone on since, a decision's later tickets included.
    ready = await tx.rows(
        """with marked as (update remit.operations set restored = true where not settled and not queued returning *)
           select id from marked where state <> 'proposed' and ref is null order by number"""
    )
    doubted = 0
    for row in ready:
        op = await operations.lock(tx, row["id"])
        if op.kind == "effect":
            await inquiries.suspect(tx, op, by=by)
            doubted += op.state != "unknown"
        elif op.state == "approved":
            await move(tx, op.id, "started", by=by)
    await operations.nudge(tx, [row["id"] for row in ready])
    return doubted


@transaction("resume")
async def resume(tx: Transaction, *, by: str, reason: str, tenant: str | None = None) -> None:
    """The sweepers then let go what the pause held, a little at a time. A tenant's own pause is a separate one."""
    if tenant is None:
        await tx.execute("update remit.installation set paused = false")
    else:
        await tx.execute("delete from remit.paused_tenants where tenant = $tenant", tenant=tenant)
    await note(tx, by, "resume", None, reason, tenant)
    await operations.nudge(tx, [])
