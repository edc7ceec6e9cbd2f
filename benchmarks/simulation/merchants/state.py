"""The merchants' effects, and all that one scenario keeps."""

import functools
from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from random import Random

from benchmarks.simulation import shop
from benchmarks.simulation.merchants.bank import Bank, Refund
from benchmarks.simulation.stage import Stage
from benchmarks.simulation.state import Run
from remit import Approval, Cap, Confirm, effect
from remit.ledger.catalog import Catalog
from remit.ledger.rows import OperationRow

TENANTS = ("north", "south")
REPEAT_AFTER, PENDING_FOR, CAP = timedelta(hours=1), timedelta(days=2), 100


@dataclass(frozen=True, kw_only=True)
class Design:
    keyed: bool
    asked: bool
    looks: bool
    """`before_send` refuses an order that the provider has already refunded."""
    waits_for: str | None
    capped: bool


@functools.cache
def catalog(design: Design) -> Catalog:
    async def refund(order: str, cents: int): ...
    async def receipt(order: str, cents: int): ...
    async def played_by_the_simulation(order: str, cents: int): ...

    shared = {"timeout": shop.TIMEOUT, "settles_after": shop.SETTLES, "pending_for": PENDING_FOR}
    shared["idempotent_for"] = timedelta(days=400) if design.keyed else None
    refunding = effect(
        key="refund:{order}",
        approval=Approval() if design.waits_for == "approval" else None,
        confirm=Confirm("Refund {cents}?") if design.waits_for == "confirmation" else None,
        caps=[Cap(per="refunded", amount="cents", limit=CAP)] * design.capped,
        **shared,
    )(refund)
    receipting = effect(key="receipt:{order}", repeat_after=REPEAT_AFTER, **shared)(receipt)
    if design.looks:
        refunding.before_send(played_by_the_simulation)
    if design.asked:
        refunding.reconcile(played_by_the_simulation)
        receipting.reconcile(played_by_the_simulation)
    return Catalog(shop.TEAM, {"refund": refunding, "receipt": receipting})


@dataclass(eq=False, kw_only=True)
class Ask:
    id: str
    tenant: str
    told: str | None = None


@dataclass(kw_only=True)
class State(Run):
    design: Design
    bank: Bank
    orders: str
    fates: list[str]

    ops: dict[str, OperationRow] = field(default_factory=dict)
    asks: list[Ask] = field(default_factory=list)
    asked: int = 0
    agreed: set[str] = field(default_factory=set)
    """The keys of operations to which a customer or an approver has said yes."""
    late: list = field(default_factory=list)
    """Answers that are on their way to a worker which has stopped waiting."""
    heard: dict[str, str] = field(default_factory=dict)
    """The last status that the webhook was given of each operation."""
    last_message: int = 0
    paused: set[str] = field(default_factory=set)

    @property
    def catalog(self) -> Catalog:
        return catalog(self.design)

    def refund_of(self, op: OperationRow) -> Refund | None:
        """A person's correction is never sent, and speaks for the operation that it corrects."""
        if (before := self.ops.get(op.previous_id)) and before.overruled:
            return self.refund_of(before)
        by_hand = (r for r in self.bank.refunds if op.external and (r.tenant, r.ref) == (op.tenant, op.ref))
        return next(iter(self.bank.under(op.provider_key)), next(by_hand, None))


def begin(stage: Stage, seed: int, seen: Counter[str], trace: list[str], fates: tuple[str, ...]) -> State:
    dice = Random(seed)
    design = Design(
        keyed=dice.random() < 0.5,
        asked=dice.random() < 0.5,
        looks=dice.random() < 0.4,
        waits_for=dice.choice([None, None, "approval", "confirmation"]),
        capped=dice.random() < 0.3,
    )
    trace.append(f"Two merchants, {design}")
    return State(
        stage=stage,
        dice=dice,
        seen=seen,
        trace=trace,
        design=design,
        bank=Bank(design.keyed),
        orders="ABC" if design.capped else "A",
        fates=["paid", "accepted", *dice.sample(fates, 3)],
    )
