"""Facts that only an activity knows, for whoever observes this process. They hold no message content."""

from collections.abc import Callable
from dataclasses import dataclass

from remit.agents.messages import Usage


@dataclass(frozen=True)
class ModelCalled:
    """One request to a model server has ended."""

    team: str
    agent: str
    model: str
    usage: Usage | None
    """None when it failed before the server could bill it."""
    seconds: float
    error: str | None = None


@dataclass(frozen=True)
class Attempted:
    """One attempt to send an effect has ended."""

    team: str
    effect: str
    operation_id: str
    number: int
    outcome: str


Signal = ModelCalled | Attempted

observers: list[Callable[[Signal], None]] = []
"""Empty unless telemetry is on."""


def emit(signal: Signal) -> None:
    for observer in observers:
        observer(signal)
