from datetime import timedelta
from typing import Literal

import pytest
from pydantic import BaseModel, Field, create_model

from remit import Agent, Team, effect, tool
from remit.lint.checks import findings, prompt_sizes
from remit.lint.graph import graph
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


def keyed(name, key):
    def write(a: str, b: str): ...

    return effect(key=key, name=name, idempotent_for=timedelta(days=1))(write)


def test_an_effect_that_a_model_can_call_needs_prepare():
    write = keyed("write", "k:{a}")
    assert found(effects=[write]) == []
    assert found(agent("a", tools=[write]), lead=agent("lead", tools=[write])) == [("no-prepare", "write")]
    write.prepare(lambda a, b: None)
    assert found(agent("a", tools=[write])) == []


def by_year(args):
    return ("fee", args.a.year)


@pytest.mark.parametrize(
    ("one", "other", "warns"),
    [
        ("order:{a}", "order:{b}", True),
        ("{a}", "{b}", True),
        ("{a}:{b}", "refund:{a}", True),
        ("refund-{a}", "refund-line-{a}", True),
        ("fee:{a:%Y-%m}", "fee:{b}", True),
        ("refund:{a}", lambda args: ("refund", args.b), True),
        (lambda a: f"refund:{a.upper()}", lambda args: ("refund", args.b), True),
        (by_year, by_year, True),
        ("refund:{a}", "credit:{a}", False),
        ("refund:{a}", "refund:{a}:{b}", False),
        ("{a}", "refund:{a}", False),
        ("{a}:refund", "{a}:credit", False),
        ("{a}-x:{b}", "a-b-x:{b}", False),
        ("refund:{a}", lambda args: ("credit", args.a), False),
        ("refund:{a}", by_year, False),
    ],
)
def test_two_effects_that_can_make_one_key_are_named(one, other, warns):
    assert found(effects=[keyed("a", one), keyed("b", other)]) == [("shared-key", "a", "b")] * warns


def test_keys_are_compared_across_teams_but_an_effect_is_not_compared_with_itself():
    both = keyed("both", "both:{a}")
    teams = [Team(name=name, effects=[both, keyed(name, "order:{a}")]) for name in ("refund", "ship")]
    (finding,) = findings(teams[0], beside=teams)
    assert finding.about == ("refund", "ship") and '"order:x"' in finding.message


def test_instructions_that_are_a_function_are_not_called_and_the_teams_own_tools_are_shown():
    @tool
    def read(a: str): ...

    def instructions(ctx):
        raise AssertionError

    lead = agent("lead", instructions=instructions)
    team = Team(name="t", orchestrator=lead, tools=[read, keyed("write", "k:{a}")])
    assert [node.label for node in graph(team)] == ["lead (agent)", "read (tool)", "write (effect)"]
    assert [(finding.code, *finding.about) for finding in findings(team)] == [("no-prepare", "write")]
    assert prompt_sizes(team) == prompt_sizes(Team(name="t", orchestrator=agent("lead")))
