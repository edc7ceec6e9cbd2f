"""How effect code tells Remit what happened, and what Remit tells effect code."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from remit.agents.data import Json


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


@dataclass(frozen=True, kw_only=True)
class Context:
    """Who a tool is running for. No model can set any of it."""

    principal: str | None = None
    team: str = ""
    conversation_id: str | None = None
    agent: str | None = None
    params: Json = None
    """The team's `params`."""


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """One attempt to carry out an operation."""

    idempotency_key: str
    """Pass this to the provider. It is the same for every attempt of one operation."""
    operation_id: str
    key: str
    generation: int
    attempt: int
    deadline: datetime
    """Send nothing after this moment."""
    principal: str | None = None
    params: Json = None
    """The team's `params`."""
