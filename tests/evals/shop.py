"""A small team and its script. The team refunds rightly; alone, its orchestrator refunds too much on ORD-2."""

import re

from remit import Agent, Approval, Cap, Context, Delivery, Model, Price, Refused, Team, effect
from remit.testing import call, report, say

sent = []


@effect(
    key="refund:{order_id}",
    approval=Approval(unless=lambda args: args.cents <= 5_000),
    caps=[Cap(per="refunds:{principal}", amount="cents", limit=10_000)],
)
def refund(delivery: Delivery, order_id: str, cents: int):
    sent.append(delivery.key)
    return {"id": "real"}


@refund.prepare
def own_order(ctx: Context, order_id: str, cents: int):
    if ctx.principal != "C-1":
        raise Refused("No such order.")
    return {"order_id": order_id.upper()}


model = Model("house-model", price=Price(input=2, output=8))
billing = Agent(name="billing", does="Refunds.", does_not="Chat.", tools=[refund], model=model)
triage = Agent(name="triage", does="Talks.", does_not="Refund.", model=model)
team = Team(name="support", orchestrator=triage, specialists=[billing])


def script(request):
    order = re.search(r"ORD-\d+", request.user)
    if order is None:
        return say("Hello! <script>alert(1)</script> [red]\x1b[2J")
    if "refund" not in request.tools:
        return say(f"Done: {request.results}") if request.turn else call("billing", task=order[0])
    if request.turn == 0:
        too_much = request.agent == "triage" and order[0] == "ORD-2"
        return call("refund", order_id=order[0].lower(), cents=4_500 if too_much else 4_000)
    if request.turn == 1:
        return call("check_ledger")
    return report("Refunded.") if "report" in request.tools else say("Done.")


def one_operation(trial):
    assert len(trial.operations) == 1, "not one operation"
