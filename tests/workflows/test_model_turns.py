import asyncio
import socket

import pytest

from remit import Budget, Model, Price, effect, tool
from remit.core.usage import Usage
from remit.testing import call, fail, report, say
from remit.testing.scripted import Step
from tests.teams import agent, by_turn, histories, restless, seen_by, team


def costing(tokens, *calls, text=""):
    return Step(text, calls, usage=Usage(input_tokens=tokens))


@pytest.mark.parametrize("local", [False, True])
async def test_a_passing_error_is_retried_and_the_answer_counted_once(stack, local):
    script = {"triage": [fail(429, "Slow down.", retry_after=0.01), say("Hello.")]}
    async with stack.serve(team(local_activities=local), script=script) as client:
        reply = await client.send("support", "c", "Hi")
    assert (reply.text, reply.usage.model_calls) == ("Hello.", 1)


async def test_retries_are_bounded_and_a_quota_error_gets_none(stack):
    down, broke = fail(503, "Down.", retry_after=0.01), fail(429, "No credit.", code="insufficient_quota")
    async with stack.serve(team(), script={"triage": [down] * 4 + [broke, say("Back.")]}) as client:
        replies = [await client.send("support", "c", text) for text in ("One", "Two", "Three")]

    assert [reply.status for reply in replies] == ["failed", "failed", "answered"]
    assert "Down." in replies[0].text
    assert "No credit." in replies[1].text


async def test_a_fallback_answers_when_the_first_model_fails(stack):
    lead = agent("triage", model=Model("first", fallbacks=["second"]))
    script = lambda r: fail(500, "Down.") if r.model == "first" else say("From second.")  # noqa: E731
    async with stack.serve(team(lead=lead), script=script) as client:
        assert (await client.send("support", "c", "Hi")).text == "From second."
    assert [request.model for request in stack.model.requests] == ["first", "second"]


