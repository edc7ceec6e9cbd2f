import pytest

from remit.models import ModelError
from tests.models.wire_server import error, exchange, message, response, tool_call, whole

CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"


def use_responses():
    return error(400, "Function tools are not supported in /v1/chat/completions. To use them, use /v1/responses.")


def paths(wire):
    return [request.path_qs for request in wire.requests]


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (400, "Function tools with reasoning_effort are not supported. To use function tools, use /v1/responses."),
        (404, "This model is only supported in v1/responses and not in v1/chat/completions."),
        (400, "Streaming tools are unsupported here. Please use the Responses API."),
    ],
)
async def test_a_server_that_asks_for_responses_gets_it_from_then_on_for_that_model(wire, status, words):
    answer = await wire.ask(error(status, words), response("Hello."), on_text=len)
    assert (answer.message.text, answer.usage.model_calls) == ("Hello.", 1)
    await wire.ask(response())
    await wire.ask(name="another")
    assert paths(wire) == [CHAT, RESPONSES, RESPONSES, CHAT]


async def test_a_model_that_names_chat_stays_there_and_is_told_the_way_out(wire):
    with pytest.raises(ModelError, match='REMIT_MODEL_API, to "responses"'):
        await wire.ask(use_responses(), api="chat")
    assert paths(wire) == [CHAT]


async def test_a_switch_that_fails_is_not_remembered(wire):
    with pytest.raises(ModelError, match="404"):
        await wire.ask(use_responses(), error(404, "No /v1/responses here."))
    await wire.ask()
    assert paths(wire) == [CHAT, RESPONSES, CHAT]


async def test_azures_older_address_moves_to_the_path_that_has_responses(wire):
    await wire.ask(use_responses(), response(), base_url=f"{wire.url}/openai/deployments/d?api-version=1&k=v")
    assert paths(wire)[1] == "/v1/openai/v1/responses?k=v"


async def test_calls_made_before_the_switch_go_on_after_it(wire):
    first = await wire.ask(whole({"tool_calls": [tool_call()], "reasoning_content": "hm"}))
    await wire.ask(use_responses(), response(), messages=exchange(first))
    assert [item.get("type") for item in wire.bodies[-1]["input"]] == [None, "function_call", "function_call_output"]


FORMAT = {"type": "json_schema", "json_schema": {"name": "v", "schema": {"type": "object"}}}
COMMON = {
    "temperature": 1,
    "max_completion_tokens": 99,
    "reasoning_effort": "low",
    "response_format": FORMAT,
    "tool_choice": {"type": "function", "function": {"name": "refund"}},
    "parallel_tool_calls": False,
    "stream_options": {"include_usage": True},
    "user": "u",
    "n": 1,
}


def beyond(body, *names):
    return {name: value for name, value in body.items() if name not in ("model", "tools", "stream", *names)}


async def test_settings_are_carried_over_to_responses(wire):
    settings = COMMON | {"verbosity": "low", "reasoning": {"summary": "auto"}}
    await wire.ask(use_responses(), response(), settings=settings, on_text=len)
    assert beyond(wire.bodies[1], "input", "instructions", "include", "store") == {
        "temperature": 1,
        "max_output_tokens": 99,
        "reasoning": {"effort": "low", "summary": "auto"},
        "text": {"format": {"type": "json_schema", "name": "v", "schema": {"type": "object"}}, "verbosity": "low"},
        "tool_choice": {"type": "function", "name": "refund"},
        "parallel_tool_calls": False,
        "user": "u",
    }


@pytest.mark.parametrize("order", [list, reversed])
async def test_settings_are_carried_over_to_anthropic(wire, order):
    settings = dict(order((COMMON | {"stop": "END"}).items()))
    await wire.ask(message(), settings=settings, api="anthropic", on_text=len)
    assert beyond(wire.bodies[0], "messages", "system", "cache_control") == {
        "temperature": 1,
        "max_tokens": 99,
        "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": {"type": "object"}}},
        "tool_choice": {"type": "tool", "name": "refund", "disable_parallel_tool_use": True},
        "metadata": {"user_id": "u"},
        "stop_sequences": ["END"],
    }


async def test_settings_that_cannot_be_carried_over_are_named_and_never_dropped(wire):
    with pytest.raises(ModelError, match=r"Responses API.*settings: seed, stop\. Remove") as caught:
        await wire.ask(use_responses(), settings={"seed": 1, "temperature": 0, "stop": ["x"], "logit_bias": None})
    assert (caught.value.retryable, caught.value.usage, paths(wire)) == (False, None, [CHAT])


async def test_another_agents_switch_does_not_break_settings_that_chat_still_takes(wire):
    await wire.ask(use_responses(), response())
    await wire.ask(settings={"seed": 1}, tools=())
    assert paths(wire)[-1] == CHAT


async def test_a_model_that_names_its_api_may_have_settings_that_only_its_server_knows(wire):
    await wire.ask(response(), api="responses", settings={"seed": 1})
    assert wire.bodies[0]["seed"] == 1
