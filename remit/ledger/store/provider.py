"""Acting on what the provider says of an operation, whether in an answer, to `reconcile` or in a settlement."""

from dataclasses import replace
from datetime import timedelta

from remit.ledger import retries, settling
from remit.ledger.answers import Failed, Happened, Pending
from remit.ledger.records import Progress, Settlement
from remit.ledger.retries import Policy
from remit.ledger.rows import OperationRow, Snapshot
from remit.ledger.states import State
from remit.ledger.store import contradictions, escalations, news, operations
from remit.ledger.store.schedule import progress, rest
from remit.ledger.store.transitions import move
from remit.postgres.database import Transaction

_OF_REF = "ref = $ref and effect = $effect and tenant is not distinct from $tenant"


async def said(
    tx: Transaction, op: Snapshot, policy: Policy, word: Happened | Pending | Failed, *, by: str | None = None
) -> Progress:
    """Settlements that arrived before the ref was known are applied with it."""
    kept = await learn_ref(tx, op, word.ref)
    op = replace(op, ref=op.ref or word.ref)
    if op.settled:
        await _compare(tx, op, word)
    elif isinstance(word, Pending):
        if not kept:
            return await _wait(tx, op, policy)
    else:
        # If a kept settlement says otherwise, only the outcome of the two together is told.
        await _end(tx, op, word, by=by, quietly=any(each.happened != isinstance(word, Happened) for each in kept))
    if kept:
        await apply(tx, op.id)
    return progress(await operations.get(tx, op.id), None)


async def learn_ref(tx: Transaction, op: OperationRow, ref: str | None) -> list[Settlement]:
    """Returns the settlements that were waiting for it. An operation keeps its first ref."""
    if ref is None or op.ref is not None:
        return []
    await tx.execute(
        "with noted as (update remit.operations set ref = $ref where id = $id) select remit.lock_ref($ref)",
        id=op.id,
        ref=ref,
    )
    return await kept_for(tx, replace(op, ref=ref))


async def kept_for(tx: Transaction, op: OperationRow) -> list[Settlement]:
    """The caller holds the lock on the ref."""
    return await _settlements(tx, op, applied=False) if op.ref else []


async def _settlements(tx: Transaction, op: OperationRow, *, applied: bool) -> list[Settlement]:
    rows = await tx.rows(
        f"select * from remit.settlements where {_OF_REF} and (operation_id is not null) = $applied order by number",
        ref=op.ref,
        effect=op.effect,
        tenant=op.tenant,
        applied=applied,
    )
    return [Settlement.model_validate(dict(row)) for row in rows]


async def _wait(tx: Transaction, op: Snapshot, policy: Policy) -> Progress:
    if op.pending_until is None:
        await tx.execute(
            """update remit.operations set pending = true, pending_until = $until, actor = null, reason = null
               where id = $id""",
            id=op.id,
            until=op.now + policy.pending_for,
        )
        op = await operations.lock(tx, op.id)
        await news.announce(tx, op)
    return await ask_again(tx, op, reconciles=policy.reconciles)


async def ask_again(tx: Transaction, op: Snapshot, *, reconciles: bool = True) -> Progress:
    times = [op.now + retries.backoff(op.inquiries + 1) if reconciles else None, op.pending and op.pending_until]
    return await rest(tx, op, min((time for time in times if time), default=None))


async def lose_track(tx: Transaction, op: Snapshot, reason: str, detail: str) -> None:
    """An operation with a ref is never resent, so only the provider or a person can end its doubt."""
    if op.state == "started":
        await move(tx, op.id, "unknown", reason=detail, due_in=timedelta(0))
    elif op.pending:
        await tx.execute(
            "update remit.operations set pending = false, reason = $why where id = $id", id=op.id, why=detail
        )
        await news.announce(tx, await operations.get(tx, op.id))
    await escalations.about_operation(tx, op, reason, f"{detail} Look up {op.ref} at the provider, and resolve this.")


