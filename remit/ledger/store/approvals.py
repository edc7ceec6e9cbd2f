"""Votes on a proposed operation."""

from collections.abc import Collection

from remit.errors import Conflict, NotAllowed
from remit.ledger.records import Edit, Gate, Operation
from remit.ledger.store import operations
from remit.postgres.database import Row, Sql, Transaction, transaction


async def note(sql: Sql, by: str, act: str, operation_id: str | None, reason: str | None) -> None:
    await sql.execute(
        "insert into remit.acts (by, act, operation_id, reason) values ($1, $2, $3, $4) on conflict do nothing",
        *(by, act, operation_id, reason),
    )


async def lock_whole(tx: Transaction, operation_id: str) -> Row:
    """Lock an operation or, for a ticket that has not had its turn, the decision that it stands or falls with."""
    owner = await tx.value("select decision_id from remit.operations where id = $1 and blocked", operation_id)
    return await operations.lock(tx, owner or operation_id)


async def _open_ballot(tx: Transaction, operation_id: str, payload_hash: str | None, groups: Collection[str]) -> Row:
    op = await lock_whole(tx, operation_id)
    named = await tx.value("select payload_hash from remit.operations where id = $1", operation_id)
    if op["state"] != "proposed":
        raise Conflict(f"Operation {operation_id} is already {op['state']}, so a vote changes nothing.")
    if op["expires_at"] and op["expires_at"] <= op["now"]:
        raise Conflict(f"The approval of {operation_id} has expired. It must be asked for again.")
    if payload_hash is not None and payload_hash != named:
        raise Conflict(f"That hash is not of the payload of {operation_id}. Read the operation again before deciding.")
    if missing := [group for group in Gate.model_validate(op["gate"]).groups if group not in groups]:
        raise NotAllowed(f'Only an approver in the group "{missing[0]}" may decide {operation_id}.')
    return op


async def _after(tx: Transaction, op: Row, operation_id: str) -> Operation:
    await operations.nudge(tx, [op["id"]])
    return operations.view(await tx.one("select * from remit.operations where id = $1", operation_id))


@transaction("approve")
async def approve(
    tx: Transaction, operation_id: str, *, by: str, payload_hash: str, groups: Collection[str], reason: str | None
) -> Operation:
    op = await _open_ballot(tx, operation_id, payload_hash, groups)
    await note(tx, by, "approve", op["id"], reason)
    votes = await tx.rows("select by from remit.acts where operation_id = $1 and act = 'approve' order by id", op["id"])
    if len(votes) >= Gate.model_validate(op["gate"]).quorum:
        for row in await operations.with_tickets(tx, op):
            if row["state"] == "proposed":
                await operations.move(tx, row["id"], "approved", by=", ".join(v["by"] for v in votes), reason=reason)
    return await _after(tx, op, operation_id)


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
    op = await _open_ballot(tx, operation_id, payload_hash, groups)
    await note(tx, by, "reject", op["id"], reason)
    for row in reversed(await operations.with_tickets(tx, op)):
        if row["state"] == "proposed":
            await operations.move(tx, row["id"], "rejected", by=by, reason=reason or "Rejected by a person.")
    return await _after(tx, op, operation_id)


async def supersede(tx: Transaction, edit: Edit) -> Row:
    """The first half of an edit. The caller proposes the new payload in the same transaction."""
    op = await _open_ballot(tx, edit.operation_id, edit.payload_hash, edit.groups)
    await note(tx, edit.by, "edit", op["id"], edit.reason)
    await operations.withdraw(tx, op, edit.by, "Superseded by an edit.", replaced=True)
    await operations.nudge(tx, [op["id"]])
    return op
