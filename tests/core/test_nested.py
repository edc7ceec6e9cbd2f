import json
from typing import Annotated, Any

import pytest
from pydantic import AfterValidator, BaseModel, BeforeValidator, model_validator

from remit import Agent, Run, Team, flow, tool
from remit.agents.messages import Answer, Message, ToolCall
from remit.agents.prompts import AgentSetup
from remit.agents.reading import Finished, Repair, read
from remit.errors import InvalidInput
from tests.teams import agent, team

Cents = Annotated[int, AfterValidator(lambda dollars: dollars * 100)]


class Item(BaseModel):
    price: Cents
    parts: list["Item"] = []

    @model_validator(mode="before")
    @classmethod
    def lower_case(cls, given):
        return {name.lower(): value for name, value in given.items()}


@tool
def order(
    item: Item | None = None,
    fee: Cents = 0,
    pair: tuple[str, list[int]] = ("", []),
    either: list[str] | str = "",
    anything: Any = None,
    split: Annotated[list[str], BeforeValidator(lambda text: text.split())] = (),
): ...


def test_json_in_a_string_is_read_at_any_depth_and_validated_once():
    item = json.dumps({"price": 4, "parts": json.dumps([json.dumps({"price": 1})])})
    parsed = order.signature.parse({"item": item, "fee": 2, "pair": ["[1]", "[1]"], "either": "[]", "anything": "{}"})
    assert (parsed.item.price, parsed.item.parts[0].price, parsed.fee) == (400, 100, 200)
    assert (parsed.pair, parsed.either, parsed.anything) == (("[1]", [1]), "[]", "{}")


def test_a_validator_that_takes_text_still_gets_it():
    assert order.signature.parse({"split": '["a", "b"]'}).split == ['["a",', '"b"]']


@pytest.mark.parametrize("given", ["[1", '{"a": 1}', "[NaN]", "7"])
def test_a_string_that_is_not_the_json_wanted_is_refused(given):
    with pytest.raises(InvalidInput, match="pair"):
        order.signature.parse({"pair": ["", given]})


def test_a_flow_reads_its_input_from_a_string():
    @flow()
    async def total(run: Run, prices: list[Cents]): ...

    assert total.parse(total.input_from({"prices": "[1, 2]"})) == [100, 200]


def answered(setup, text="", **arguments):
    calls = [ToolCall(id="1", name=text, arguments=json.dumps(arguments))] if arguments else []
    return read(setup, Answer(message=Message(role="assistant", text=text, calls=calls)), "run", 1, "head")


@pytest.mark.parametrize("padding", [1, 5_000])
def test_a_delegation_carries_its_artifacts_as_data(padding):
    support = team(agent("billing"))
    setup = AgentSetup(support, support.orchestrator, True)
    (call,) = answered(setup, "billing", task="{}" * padding, artifacts='{"id": 7}')
    assert (call.kind, call.arguments) == ("agent", {"task": "{}" * padding, "artifacts": {"id": 7}})


class Verdict(BaseModel):
    cents: int
    notes: list[str] = []


@pytest.mark.parametrize(
    ("text", "cents"),
    [
        ('Here it is:\n```JSON\n{"cents": 5, "notes": "[\\"}\\"]"}\n```\nAnything else?', 5),
        ('As {agreed} in [1]: {"cents": 5}. Again: {"cents":5}', 5),
        ('Either {"cents": 5} or {"cents": 500}.', None),
        ('{"refund": {"cents": 5}, "fee": ', None),
        ('[{"cents": 5}, {"cents": 500}]', None),
        ("Five cents.", None),
    ],
)
def test_a_structured_answer_is_found_in_prose_but_never_guessed(text, cents):
    lead = Agent(name="lead", does="Judges.", does_not="Pay.", output=Verdict)
    meaning = answered(AgentSetup(Team(name="t", orchestrator=lead), lead, True), text)
    assert isinstance(meaning, Finished if cents else Repair)
    assert not cents or meaning.output["cents"] == cents


def test_a_report_reads_its_output_and_unknowns_from_strings():
    judge = agent("judge", output=Verdict)
    setup = AgentSetup(team(judge), judge, False)
    meaning = answered(setup, "report", status="done", summary="[]", unknowns="[]", output='{"cents": 5}')
    assert (meaning.text, meaning.unknowns, meaning.output) == ("[]", (), {"cents": 5, "notes": []})
