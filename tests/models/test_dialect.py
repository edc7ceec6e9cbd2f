import pytest

from remit.models import ModelError
from tests.models.wire_server import HELLO, error, exchange, tool_call, whole

SCHEMA = {"type": "object", "properties": {"verdict": {"type": "string"}}}
USE_THE_OTHER = "Unsupported parameter: 'max_tokens' is not supported. Use 'max_completion_tokens' instead."


@pytest.mark.parametrize(
    ("field", "complaint", "options"),
    [
        ("stream_options", "Unrecognized request argument supplied: stream_options", {"on_text": len}),
        ("stream", "Unsupported value: 'stream' does not support true with this model.", {"on_text": len}),
        ("max_tokens", USE_THE_OTHER, {"max_output_tokens": 9}),
        ("response_format", "This response_format type is unavailable now", {"schema": SCHEMA, "tools": ()}),
    ],
)
async def test_a_rejected_field_is_dropped_once_and_for_all(wire, field, complaint, options):
    assert (await wire.ask(error(400, complaint), **options)).usage.model_calls == 1
    await wire.ask(**options)
    assert [field in body for body in wire.bodies] == [True, False, False]
    assert ("stream_options" in wire.bodies[-1]) <= ("stream" in wire.bodies[-1])


async def test_a_server_that_rejects_both_names_of_the_limit_is_asked_twice(wire):
    with pytest.raises(ModelError, match="Unsupported"):
        await wire.ask(error(400, USE_THE_OTHER), error(400, USE_THE_OTHER), max_output_tokens=9)
    assert [(b.get("max_tokens"), b.get("max_completion_tokens")) for b in wire.bodies] == [(9, None), (None, 9)]


async def test_a_model_without_encrypted_reasoning_is_not_asked_for_it(wire):
    await wire.ask(error(400, "Encrypted content is not supported with this model."), {"output": []}, api="responses")
    assert ["include" in body for body in wire.bodies] == [True, False]


async def test_a_schema_is_told_in_words_where_a_grammar_would_forbid_tool_calls(wire):
    await wire.ask(schema=SCHEMA)
    await wire.ask(schema=SCHEMA, tools=())
    with_tools, without = wire.bodies
    assert "response_format" not in with_tools and '"verdict"' in with_tools["messages"][0]["content"]
    assert without["response_format"]["json_schema"]["schema"] == SCHEMA and "tools" not in without


@pytest.mark.parametrize(
    ("complaint", "satisfied"),
    [
        (
            "Tool call id was c1 but must be a-z, A-Z, 0-9, with a length of 9.",
            lambda m: len(m[3]["tool_call_id"]) == 9,
        ),
        ("Function call is missing a thought_signature.", lambda m: "extra_content" in m[2]["tool_calls"][0]),
        ("Missing `reasoning_content` field in the assistant message.", lambda m: "reasoning_content" in m[2]),
        (
            "Unexpected role 'user' after role 'tool'",
            lambda m: [each["role"] for each in m[3:]] == ["tool", "assistant", "user"],
        ),
    ],
)
async def test_another_providers_transcript_is_reworded_for_a_strict_server(wire, complaint, satisfied):
    messages = [*exchange(await wire.ask(whole({"tool_calls": [tool_call()]}), name="another")), HELLO, HELLO]
    await wire.ask(error(400, complaint), messages=messages)
    assert [satisfied(body["messages"]) for body in wire.bodies[1:]] == [False, True]


@pytest.mark.parametrize(
    ("complaint", "tried_again"),
    [("'messages.2': property 'reasoning' is unsupported", False), ("Invalid `signature` in `thinking` block", True)],
)
async def test_provider_fields_are_withheld_when_their_own_server_rejects_them(wire, complaint, tried_again):
    messages = exchange(await wire.ask(whole({"content": "x", "reasoning": "hm"})))
    await wire.ask(error(400, complaint), messages=messages)
    await wire.ask(messages=messages)
    assert ["reasoning" in body["messages"][2] for body in wire.bodies[1:]] == [True, False, tried_again]
