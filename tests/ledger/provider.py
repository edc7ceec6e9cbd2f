"""A provider that does as each test plans, and a team around it."""

import asyncio
from collections import deque
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial

from remit import Agent, Delivery, DidNotHappen, Failed, Happened, Pending, Team, effect
from remit.postgres.database import Database
from remit.testing import eventually

MOMENT = timedelta(milliseconds=100)
DAY = timedelta(days=1)


class LostAnswer(Exception):
    """In a plan: the provider acts, and its answer never arrives."""


class Provider:
    """It honours no idempotency key. Each call takes the next step of the plan.

    That is an exception to raise, an event to await, or an answer to give once it has acted.
    """

    def __init__(self, *plan):
        self.plan = deque(plan)
        self.calls = []
        self.applied = []

    async def act(self, delivery, what):
        self.calls.append(delivery)
        step = self.plan.popleft() if self.plan else None
        if isinstance(step, asyncio.Event):
            await step.wait()
        elif isinstance(step, BaseException) and not isinstance(step, LostAnswer):
            raise step
        self.applied.append(what)
        if isinstance(step, LostAnswer):
            raise step
        return step if isinstance(step, Happened | Pending | Failed) else {"id": f"re_{len(self.applied)}"}

    def refund(self, *, asks=False, **options):
        @effect(**{"key": "refund:{order_id}", **options})
        async def refund(delivery: Delivery, order_id: str, cents: int, note: str = ""):
            """Refund an order."""
            return await self.act(delivery, (order_id, cents))

        if asks:

            @refund.reconcile
            async def find(order_id: str, cents: int, note: str):
                return Happened({"id": "found"}) if (order_id, cents) in self.applied else DidNotHappen()

        return refund


def team_of(*held, effects=(), name="shop"):
    clerk = Agent(name="clerk", does="Serves customers.", does_not="Anything else.", tools=held)
    return Team(name=name, orchestrator=clerk, effects=effects)


@asynccontextmanager
async def serving(stack, write, *effects, script=None, **env):
    """Yields a function that requests `write`."""
    async with stack.serve(team_of(write, effects=effects), script=script, **env) as client:
        yield partial(_ask, client, write.name)


async def _ask(client, name, /, *, principal=None, request_id=None, **arguments):
    return await client.request("shop", name, arguments, principal=principal, request_id=request_id)


async def reaches(client, operation_id, status):
    async def there():
        operation = (await client.audit(operation_id)).operation
        return operation.status == status and operation

    return await eventually(there)


async def approve(client, operation_id, by="ann", **options):
    operation = (await client.audit(operation_id)).operation
    return await client.approve(operation_id, by=by, payload_hash=operation.payload_hash, **options)


async def edit(client, operation_id, changes, by="ann", **options):
    operation = (await client.audit(operation_id)).operation
    return await client.edit(operation_id, changes, by=by, payload_hash=operation.payload_hash, **options)


async def webhooks(url):
    """The type of each webhook that has been queued, in order."""
    async with Database(url) as db:
        return [
            row["type"] for row in await db.rows("select type from remit.outbox where conversation is null order by id")
        ]


async def escalated(client, **filters):
    return [escalation.reason for escalation in await client.escalations(**filters)]


async def states(client, **filters):
    return [operation.state for operation in await client.operations(**filters)]
