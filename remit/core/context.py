"""What Remit tells users' code about the call that it is in."""

from dataclasses import dataclass
from datetime import datetime

from remit.core.data import Json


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
