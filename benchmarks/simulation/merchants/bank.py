"""The provider's side: refunds that finish later, come back, or are made by hand. It knows nothing of the ledger."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta


@dataclass(eq=False, kw_only=True)
class Refund:
    tenant: str
    effect: str
    order: str
    cents: int
    ref: str
    provider_key: str | None
    """None if it was made by hand."""
    made_at: datetime
    state: str = "pending"
    paid_once: bool = False
    recorded: bool = False
    """It was made by hand, and the ledger has been told."""

    @property
    def lives(self) -> bool:
        return self.state != "failed"


@dataclass(eq=False, kw_only=True)
class Event:
    id: str
    refund: Refund
    happened: bool
    at: datetime
    delivered: bool = False


@dataclass
class Bank:
    honours_keys: bool
    refunds: list[Refund] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)

    def make(self, tenant: str, effect: str, order: str, cents: int, key: str | None, now: datetime) -> Refund:
        if self.honours_keys and (known := self.under(key)):
            return known[0]
        # Each merchant's account counts from 1, so the two share refs and event ids.
        ref = f"re_{sum(each.tenant == tenant for each in self.refunds) + 1}"
        self.refunds.append(
            Refund(tenant=tenant, effect=effect, order=order, cents=cents, ref=ref, provider_key=key, made_at=now)
        )
        return self.refunds[-1]

    def end(self, refund: Refund, now: datetime, *, happened: bool) -> Event:
        """Finish it or, once it is paid, return it."""
        refund.state, refund.paid_once = "paid" if happened else "failed", refund.paid_once or happened
        number = sum(each.refund.tenant == refund.tenant for each in self.events) + 1
        self.events.append(Event(id=f"evt_{number}", refund=refund, happened=happened, at=now))
        return self.events[-1]

    def under(self, provider_key: str | None) -> list[Refund]:
        return [each for each in self.refunds if provider_key and each.provider_key == provider_key]

    def living(self, tenant: str, effect: str, order: str) -> list[Refund]:
        return [r for r in self.refunds if (r.tenant, r.effect, r.order) == (tenant, effect, order) and r.lives]

    def last_made(self, tenant: str, effect: str, order: str, now: datetime) -> timedelta:
        return min((now - each.made_at for each in self.living(tenant, effect, order)), default=timedelta.max)
