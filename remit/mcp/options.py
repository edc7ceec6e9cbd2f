"""`McpEffect`: what a user says about one of a server's writes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from remit.core.signature import Function
from remit.errors import InvalidInput
from remit.ledger.effects import Approval, Cap
from remit.ledger.keys import KeyRule


@dataclass(frozen=True, kw_only=True)
class McpEffect:
    """How one of a server's tools goes through the ledger. Options that `@effect` has mean the same here."""

    key: KeyRule
    refused: str | None = None
    """A regular expression for the server's errors that mean nothing happened. Any other error leaves doubt."""
    idempotency_argument: str | None = None
    """The argument that carries the provider's idempotency key. Remit fills it in, and no model sees it."""
    prepare: Function | None = None
    reconcile: Function | None = None
    idempotent_for: timedelta | None = None
    approval: Approval | None = None
    caps: Sequence[Cap] = ()
    ignore: Sequence[str] = ()
    on_change: Literal["conflict", "supersede"] = "conflict"
    compensates: KeyRule | None = None
    timeout: timedelta | None = None
    wait: timedelta | None = None
    settles_after: timedelta | None = None

    def __post_init__(self) -> None:
        try:
            re.compile(self.refused or "")
        except (re.error, TypeError) as error:
            raise InvalidInput(f"McpEffect(refused=) takes a regular expression ({error}).") from None
