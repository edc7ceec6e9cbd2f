"""Operations in doubt: asking the provider about one, and acting on what it says."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from remit.core.context import Delivery
from remit.core.signature import Arguments
from remit.ledger import retries
from remit.ledger.answers import DidNotHappen, Failed, Finding, Happened, Pending, StillUnknown
from remit.ledger.next_step import RESTORED
from remit.ledger.records import Progress
from remit.ledger.retries import Policy
from remit.ledger.rows import Snapshot
from remit.ledger.store import escalations, operations, provider, undoing
from remit.ledger.store.schedule import progress, rest
from remit.ledger.store.transitions import move, next_generation
from remit.postgres.database import Transaction, transaction


@dataclass(frozen=True)
class Inquiry:
    effect: str
    arguments: Arguments
    deliveries: tuple[Delivery, ...]
    """Its own and, after a restore, those of the next generations that the backup may have missed."""
    conclusive: bool
    """No request can still land, so "it did not happen" may be believed."""


async def take_key(tx: Transaction, op: Snapshot) -> None:
    """A superseding operation takes its key from those before it, which have all settled."""
    await tx.execute(
        """update remit.operations set released = true
           where key = $key and not released and coalesce(place, number) < $line""",
        key=op.key,
        line=op.line,
    )
    await tx.execute("update remit.operations set queued = false where id = $id", id=op.id)


async def suspect(tx: Transaction, op: Snapshot, *, by: str) -> None:
    """After a restore: treat it as sent, by an attempt that was never answered."""
    if op.queued:
        await take_key(tx, op)
    if op.state == "approved":
        await move(tx, op.id, "started", by=by)
    await tx.execute(
        """with counted as (
               update remit.operations set attempts = attempts + 1, restored = true, sending = false, due_at = now()
               where id = $id returning attempts)
           insert into remit.attempts select $id, attempts, now(), now(), now(), 'doubt', $why from counted""",
        id=op.id,
        why=RESTORED,
    )
    if op.undoes_key and not op.doubt:
        earlier = await tx.value(
            """select id from remit.operations where key = $key and not released and not queued and not settled
               and coalesce(place, number) < $line""",
            key=op.undoes_key,
            line=op.line,
        )
        await undoing.tie(tx, op, op.undoes_ticket or earlier or op.target)
    if op.state != "unknown":
        await move(tx, op.id, "unknown", by=by, reason=RESTORED, due_in=timedelta(0))


def _conclusive_at(op: Snapshot, policy: Policy) -> datetime:
    # The attempt that stands for a restore has no length, but one that the backup missed may just have begun.
    return (op.last_deadline or op.now) + policy.settles_after + policy.timeout * op.restored


async def begin(tx: Transaction, op: Snapshot, policy: Policy, arguments: Arguments) -> Inquiry:
    await tx.execute(
        "update remit.operations set inquiries = inquiries + 1, sending = true, due_at = $lease where id = $id",
        id=op.id,
        lease=op.now + retries.LEASE,
    )
    own = op.delivery(op.attempts, op.now + policy.timeout)
    missed = []
    if op.restored and not op.ref:
        newest = await tx.value("select max(generation) from remit.operations where key = $key", key=op.key)
        for generation in range(newest + 1, newest + retries.MAX_GENERATIONS):
            missed += [replace(own, generation=generation, idempotency_key=key) for key in op.later_keys(generation)]
    return Inquiry(op.effect, arguments, (own, *missed), op.now >= _conclusive_at(op, policy))


@transaction("reconcile")
async def conclude(tx: Transaction, inquiry: Inquiry, policy: Policy, about: Delivery, found: Finding) -> Progress:
    op = await operations.lock(tx, about.operation_id)
    if isinstance(found, Failed) and op.ref and found.ref not in (None, op.ref):
        found = StillUnknown(f"The reconcile function reported on {found.ref}, but this is {op.ref}.")
    if isinstance(found, Happened | Pending | Failed):
        if about.generation != op.generation and not op.settled:
            op = await operations.lock(tx, await _recover(tx, op, about))
        waiting = await provider.said(tx, op, policy, found, by="reconcile")
        if op.id == about.operation_id:
            return waiting
        await operations.nudge(tx, [op.id])
        return Progress(state="reconciled_failure", settled=True)
    if op.settled:
        return progress(op, None)
    if op.ref:
        if isinstance(found, DidNotHappen) and inquiry.conclusive and about.ref:
            await provider.lose_track(
                tx, op, "lost_at_provider", "The provider accepted it, and now has no trace of it."
            )
            op = await operations.lock(tx, op.id)
        return await provider.ask_again(tx, op)
    # Judged by when the question was put: the request may have landed since the provider answered it.
    if isinstance(found, DidNotHappen) and inquiry.conclusive and op.attempts == about.attempt:
        return await did_not_happen(tx, op, "The provider has no trace of it.", by="reconcile", retry_in=timedelta(0))
    again = op.now + retries.backoff(op.inquiries + 1)
    if isinstance(found, DidNotHappen):
        again = min(again, _conclusive_at(op, policy))
    else:
        await tx.execute("update remit.operations set reason = $reason where id = $id", id=op.id, reason=found.reason)
    return await rest(tx, op, again)


async def _recover(tx: Transaction, op: Snapshot, about: Delivery) -> str:
    """Put back on record the generation that the provider has, and the backup missed."""
    reason = "The provider has no trace of it, but has a later generation."
    await move(tx, op.id, "reconciled_failure", by="reconcile", reason=reason, replaced=True)
    sent_as = (about.generation, about.idempotency_key)
    successor = await next_generation(tx, op, by="policy", reason=f"It keeps the approval of {op.id}.", sent_as=sent_as)
    await move(tx, successor, "started", by="reconcile")
    await move(tx, successor, "unknown", by="reconcile", reason=RESTORED, replaced=True)
    return successor


async def did_not_happen(
    tx: Transaction, op: Snapshot, reason: str, *, by: str | None = None, retry_in: timedelta | None
) -> Progress:
    """Settle it and, with `retry_in`, send the request afresh under the same approval."""
    # Sent afresh behind a newer request, it would overwrite that one.
    overtaken = await tx.value(
        """select true from remit.operations where key = $key and not released and queued and (external or not settled)
           limit 1""",
        key=op.key,
    )
    wanted = retry_in is not None and not overtaken and not op.frozen
    again = wanted and op.sendings < retries.MAX_GENERATIONS
    if wanted and not again:
        await exhausted(tx, op, f"It was sent afresh {op.sendings} times, and never reached the provider.")
    reason += " It is being sent afresh." * again
    failed = await move(tx, op.id, "reconciled_failure", by=by, reason=reason, replaced=again)
    if again:
        why = f"It keeps the approval of {op.id}."
        await operations.nudge(tx, [await next_generation(tx, op, by="policy", reason=why, retry_in=retry_in)])
    return progress(failed, None)


async def exhausted(tx: Transaction, op: Snapshot, what: str) -> None:
    """Its caller may be long gone, and nobody has refused it: the customer is still owed."""
    way_out = "Check the provider, and resolve it." if op.doubt and op.state == "started" else "Ask for it again."
    await escalations.about_operation(
        tx, op, "attempts_exhausted", f"Remit has stopped trying {op.name}. {what} {way_out}"
    )
