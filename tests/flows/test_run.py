import asyncio
import json
import sys
from datetime import timedelta

import pytest
from pydantic import BaseModel, Field
from temporalio.worker import Replayer

from remit import Agent, Approval, Budget, Context, Plugin, Refused, Run, Team, effect, flow, tool
from remit.errors import Conflict, FlowFailed, InvalidInput, NotAllowed
from remit.testing import call, report, say


class Params(BaseModel):
    limit_cents: int = Field(alias="limitCents")


class Order(BaseModel):
    id: str
    cents: int


class Advice(BaseModel):
    refund: bool


@tool
async def get_order(ctx: Context, order_id: str) -> Order:
    if ctx.principal != "C-1":
        raise Refused("No such order.")
    return Order(id=order_id, cents=900 if order_id == "A" else 9_000)


def refund_team(sent, **options):
    @effect(
        key="refund:{order_id}", idempotent_for=timedelta(hours=1), approval=Approval(unless=lambda a: a.cents < 999)
    )
    async def refund(order_id: str, cents: int):
        sent.append(order_id)
        return {"id": "re_1"}

    adviser = Agent(name="adviser", does="Advises, up to {limit_cents}.", does_not="Refund.", output=Advice)

    class Claim(BaseModel):
        order_id: str

    @flow(uses=[adviser, get_order, refund])
    async def settle(run: Run, claim: Claim):
        """Settle a claim."""
        order = await run.tool(get_order, {"order_id": claim.order_id})
        advice = await run.agent(adviser, order)
        assert advice.output.refund
        outcome = await run.effect(refund, {"order_id": order.id, "cents": order.cents})
        if order.cents > run.params.limit_cents:
            await run.escalate("Over the limit.", evidence=order)
        return {"status": outcome.status, "duplicate": outcome.duplicate, "calls": advice.work.usage.model_calls}

    lead = Agent(name="lead", does="Talks.", does_not="Decide.")
    return Team(name="t", orchestrator=lead, specialists=[settle], params=Params(limitCents=1_000), **options)


def advise(request):
    if request.agent == "lead":
        return [call("settle", order=1), call("settle", order_id="A"), say("Done.")][request.turn]
    return report("Refund it.", output={"refund": True})


@pytest.mark.parametrize("local", [False, True])
async def test_a_flow_reads_asks_and_acts_through_the_ledger_and_replays_with_no_database(stack, local):
    sent = []
    team = refund_team(sent, local_activities=local)
    async with stack.serve(team, script=advise) as client:

        def settle(order_id, id, principal="C-1"):
            return client.run("t", "settle", {"order_id": order_id}, id=id, principal=principal)

        first, joined = await asyncio.gather(settle("A", "1"), settle("A", "1"))
        assert first == joined == await settle("A", "1") == {"status": "succeeded", "duplicate": False, "calls": 1}
        assert len(stack.model.requests) == 1
        assert "up to 1000" in stack.model.requests[0].system
        assert (await settle("A", "2"))["duplicate"]
        assert (await settle("B", "3"))["status"] == "awaiting_approval"
        assert sent == ["A"]
        (escalation,) = await client.escalations()
        assert (escalation.detail, escalation.evidence) == ("Over the limit.", {"id": "B", "cents": 9_000})
        with pytest.raises(Conflict, match="other input"):
            await settle("B", "1")
        with pytest.raises(NotAllowed):
            await settle("A", "1", "C-2")
        with pytest.raises(FlowFailed, match="get_order: No such order"):
            await settle("A", "4", "C-2")
    replayer = Replayer(workflows=[], plugins=[Plugin(team)])
    for id in "134":
        await replayer.replay_workflow(await stack.temporal.get_workflow_handle(f"t/settle:{id}").fetch_history())
    assert sent == ["A"]


async def test_a_flow_stands_in_for_a_specialist_with_no_model_call_of_its_own(stack):
    sent = []
    async with stack.serve(refund_team(sent), script=advise) as client:
        reply = await client.send("t", "c", "Refund A", principal="C-1")
    assert [request.agent for request in stack.model.requests] == ["lead", "lead", "adviser", "lead"]
    (offered,) = stack.model.requests[0].body["tools"]
    assert offered["function"]["description"] == "Settle a claim."
    assert offered["function"]["parameters"]["required"] == ["order_id"]
    refused, told = stack.model.requests[-1].results
    assert "order_id: Field required" in refused
    assert told["output"]["status"] == "succeeded"
    (work,) = reply.work
    assert (work.agent, work.tool_calls, work.usage.model_calls, reply.usage.model_calls) == ("settle", 2, 1, 4)
    assert [(each.key, each.status) for each in work.effects] == [("refund:A", "succeeded")]