async def test_an_unreachable_or_unnamed_model_gives_one_clear_line(stack, monkeypatch):
    monkeypatch.setattr("remit.core.limits.MODEL_ROUNDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{closed.getsockname()[1]}/v1"
        async with stack.serve(team(), OPENAI_BASE_URL=url) as client:
            unreachable = await client.send("support", "c", "Hi")
    async with stack.serve(team(), REMIT_MODEL="") as client:
        unnamed = await client.send("support", "d", "Hi")

    assert (unreachable.status, unnamed.status) == ("failed", "failed")
    assert url in unreachable.text
    assert "REMIT_MODEL" in unnamed.text
    assert "\n" not in unreachable.text + unnamed.text


async def test_a_refusal_is_a_failure_with_the_models_words(stack):
    async with stack.serve(team(), script={"triage": [Step("I cannot help.", (), ending="refused")]}) as client:
        reply = await client.send("support", "c", "Hi")
    assert (reply.status, reply.stopping_reason) == ("failed", "refusal")
    assert "I cannot help." in reply.text


async def test_reasoning_goes_back_unchanged_also_from_another_worker(stack):
    @tool
    def read():
        return "x"

    thinking = Step("", (call("read"),), extra={"reasoning_content": "Let me look."})
    for text in ("One", "Two"):
        async with stack.serve(team(tools=[read]), script=by_turn(triage=[thinking])) as client:
            await client.send("support", "c", text)
    assert [r.messages[1]["reasoning_content"] for r in stack.model.requests[1:]] == ["Let me look."] * 3


async def test_a_team_runs_on_the_responses_api(stack):
    model = Model("scripted", api="responses")
    script = {"triage": [call("billing", task="Go"), say("Done.")], "billing": [report("Fine.")]}
    async with stack.serve(team(agent("billing", model=model), lead=agent("triage", model=model)), script=script):
        reply = await stack.client.send("support", "c", "Go")
    assert (reply.text, reply.work[0].status) == ("Done.", "done")
    assert all("input" in request.body for request in stack.model.requests)


async def test_a_child_that_overspends_stops_every_further_model_call(stack):
    done = call("report", status="done", summary="Fine.", unknowns=[])
    script = {"triage": [costing(10, call("billing", task="Go"))], "billing": [costing(100, done)]}
    async with stack.serve(restless(team(agent("billing"), budget=Budget(tokens=50))), script=script) as client:
        reply = await client.send("support", "c", "Go")
        later = await client.send("support", "c", "And now?")

    assert (reply.status, reply.stopping_reason, reply.usage.input_tokens) == ("escalated", "budget", 110)
    assert "110 of 50 tokens" in reply.text
    assert (later.status, later.usage.model_calls) == ("escalated", 0)


@pytest.mark.parametrize("budget", [Budget(model_calls=3), Budget(tokens=150), Budget(usd=0.15)], ids=str)
async def test_parallel_specialists_cannot_all_slip_under_the_budget(stack, budget):
    model = Model("scripted", price=Price(input=1_000, output=1_000))
    specialists = [agent(f"s{n}", model=model) for n in range(5)]

    def script(request):
        if request.agent == "triage":
            return costing(10, *(call(s.name, task="Go") for s in specialists))
        return costing(100, text="Fine.")

    async with stack.serve(team(*specialists, lead=agent("triage", model=model), budget=budget), script=script):
        reply = await stack.client.send("support", "c", "Go")

    assert (reply.status, len(stack.model.requests)) == ("escalated", 3)
    assert reply.usage.usd == pytest.approx(0.21)
    assert sorted(work.status for work in reply.work) == ["done"] * 2 + ["escalated"] * 3


async def test_a_roomy_budget_leaves_specialists_parallel(stack):
    both = asyncio.Barrier(2)

    async def script(request):
        if request.agent != "triage":
            await both.wait()
        return by_turn(triage=[[call("a", task="Go"), call("b", task="Go")]])(request)

    async with stack.serve(team(agent("a"), agent("b"), budget=Budget(tokens=100_000)), script=script) as client:
        assert (await client.send("support", "c", "Go")).status == "answered"


async def test_a_model_with_no_price_is_never_free(stack):
    async with stack.serve(team(), script=by_turn()) as client:
        assert (await client.send("support", "a", "Hi")).usage.usd is None
    async with stack.serve(team(budget=Budget(usd=100))) as client:
        reply = await client.send("support", "b", "Hi")
    assert (reply.status, len(stack.model.requests)) == ("escalated", 1)
    assert "no known price" in reply.text


async def test_a_stream_shows_delegations_effects_and_text_and_keeps_deltas_out_of_history(stack):
    @effect(key="refund:{order_id}")
    def refund(order_id: str):
        return "ok"

    text = "Refunded. " + "é😀\x01" * 3_000
    script = by_turn(triage=[call("billing", task="Go"), say(text)], billing=[call("refund", order_id="A")])
    async with stack.serve(team(agent("billing", refund)), script=script) as client:
        events = [event async for event in client.stream("support", "c", "Go")]
        await client.send("support", "quiet", "Go")

    steps = [(event.type, event.status) for event in events if event.type != "text"]
    assert steps == [
        ("delegation", "started"),
        ("effect", "recorded"),
        ("effect", "succeeded"),
        ("delegation", "done"),
        ("reply", "answered"),
    ]
    assert "".join(event.text for event in events if event.type == "text") == events[-1].reply.text == text
    assert seen_by(stack, "triage")[0].body["stream"]
    streamed, quiet = [(await histories(stack, f"support/{name}"))[0] for name in ("c", "quiet")]
    assert len(streamed.events) == len(quiet.events)


async def test_a_retried_turn_tells_the_reader_to_discard_its_text(stack):
    script = {"triage": [Step("Half an ans", (), ending="dropped"), say("A whole answer.")]}
    async with stack.serve(team(), script=script) as client:
        events = [event async for event in client.stream("support", "c", "Go")]

    kinds = [event.type for event in events]
    assert kinds[0] == "text"
    assert kinds.count("discard") == 1
    assert "".join(event.text for event in events[kinds.index("discard") : -1]) == "A whole answer."
    assert events[-1].reply.usage.model_calls == stack.model.usage.model_calls == 2
