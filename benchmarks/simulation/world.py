"""The provider's side: what was really done. It knows nothing of the ledger's tables."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal

from benchmarks.simulation.shop import UNDOES


@dataclass(eq=False, kw_only=True)
class Call:
    """One request to the provider."""

    provider_key: str
    effect: str
    order: str
    amount: Decimal | None
    lands_by: datetime
    request: str
    """The first operation of the request that it is sent for."""
    voids: frozenset[str] = frozenset()
    """The provider keys of the tickets that an undo of a decision names."""
    applied_at: datetime | None = None
    undone: bool = False


@dataclass
class World:
    memory: timedelta | None
    applied: list[Call] = field(default_factory=list)
    pending: list[Call] = field(default_factory=list)
    """Accepted, and not yet done or dropped."""

    def remembers(self, provider_key: str, now: datetime) -> bool:
        return bool(self.memory) and any(now - call.applied_at < self.memory for call in self.under(provider_key))

    def accept(self, call: Call, now: datetime) -> None:
        if not self.remembers(call.provider_key, now):
            self.pending.append(call)

    def apply(self, call: Call, now: datetime) -> bool:
        """False if its key was recognised, and nothing was done."""
        self.pending = [
            each
            for each in self.pending
            if not (each is call or (self.memory and each.provider_key == call.provider_key))
        ]
        if self.remembers(call.provider_key, now):
            return False
        for earlier in self.applied:
            named = earlier.order == call.order and earlier.effect == UNDOES.get(call.effect)
            earlier.undone |= named or earlier.provider_key in call.voids
        call.applied_at = now
        self.applied.append(call)
        return True

    def under(self, provider_key: str) -> list[Call]:
        return [call for call in self.applied if call.provider_key == provider_key]

    def is_pending(self, provider_key: str) -> bool:
        return any(call.provider_key == provider_key for call in self.pending)

    def standing(self, effect: str, order: str | None = None) -> list[Call]:
        return [c for c in self.applied if c.effect == effect and order in (None, c.order) and not c.undone]
