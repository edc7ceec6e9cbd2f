"""One refund for each kind of gateway, and a scripted model that uses the one that the message names."""

import os
from datetime import timedelta

import aiohttp

from remit import Agent, Approval, Delivery, DidNotHappen, Happened, Team, effect, post_once
from remit.testing import call, report, say

KEY = "refund:{order_id}"


async def pay(delivery: Delivery, order_id: str):
    body = {"order_id": order_id, "cents": 900, "reference": delivery.operation_id}
    answer = await post_once(delivery, f"{os.environ['GATEWAY_URL']}/refunds", json=body)
    return {"id": answer["id"], "pid": os.getpid()}


keyed = effect(name="keyed", key=KEY, idempotent_for=timedelta(days=1))(pay)
asked = effect(name="asked", key=KEY)(pay)
blind = effect(name="blind", key=KEY)(pay)
gated = effect(name="gated", key=KEY, approval=Approval())(pay)


@asked.reconcile
async def find(delivery: Delivery, order_id: str):
    url, query = f"{os.environ['GATEWAY_URL']}/refunds", {"reference": delivery.operation_id}
    async with aiohttp.request("GET", url, params=query) as answer:
        found = (await answer.json())["data"]
    return Happened({"id": found[0]["id"]}) if found else DidNotHappen()


team = Team(
    name="support",
    orchestrator=Agent(name="triage", does="Talks to the customer.", does_not="Refund."),
    specialists=[Agent(name="billing", does="Refunds.", does_not="Chat.", tools=[keyed, asked, blind, gated])],
)


def script(request):
    if request.agent == "triage":
        if request.user.endswith("Any news?"):
            return say(request.user)
        return say(request.results[0]["summary"]) if request.turn else call("billing", task=request.user)
    way, order_id = request.user.partition("<task>")[2].partition("</task>")[0].split()
    return report(request.results[0]["status"]) if request.turn else call(way, order_id=order_id)
