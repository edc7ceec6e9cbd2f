"""The states of an operation and the moves between them. An event's type is the state that it leads to."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Literal, TypeAlias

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