async def test_a_budget_covers_all_items_and_a_larger_one_finishes_the_rest(stack):
    worker = Agent(name="worker", does="Works.", does_not="Rest.")

    @flow(uses=[worker])
    async def work(run: Run, items: list[str]):
        return [each.status for each in await run.each(worker, items)]

    async with stack.serve(
        Team(name="t", flows=[work], budget=Budget(model_calls=2)), script=lambda _: "Ok."
    ) as client:
        assert sorted(await client.run("t", "work", list("abcd"), id="1")) == ["done"] * 2 + ["escalated"] * 2
        assert [each.reason for each in await client.escalations()] == ["budget"]
    async with stack.serve(Team(name="t", flows=[work], budget=Budget(model_calls=4))) as client:
        assert await client.run("t", "work", list("abcd"), id="1") == ["done"] * 4
    assert len(stack.model.requests) == 4


async def test_params_keep_their_order(stack):
    class Tiers(BaseModel):
        cents: dict[str, int]

    @flow(uses=[])
    async def tiers(run: Run, _: None):
        return list(run.params.cents)

    async with stack.serve(Team(name="t", flows=[tiers], params=Tiers(cents={"small": 1, "large": 9}))) as client:
        assert await client.run("t", "tiers", None) == ["small", "large"]


async def test_mistakes_end_the_run_with_their_cause(stack):
    listed = Agent(name="listed", does="Works.", does_not="Rest.")
    stranger = Agent(name="stranger", does="Works.", does_not="Rest.")
    mistakes = {
        r"ZeroDivisionError: .* \(.*test_run, line \d+\)": lambda run: 1 / 0,
        "SystemExit: 3": lambda run: sys.exit(3),
        "NotImplementedError": lambda run: asyncio.to_thread(print),
        'does not list "stranger"': lambda run: run.agent(stranger, "x"),
        "Pass the Agent itself": lambda run: run.agent("listed", "x"),
        "list of items, not a str": lambda run: run.each(listed, "text"),
        "concurrency=0": lambda run: run.each(listed, [], concurrency=0),
        "limit is 20,000": lambda run: run.each(listed, range(20_001)),
        "order_id: Field required": lambda run: run.tool(get_order),
        "must be a mapping": lambda run: run.tool(get_order, ["A"]),
        "Use run.tool": lambda run: run.effect(get_order, {}),
        "at most 400,000": lambda run: run.tool(get_order, {"order_id": "x" * 400_000}),
        "limit is 8,000,000": lambda run: asyncio.sleep(0, "x" * 8_000_000),
    }

    @flow(uses=[listed, get_order])
    async def wrong(run: Run, mistake: str):
        return await mistakes[mistake](run)

    async with stack.serve(Team(name="t", flows=[wrong])) as client:
        for mistake in mistakes:
            with pytest.raises(FlowFailed, match=mistake):
                await client.run("t", "wrong", mistake)
        with pytest.raises(FlowFailed, match=r"Invalid input .* valid string"):
            await client.run("t", "wrong", {"not": "text"})
        with pytest.raises(FlowFailed, match=r'no flow "other"\. It has: wrong'):
            await client.run("t", "other", "x")
        with pytest.raises(InvalidInput, match="limit is 8,000,000"):
            await client.run("t", "wrong", "x" * 8_000_000)


async def test_inputs_results_and_steps_together_may_pass_the_size_of_a_temporal_message(stack):
    @tool
    def echo(text: str) -> str:
        return text

    @flow(uses=[echo])
    async def mirror(run: Run, texts: list[str]):
        return await asyncio.gather(*(run.tool(echo, {"text": text}) for text in texts))

    texts = [f'{n} é"\x00😀' + "x" * 350_000 for n in range(13)]
    assert len(json.dumps(texts)) > 4_500_000
    async with stack.serve(Team(name="t", flows=[mirror], local_activities=True)) as client:
        same = await client.run("t", "mirror", texts) == texts
    assert same
