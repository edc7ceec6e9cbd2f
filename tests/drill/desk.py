"""A team whose refund is confirmed, approved and then pending, for each tenant apart, with a scripted model."""

import os
from contextlib import asynccontextmanager
from datetime import timedelta

import aiohttp

from remit import Agent, Approval, Confirm, Delivery, Happened, Pending, Refused, Run, Team, effect, flow
from remit.drill import Sandbox
from remit.examples.shop.gateway import Gateway
from remit.testing import call, say

looked = []


@asynccontextmanager
async def lifespan():
    async with aiohttp.ClientSession() as session:
        yield session


@effect(
    key="refund:{order_id}",
    idempotent_for=timedelta(days=1),
    confirm=Confirm("Refund {cents} cents on {order_id}?"),
    approval=Approval(unless=lambda a: a.cents <= 5_000, quorum=2),
)
async def refund(delivery: Delivery, order_id: str, cents: int):
    url, headers = f"{os.environ['GATEWAY_URL']}/refunds", {"Idempotency-Key": delivery.idempotency_key}
    async with delivery.deps.post(url, json={"order_id": order_id, "cents": cents}, headers=headers) as answer:
        answer.raise_for_status()
        ref = (await answer.json())["id"]
    return Pending(ref=ref) if cents > 5_000 else Happened({}, ref=ref)


@refund.before_send
async def still_owed(delivery: Delivery, order_id: str, cents: int):
    looked.append(delivery.key)
    if delivery.tenant != "acme":
        raise Refused("Not owed.")


@flow(uses=[refund])
async def refunding(run: Run, order_id: str):
    return (await run.effect(refund, {"order_id": order_id, "cents": 9_000})).key


team = Team(
    name="desk",
    orchestrator=Agent(
        name="clerk",
        does="Refunds.",
        does_not="Sell.",
        instructions=lambda ctx: f"Locale: {ctx.metadata.get('locale')}.",
        tools=[refund],
    ),
    flows=[refunding],
    lifespan=lifespan,
    require_tenant=True,
    announce_outcomes=True,
)


def script(request):
    if request.user.isdecimal():
        return [call("refund", order_id="ORD-1", cents=int(request.user)), say("Please confirm.")][request.turn]
    return say(f"News: {request.user}")


@asynccontextmanager
async def sandbox(database_url):
    async with Gateway() as gateway:
        yield Sandbox(
            env={"GATEWAY_URL": gateway.url}, applied=lambda: [f"refund:{each.order_id}" for each in gateway.refunds]
        )
