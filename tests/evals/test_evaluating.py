import asyncio
import json
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from remit import Agent, Run, Team, decision, effect, flow, tool
from remit.cases import Case
from remit.errors import InvalidInput, Unavailable
from remit.evals import evaluate, one_reviewer, single_agent, with_model
from remit.testing import ScriptedModel, fail, report, say
from tests.evals import shop

HERE = Path(__file__).parent


def asking(name, *amounts, principal="C-1", **fields):
    requests = [{"effect": "refund", "arguments": {"order_id": f"o{n}", "cents": c}} for n, c in enumerate(amounts)]
    return Case(name=name, principal=principal, requests=requests, **fields)


def problems(found, variant=0):
    return {case.name: " ".join(case.problems) for case in found.scores[variant].cases}


async def test_each_trial_has_its_own_ledger_and_no_model_sees_that(remit_services, monkeypatch):
    shop.sent.clear()
    cases = [
        Case(name="right", principal="C-1", messages=["ORD-1", "ORD-1"], routing=["Billing"], effects=["refund:ORD-1"]),
        Case(name="wrong", principal="C-1", messages="ORD-1", routing="none", effects="none", reply_excludes="DONE"),
    ]
    seen = []
    async with ScriptedModel(shop.script) as model:
        monkeypatch.setenv("OPENAI_BASE_URL", model.base_url)
        monkeypatch.setenv("DATABASE_URL", "not an address, so any use of it fails")
        found = await evaluate(shop.team, cases, trials=2, services=remit_services, progress=lambda *n: seen.append(n))
    (score,) = found.scores
    assert [(case.passed, case.graded) for case in score.cases] == [(2, 2), (0, 2)]
    assert [problem[:17] for problem in score.cases[1].problems[:3]] == [
        "Routed to billing",
        "Unexpected effect",
        'The reply has "DO',
    ]
    assert [[r.work[0].effects[0].duplicate for r in t.replies] for t in score.trials[:2]] == [[False, True]] * 2
    told = json.dumps([request.messages for request in model.requests])
    assert "refund:ORD-1" in told and "|refund" not in told + found.model_dump_json()
    assert shop.sent == [] and seen[-1] == (4, 4)
    assert found.scripted and score.accuracy is None and score.models == ["house-model"]
    assert score.model_calls * 4 == model.usage.model_calls
    assert score.usd * 4 == pytest.approx((model.usage.input_tokens * 2 + model.usage.output_tokens * 8) / 1e6)


async def test_gates_still_run_while_every_send_is_stood_in_for(remit_services):
    shop.sent.clear()

    @effect(key="tell:{order_id}", wait=timedelta(0))
    async def tell(order_id: str):
        shop.sent.append(order_id)

    @decision(key="return:{order_id}")
    def take_back(order_id: str):
        return [shop.refund.ticket(order_id, 100), tell.ticket(order_id)]

    @flow(uses=[tell])
    async def telling(run: Run, order_id: str):
        if order_id == "bad":
            raise ValueError("No such order.")
        return {"key": (await run.effect(tell, {"order_id": order_id})).key, "more": 1}

    back = [{"effect": "take_back", "arguments": {"order_id": "7"}}]
    cases = [
        asking("cap", 5_000, 5_000, 1, effects=[{"key": "refund:*", "count": 2}]),
        asking("gate", 6_000, effects="refund:O0 = awaiting approval"),
        asking("stranger", 1, principal="C-2", effects="none"),
        asking("refusal", 1, stand_ins={"refund": {"refused": "Closed."}}, effects="refund:O0 = failed"),
        asking("doubt", 1, stand_ins={"refund": {"unknown": True}}, effects="refund:O0 = unknown"),
        Case(name="decision", principal="C-1", requests=back, effects="return:7"),
        Case(name="tickets", principal="C-1", requests=back, effects="refund:7; tell:7"),
        Case(name="flow", flow="telling", input="7", effects="tell:7", output={"key": "tell:7"}),
        Case(name="crash", flow="telling", input="bad", effects="none"),
        Case(name="expected crash", flow="telling", input="bad", reply_status="failed", reply_contains="no such"),
        Case(name="number as text", flow="telling", input="7", output={"more": "1"}),
        Case(name="one is not true", flow="telling", input="7", output={"more": True}),
    ]
    team = Team(name="desk", effects=[shop.refund, take_back], flows=[telling])
    found = await evaluate(team, cases, trials=1, services=remit_services)
    assert [name for name, said in problems(found).items() if said] == ["crash", "one is not true"]
    assert shop.sent == [] and not found.scripted and found.scores[0].accuracy is None


async def test_live_effects_reach_the_provider_under_their_own_key(remit_services):
    shop.sent.clear()
    cases = [
        asking("live", 1, effects="refund:O0"),
        asking("stood in", 1, stand_ins={"refund": {"result": {"id": "made up"}}}, effects="refund:O0"),
    ]
    found = await evaluate(shop.team, cases, trials=1, live_effects=True, services=remit_services)
    assert [trial.outcomes[0]["result"]["id"] for trial in found.scores[0].trials] == ["real", "made up"]
    assert shop.sent == ["refund:O0"]


