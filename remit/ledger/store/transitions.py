"""Every change of an operation's state. Triggers refuse an illegal one, and log a legal one as the next event."""

from datetime import timedelta

from remit.core.data import Json
from remit.ledger import keys
from remit.ledger.rows import OperationRow, Snapshot
from remit.ledger.states import FAILURES, State
from remit.ledger.store import news, operations, undoing
from remit.postgres.database import AsJson, Transaction


async def move(
    tx: Transaction,
    operation_id: str,
    state: State,
    *,
    by: str | None = None,
    reason: str | None = None,
    result: Json = None,
    release: bool = False,
    cancelled: bool = False,
    due_in: timedelta | None = None,
    replaced: bool = False,
) -> OperationRow:
    """`replaced` keeps the change from those who asked, because another operation takes over their request."""
    row = await tx.one(
        """update remit.operations
           set state = $state, actor = $by, reason = $reason, result = $result, released = $released,
               cancelled = $cancelled, sending = false, held = false, throttled = false, pending = false,
               confirming = false, due_at = clock_timestamp() + $due_in
           where id = $id returning *""",
        id=operation_id,
        state=state,
        by=by,
        reason=reason,
        result=None if result is None else AsJson(result),
        released=release or state in FAILURES,
        cancelled=cancelled,
        due_in=due_in,
    )
    op = OperationRow.of(row)
    if not (op.settled or state == "unknown"):
        return op
    if op.undoes_key:
        await undoing.follow(tx, op)
    if op.restored and op.status == "succeeded":
        # Its undo was in the backup too, and may have been settled first.
        await undoing.refresh(tx, [op.id])
        op = await operations.get(tx, op.id)
    await news.announce(tx, op, replaced=replaced)
    return op


async def withdraw(
    tx: Transaction, op: OperationRow, by: str, reason: str, *, cancelled: bool = False, replaced: bool = False
) -> None:
    """End an operation of which nothing has happened, with its tickets, and free their keys."""
    for each in reversed(await operations.with_tickets(tx, op)):
        # Nothing takes over a ticket, so whoever else asked for one is told.
        silent = replaced and each is op
        if each.state == "proposed":
            await move(
                tx, each.id, "rejected", by=by, reason=reason, release=True, cancelled=cancelled, replaced=silent
            )
        elif each.state == "approved" or (each is op and each.state == "started"):
            if each.state == "approved":
                # The states have no way from approved to an end but through started.
                await move(tx, each.id, "started", by=by, reason=reason)
            await move(tx, each.id, "failed", by=by, reason=reason, cancelled=cancelled, replaced=silent)


async def next_generation(
    tx: Transaction,
    op: Snapshot,
    *,
    by: str,
    reason: str,
    queued: bool = False,
    sent_as: tuple[int, str] | None = None,
    retry_in: timedelta | None = None,
    ref: str | None = None,
) -> str:
    """An approved copy of a settled operation, which takes over its request and spends what it spent.

    `sent_as` is the generation and provider key of one that a restore had made the ledger forget.
    """
    successor = operations.new_id()
    generation = await tx.value("select max(generation) + 1 from remit.operations where key = $key", key=op.key)
    generation = max(generation, sent_as[0]) if sent_as else generation
    copied = """key, team, effect, kind, payload, sources, payload_hash, sameness, principal, tenant, conversation_id,
                agent, run_id, confirmation, edited, edited_by, edit_reason, decision_id, blocked, undoes_key,
                compensates"""
    await tx.execute(
        f"""with made as (
                insert into remit.operations (
                    id, generation, provider_key, previous_id, sendings, queued, place, restored, retry_at, ref,
                    {copied})
                select $new, $generation, $provider_key, id, sendings + 1, $queued, $place, $restored,
                    clock_timestamp() + $retry_in, $ref, {copied}
                from remit.operations where id = $old
            ), tied as (
                insert into remit.undone select $new, operation_id from remit.undone where undo_id = $old
                union select undo_id, $new from remit.undone where operation_id = $old and $restored
            )
            select from remit.caps where name in (select cap from remit.cap_uses where operation_id = $old)
            order by name for no key update""",
        old=op.id,
        new=successor,
        generation=generation,
        provider_key=sent_as[1] if sent_as else keys.provider_key(op.installation, op.key, generation),
        queued=queued,
        place=op.line,
        restored=sent_as is not None,
        retry_in=retry_in,
        ref=ref,
    )
    await tx.execute(
        "insert into remit.cap_uses select cap, $new, amount, 'infinity' from remit.cap_uses where operation_id = $old",
        old=op.id,
        new=successor,
    )
    await move(tx, successor, "approved", by=by, reason=reason)
    await hand_over(tx, op.id, successor)
    return successor


async def hand_over(tx: Transaction, old_id: str, new_id: str, *, decisions_too: bool = True) -> None:
    """Whoever asked for the old operation now follows the new one."""
    await tx.execute(
        """with asked as (update remit.calls set operation_id = $new
                          where operation_id = $old and verdict <> 'conflict'),
                undone as (update remit.tickets set compensation_id = $new where compensation_id = $old)
           update remit.tickets set operation_id = $new where operation_id = $old and $decisions_too""",
        old=old_id,
        new=new_id,
        decisions_too=decisions_too,
    )
