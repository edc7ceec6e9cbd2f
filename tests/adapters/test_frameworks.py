import asyncio
import json
import subprocess
import sys

import pytest
from aiohttp import web

from remit import BlockingLedger, Ledger, Team, tool
from remit.adapters import langchain, pydantic_ai
from remit.errors import InvalidInput
from remit.testing import eventually, say
from remit.testing.scripted_steps import Call
from tests.adapters import frameworks
from tests.adapters.frameworks import FRAMEWORKS, team_of


class Gateway:
    """Pays once for each idempotency key. While `answering` is clear it pays, and then holds back its answer."""

    def __init__(self):
        self.paid, self.requests, self.answering = {}, 0, asyncio.Event()
        self.answering.set()

    async def handle(self, request):
        self.paid.setdefault(request.headers["Idempotency-Key"], await request.json())
        self.requests += 1
        await self.answering.wait()
        return web.json_response({"id": "re_1"})

    @property
    def orders(self):
        return sorted(each["order_id"] for each in self.paid.values())


@pytest.fixture
async def gateway():
    made = Gateway()
    runner = web.ServerRunner(web.Server(made.handle, handler_cancellation=True), shutdown_timeout=0.05)
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    made.url = f"http://127.0.0.1:{runner.addresses[0][1]}/refunds"
    yield made
    await runner.cleanup()


class Model:
    """Makes these calls in every run, one a turn, and keeps the results. As with some providers, ids repeat."""

    def __init__(self, stack, numbers_calls=False):
        self.numbers_calls = numbers_calls
        stack.model.script, self.url = self.step, stack.model.base_url
        self.calls, self.results = lambda text: [], {}

    def step(self, request):
        calls = self.calls(request.user)
        if request.turn < len(calls):
            name, arguments = calls[request.turn]
            return Call(name, arguments, id=f"call_{request.turn * self.numbers_calls}")
        self.results[request.user] = request.results
        return say("Done.")


def refund(order_id, cents=900, **more):
    return "refund", {"order_id": order_id, "cents": cents, **more}


@pytest.mark.parametrize("framework", FRAMEWORKS.values(), ids=FRAMEWORKS)
async def test_one_refund_after_a_repeated_call_a_resumed_call_and_a_late_approval(stack, gateway, framework):
    # The OpenAI Agents SDK drops a call whose id it has met earlier in the same run.
    model = Model(stack, numbers_calls=framework is frameworks.OpenAiAgents)
    async with Ledger(team_of(gateway.url), database_url=stack.database_url) as ledger:
        agent = framework(ledger, model.url, tenant="eu", only=["refund", "check_ledger"])

        async def run(*calls, customer="C-1", how=agent.run):
            model.calls = lambda _: calls
            await how("Refund me", customer)
            return model.results.pop("Refund me")

        first, again, invalid, forged = await run(
            refund("A", config="fast"), refund("A", config="fast"), refund("B", "lots"), refund("B", principal="C-2")
        )
        assert (first["status"], first["duplicate"], first["result"]) == ("succeeded", False, {"id": "re_1"})
        assert again["status"] == "succeeded" and again["duplicate"]
        assert invalid["status"] == forged["status"] == "failed" and "cents" in invalid["reason"]
        assert (await run(refund("A", config="fast")))[0]["duplicate"], "another run is another request"
        assert list(gateway.paid.values()) == [{"order_id": "A", "cents": 900, "config": "fast"}]
        assert [(op.principal, op.tenant) for op in await ledger.operations()] == [("C-1", "eu")]
        taken, seen = await run(refund("A", config="fast"), ("check_ledger", {}), customer="C-2")
        assert taken["status"] == "conflict" and "re_1" not in json.dumps(taken) and seen == {"operations": []}

        if framework is frameworks.PydanticAi:
            assert len(await run(("refund", "[1]"))) == 1, "arguments that are no object go back to the model"

        (waiting,) = await run(refund("large", 90_000))
        assert waiting["status"] == "awaiting_approval" and gateway.orders == ["A"]
        (op,) = await ledger.operations(key="refund:large")
        await stack.client.approve(op.id, by="ann", payload_hash=op.payload_hash)
        later, seen = await run(refund("large", 90_000), ("check_ledger", {"key": "large"}))
        assert later["status"] == seen["operations"][0]["status"] == "succeeded" and later["duplicate"]

        (resumed,) = await run(refund("C"), how=agent.resume_twice)
        assert resumed["status"] == "succeeded" and not resumed["duplicate"], "a resumed call is the same request"
        assert (await run(refund("C"), how=agent.resume_twice))[0]["duplicate"]
    assert gateway.orders == ["A", "C", "large"] and gateway.requests == 3


