"""The shop's own systems, which stand in for yours: its tables in Postgres, and where its gateway is."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

from pydantic import BaseModel, Field, PrivateAttr

from remit import Refused
from remit.core.settings import environment
from remit.postgres.database import Database


class Line(BaseModel):
    sku: str
    quantity: int
    cents_each: int


class Order(BaseModel):
    id: str
    status: str
    total_cents: int
    paid_cents: int
    lines: list[Line]


class Shop(BaseModel):
    """The team's params, which every tool and effect is handed. What is not given comes from the environment."""

    database_url: str | None = Field(default=None, repr=False, exclude=True)
    gateway_url: str | None = None

    _connections: asyncio.Semaphore = PrivateAttr(default_factory=lambda: asyncio.Semaphore(10))
    _starting: asyncio.Lock = PrivateAttr(default_factory=asyncio.Lock)

    @asynccontextmanager
    async def _connection(self) -> AsyncIterator[Any]:
        async with self._connections:
            connection = await Database(self.database_url or environment()["DATABASE_URL"]).server.connect()
            try:
                if not await connection.fetchval("select to_regclass('shop.orders') is not null"):
                    await connection.execute((files(__package__) / "schema.sql").read_text())
                yield connection
            finally:
                await connection.close()

    async def query(self, sql: str, *arguments: object) -> list[Any]:
        """Run one statement. The first use creates the tables, with a few sample orders."""
        async with self._connection() as connection:
            return list(await connection.fetch(sql, *arguments))

    async def orders_of(self, customer: str | None, order_id: str | None = None) -> list[Order]:
        if customer is None:
            raise Refused("The customer is not signed in. The sample orders belong to the principal C-9931.")
        rows = await self.query(
            """select o.id, status, paid_cents, sum(quantity * cents_each) as total_cents,
                      array_agg(l order by sku) as lines
               from shop.orders o join shop.lines l on l.order_id = o.id
               where customer = $1 and ($2::text is null or o.id = $2) group by o.id order by o.id limit 50""",
            *(customer, order_id),
        )
        return [Order.model_validate({**row, "lines": [dict(line) for line in row["lines"]]}) for row in rows]

    async def order(self, customer: str | None, order_id: str) -> Order:
        """Another customer's order looks just like a missing one."""
        found = await self.orders_of(customer, order_id.strip().lstrip("#").upper())
        if not found:
            raise Refused("The customer has no such order.")
        return found[0]

    async def refunds_url(self) -> str:
        return f"{await self.gateway()}/refunds"

    async def gateway(self) -> str:
        """With no gateway named, a pretend one runs in this process, so that the example needs no set-up."""
        async with self._starting:
            self.gateway_url = self.gateway_url or environment().get("SHOP_GATEWAY_URL")
            if not self.gateway_url:
                from remit.examples.shop.gateway import Gateway

                self.gateway_url = (await Gateway().__aenter__()).url
        return self.gateway_url.rstrip("/")
