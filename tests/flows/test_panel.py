import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from remit import Agent, Run, Team, flow, tool
from remit.agents.quotes import LONGEST, REMOVED, without_quotes
from remit.errors import FlowFailed
from remit.testing import call, eventually, fail, report

SOURCE = "Zanzibar Holdings keeps its customers' deposits in one unaudited account,\nand lends them to its founder."


class Verdict(BaseModel):
    disagreements: list[str]


@tool
def look(page: str) -> str:
    raise ValueError(SOURCE)


reviewers = [Agent(name=name, does="Reviews.", does_not="Decide.", tools=[look]) for name in ("one", "two")]
judge = Agent(name="judge", does="Decides.", does_not="Review.", output=Verdict)
peeker = Agent(name="peeker", does="Decides.", does_not="Review.", tools=[look])


@flow(uses=[*reviewers, judge, peeker])
async def review(run: Run, adjudicator: str):
    chosen = {"judge": judge, "peeker": peeker, "one": reviewers[0]}[adjudicator]
    return await run.panel(reviewers, {"site": SOURCE}, adjudicator=chosen)


team = Team(name="t", flows=[review])


def requests(stack, agent):
    return [request for request in stack.model.requests if request.agent == agent]


async def test_the_adjudicators_requests_never_hold_the_source_even_when_reviewers_quote_it(stack):
    async def script(request):
        if request.agent == "judge":
            return report("Split.", output={"disagreements": ["Is it solvent?"]})
        await eventually(lambda: requests(stack, "one") and requests(stack, "two"))
        if request.turn == 0:
            return call("look", page="about")
        return report(f"Bad: «{SOURCE}» Avoid.", unknowns=[" ".join(SOURCE.upper().split())], diagnostics=SOURCE)

    async with stack.serve(team, script=script) as client:
        result = await client.run("t", "review", "judge")
        (escalation,) = await client.escalations()
    assert len(requests(stack, "judge")) == 2
    for request in requests(stack, "judge"):
        assert request.tools == ["report"]
        assert f"Bad: «{REMOVED}.» Avoid." in request.user
        assert not any(word in json.dumps(request.body).lower() for word in ("zanzibar", "unaudited", "founder"))
    assert SOURCE in result["reviews"][0]["summary"]
    first, *_, last = requests(stack, "one")
    assert "Zanzibar" in first.user
    assert "Is it solvent?" not in first.user
    assert "Is it solvent?" in last.user
    assert (result["rounds"], result["escalated"]) == (2, True)
    assert escalation.detail == "The panel still disagreed after 2 round(s)."


async def test_agreement_ends_the_panel_and_an_adjudicator_that_could_see_is_refused(stack):
    script = {
        "one": [report("Fine."), report("Fine.")],
        "two": [report("Bad."), report("Fine after all.")],
        "judge": [report("Split.", output={"disagreements": ["x"]}), report("Agreed.", output={"disagreements": []})],
    }
    async with stack.serve(team, script=script) as client:
        result = await client.run("t", "review", "judge")
        assert (result["summary"], result["rounds"], result["escalated"]) == ("Agreed.", 2, False)
        assert await client.escalations() == []
        for seeing in ("peeker", "one"):
            with pytest.raises(FlowFailed, match="must be blind"):
                await client.run("t", "review", seeing)


async def test_with_no_review_there_is_no_verdict(stack):
    async with stack.serve(team, script=lambda _: fail(400, "Down.")) as client:
        result = await client.run("t", "review", "judge")
    assert (result["status"], result["escalated"], requests(stack, "judge")) == ("failed", True, [])


@given(st.text(), st.text(st.characters(categories=["L", "N"]), min_size=LONGEST), st.text())
def test_a_long_quotation_is_removed_wherever_it_stands(before, quoted, after):
    ((name, (text,)),) = without_quotes({quoted: [before + quoted + after]}, {"page": [quoted]}).items()
    assert quoted not in name + text
    assert REMOVED in text


def test_names_figures_and_a_reviewers_own_words_stay():
    told = {"summary": "Zanzibar Holdings has one unaudited account, which is a grave risk to every depositor.", "n": 3}
    assert without_quotes(told, SOURCE) == told
