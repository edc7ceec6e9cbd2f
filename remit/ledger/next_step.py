"""What an operation needs next, as a pure function of its row. `store.attempts` carries the verdict out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from remit.ledger import retries
from remit.ledger.retries import Attempts, Policy
from remit.ledger.rows import Snapshot, TicketRow
from remit.ledger.tenancy import plain

FROZEN = "Its key was frozen by a late result."
EXHAUSTED = "No attempt was accepted."
RESTORED = "The database was restored: it may have been sent after the backup was taken."


@dataclass(frozen=True)
class Wait:
    until: datetime | None = None
    """None when it is settled, or when a person or another operation will wake it."""


@dataclass(frozen=True)
class Fail:
    """It is certain that nothing happened, and nothing will be sent."""

    reason: str


@dataclass(frozen=True)
class Doubt:
    reason: str


@dataclass(frozen=True)
class Escalate:
    reason: str
    detail: str


Step = (
    Wait
    | Fail
    | Doubt
    | Escalate
    | Literal["leased", "hold", "expire", "overdue", "run_decision", "ask", "suspect", "send"]
)


def attempts_of(op: Snapshot) -> Attempts:
    return Attempts(count=op.attempts, doubt=op.doubt, first_sent=op.first_sent, resend_until=op.resend_until)


def next_step(op: Snapshot, policy: Policy | None, unreadable: str | None = None) -> Step:
    """`policy` is None if this worker lacks the effect. `unreadable` says why the payload no longer fits its code."""
    # After a restore, a ticket can be in doubt before its turn. Asking about it need not wait.
    if op.settled or (op.blocked and op.state != "unknown"):
        return Wait()
    if op.state == "proposed":
        return "expire" if op.expires_at and op.expires_at <= op.now else Wait(op.expires_at)
    if op.kind == "decision":
        if op.state == "approved" and (op.frozen or op.paused):
            return Wait() if op.frozen else "hold"
        return "run_decision"
    if op.sending and op.due_at and op.due_at > op.now:
        return "leased"
    if op.pending and op.pending_until and op.pending_until <= op.now:
        return "overdue"
    if op.state == "unknown" or op.ref:
        if policy and not policy.reconciles:
            return Wait(op.pending_until if op.pending else None)
        if op.due_at and op.due_at > op.now:
            return Wait(op.due_at)
        return _no_code(op, policy, unreadable) or "ask"
    if op.doubt:
        at = max(op.now, op.retry_at or op.now)
        if op.frozen or (policy and not retries.may_send(policy, attempts_of(op), at)):
            return Doubt("An attempt was never answered, and it is not safe to resend.")
    elif verdict := _before_any_effect(op):
        return verdict
    if op.retry_at and op.retry_at > op.now:
        return Wait(op.retry_at)
    if op.paused:
        return "hold"
    if policy is None or unreadable:
        return _no_code(op, policy, unreadable) or Wait()
    # An approval that was given again after a restore was the operator's to check, unless the provider can be asked.
    return "suspect" if op.restored and not op.attempts and (policy.reconciles or op.undoes_ticket) else "send"


def _before_any_effect(op: Snapshot) -> Fail | Wait | None:
    """While nothing has happened, each attempt is judged against the world as it is now."""
    if op.frozen:
        # Fail it rather than wait: after the key is unfrozen, sending it could pay twice.
        return Fail(FROZEN)
    if op.attempts >= retries.MAX_ATTEMPTS:
        return Fail(EXHAUSTED)
    if op.lacks:
        lacking = Fail(f"Not sent, because {plain(op.lacks)} did not succeed or was undone.")
        return lacking if op.lacks_for_good else Wait()
    if op.behind:
        return Wait()
    if op.target != op.undoes_ticket if op.undoes_ticket else op.compensates and not op.target:
        undone = plain(op.undoes_key or "")
        return Fail(f"There is nothing to undo: {undone} did not happen, or was already undone or replaced.")
    return None


def _no_code(op: Snapshot, policy: Policy | None, unreadable: str | None) -> Escalate | None:
    # An escalation is written once, and a late answer may end the doubt before anyone reads it.
    way_out = "cancel this (if an attempt is in doubt, resolve this)"
    if policy is None:
        detail = f'A worker of team "{op.team}" has no effect "{op.effect}". Deploy it again, or {way_out}.'
        return Escalate("missing_effect", detail)
    if unreadable:
        detail = f'The payload no longer fits "{op.effect}". {unreadable} Deploy code that takes it, or {way_out}.'
        return Escalate("changed_effect", detail)
    return None


@dataclass(frozen=True)
class Await:
    ticket: TicketRow


@dataclass(frozen=True)
class Unwind:
    """Send no more tickets, and undo those that stand."""

    because: TicketRow


def decision_step(decision_id: str, tickets: Sequence[TicketRow]) -> Literal["succeed"] | Await | Unwind:
    """A ticket counts as it stands now, whatever it was when the decision was recorded."""
    lacking = [ticket for ticket in tickets if not ticket.fulfilled]
    if not lacking:
        return "succeed"
    if lacking[0].status not in ("failed", "rejected"):
        return Await(lacking[0])
    # What is still in the air may yet stand, and would then have to be undone too.
    for ticket in lacking:
        if ticket.decision_id == decision_id and (ticket.status == "unknown" or (ticket.doubt and not ticket.settled)):
            return Await(ticket)
    return Unwind(lacking[0])
