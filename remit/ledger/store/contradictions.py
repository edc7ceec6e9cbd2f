"""A late answer that disagrees with a settled record: freezing the key, and a person's ruling."""

from remit.core.data import Json
from remit.errors import Conflict
from remit.ledger.next_step import FROZEN
from remit.ledger.rows import OperationRow, Snapshot
from remit.ledger.store import escalations, news, operations, undoing
from remit.ledger.store.transitions import hand_over, move, next_generation, withdraw
from remit.postgres.database import Transaction


async def raise_one(tx: Transaction, op: Snapshot, detail: str) -> None:
    await tx.execute("update remit.keys set frozen = true where key = $key", key=op.key)
    row = await tx.one("update remit.operations set contradicted = true where id = $id returning *", id=op.id)
    successors = await tx.rows(
        """with recursive line as (
               select id from remit.operations where previous_id = $id and sendings > 1
               union all select o.id from remit.operations o join line on o.previous_id = line.id where o.sendings > 1)
           select id from line""",
        id=op.id,
    )
    for successor in successors:
        # Its callers must hear of the doubt, not that a resend was called off or failed.
        if (await operations.get(tx, successor["id"])).status != "succeeded":
            await hand_over(tx, successor["id"], op.id)
    for later in await _unsent(tx, op.key):
        await withdraw(tx, later, "policy", FROZEN)
    await spread(tx, OperationRow.of(row))
    await news.announce(tx, OperationRow.of(row))
    await escalations.about_operation(tx, op, "contradiction", f"{detail} {op.name} is frozen until it is resolved.")


async def _unsent(tx: Transaction, key: str) -> list[OperationRow]:
    rows = await tx.rows(
        "select * from remit.operations where key = $key and not released and not settled and not remit.in_doubt(id)",
        key=key,
    )
    return [OperationRow.of(row) for row in rows]


async def spread(tx: Transaction, op: OperationRow) -> None:
    """To the decisions that count on it, and to whatever it undid."""
    await undoing.refresh(tx, [op.id], corrects=True)
    if op.undoes_key:
        await undoing.follow(tx, op, corrects=True)


async def rule(tx: Transaction, op: Snapshot, *, happened: bool, by: str, reason: str, result: Json) -> str:
    """End a contradiction. A settled state is final, so a correction is a next generation that is never sent."""
    upheld = happened == op.succeeded
    other = await tx.value("select id from remit.operations where key = $key and not settled limit 1", key=op.key)
    if other and happened and not upheld:
        raise Conflict(f"Operation {other} has the same key and has not settled. Wait for it, or resolve it first.")
    await tx.execute(
        """update remit.operations set contradicted = false, overruled = $overruled, released = released or $overruled
           where id = $id""",
        id=op.id,
        overruled=not upheld,
    )
    if not await tx.value("select true from remit.operations where key = $key and contradicted limit 1", key=op.key):
        await thaw(tx, op.key)
    ruled = op.id if upheld else await _correct(tx, op, happened=happened, by=by, reason=reason, result=result)
    await spread(tx, await operations.get(tx, ruled))
    if upheld:
        await news.announce(tx, await operations.get(tx, op.id), doubted=True)
    if op.undoes_key and not happened and (op.reversed or not upheld):
        await reinstate(tx, op)
    return ruled


async def _correct(tx: Transaction, op: Snapshot, *, happened: bool, by: str, reason: str, result: Json) -> str:
    taken = bool(await tx.value("select true from remit.operations where key = $key and not released", key=op.key))
    corrected = await next_generation(tx, op, by=by, reason=f"It corrects {op.id}.", queued=taken, ref=op.ref)
    await move(tx, corrected, "started", by=by)
    if happened:
        await move(tx, corrected, "succeeded", by=by, reason=reason, result=result, release=taken)
    else:
        await move(tx, corrected, "failed", by=by, reason=reason)
    return corrected


async def reinstate(tx: Transaction, undo: OperationRow) -> None:
    """The undo did not happen after all, so what it had freed takes its key back from anything not yet sent."""
    rows = await tx.rows(
        """select o.* from remit.operations o
           where o.id in (select unnest(array[operation_id, t.decision_id])
                          from remit.undone u left join remit.tickets t using (operation_id) where u.undo_id = $id)
             and o.released and remit.status(o) = 'succeeded' and o.id = remit.standing(o.key)""",
        id=undo.id,
    )
    for stands in map(OperationRow.of, rows):
        for later in await _unsent(tx, stands.key):
            if later.kind == "effect" or later.state != "started":
                await withdraw(tx, later, "policy", f"Not sent: {stands.id} was not undone after all, and stands.")
        await tx.execute(
            """update remit.operations set released = false
               where id = $id and not exists (select from remit.operations where key = $key and not released)""",
            id=stands.id,
            key=stands.key,
        )


async def thaw(tx: Transaction, key: str) -> None:
    await tx.execute("update remit.keys set frozen = false where key = $key", key=key)
    waiting = await tx.rows(
        "select id from remit.operations where key = $key and not released and not settled", key=key
    )
    await operations.nudge(tx, [row["id"] for row in waiting])
