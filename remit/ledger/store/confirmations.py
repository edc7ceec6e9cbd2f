"""The customer's answer to the question that an operation puts to them."""

from remit.errors import Conflict, NotAllowed
from remit.ledger.records import Gate, Operation
from remit.ledger.rows import Snapshot
from remit.ledger.store import news, operations
from remit.ledger.store.approvals import lock_whole, note
from remit.ledger.store.transitions import move, withdraw
from remit.postgres.database import Transaction, transaction


@transaction("confirm")
async def answer(
    tx: Transaction, operation_id: str, *, payload_hash: str, principal: str, agreed: bool, tenant: str | None
) -> Operation:
    """The same answer again changes nothing. A ticket shows its decision's question, so it answers for the whole."""
    op = await lock_whole(tx, operation_id)
    named = await operations.get(tx, operation_id)
    if tenant is not None and tenant != named.tenant:
        raise operations.not_found(operation_id)
    if named.principal is None or principal != named.principal:
        raise NotAllowed(f"Only the principal who asked for {operation_id} can confirm it.")
    if payload_hash != named.payload_hash:
        raise Conflict(f"That hash is not of the payload of {operation_id}. Show the customer its question again.")
    act = "confirm" if agreed else "decline"
    if not (op.confirming and named.confirming):
        repeated = "select true from remit.acts where operation_id in ($id, $decision) and act = $act limit 1"
        if await tx.value(repeated, id=named.id, decision=named.decision_id, act=act):
            return named.view()
        raise Conflict(f"Operation {operation_id} is not waiting for a confirmation: its status is {named.status}.")
    if op.expires_at and op.expires_at <= op.now:
        raise Conflict(f"The question about {operation_id} has expired. It must be asked for again.")
    await note(tx, principal, act, op.id, None)
    if agreed:
        for each in (op, *await _asked_with(tx, op)):
            await _agree(tx, each, principal)
    else:
        await withdraw(tx, op, principal, "The customer said no.")
    await operations.nudge(tx, [op.id])
    return (await operations.get(tx, operation_id)).view()


async def _asked_with(tx: Transaction, op: Snapshot) -> list[Snapshot]:
    """A decision's tickets that had been asked for by themselves, and whose very words its question repeats."""
    tickets = await operations.tickets(tx, op.id) if op.kind == "decision" else []
    locked = [await operations.lock(tx, each.id) for each in tickets if each.confirming and not each.decision_id]
    shared = [
        each
        for each in locked
        if each.confirming and each.principal == op.principal and f"\n{each.confirmation}\n" in f"\n{op.confirmation}\n"
    ]
    await operations.nudge(tx, [each.id for each in shared])
    return shared


async def _agree(tx: Transaction, op: Snapshot, principal: str) -> None:
    gate = Gate.model_validate(op.gate) if op.gate else None
    asked = [each.id for each in await operations.with_tickets(tx, op) if each.confirming]
    await tx.execute(
        """update remit.operations set confirming = false, actor = $principal, reason = null,
               expires_at = case when id = $id then clock_timestamp() + $expires end
           where id = any($asked)""",
        id=op.id,
        asked=asked,
        principal=principal,
        expires=gate and gate.expires,
    )
    if gate:
        return await news.announce(tx, await operations.get(tx, op.id))
    for each in asked:
        await move(tx, each, "approved", by="policy", reason="Confirmed by the customer.")
    return None
