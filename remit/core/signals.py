"""Facts that only an activity knows, for whoever observes this process. They hold no message content."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from remit.core.usage import Usage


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

_observers: Counter[Callable[[Signal], None]] = Counter()
"""Empty unless telemetry is on. Counted, because the workers of one process share an observer."""


def emit(signal: Signal) -> None:
    for observer in _observers:
        observer(signal)


@contextmanager
def observed_by(observer: Callable[[Signal], None]) -> Iterator[None]:
    _observers[observer] += 1
    try:
        yield
    finally:
        _observers[observer] -= 1
        if not _observers[observer]:
            del _observers[observer]
