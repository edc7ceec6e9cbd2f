"""The two sides of a comparison, each in the form in which equal values are equal text."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from remit.core.data import JsonObject

SKEW = timedelta(seconds=1)
"""A provider's times are often cut to the second."""

Standing = Literal["done", "open", "undone", "failed"]
"""The provider must list what is done, may list what is open or undone, and must not list what failed."""


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Listed:
    """An entry of the provider's."""

    at: datetime
    values: Mapping[str, str]
    key: str | None = None
    ref: str | None = None
    idempotency_key: str | None = None
    whole_day: bool = False
    """Only its date is known."""
    old_key: str | None = None
    arguments: JsonObject | None = None
    principal: str | None = None


@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class Booked:
    """An operation that has reached the provider, or may have, at some time from `began` to `ended`."""

    id: str
    key: str
    standing: Standing
    began: datetime
    ended: datetime
    values: Mapping[str, str]
    ref: str | None = None
    idempotency_key: str | None = None
    tenant: str | None = None
    ours: bool = True
    """False for another team's, which can explain an entry but is not looked for."""
    failed_at: datetime | None = None
    """When the provider took back something that it had accepted."""


@dataclass(frozen=True, kw_only=True)
class Terms:
    since: datetime
    until: datetime
    read_at: datetime
    """The provider's side is complete only up to this moment."""
    tenant: str | None = None
    repeat_after: timedelta | None = None
    edge: timedelta = timedelta(0)
    """An export stops at the period's ends by the provider's clock, so it may lack what was sent this near them."""

    def holds(self, entry: Listed) -> bool:
        begins_in_time = entry.at + timedelta(days=1) > self.since if entry.whole_day else entry.at >= self.since
        return begins_in_time and entry.at < self.until

    def touches(self, op: Booked) -> bool:
        return op.began < self.until and op.ended >= self.since

    def surrounds(self, op: Booked) -> bool:
        return self.since + self.edge <= op.began and op.ended < min(self.until - self.edge, self.read_at)
