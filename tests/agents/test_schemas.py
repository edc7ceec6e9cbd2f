import copy
from typing import Annotated

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import BaseModel, Field

from remit import tool
from remit.agents.prompts import AgentSetup
from remit.agents.schemas import slimmed
from tests.teams import team

NULL = {"type": "null"}
names = st.sampled_from(["a", "title", "default", "description", "properties", "anyOf"])
notes = st.fixed_dictionaries(
    {},
    optional={
        "title": st.sampled_from(["A", "Title", "In euros"]),
        "description": st.sampled_from(["One.", "Two."]),
        "default": st.sampled_from([None, None, 1, {"title": "", "required": []}]),
    },
)


def noted(shapes):
    return st.builds(lambda shape, note: shape | note, shapes, notes)


def objects(inner):
    return st.fixed_dictionaries(
        {"type": st.just("object"), "properties": st.dictionaries(names, inner, min_size=1, max_size=3)},
        optional={"required": st.lists(names, unique=True, max_size=1), "additionalProperties": st.booleans()},
    )


def composed(inner):
    nullable = inner.map(lambda rule: {"anyOf": [rule, NULL]})
    return noted(
        objects(inner)
        | nullable
        | nullable.map(lambda rule: rule | {"default": None})
        | inner.map(lambda rule: {"type": "array", "items": rule})
        | inner.map(lambda rule: {"not": rule})
        | st.builds(lambda word, *rules: {word: list(rules)}, st.sampled_from(["anyOf", "oneOf"]), inner, inner)
    )


leaves = noted(st.sampled_from([{"type": "string", "minLength": 1}, {"type": "integer"}, {"type": "object"}, NULL, {}]))
schemas = objects(st.recursive(leaves, composed, max_leaves=5))
scalars = st.sampled_from([None, 1, "", "x"])


def values_near(schema):
    """Values with the schema's shape, so that they reach its inner rules, valid or not."""
    fields = {name: values_near(rule) for name, rule in schema.get("properties", {}).items()}
    inner = [*schema.get("anyOf", ()), *schema.get("oneOf", ()), *([schema["not"]] if "not" in schema else ())]
    shaped = [st.fixed_dictionaries({}, optional=fields)] if fields else []
    shaped += [st.lists(values_near(schema["items"]), max_size=2)] if "items" in schema else []
    return st.one_of(*shaped, *map(values_near, inner), scalars)


def holds_null(value):
    return value is None or (
        isinstance(value, dict | list) and any(map(holds_null, value.values() if isinstance(value, dict) else value))
    )


def told(schema, path=()):
    """Each field, description, real default and requirement, with the fields that lead to it."""
    yield from ((path, key, str(schema[key])) for key in ("description", "default", "required") if schema.get(key))
    yield from [(path, "title")] * (schema.get("title") == "In euros")
    for name, rule in schema.get("properties", {}).items():
        yield path, "field", name
        yield from told(rule, (*path, name))
    for rule in (*schema.get("anyOf", ()), *schema.get("oneOf", ()), schema.get("items"), schema.get("not")):
        yield from told(rule, path) if rule else ()


@settings(max_examples=150)
@given(schemas, st.data())
def test_a_slimmed_schema_accepts_nothing_invalid_and_loses_nothing_but_nulls(schema, data):
    original = copy.deepcopy(schema)
    slim = slimmed(schema)

    assert schema == original
    assert sorted(told(slim)) == sorted(told(schema))
    for value in data.draw(st.lists(values_near(schema), min_size=5, max_size=5)):
        before, after = (Draft202012Validator(each).is_valid(value) for each in (schema, slim))
        assert after == before or (before and holds_null(value))


OPTIONAL = {"properties": {"a": {"anyOf": [{"type": "string"}, NULL], "default": None}}}


@pytest.mark.parametrize(
    "schema",
    [
        {"$defs": {"x": OPTIONAL}, "not": {"$ref": "#/$defs/x"}},
        {"oneOf": [OPTIONAL, {"required": ["a"]}]},
        {"properties": OPTIONAL["properties"] | {"b": {"$ref": "#/properties/a/anyOf/0"}}},
        OPTIONAL | {"required": ["a"]},
    ],
)
def test_a_null_that_other_rules_depend_on_stays(schema):
    assert slimmed(schema) == schema


class Line(BaseModel):
    title: Annotated[str, Field(title="As printed")]
    default: int | None = None


def test_a_users_tool_is_shown_without_noise_and_still_takes_null():
    @tool
    def search(
        lines: Annotated[list[Line] | None, Field(description="To match.")] = None,
        limit: int | None = 20,
        extra: dict | None = None,
        tags: frozenset[str] = frozenset("hgfedcba"),
    ): ...

    support = team(tools=[search])
    (spec,) = AgentSetup(support, support.orchestrator, orchestrates=True).tools

    line = {"title": {"title": "As printed", "type": "string"}, "default": {"type": "integer"}}
    assert spec.parameters["$defs"] == {"Line": {"properties": line, "required": ["title"], "type": "object"}}
    assert spec.parameters["properties"] == {
        "lines": {"items": {"$ref": "#/$defs/Line"}, "type": "array", "description": "To match."},
        "limit": {"anyOf": [{"type": "integer"}, NULL], "default": 20},
        "extra": {"type": "object"},
        "tags": {"default": list("abcdefgh"), "items": {"type": "string"}, "type": "array", "uniqueItems": True},
    }
    assert search.signature.parse({"lines": None}).lines is None
