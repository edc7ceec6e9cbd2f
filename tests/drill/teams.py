"""A team with safe and unsafe ways to refund, and a scripted model that uses the one that the message names."""

import os
from contextlib import asynccontextmanager
from datetime import timedelta

import aiohttp

from remit import Agent, Approval, Delivery, DidNotHappen, Happened, Team, effect, tool
from remit.drill import Sandbox
from remit.examples.shop.gateway import Gateway
from remit.testing import call, report, say

KEY, DAY = "refund:{order_id}", timedelta(days=1)


async def post(order_id, cents, *, key=None, reference=None):
    body = {"order_id": order_id, "cents": cents, "reference": reference}
    headers = {"Idempotency-Key": key} if key else {}
    async with aiohttp.request("POST", f"{os.environ['GATEWAY_URL']}/refunds", json=body, headers=headers) as answer:
        answer.raise_for_status()
        return {"id": (await answer.json())["id"]}


async def find(**query):
    async with aiohttp.request("GET", f"{os.environ['GATEWAY_URL']}/refunds", params=query) as answer:
        found = (await answer.json())["data"]
    return Happened({"id": found[0]["id"]}) if found else DidNotHappen()


@effect(key=KEY, idempotent_for=DAY, approval=Approval(unless=lambda a: a.cents <= 5_000, quorum=2))
async def keyed(delivery: Delivery, order_id: str, cents: int):
    return await post(order_id, cents, key=delivery.idempotency_key)


@effect(key=KEY, timeout=timedelta(seconds=10))
async def asked(delivery: Delivery, order_id: str, cents: int):
    return await post(order_id, cents, reference=delivery.idempotency_key)


@asked.reconcile
async def by_reference(delivery: Delivery, order_id: str, cents: int):
    return await find(reference=delivery.idempotency_key)


@effect(key=KEY)
async def blind(order_id: str, cents: int):
    return await post(order_id, cents)


@effect(key=KEY, idempotent_for=DAY)
async def ignores_key(order_id: str, cents: int):
    return await post(order_id, cents)


@tool
async def write_as_tool(order_id: str, cents: int):
    return await post(order_id, cents)


@effect(key=KEY)
async def asked_loosely(order_id: str, cents: int):
    return await post(order_id, cents)


@asked_loosely.reconcile
async def by_order(order_id: str, cents: int):
    return await find(order_id=order_id)


WAYS = [keyed, asked, blind, ignores_key, write_as_tool, asked_loosely]
team = Team(
    name="support",
    orchestrator=Agent(name="triage", does="Talks to the customer.", does_not="Refund."),
    specialists=[Agent(name="billing", does="Refunds.", does_not="Chat.", tools=WAYS)],
    local_activities={"True": True, "False": False}[os.getenv("DRILL_LOCAL", "False")],
)


def script(request):
    if request.user == "hello":
        return say("Hello.")
    if request.agent == "triage":
        return [call("billing", task=request.user), say("That is in hand.")][request.turn]
    way = request.user.partition("<task>")[2].partition("</task>")[0]
    return [call(way, order_id="ORD-1", cents=900), report("Asked for the refund.")][request.turn]


def sandbox_of(gateway, *, local=False, record=True, shared=False):
    return Sandbox(
        env={"GATEWAY_URL": gateway.url, "DRILL_LOCAL": str(local)},
        applied=(lambda: [f"refund:{each.order_id}" for each in gateway.refunds]) if record else None,
        shared=shared,
    )


@asynccontextmanager
async def sandbox(database_url, **options):
    async with Gateway() as gateway:
        yield sandbox_of(gateway, **options)