async def test_one_refund_in_each_framework_after_a_kill_in_mid_send_and_a_second_run(stack, gateway):
    model = Model(stack)
    model.calls = lambda order_id: [refund(order_id)]
    gateway.answering.clear()
    process = subprocess.Popen([sys.executable, frameworks.__file__, stack.database_url, gateway.url, model.url])
    try:
        await eventually(lambda: len(gateway.paid) == len(FRAMEWORKS) or process.poll() is not None, seconds=200)
    finally:
        process.kill()
        process.wait()
    assert gateway.orders == sorted(FRAMEWORKS) and not model.results
    gateway.answering.set()
    await frameworks.main(stack.database_url, gateway.url, model.url)
    told = {name: (outcome["status"], outcome["duplicate"]) for name, (outcome,) in model.results.items()}
    assert told == dict.fromkeys(FRAMEWORKS, ("succeeded", True))
    assert gateway.orders == sorted(FRAMEWORKS) and gateway.requests == 2 * len(FRAMEWORKS)


async def test_a_blocking_ledger_serves_agents_that_block_and_agents_that_do_not(stack, gateway):
    model = Model(stack)
    model.calls = lambda order_id: [refund(order_id)]

    def program():
        with BlockingLedger(team_of(gateway.url), database_url=stack.database_url) as ledger:
            agent = frameworks.LangChain(ledger, model.url).agent
            agent.invoke({"messages": ["A"]}, context=frameworks.Session("C-1"))
            asyncio.run(frameworks.PydanticAi(ledger, model.url).run("B", "C-1"))
            (alone,) = langchain.tools(ledger, principal="C-1")
            assert json.loads(alone.invoke(refund("A")[1]))["duplicate"]
        with pytest.raises(InvalidInput, match="not open"):
            alone.invoke(refund("C")[1])

    await asyncio.to_thread(program)
    assert gateway.orders == ["A", "B"]


async def test_a_slip_in_the_set_up_is_named(stack):
    @tool
    def get_order(order_id: str) -> str:
        return order_id

    team = Team(name="shop", effects=team_of("").effects, tools=[get_order], require_tenant=True)
    async with Ledger(team, database_url=stack.database_url) as ledger:
        assert [each.name for each in pydantic_ai.tools(ledger, tenant="eu")] == ["refund"]
        for options, said in [
            ({}, "requires a tenant"),
            ({"tenant": "eu", "only": ["refnud"]}, "It has: refund, get_order, check_ledger"),
            ({"tenant": "eu", "only": "refund"}, "list of names"),
            ({"tenant": "eu", "principal": 7}, "must be text"),
        ]:
            with pytest.raises(InvalidInput, match=said):
                pydantic_ai.tools(ledger, **options)
        (read,) = langchain.tools(ledger, tenant="eu", only=["get_order"])
        assert await read.ainvoke({"order_id": "A"}) == "A"
        with pytest.raises(InvalidInput, match="BlockingLedger"):
            read.invoke({"order_id": "A"})
        (needy,) = langchain.tools(ledger, tenant=lambda runtime: runtime.context.shop)
        with pytest.raises(InvalidInput, match="no ToolRuntime"):
            await needy.ainvoke({"order_id": "A", "cents": 1, "remit_runtime": {"context": {"shop": "eu"}}})
