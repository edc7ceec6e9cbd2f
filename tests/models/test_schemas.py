import copy
import json
from typing import Annotated, Any, Literal, NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field, RootModel, create_model

from remit.agents.messages import Prompt
from remit.core.capability import ToolSpec
from remit.core.signature import schema_of
from remit.models.dialect import Dialect
from remit.models.schemas import portable
from tests.models.wire_server import message, response, whole


class Card(BaseModel):
    kind: Literal["card"]
    last4: str
    cents: int


class Bank(BaseModel):
    kind: Literal["bank"]
    iban: str
    cents: int
    memo: str = ""


class Tree(BaseModel):
    span: tuple[int, int]
    below: list["Tree"] = []


class Seat(NamedTuple):
    row: int
    letter: str


PAYMENT = schema_of(RootModel[Annotated[Card | Bank, Field(discriminator="kind")]])
TEXT, NUMBER = {"type": "string"}, {"type": "integer"}


def taking(annotation):
    return schema_of(create_model("Arguments", x=(annotation, ...)))


def of(**properties):
    return {"type": "object", "properties": properties}


def arrays(value):
    if isinstance(value, dict) and "array" in str(value.get("type")):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from arrays(each)


def assert_portable(schema):
    Draft202012Validator.check_schema(schema)
    assert schema["type"] == "object" and "properties" in schema
    assert not schema.keys() & {"anyOf", "oneOf", "allOf", "enum", "not", "$ref", "$schema"}
    assert all(isinstance(each["items"], dict) and "prefixItems" not in each for each in arrays(schema))


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        (taking(tuple[int, int]), {"x": [1, 2]}, {"x": [1, 2, 3]}),
        (taking(dict[str, list[tuple[str, Card | None]]]), {"x": {"a": [["b", None]]}}, {"x": {"a": [["b", 1]]}}),
        (taking(Seat | None), {"x": [1, "A"]}, {"x": [1, None]}),
        (taking(tuple[()]), {"x": []}, {"x": [1]}),
        (taking(tuple[int, Any]), {"x": [1, {}]}, {"x": [1]}),
        (schema_of(Tree), {"span": [1, 2], "below": [{"span": [3, 4]}]}, {"span": [1, 2], "below": [{}]}),
        (PAYMENT, {"kind": "bank", "iban": "DE1", "cents": 1}, {"kind": "cash", "cents": 1}),
        (schema_of(RootModel[Card | None]), {"kind": "card", "last4": "1", "cents": 1}, {"kind": "card"}),
        ({}, {}, []),
        (of(x={"type": ["array", "null"]}, y=True), {"x": [1], "y": 1}, {"x": 1}),
        (of(x={"type": "array", "items": [TEXT, NUMBER], "additionalItems": False}), {"x": ["a", 1]}, {"x": [1] * 3}),
        (of(x={"type": "array", "prefixItems": [TEXT], "items": NUMBER}), {"x": ["a", 1, 2]}, {"x": [None]}),
        (of(x={"minimum": 0, "exclusiveMinimum": True}) | {"$schema": "draft-04"}, {"x": 1}, {"x": 0}),
        ({"allOf": [of(a=TEXT) | {"required": ["a"]}, of(b=NUMBER)]}, {"a": "", "b": 1}, {"b": 1}),
        (of(a=TEXT, b=TEXT) | {"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"b": ""}, {"a": 1}),
        ({"anyOf": [of(a=NUMBER), of(b={"$ref": "#/anyOf/0/properties/a"})]}, {"b": 1}, {"b": ""}),
    ],
)
def test_a_schema_becomes_portable_and_still_tells_good_arguments_from_bad(schema, good, bad):
    original = copy.deepcopy(schema)
    sent = portable(schema)
    assert_portable(sent)
    assert (Draft202012Validator(sent).is_valid(good), Draft202012Validator(sent).is_valid(bad)) == (True, False)
    assert schema == original


def test_what_the_portable_form_cannot_hold_is_said_in_words():
    assert portable(taking(tuple[int, str]))["properties"]["x"]["description"] == "In order: integer, string."
    sent = portable(PAYMENT)
    assert sent["required"] == ["kind", "cents"]
    assert sent["description"].endswith('kind="card", last4, cents; kind="bank", iban, cents, memo (optional).')


def test_an_ordinary_schema_is_sent_as_it_is_even_with_fields_named_like_keywords():
    lookalike = {"type": "array", "prefixItems": [1]}
    schema = of(items=TEXT, discriminator=TEXT, anyOf={"type": "object", "default": lookalike}) | {
        "required": ["items"]
    }
    for each in (schema, taking(list[Card] | None)):
        assert json.dumps(portable(each)) == json.dumps(each)


NAMES = st.sampled_from("abc")
FIELDS = st.sampled_from([TEXT, NUMBER, {"const": 1}, {"type": "array", "prefixItems": [NUMBER], "items": False}])
FORMS = st.fixed_dictionaries(
    {"properties": st.dictionaries(NAMES, FIELDS), "additionalProperties": st.just(False)},
    optional={"required": st.lists(NAMES, unique=True, max_size=1)},
)
UNIONS = st.recursive(
    FORMS,
    lambda inner: st.dictionaries(
        st.sampled_from(["anyOf", "oneOf", "allOf"]), st.lists(inner, min_size=1), min_size=1
    ),
    max_leaves=4,
)


@given(UNIONS)
def test_whatever_the_original_accepts_the_portable_schema_accepts(schema):
    assert_portable(sent := portable(schema))
    for arguments in ({}, *({a: x, b: y} for a, b in ("aa", "bb", "ab", "bc") for x in (1, "") for y in (1, "", [1]))):
        assert Draft202012Validator(sent).is_valid(arguments) or not Draft202012Validator(schema).is_valid(arguments)


@pytest.mark.parametrize(("api", "reply"), [("chat", whole({})), ("responses", response()), ("anthropic", message())])
async def test_every_api_is_sent_the_portable_schema(wire, api, reply):
    await wire.ask(reply, api=api, tools=[ToolSpec(name="pay", description="", parameters=PAYMENT)])
    (sent,) = wire.bodies[0]["tools"]
    assert_portable(sent.get("input_schema") or sent.get("function", sent)["parameters"])


def test_openai_is_told_in_words_of_an_output_that_is_not_one_object():
    dialect = Dialect(origin="", openai=True, limit_field="")
    tree, union = (Prompt(system="", messages=[], output_schema=each) for each in (schema_of(Tree), PAYMENT))
    assert_portable(dialect.enforced_schema(tree))
    assert (dialect.system(tree), dialect.enforced_schema(union)) == ("", None)
    assert "oneOf" in dialect.system(union)
