"""The customers and the approver. Like a real application, they ask again under the same id after an error."""

import asyncio
import random
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from benchmarks.chaos.ledgers import Ledgers
from benchmarks.chaos.team import NEEDS_APPROVAL
from remit import Client
from remit.errors import Conflict, Unavailable


@dataclass(frozen=True)
class Order:
    id: str
    cents: int
    routes: tuple[str, ...]
    """How it is asked for: "direct", "conversation" or "ledger", once or twice at the same moment."""


def plan(count: int, chance: random.Random, *, ledgers: bool) -> list[Order]:
    """With `ledgers`, only about 1,000 requests go through Temporal, and as many orders wait for approval."""
    slow = min(1_000 / count, 0.5) if ledgers else 1
    ways = {"direct": 3 * slow, "conversation": slow} | ({"ledger": 4 * (1 - slow)} if ledgers else {})

    def order(number: int) -> Order:
        cents = chance.randrange(100, NEEDS_APPROVAL) + NEEDS_APPROVAL * (chance.random() < min(0.15, slow))
        routes = chance.choices(list(ways), list(ways.values()), k=1 + (chance.random() < 0.2))
        return Order(f"ORD-{number}", cents, tuple(routes))

    return [order(number) for number in range(count)]


class Callers:
    def __init__(self, client: Client, ledgers: Ledgers, answered: Callable[[str], None]) -> None:
        self._client, self._ledgers, self._answered = client, ledgers, answered
        self.asked_again = 0
        self.unanswered: list[str] = []
        """Conversations that ended in anything but an answer."""

    async def ask(self, order: Order) -> None:
        await asyncio.gather(*(self._ask(order, f"{order.id}.{n}", route) for n, route in enumerate(order.routes)))

    async def _ask(self, order: Order, name: str, route: str) -> None:
        while True:
            with suppress(Unavailable):
                if route == "ledger":
                    return await self._ledgers.request(name, order.id, order.cents)
                return await (self._request if route == "direct" else self._converse)(order, name)
            self.asked_again += 1
            await asyncio.sleep(1)

    async def _request(self, order: Order, name: str) -> None:
        await self._client.request("chaos", "refund", {"order_id": order.id, "cents": order.cents}, request_id=name)

    async def _converse(self, order: Order, name: str) -> None:
        reply = await self._client.send("chaos", name, f"refund {order.id} {order.cents}", message_id="m-1")
        self._answered(name)
        if reply.status != "answered":
            self.unanswered.append(f"{name}: {reply.status}")

    async def approve_all(self) -> None:
        while True:
            with suppress(Unavailable, Conflict):
                for operation in await self._client.operations(state="proposed"):
                    await self._client.approve(operation.id, by="finance", payload_hash=operation.payload_hash)
            await asyncio.sleep(1)
