from typing import Literal

import pytest
from pydantic import BaseModel, Field, create_model

from remit import Agent, Team, effect
from remit.lint.checks import findings, prompt_sizes
from remit.lint.param_use import unread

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


@pytest.mark.parametrize(
    ("source", "left"),
    [
        ("team = Team(params=params)", "ab"),
        ("total = [n * run.params.a for n in items]", "b"),
        ("p = ctx.params\nlimit = p.a", "b"),
        ("def helper(n, settings): return settings.a + len(n)\nhelper(x, ctx.params)", "b"),
        ("class Params(BaseModel):\n a: int\n b: int\n def twice(self): return self.a * 2", "b"),
        ("get('/orders', params={'page': 1})  # a and b", "ab"),
        ("run.agent(reader, run.params)", ""),
        ("p: Params = run.params\nrun.agent(reader, input=p)", ""),
        ("def helper(settings): return settings.model_dump()\nhelper(ctx.params)", ""),
        ("class Params(BaseModel):\n def text(self): return str(self.model_dump())", ""),
        ("getattr(ctx.params, tier)", ""),
        ("text = f'{ctx.params}'", ""),
        ("for name, value in ctx.params: print(name)", ""),
    ],
)
def test_a_param_is_unread_only_if_nothing_names_it_or_takes_the_params_whole(source, left):
    assert unread(["a", "b"], [source]) == list(left)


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
