"""How effect code tells Remit what happened, and what Remit tells effect code."""

from dataclasses import dataclass
from datetime import timedelta

from remit.core.data import Json


class Refused(Exception):
    """It is certain that nothing happened. The message goes to the model."""


class TryLater(Exception):
    """It is certain that nothing happened, and a retry may work."""

    def __init__(self, reason: str = "Try again later.", *, after: timedelta | None = None) -> None:
        super().__init__(reason)
        self.after = after


@dataclass(frozen=True)
class Happened:
    """The provider has the effect. `result` becomes the operation's result."""

    result: Json = None


@dataclass(frozen=True)
class DidNotHappen:
    """The provider has no trace of the effect. Believed only once `settles_after` has passed."""


@dataclass(frozen=True)
class StillUnknown:
    """The provider cannot say yet. An effect may return this too: Remit then stops resending and reconciles."""

    reason: str = "The provider cannot say yet."
