"""What the caller of an effect is told."""

import json
from collections.abc import Sequence

from remit.core import limits
from remit.core.data import Json, JsonObject
from remit.ledger.rows import OperationRow
from remit.ledger.states import SUCCESSES, Status

_NOT_YET = {
    "awaiting_approval": "Not done: it is awaiting approval by a person. Say so plainly, and do not ask again.",
    "in_progress": "Not confirmed yet. It will go on by itself. Say so plainly, and do not ask again.",
    "unknown": "It may or may not have happened, and is being checked. Say so plainly, and do not ask again.",
}


class Outcome(JsonObject):
    """An effect's result as a model sees it: a JSON object, whose main fields are attributes too."""

    @property
    def status(self) -> Status:
        status: Status = self["status"]
        return status

    @property
    def duplicate(self) -> bool:
        return bool(self.get("duplicate"))

    @property
    def result(self) -> Json:
        return self.get("result")

    @property
    def reason(self) -> str | None:
        return self.get("reason")

    @property
    def key(self) -> str | None:
        return self.get("key")

    @property
    def operation_id(self) -> str | None:
        return self.get("operation_id")


def refusal(reason: str, key: str | None = None) -> Outcome:
    return Outcome(status="failed", duplicate=False, reason=reason, **({"key": key} if key else {}))


def conflict(key: str, reason: str, existing: OperationRow | None = None) -> Outcome:
    shown = {"effect": existing.effect, "payload": existing.payload, "status": existing.status} if existing else None
    return Outcome(status="conflict", duplicate=True, reason=reason, key=key, **({"existing": shown} if shown else {}))


def outcome_of(op: OperationRow, *, duplicate: bool = False, tickets: Sequence[OperationRow] = ()) -> Outcome:
    status = op.status
    if status == "in_progress" and any(t.status == "unknown" and not t.undoing for t in tickets):
        status = "unknown"
    outcome = Outcome(status=status, duplicate=duplicate)
    if status == "succeeded":
        outcome["result"] = _within_limit(op.result)
    else:
        outcome["reason"] = _why(op, status)
    if tickets and status != "succeeded":
        outcome["effects"] = _within_limit([{"key": t.key, "status": t.status, **_since(t)} for t in tickets])
        outcome["partial"] = status == "failed" and any(ticket.status == "succeeded" for ticket in tickets)
    if op.edited:
        outcome["edited_to"] = op.payload
    outcome.update(_since(op), key=op.key, operation_id=op.id)
    return outcome


def _since(op: OperationRow) -> JsonObject:
    return {name: True for name, holds in (("cancelled", op.cancelled), ("compensated", op.compensated)) if holds}


def _why(op: OperationRow, status: Status) -> str | None:
    if op.state not in SUCCESSES or op.contradicted:
        return _NOT_YET.get(status) or op.reason
    if op.overruled:
        return "It was recorded as done, but a person found that it did not happen."
    what = "it" if op.kind == "effect" else "all or part of it"
    if op.compensated:
        return f"It was done, but {what} no longer stands: it was undone."
    return f"It was done, but {what} may have been undone, and that is being checked. Do not ask again."


def _within_limit(result: Json) -> Json:
    """Cut the result, not the outcome, so that the status always reaches the model as valid JSON."""
    text = json.dumps(result, ensure_ascii=False)
    return result if len(text) <= limits.RESULT_CHARS // 2 else limits.bounded(text, limits.RESULT_CHARS // 4)
