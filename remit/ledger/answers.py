"""How an effect's code tells Remit what happened."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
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
    ref: str | None = field(default=None, kw_only=True)
    """The provider's own id for it."""


@dataclass(frozen=True, kw_only=True)
class Pending:
    """The provider has accepted it under its own id `ref`, and will finish later. It is never sent again."""

    ref: str


@dataclass(frozen=True)
class Failed:
    """The provider has it, and it failed for good. No next generation is sent."""

    reason: str
    ref: str | None = field(default=None, kw_only=True)


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One line of the provider's own records: an effect that it has carried out, or is carrying out."""

    ref: str | None = None
    arguments: Mapping[str, object]
    """Those of the effect's arguments that the provider knows, in their canonical form."""
    at: datetime
    idempotency_key: str | None = None
    principal: str | None = None
    """The customer, for keys and caps that name one."""


@dataclass(frozen=True)
class DidNotHappen:
    """The provider has no trace of the effect. Believed only once `settles_after` has passed."""


@dataclass(frozen=True)
class StillUnknown:
    """The provider cannot say yet. An effect may return this too: Remit then stops resending and reconciles."""

    reason: str = "The provider cannot say yet."


Finding = Happened | Pending | Failed | DidNotHappen | StillUnknown


@dataclass(frozen=True)
class AttemptResult:
    """How one attempt ended. `doubt` may be cleared by resending under the same key; `undecided` cannot.

    `refused` is about this attempt alone. `failed` is the provider's last word on the operation.
    """

    outcome: Literal["succeeded", "pending", "failed", "refused", "try_later", "doubt", "undecided"]
    result: Json = None
    reason: str | None = None
    after: timedelta | None = None
    ref: str | None = None
