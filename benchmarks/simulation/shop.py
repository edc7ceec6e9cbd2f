"""The simulated team's effects and decisions. `workers` stands in for their bodies."""

import functools
import unicodedata
from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, SecretStr

from remit import Approval, Cap, effect
from remit.core.signature import Signature
from remit.ledger.catalog import Catalog
from remit.ledger.effects import Decision, Effect

TEAM, CARD, GROUP = "shop", "4242-4242", "finance"
TIMEOUT, SETTLES, EXPIRES = timedelta(minutes=5), timedelta(minutes=15), timedelta(hours=2)
MEMORY, SHORT_MEMORY, WINDOW = timedelta(hours=24), timedelta(hours=4), timedelta(hours=1)
CLEARED, CAP = 20, 80

TICKETS = {"checkout": ("pay", "ship"), "dispatch": ("ship", "pay"), "trial": ("pay", "ship", "unpay")}
LEAVES = {"checkout": ("pay", "ship"), "dispatch": ("ship", "pay"), "trial": ("ship",)}
"""What stands once each decision has succeeded."""
UNDOES = {"unpay": "pay", "unship": "ship"}


@dataclass(frozen=True, kw_only=True)
class Design:
    keyed: bool
    """The provider honours idempotency keys."""
    asked: bool
    """It can be asked what happened."""
    converts: bool
    prepares: bool
    quorum: int
    """0 for no approvals."""
    cap: str | None
    deploy: str | None = None

    @property
    def memory(self) -> timedelta | None:
        return (SHORT_MEMORY if self.deploy == "shorter memory" else MEMORY) if self.keyed else None


def order_of(arguments: dict) -> str:
    return unicodedata.normalize("NFKC", arguments["order"]).strip().upper()


async def _small(args):
    return args.amount <= CLEARED


async def _upper(order, **_):
    return {"order": order.upper()}


async def _unused(**_):
    raise AssertionError("The simulation plays the provider, and runs no effect itself.")


def _signature(function) -> Signature:
    """Shared between designs, because it is slow to work out."""
    return effect(key="any:{order}")(function).signature


@functools.cache
def _paying(converts: bool, with_currency: bool) -> Signature:
    cents = Annotated[Decimal, AfterValidator(lambda dollars: dollars * 100)] if converts else Decimal

    async def pay(order: str, amount: cents, card: SecretStr, note: str = ""): ...
    async def pay_in(order: str, amount: cents, card: SecretStr, note: str = "", currency: str = "EUR"): ...

    return _signature(pay_in if with_currency else pay)


async def ship(order: str, kilos: float, carrier: str = "post"): ...
async def ship_by(order: str, kilos: float, courier: str = "post"): ...
async def of_amount(order: str, amount: Decimal): ...
async def of_order(order: str): ...


_SHIP, _SHIP_BY, _AMOUNT, _ORDER = map(_signature, (ship, ship_by, of_amount, of_order))


@functools.cache
def catalog(design: Design) -> Catalog:
    shared = {"idempotent_for": design.memory, "timeout": TIMEOUT, "settles_after": SETTLES}
    gate = Approval(unless=_small, group=GROUP, quorum=design.quorum, expires=EXPIRES) if design.quorum else None
    window = WINDOW if design.cap == "window" else None
    paid = [Cap(per="paid", amount="amount", limit=CAP, window=window)] if design.cap else []
    sold = [Cap(per="sold", limit=2, window=window)] if design.cap else []

    def declare(name, signature, key=None, **options):
        key = key or name + ":{order}"
        return Effect(_unused, name=name, signature=signature, key=key, **shared, **options)

    effects = {
        each.name: each
        for each in (
            declare(
                "pay",
                _paying(design.converts, design.deploy == "new default"),
                approval=gate,
                caps=paid,
                ignore=["note"],
            ),
            declare("ship", _SHIP_BY if design.deploy == "renamed argument" else _SHIP, "ship:{order}:{kilos}"),
            declare("limit", _AMOUNT, approval=gate, on_change="supersede"),
            declare("unpay", _ORDER, compensates="pay:{order}"),
            declare("void", _ORDER, compensates="checkout:{order}"),
            # Known as an undo only because a decision uses it as one.
            declare("unship", _ORDER),
            declare("greet", _ORDER),
        )
    }

    def plan(name):
        async def tickets(order: str, amount: Decimal):
            unpay, unship = effects["unpay"].ticket(order), effects["unship"].ticket(order)
            asked = amount / 100 if design.converts else amount
            made = {
                "pay": effects["pay"].ticket(order, asked, CARD).compensated_by(unpay),
                "ship": effects["ship"].ticket(order, 2).compensated_by(unship),
                "unpay": unpay,
            }
            return [made[each] for each in TICKETS[name]]

        return Decision(tickets, name=name, signature=_AMOUNT, key=name + ":{order}", approval=gate, caps=sold)

    writes = effects | {name: plan(name) for name in TICKETS}
    for write in writes.values():
        if design.prepares:
            write.prepare(_upper)
        if design.asked and write.name in effects:
            write.reconcile(_unused)
    if design.deploy == "removed":
        del writes["ship"]
    return Catalog(TEAM, writes)
