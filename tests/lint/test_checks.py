from datetime import timedelta
from typing import Literal

import pytest
from pydantic import BaseModel, Field, create_model

from remit import Agent, Context, Delivery, Run, Team, effect, flow, tool
from remit.lint.checks import findings, prompt_sizes

DEFINITION = "Critical means that nobody can log in."


def agent(name, does="Works.", does_not="Rest.", **options):
    return Agent(name=name, does=does, does_not=does_not, **options)


def found(*specialists, lead=None, **options):
    team = Team(name="t", orchestrator=lead or agent("lead"), specialists=specialists, **options)
    return [(finding.code, *finding.about) for finding in findings(team)]


@pytest.mark.parametrize(
    ("name", "field", "warns"),
    [
        ("verdict", (str, ...), True),
        ("confidential", (bool, ...), True),
        ("couldNotVerify", (list[str], ...), False),
        ("docs_gap", (str, ...), False),
        ("verdict", (Literal["yes", "no", "unknown"], ...), False),
        ("notes", (str, Field(description="Whatever you are unsure of.")), False),
        ("parts", (list[create_model("Part", confidence=(float, ...))], ...), False),
    ],
)
def test_an_output_needs_somewhere_to_say_that_it_does_not_know(name, field, warns):
    output = create_model("Output", **{name: field})
    assert found(agent("a", output=output)) == [("no-unknown-field", "a")] * warns


@pytest.mark.parametrize(
    ("one", "other", "other_does_not", "warns"),
    [
        ("Handles refunds and billing questions.", "Answers questions about a refund or a bill.", "Rest.", True),
        ("Resolves charges and refunds.", "Resolves refunds and charges.", "Refund twice.", True),
        ("Handles refunds and invoices.", "Handles refunds and delivery.", "Rest.", True),
        ("Handles customer questions about billing.", "Handles customer questions about delivery.", "Rest.", False),
        ("Cancels orders.", "Looks up orders.", "Cancel orders.", False),
        ("Resolves charges and refunds.", "Changes or cancels orders.", "Rest.", False),
    ],
)
def test_scopes_overlap_when_they_claim_the_same_subjects(one, other, other_does_not, warns):
    assert found(agent("a", one), agent("b", other, other_does_not)) == [("overlapping-scopes", "a", "b")] * warns


@pytest.mark.parametrize(
    ("text", "warns"),
    [
        (DEFINITION, True),
        ("Any outage that stops more than half of our paying customers from working gets a page", True),
        ("Look the order up first. Amounts are in cents.", False),
    ],
)
def test_a_definition_in_two_prompts_is_named_once(text, warns):
    lead, other = agent("lead", instructions=f"Be kind.\n{text}"), agent("a", instructions=f"{text.upper()}\nBe brief.")
    assert found(other, lead=lead) == [("pasted-definition", "lead", "a")] * warns


class Params(BaseModel):
    in_prompt: str = DEFINITION
    in_flow: int = 1
    in_helper: int = 1
    in_method: int = 1
    in_effect: int = 1
    idle: int = 1

    def doubled(self):
        return self.in_method * 2

    def never_called(self):
        return self.idle


def helper(settings):
    return settings.in_helper


def test_a_param_is_used_by_a_prompt_or_by_code_that_the_team_reaches():
    @tool
    def read(ctx: Context):
        return {"idle": helper(ctx.params) + ctx.params.doubled()}

    @effect(key="k:{id}", idempotent_for=timedelta(days=1))
    def write(delivery: Delivery, id: str):
        return delivery.params.in_effect

    @flow(uses=[read, write])
    async def work(run: Run, items: list[int]):
        return [item * run.params.in_flow for item in items]

    lead, other = (agent(name, instructions="{in_prompt}") for name in ("lead", "a"))
    assert found(other, lead=lead, flows=[work], params=Params()) == [("unused-parameter", "idle")]


def test_params_that_are_passed_on_whole_are_all_used():
    reader = agent("reader")

    @flow(uses=[reader])
    async def work(run: Run, item: str):
        return await run.agent(reader, run.params)

    assert found(flows=[work], params=Params()) == []


def test_an_effect_needs_idempotency_or_reconcile():
    @effect(key="k:{id}")
    def write(id: str): ...

    assert found(effects=[write]) == [("unsettled-effect", "write")]
    write.reconcile(lambda id: None)
    assert found(effects=[write]) == []


def test_prompt_sizes_count_params_as_filled_in():
    def size(text):
        team = Team(name="t", orchestrator=agent("a", instructions="{in_prompt}"), params=Params(in_prompt=text))
        return prompt_sizes(team)[0].system_chars

    assert size("x" * 301) - size("x") == 300