async def _end(tx: Transaction, op: OperationRow, word: Happened | Failed, *, by: str | None, quietly: bool) -> None:
    state: State
    if isinstance(word, Happened):
        state = "succeeded" if op.state == "started" else "reconciled_success"
        await move(tx, op.id, state, by=by, result=word.result, replaced=quietly)
    else:
        state = "failed" if op.state == "started" else "reconciled_failure"
        await move(tx, op.id, state, by=by, reason=word.reason, replaced=quietly)


async def _compare(tx: Transaction, op: Snapshot, late: Happened | Pending | Failed) -> None:
    if op.overruled or op.contradicted or op.reversed:
        return
    if isinstance(late, Failed):
        says = "failed" if op.succeeded else None
    elif isinstance(late, Happened):
        says = None if op.succeeded else "happened"
    else:
        # Every effect that the provider has reported as failed was pending before that.
        reported = await tx.value(
            """select true from remit.attempts where operation_id = $id and outcome = 'failed'
               union all select true from remit.settlements where ref = $ref and operation_id = $id limit 1""",
            id=op.id,
            ref=late.ref,
        )
        says = None if op.succeeded or reported or op.pending_until else "may happen"
    if says:
        recorded = "having happened" if op.succeeded else "not having happened"
        await contradictions.raise_one(tx, op, f"A late answer says that it {says}, but it is recorded as {recorded}.")


async def apply(tx: Transaction, operation_id: str) -> None:
    """Apply the settlements for this operation's ref that have not been applied yet."""
    op = await operations.lock(tx, operation_id)
    known, new = await _settlements(tx, op, applied=True), await _settlements(tx, op, applied=False)
    await tx.execute(
        f"update remit.settlements set operation_id = $id, due_at = null where {_OF_REF} and event_id = any($events)",
        id=op.id,
        ref=op.ref,
        effect=op.effect,
        tenant=op.tenant,
        events=[each.event_id for each in new],
    )
    for each in new if op.contradicted else ():
        since = f"The provider has since said that it {'happened' if each.happened else 'failed'}"
        await escalations.add_to(tx, op, "contradiction", f"{since}, at {each.at.isoformat()}.")
    ruling = settling.judge(op, known, new)
    if ruling == "agree":
        return
    success, failure = (settling.latest([*known, *new], happened=happened) for happened in (True, False))
    why = (failure and failure.reason) or "The provider reports that it failed."
    if not op.settled:
        word = Happened(success.result) if success else Failed(why)
        await _end(tx, op, word, by=new[-1].by, quietly=ruling in ("reverse", "contradict"))
        await operations.nudge(tx, [op.id])
        op = await operations.lock(tx, op.id)
    if ruling == "reverse":
        await _reverse(tx, op, by=new[-1].by, reason=why)
    elif ruling == "contradict":
        says, recorded = ("failed", "having happened") if op.succeeded else ("happened", "not having happened")
        await contradictions.raise_one(tx, op, f"The provider says that it {says}, but it is recorded as {recorded}.")


async def _reverse(tx: Transaction, op: Snapshot, *, by: str, reason: str) -> None:
    row = await tx.one(
        """update remit.operations set reversed = true, released = true, actor = $by, reason = $reason
           where id = $id returning *,
               exists (select from remit.tickets where operation_id = $id) as is_ticket""",
        id=op.id,
        by=by,
        reason=reason,
    )
    if not op.succeeded:
        # The failure was heard first, so nobody was told of a success.
        return
    await news.announce(tx, OperationRow.of(row))
    await contradictions.spread(tx, OperationRow.of(row))
    if op.undoes_key:
        await contradictions.reinstate(tx, op)
    consequences = {
        "What it undid stands again.": op.undoes_key,
        "Its decision is no longer whole.": row["is_ticket"],
        "An undo was sent for it as well.": op.compensated or op.undoing,
    }
    if found := [text for text, holds in consequences.items() if holds]:
        await escalations.about_operation(tx, op, "reversal", f"The provider reversed {op.name}. {' '.join(found)}")