async def test_an_outage_under_a_specialist_is_neither_right_nor_wrong(remit_services):
    def script(request):
        return fail(401, "Bad key.") if request.agent == "billing" else shop.script(request)

    cases = [Case(name="down", messages="ORD-1", effects="none"), Case(name="up", messages="Hi", effects="none")]
    found = await evaluate(shop.team, cases, trials=1, threshold=0.9, script=script, services=remit_services)
    assert (found.verdict, found.scores[0].graded, found.scores[0].ungraded) == ("inconclusive", 1, 1)
    assert "Bad key" in problems(found)["down"]


async def test_a_server_without_the_scripted_label_earns_an_accuracy(remit_services, monkeypatch):
    probes = []

    async def serve(request):
        if request.method == "GET":
            probes.append(request.headers.get("Authorization"))
        return web.json_response({"choices": [{"message": {"content": "Hello"}, "finish_reason": "stop"}]})

    async with RawTestServer(serve) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", str(server.make_url("/v1")))
        monkeypatch.setenv("OPENAI_API_KEY", "not-for-the-probe")
        cases = [Case(name="a", messages="Hi", reply_matches="^Hel+o$")]
        found = await evaluate(shop.team, cases, trials=1, services=remit_services)
    assert (found.scripted, found.scores[0].accuracy, found.scores[0].estimated, probes) == (False, 1, True, [None])


async def test_a_trial_that_runs_out_of_time_is_not_graded(remit_services):
    with pytest.raises(Unavailable, match=r"did not finish within 0\.2 s"):
        await evaluate(
            shop.team,
            [Case(name="a", messages="Hi", effects="none")],
            trials=1,
            timeout=timedelta(seconds=0.2),
            script=lambda request: asyncio.Event().wait(),
            services=remit_services,
        )


async def test_a_dead_model_ends_the_run_early(remit_services):
    asked = []
    with pytest.raises(Unavailable, match="Bad key"):
        await evaluate(
            shop.team,
            [Case(name="a", messages="Hi", effects="none")],
            trials=100,
            concurrency=2,
            script=lambda request: asked.append(request) or fail(401, "Bad key."),
            services=remit_services,
        )
    assert len(asked) < 10


async def test_one_reviewer_is_compared_with_the_whole_panel(remit_services):
    *reviewers, judge = (Agent(name=name, does="Reads.", does_not="Sign.") for name in ("a", "b", "c", "judge"))

    @flow(uses=[*reviewers, judge])
    async def review(run: Run, text: str):
        return (await run.panel(reviewers, text, adjudicator=judge)).summary

    def script(request):
        return report("Found a flaw." if request.agent == "c" or "flaw" in request.user else "Fine.")

    team = Team(name="legal", flows=[review])
    against = {"only a": one_reviewer(team, "a"), "only judge": one_reviewer(team, "judge")}
    cases = [Case(name="contract", flow="review", input="A contract.", reply_contains="flaw")]
    found = await evaluate(team, cases, trials=1, against=against, script=script, services=remit_services)
    assert [(s.pass_rate, s.model_calls) for s in found.scores] == [(1, 4), (0, 2), (1, 4)]
    assert found.scores[1].trials[0].routing == ["a", "judge"]
    assert [note for note in found.notes if "same as the team" in note] == [found.notes[-1]]


def test_a_single_agent_keeps_every_tool_and_a_swap_drops_the_old_price():
    one, other = (tool(name="find")(lambda: None) for _ in range(2))
    specialists = [replace(shop.billing, tools=[one, shop.refund]), replace(shop.billing, name="b", tools=[other])]
    alone = single_agent(replace(shop.team, specialists=specialists))
    assert [held.name for held in alone.orchestrator.tools] == ["find", "refund", "b_find"] and not alone.specialists
    swapped = with_model(shop.team, "billing", "small")
    assert (swapped.specialists[0].model.name, swapped.specialists[0].model.price) == ("small", None)
    assert swapped.orchestrator.model is shop.model


@pytest.mark.parametrize(
    ("case", "said"),
    [
        (Case(name="a", messages="Hi", routing="biling"), 'no specialist "biling". It has: billing'),
        (Case(name="a", messages="Hi", check="json:nothing"), "must name a function"),
        (Case(name="a", flow="review", effects="none"), 'no flow "review"'),
        (asking("a", 1, effects="none", stand_ins={"refnd": {"result": 1}}), 'no effect "refnd"'),
        (asking("a", 1, reply_contains="x"), "requests have no reply"),
    ],
)
async def test_a_mistake_in_a_case_is_found_before_any_model_is_asked(case, said):
    with pytest.raises(InvalidInput, match=said):
        await evaluate(shop.team, [case], script={"triage": [say("Never said.")]})


def test_the_command_compares_reports_and_sets_the_exit_code(tmp_path):
    options = "--trials 1 --single-agent --threshold 90% --volume 2000 --error-cost 8min --html report.html"
    command = ["eval", f"{HERE}/shop.py:team", "--script", f"{HERE}/shop.py:script", *options.split()]
    program = Path(sys.executable).with_name("remit")
    done = subprocess.run([program, *command], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (1, "Wrote report.html\n")
    assert ["Scripted", "pass", "rate", "67%", "33%"] in [line.split() for line in done.stdout.splitlines()]
    assert "Routing is not checked" in done.stdout and "within noise" in done.stdout and "\x1b" not in done.stdout
    page = (tmp_path / "report.html").read_text()
    assert "&lt;script&gt;" in page and "<script" not in page and "<img" not in page
    assert "accuracy" not in (page + done.stdout).lower()
