"""What a comparison and an import are given, and what they give."""

from datetime import datetime
from typing import Literal

from remit.core.data import Data, JsonObject

Kind = Literal["not_at_provider", "not_in_ledger", "differs", "twice_at_provider"]


class Finding(Data):
    """One disagreement between the ledger and the provider."""

    kind: Kind
    key: str | None = None
    """None if the provider's entry lacks an argument that the key is made of."""
    ref: str | None = None
    operation_id: str | None = None
    at: datetime
    detail: str
    recorded: bool = False
    """It was `not_in_ledger`, and this comparison has entered it."""


class Comparison(Data):
    since: datetime
    until: datetime
    matched: int = 0
    """The provider's entries in the period that agree with the ledger."""
    unchecked: int = 0
    """Operations that the provider does not list and need not: in flight, or of a tenant that it lists nothing of."""
    findings: list[Finding] = []


class Row(Data):
    """An entry of the provider's, as JSON."""

    arguments: JsonObject
    at: datetime
    ref: str | None = None
    idempotency_key: str | None = None
    principal: str | None = None
    place: str = ""
    """Where it stands in its file."""


class Entered(Data):
    """What became of one row that was to be recorded."""

    status: Literal["recorded", "duplicate", "conflict", "refused"] = "recorded"
    operation_id: str | None = None
    reason: str | None = None
