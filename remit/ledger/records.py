"""The ledger's vocabulary, and its pure rules on recording: duplicate, conflict or supersede."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal

from remit.core import limits
from remit.core.data import Data, Json, JsonObject
from remit.ledger.outcomes import Outcome, Status
from remit.ledger.states import State

Verdict = Literal["new", "duplicate", "conflict", "refused"]

_STATUS: dict[str, Status] = {
    "proposed": "awaiting_approval",
    "approved": "in_progress",
    "started": "in_progress",
    "rejected": "rejected",
    "succeeded": "succeeded",
    "reconciled_success": "succeeded",
    "failed": "failed",
    "reconciled_failure": "failed",
    "unknown": "unknown",
}
_MEANING = {
    "awaiting_approval": "Not done: it is awaiting approval by a person.",
    "in_progress": "Not confirmed yet. It will go on by itself; do not ask again.",
    "unknown": "It may or may not have happened, and is being checked. Do not ask again.",
}
OPEN: frozenset[Status] = frozenset(("awaiting_approval", "in_progress", "unknown"))


class Gate(Data):
    """The approval that an operation needs."""

    groups: tuple[str, ...] = ()
    """A voter must be in every one."""
    quorum: int = 1
    expires: timedelta | None = None
    editable: bool | tuple[str, ...] = True

    @classmethod
    def strictest(cls, gates: Sequence["Gate"], editable: bool | tuple[str, ...]) -> "Gate":
        return cls(
            groups=tuple(sorted({group for gate in gates for group in gate.groups})),
            quorum=max(gate.quorum for gate in gates),
            expires=min((gate.expires for gate in gates if gate.expires), default=None),
            editable=editable,
        )


class CapUse(Data):
    name: str
    amount: Decimal
    limit: Decimal
    window: timedelta | None = None


class Proposal(Data):
    """A request that has passed `prepare`, ready to be recorded."""

    team: str
    effect: str
    key: str
    payload: JsonObject
    payload_hash: str
    sameness: str
    """Equal for two requests that are duplicates of each other."""
    principal: str | None = None
    prepared: bool = False
    supersedes: bool = False
    gate: Gate | None = None
    cleared: bool = False
    """It has an approval rule, and the rule let it through."""
    caps: tuple[CapUse, ...] = ()
    compensates: str | None = None
    """The key that this frees when it succeeds."""
    tickets: tuple["Proposal", ...] | None = None
    """Set on a decision."""
    compensation: "Proposal | None" = None


class Operation(Data):
    """One effect with a fixed payload, or one decision over several."""

    id: str
    key: str
    generation: int
    team: str
    effect: str
    kind: Literal["effect", "decision"]
    state: State
    seq: int
    payload: JsonObject
    payload_hash: str
    result: Json = None
    reason: str | None = None
    principal: str | None = None
    conversation_id: str | None = None
    agent: str | None = None
    gate: Gate | None = None
    expires_at: datetime | None = None
    decision_id: str | None = None
    previous_id: str | None = None
    """The operation that this one replaces, after an edit or a confirmed non-delivery."""
    edited: bool = False
    released: bool = False
    """It no longer holds its key."""
    contradicted: bool = False
    """A late result disagreed with `state`."""
    created_at: datetime
    updated_at: datetime

    @property
    def status(self) -> Status:
        """The state as a model is told it."""
        return status_of(self.state, self.contradicted)


def status_of(state: str, contradicted: bool = False) -> Status:
    return "unknown" if contradicted else _STATUS[state]


def admit(proposal: Proposal, newest: Operation | None, sameness: str | None) -> Verdict | Literal["queue"]:
    """Judge a proposal against the newest operation that still counts under its key."""
    if newest is None:
        return "new"
    if sameness == proposal.sameness:
        return "duplicate"
    if proposal.supersedes and newest.effect == proposal.effect and newest.state != "rejected":
        return "queue"
    return "conflict"


def may_see(proposal: Proposal, operation: Operation) -> bool:
    return proposal.prepared or proposal.principal == operation.principal


def refusal(reason: str, key: str | None = None) -> Outcome:
    return Outcome(status="failed", duplicate=False, reason=reason, **({"key": key} if key else {}))


def conflict(key: str, reason: str, existing: Operation | None = None) -> Outcome:
    shown = {"effect": existing.effect, "payload": existing.payload, "status": existing.status} if existing else None
    return Outcome(status="conflict", duplicate=True, reason=reason, key=key, **({"existing": shown} if shown else {}))


def outcome_of(operation: Operation, *, duplicate: bool = False, tickets: Sequence[Operation] = ()) -> Outcome:
    status = operation.status
    if status == "in_progress" and any(ticket.status == "unknown" for ticket in tickets):
        status = "unknown"
    outcome = Outcome(status=status, duplicate=duplicate)
    if status == "succeeded":
        outcome["result"] = _within_limit(operation.result)
    else:
        outcome["reason"] = _MEANING.get(status) or operation.reason
    if tickets and status != "succeeded":
        outcome["effects"] = _within_limit([{"key": ticket.key, "status": ticket.status} for ticket in tickets])
        outcome["partial"] = bool(operation.result and operation.result.get("partial"))
    if operation.edited:
        outcome["edited_to"] = operation.payload
    outcome.update(key=operation.key, operation_id=operation.id)
    return outcome


def _within_limit(result: Json) -> Json:
    """Cut the result, not the outcome, so that the status always reaches the model as valid JSON."""
    text = json.dumps(result, ensure_ascii=False)
    return result if len(text) <= limits.RESULT_CHARS // 2 else limits.bounded(text, limits.RESULT_CHARS // 4)


class Escalation(Data):
    """Something that a person must look at."""

    id: str
    team: str
    conversation_id: str | None = None
    operation_id: str | None = None
    reason: str
    detail: str
    evidence: Json = None
    """What was tried and done."""
    created_at: datetime
    closed_at: datetime | None = None
    closed_by: str | None = None
    note: str | None = None


class Event(Data):
    operation_id: str
    seq: int
    type: State
    actor: str | None = None
    reason: str | None = None
    at: datetime


class Act(Data):
    """What a person did, when and why."""

    by: str
    act: str
    reason: str | None = None
    at: datetime


class AttemptRecord(Data):
    number: int
    started_at: datetime
    deadline: datetime
    ended_at: datetime | None = None
    outcome: str | None = None
    reason: str | None = None
    result: Json = None


class Audit(Data):
    """Everything on record about one operation."""

    operation: Operation
    idempotency_key: str
    frozen: bool
    events: list[Event]
    attempts: list[AttemptRecord]
    acts: list[Act]
    tickets: list[Operation]
    next_id: str | None = None
    """The operation that replaced this one."""


class Edit(Data):
    operation_id: str
    payload_hash: str
    by: str
    groups: tuple[str, ...] = ()
    reason: str | None = None


class Progress(Data):
    """Where an operation stands after a step."""

    state: str
    settled: bool = False
    seconds: float | None = None
    """How long until there is more to do; None when only a person or another operation can move it."""
