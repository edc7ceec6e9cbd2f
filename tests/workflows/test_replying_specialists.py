import json
from dataclasses import replace

import pytest
from temporalio.worker import Replayer

from benchmarks.compare import workload
from remit import Agent, Plugin, Team, effect, tool
from remit.errors import InvalidInput
from remit.testing import call, report, say
from tests.teams import agent, histories, seen_by, team


async def test_an_overcharge_takes_four_model_calls_and_the_orchestrator_hears_what_was_said(stack):
    """The team, the words and the count of `benchmarks.compare`."""

    @tool
    def get_order(order_id: str):
        """Look up an order."""
        return {"id": order_id, "overcharged_cents": workload.OVERCHARGE_CENTS, "note": ""}

    @effect(key="refund:{order_id}")
    def refund(order_id: str, cents: int):
        """Refund an order."""
        return {"refund_id": workload.receipt(order_id, 1)}

    order = workload.order_name(1)
    asked, told = workload.overcharge(order), workload.refunded(workload.receipt(order, 1))
    billing = Agent(
        name="billing", does=workload.BILLING, does_not="Change orders.", tools=[get_order, refund], replies=True
    )
    triage = Agent(name="triage", does=workload.TRIAGE, does_not="Decide refunds.")
    support = Team(name="support", orchestrator=triage, specialists=[billing])
    script = {
        "triage": [call("billing", task=asked), say("You are welcome.")],
        "billing": [call("get_order", order_id=order), call("refund", order_id=order, cents=1250), report(told)],
    }
    async with stack.serve(support, script=script) as client:
        *events, last = [e async for e in client.stream("support", "c", asked, principal="C-1", message_id="m")]
        sent = [[request.body["messages"], request.body["tools"]] for request in stack.model.requests]
        assert await client.send("support", "c", asked, principal="C-1", message_id="m") == last.reply
        thanked = await client.send("support", "c", "Thanks", principal="C-1")

    reply = last.reply
    assert (reply.status, reply.text, reply.usage.model_calls, len(sent)) == ("answered", told, 4, 4)
    assert sum(len(json.dumps(each, separators=(",", ":"), ensure_ascii=False)) for each in sent) <= 7_400
    assert "".join(event.text for event in events if event.type == "text") == told
    assert ([(e.key, e.status) for e in reply.effects], thanked.effects) == ([(f"refund:{order}", "succeeded")], [])
    *_, result, spoken, _ = stack.model.requests[-1].messages
    assert json.loads(result["content"])["work"]["effects"][0]["status"] == "succeeded"
    assert spoken == {"role": "assistant", "content": told}
    for history in await histories(stack, "support/c"):
        await Replayer(workflows=[], plugins=[Plugin(support)]).replay_workflow(history)


async def test_only_a_lone_report_that_is_done_or_needs_info_is_the_reply(stack):
    @tool
    def look():
        return "Nothing."

    def script(request):
        if request.agent == "triage":
            if request.turn:
                return say("From triage.")
            name = "orders" if request.user == "another" else "billing"
            return [call(name, task=request.user), *[call("look")] * (request.user == "not alone")]
        task = request.messages[0]["content"].partition("<task>")[2].partition("<")[0]
        steps = {"failed": say(" "), "brake": call("look"), "blank": report(" ")}
        status = task if task in ("needs_info", "blocked", "not_mine") else "done"
        return steps.get(task) or report("From billing.", status=status)

    billing = agent("billing", look, replies=True, max_iterations=4)
    support = team(billing, agent("orders"), tools=[look], local_activities=True)
    hurried = replace(support, name="hurried", orchestrator=agent("triage", max_iterations=1))
    async with stack.serve(support, hurried, script=script) as client:
        assert (await client.send("support", "c", "needs_info")).text == "From billing."
        for text in ("blocked", "not_mine", "failed", "blank", "not alone", "another"):
            assert (await client.send("support", "c", text)).text == "From triage.", text
        braked = await client.send("support", "c", "brake")
        assert (braked.status, braked.stopping_reason) == ("escalated", "max_iterations")

        assert (await client.send("hurried", "c", "blocked")).stopping_reason == "max_iterations"
        assert (await client.send("hurried", "c", "done")).text == "From billing."

    assert json.loads(seen_by(stack, "triage")[-1].messages[2]["content"])["status"] == "blocked"


def test_an_orchestrator_cannot_be_declared_to_reply_through_another():
    with pytest.raises(InvalidInput, match="for a specialist"):
        team(lead=agent("triage", replies=True))
