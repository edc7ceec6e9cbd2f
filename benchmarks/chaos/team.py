"""The team under chaos, and its scripted model. Workers read CHAOS_GATEWAY, CHAOS_URL and CHAOS_LOCAL."""

import os
from datetime import timedelta

import aiohttp

from remit import Agent, Approval, Delivery, DidNotHappen, Happened, Team, effect, post_once
from remit.testing import ModelRequest, call, report, say

NEEDS_APPROVAL = 5_000
_KEYED = os.environ.get("CHAOS_GATEWAY") == "keys"


@effect(
    key="refund:{order_id}",
    idempotent_for=timedelta(hours=24) if _KEYED else None,
    approval=Approval(unless=lambda args: args.cents < NEEDS_APPROVAL),
    timeout=timedelta(seconds=10),
    settles_after=timedelta(seconds=5),
    # Short, because a caller's wait would count towards the time until its work is seen to be picked up.
    wait=timedelta(seconds=1),
)
async def refund(delivery: Delivery, order_id: str, cents: int) -> object:
    """Refund an order."""
    body = {"order_id": order_id, "cents": cents, "reference": delivery.operation_id}
    return await post_once(delivery, f"{os.environ['CHAOS_URL']}/refunds", json=body)


async def find_refund(delivery: Delivery, order_id: str, cents: int) -> Happened | DidNotHappen:
    url, query = f"{os.environ['CHAOS_URL']}/refunds", {"reference": delivery.operation_id}
    async with aiohttp.request("GET", url, params=query, raise_for_status=True) as answer:
        found = (await answer.json())["data"]
    return Happened(found[0]) if found else DidNotHappen()


if not _KEYED:
    refund.reconcile(find_refund)

team = Team(
    name="chaos",
    orchestrator=Agent(name="triage", does="Talks to the customer.", does_not="Refund."),
    specialists=[Agent(name="billing", does="Refunds orders.", does_not="Talk to the customer.", tools=[refund])],
    local_activities=os.environ.get("CHAOS_LOCAL") == "True",
)


def script(request: ModelRequest) -> object:
    if request.turn:
        return say("That is in hand.") if request.agent == "triage" else report("Asked for the refund.")
    if request.agent == "triage":
        return call("billing", task=request.user[request.user.rindex("refund ORD-") :])
    _, order_id, cents = request.user.partition("<task>")[2].partition("</task>")[0].split()
    return call("refund", order_id=order_id, cents=int(cents))
