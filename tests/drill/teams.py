"""Safe and unsafe teams, with a scripted model. DRILL_REFUND and DRILL_LOCAL choose which one `team` is."""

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


@effect(name="refund", key=KEY, idempotent_for=DAY, approval=Approval(unless=lambda a: a.cents <= 5_000, quorum=2))
async def keyed(delivery: Delivery, order_id: str, cents: int):
    return await post(order_id, cents, key=delivery.idempotency_key)


@effect(name="refund", key=KEY, timeout=timedelta(seconds=15))
async def asked(delivery: Delivery, order_id: str, cents: int):
    return await post(order_id, cents, reference=delivery.idempotency_key)


@asked.reconcile
async def by_reference(delivery: Delivery, order_id: str, cents: int):
    return await find(reference=delivery.idempotency_key)


@effect(name="refund", key=KEY)
async def blind(order_id: str, cents: int):
    return await post(order_id, cents)


@effect(name="refund", key=KEY, idempotent_for=DAY)
async def ignores_key(order_id: str, cents: int):
    return await post(order_id, cents)


@tool(name="refund")
async def write_as_tool(order_id: str, cents: int):
    return await post(order_id, cents)


@effect(name="refund", key=KEY)
async def asked_loosely(order_id: str, cents: int):
    return await post(order_id, cents)


@asked_loosely.reconcile
async def by_order(order_id: str, cents: int):
    return await find(order_id=order_id)


team = Team(
    name="support",
    orchestrator=Agent(name="triage", does="Talks to the customer.", does_not="Refund."),
    specialists=[
        Agent(name="billing", does="Refunds.", does_not="Chat.", tools=[globals()[os.getenv("DRILL_REFUND", "keyed")]])
    ],
    local_activities=os.getenv("DRILL_LOCAL") == "True",
)


def script(request):
    if request.agent == "triage":
        return [call("billing", task=request.user), say("That is in hand.")][request.turn]
    cents = 9_000 if "large" in request.user else 900
    return [call("refund", order_id="ORD-1", cents=cents), report("Asked for the refund.")][request.turn]


def sandbox_of(gateway, refund, *, local=False, record=True, shared=False, **env):
    return Sandbox(
        env={"GATEWAY_URL": gateway.url, "DRILL_REFUND": refund, "DRILL_LOCAL": str(local), **env},
        applied=(lambda: [f"refund:{each.order_id}" for each in gateway.refunds]) if record else None,
        shared=shared,
    )


def fresh(refund, **options):
    @asynccontextmanager
    async def opened(database_url):
        async with Gateway() as gateway:
            yield sandbox_of(gateway, refund, **options)

    return opened


sandbox = fresh("keyed")
unsafe_sandbox = fresh("ignores_key")
