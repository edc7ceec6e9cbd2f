"""All that one scenario keeps: its dice, its trace, the ledger as last read, and what was done to it."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from random import Random

from benchmarks.simulation import shop
from benchmarks.simulation.stage import Stage
from benchmarks.simulation.world import Call, World
from remit.core.context import Delivery
from remit.core.data import digest
from remit.ledger.catalog import Catalog
from remit.ledger.retries import Policy
from remit.ledger.rows import OperationRow
from remit.postgres.database import Database


class Broken(Exception):
    """The oracle's finding: one of the ledger's ten rules does not hold."""

    def __init__(self, rule: int, what: str) -> None:
        super().__init__(f"rule {rule}: {what}")


def require(holds: object, rule: int, what: str) -> None:
    if not holds:
        raise Broken(rule, what)


@dataclass(frozen=True, kw_only=True)
class Op(OperationRow):
    sql_status: str
    held: bool
    frozen: bool
    events: list[str]
    tickets: list[str]
    compensation_of: str | None
    """The decision that asked for it as a compensation."""

    @property
    def order(self) -> str:
        return shop.order_of(self.payload)

    @property
    def amount(self) -> Decimal | None:
        return Decimal(str(self.payload["amount"])) if "amount" in self.payload else None

    def __str__(self) -> str:
        return f"{self.key}#{self.generation}"


@dataclass(eq=False, kw_only=True)
class Ask:
    """A request, as its caller meant it."""

    id: str
    effect: str
    order: str
    amount: int | None
    principal: str | None = None
    conversation: str | None = None
    is_edit: bool = False
    told: str | None = None


@dataclass(eq=False, kw_only=True)
class Flight:
    """A call that is on its way to the provider, or whose answer is on its way back."""

    call: Call
    delivery: Delivery
    policy: Policy
    answer: str
    landed: bool = False
    heard: bool = True
    """Its worker is still there to hear the answer."""


@dataclass(kw_only=True)
class Run:
    """What every kind of scenario has."""

    stage: Stage
    dice: Random
    seen: Counter[str]
    trace: list[str]

    @property
    def db(self) -> Database:
        return self.stage.db

    @property
    def now(self) -> datetime:
        return self.stage.now

    def note(self, text: str, *reached: str) -> None:
        self.trace.append(f"{self.now:%d %H:%M:%S}  {text}")
        self.seen.update(reached)

    def chance(self, odds: float) -> bool:
        return self.dice.random() < odds

    def pick(self, items):
        items = list(items)
        return self.dice.choice(items) if items else None


@dataclass(kw_only=True)
class State(Run):
    design: shop.Design
    features: set[str]
    orders: str
    installation: str
    world: World
    fates: list[str]

    ops: dict[str, Op] = field(default_factory=dict)
    last_message: int = 0
    heard: dict[tuple[str | None, str], str] = field(default_factory=dict)
    """By conversation (None for the webhook) and operation: the last status."""
    asks: list[Ask] = field(default_factory=list)
    asked: int = 0
    calls: list[Call] = field(default_factory=list)
    flights: list[Flight] = field(default_factory=list)
    paused: bool = False
    backup: tuple[list[Ask], dict, set[str], int] | None = None

    votes: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    places: dict[str, int] = field(default_factory=dict)
    """The order in which superseding requests were made."""
    doubts: dict[str, set[int]] = field(default_factory=lambda: defaultdict(set))
    """Each operation's attempts of which the ledger has not been told that they did nothing."""
    not_before: dict[str, datetime] = field(default_factory=dict)
    provider_keys: dict[tuple[str, int, bool], str] = field(default_factory=dict)

    misjudged: set[str] = field(default_factory=set)
    """Operations on which a person ruled without knowing."""
    muddled: dict[str, int] = field(default_factory=dict)
    """Their orders, with how many calls had been made by then. An operation there may stand beside a twin."""
    forgotten: set[str] = field(default_factory=set)
    """Orders that fell into a gap which the guide to restoring states."""
    unchecked: set[str] = field(default_factory=set)
    """Operations that await approval in the backup and were sent since. Only a fresh approval has them checked."""

    @property
    def catalog(self) -> Catalog:
        return shop.catalog(self.design)

    def clear(self, order: str) -> bool:
        """Whether the whole guarantee applies to this order."""
        return order not in self.muddled and order not in self.forgotten

    def first(self, op: Op) -> Op:
        """The operation that was asked for, of which this may be a later generation."""
        return self.first(self.ops[op.previous_id]) if op.sendings > 1 else op

    def provider_key(self, op: Op) -> str:
        return op.provider_key or "remit-" + digest(self.installation, op.key, op.generation)[:40]

    def applied(self, op: Op) -> list[Call]:
        """A person's correction is never sent, and speaks for the operation that it corrects."""
        before = self.ops.get(op.previous_id)
        return self.applied(before) if before and before.overruled else self.world.under(self.provider_key(op))
