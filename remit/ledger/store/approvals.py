"""Votes on a proposed operation."""

from collections.abc import Collection

from remit.errors import Conflict, NotAllowed
from remit.ledger.records import Edit, Gate, Operation
from remit.ledger.rows import Snapshot
from remit.ledger.store import operations
from remit.ledger.store.transitions import move, withdraw
from remit.postgres.database import Sql, Transaction, transaction


async def note(
    sql: Sql, by: str, act: str, operation_id: str | None, reason: str | None, tenant: str | None = None
) -> None:
    await sql.execute(
        """insert into remit.acts (by, act, operation_id, reason, tenant) values ($by, $act, $id, $reason, $tenant)
           on conflict do nothing""",
        by=by,
        act=act,
        id=operation_id,
        reason=reason,
        tenant=tenant,
    )


async def lock_whole(tx: Transaction, operation_id: str) -> Snapshot:
    """Lock an operation or, for a ticket that has not had its turn, the decision that it stands or falls with."""
    owner = await tx.value("select decision_id from remit.operations where id = $id and blocked", id=operation_id)
    return await operations.lock(tx, owner or operation_id)


async def _open_vote(
    tx: Transaction, operation_id: str, payload_hash: str | None, groups: Collection[str]
) -> tuple[Snapshot, Gate]:
    op = await lock_whole(tx, operation_id)
    named = op if op.id == operation_id else await operations.get(tx, operation_id)
    for each in (op, named):
        if each.state != "proposed":
            now = "cancelled" if each.cancelled else each.state
            raise Conflict(f"Operation {operation_id} is already {now}, so a vote changes nothing.")
    if op.confirming:
        raise Conflict(
            f"Operation {operation_id} is waiting for its customer to confirm it. Approvers come after that."
        )
    if op.expires_at and op.expires_at <= op.now:
        raise Conflict(f"The approval of {operation_id} has expired. It must be asked for again.")
    if payload_hash is not None and payload_hash != named.payload_hash:
        raise Conflict(f"That hash is not of the payload of {operation_id}. Read the operation again before deciding.")
    gate = Gate.model_validate(op.gate)
    if missing := [group for group in gate.groups if group not in groups]:
        raise NotAllowed(f'Only an approver in the group "{missing[0]}" may decide {operation_id}.')
    return op, gate


@transaction("approve")
async def approve(
    tx: Transaction, operation_id: str, *, by: str, payload_hash: str, groups: Collection[str], reason: str | None
) -> Operation:
    op, gate = await _open_vote(tx, operation_id, payload_hash, groups)
    await note(tx, by, "approve", op.id, reason)
    votes = await tx.rows(
        "select by from remit.acts where operation_id = $id and act = 'approve' order by id", id=op.id
    )
    if len(votes) >= gate.quorum:
        for each in await operations.with_tickets(tx, op):
            if each.state == "proposed":
                await move(tx, each.id, "approved", by=", ".join(vote["by"] for vote in votes), reason=reason)
    await operations.nudge(tx, [op.id])
    return (await operations.get(tx, operation_id)).view()


@transaction("reject")
async def reject(
    tx: Transaction,
    operation_id: str,
    *,
    by: str,
    payload_hash: str | None,
    groups: Collection[str],
    reason: str | None,
) -> Operation:
    op, _ = await _open_vote(tx, operation_id, payload_hash, groups)
    await note(tx, by, "reject", op.id, reason)
    for each in reversed(await operations.with_tickets(tx, op)):
        if each.state == "proposed":
            await move(tx, each.id, "rejected", by=by, reason=reason or "Rejected by a person.")
    await operations.nudge(tx, [op.id])
    return (await operations.get(tx, operation_id)).view()


async def withdraw_for(tx: Transaction, edit: Edit) -> Snapshot:
    """The first half of an edit. The caller proposes the new payload in the same transaction."""
    op, _ = await _open_vote(tx, edit.operation_id, edit.payload_hash, edit.groups)
    await note(tx, edit.by, "edit", op.id, edit.reason)
    await withdraw(tx, op, edit.by, "Superseded by an edit.", replaced=True)
    await operations.nudge(tx, [op.id])
    return op
