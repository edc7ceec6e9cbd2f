"""How an effect's code tells Remit what happened."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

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


Finding = Happened | DidNotHappen | StillUnknown


@dataclass(frozen=True)
class AttemptResult:
    """How one attempt ended. `doubt` may be cleared by resending under the same key; `undecided` cannot."""

    outcome: Literal["succeeded", "refused", "try_later", "doubt", "undecided"]
    result: Json = None
    reason: str | None = None
    after: timedelta | None = None
