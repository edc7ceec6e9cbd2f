"""The states of an operation and the moves between them. An event's type is the state that it leads to."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, Protocol, TypeAlias

State: TypeAlias = Literal[
    "proposed",
    "approved",
    "rejected",
    "started",
    "succeeded",
    "failed",
    "unknown",
    "reconciled_success",
    "reconciled_failure",
]

TRANSITIONS: Mapping[str | None, frozenset[str]] = MappingProxyType(
    {
        None: frozenset({"proposed"}),
        "proposed": frozenset({"approved", "rejected"}),
        "approved": frozenset({"started"}),
        "rejected": frozenset(),
        "started": frozenset({"succeeded", "failed", "unknown"}),
        "succeeded": frozenset(),
        "failed": frozenset(),
        "unknown": frozenset({"reconciled_success", "reconciled_failure"}),
        "reconciled_success": frozenset(),
        "reconciled_failure": frozenset(),
    }
)

SUCCESSES = frozenset({"succeeded", "reconciled_success"})
FAILURES = frozenset({"failed", "reconciled_failure"})
TERMINAL = SUCCESSES | FAILURES | {"rejected"}

Status = Literal[
    "succeeded",
    "failed",
    "awaiting_confirmation",
    "awaiting_approval",
    "rejected",
    "in_progress",
    "unknown",
    "conflict",
]
OPEN: frozenset[Status] = frozenset(("awaiting_confirmation", "awaiting_approval", "in_progress", "unknown"))


class Standing(Protocol):
    """A state is final once settled. These facts, recorded beside it, say what is true of the world now."""

    @property
    def state(self) -> State: ...
    @property
    def contradicted(self) -> bool: ...
    @property
    def overruled(self) -> bool: ...
    @property
    def cancelled(self) -> bool: ...
    @property
    def compensated(self) -> bool: ...
    @property
    def undoing(self) -> bool: ...
    @property
    def pending(self) -> bool: ...
    @property
    def reversed(self) -> bool: ...
    @property
    def confirming(self) -> bool: ...


def status_of(op: Standing) -> Status:
    """What a caller is told. The SQL function `remit.status` is its twin."""
    if op.contradicted or (op.state == "unknown" and not op.pending):
        return "unknown"
    if op.state == "proposed":
        return "awaiting_confirmation" if op.confirming else "awaiting_approval"
    if op.state not in TERMINAL:
        return "in_progress"
    if op.state == "rejected" or op.cancelled:
        return "rejected"
    if op.state in FAILURES or op.compensated or op.overruled or op.reversed:
        return "failed"
    return "unknown" if op.undoing else "succeeded"
