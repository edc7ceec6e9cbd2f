import pytest

from remit.models import ModelError
from tests.models.wire_server import exchange, tool_call, whole

REASONING = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "sealed"}
CALL = {"type": "function_call", "id": "fc_1", "call_id": "c1", "name": "refund", "arguments": '{"order":"A"}'}


def said(text, **more):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {
        "type": "message",
        "id": f"msg_{text}",
        "role": "assistant",
        "status": "completed",
        "content": content,
    } | more


@pytest.fixture(params=["whole", "streamed", "streamed with an empty last event"])
def answered(request, wire):
    async def ask(*output, status="completed", **more):
        usage = {"input_tokens": 10, "output_tokens": 5, "input_tokens_details": {"cached_tokens": 4}}
        response = {"status": status, "output": list(output), "usage": usage, **more}
        if request.param == "whole":
            return await wire.ask(response, api="responses")
        items = [{"type": "response.output_item.done", "item": item} for item in output]
        last = response if request.param == "streamed" else response | {"output": []}
        return await wire.stream(*items, {"type": f"response.{status}", "response": last}, api="responses")

    return ask


async def test_reasoning_stays_with_its_calls_in_order_and_nothing_is_stored(wire, answered):
    second = [REASONING | {"id": "rs_2"}, said("two"), CALL | {"id": "fc_2", "call_id": "c2"}]
    output = [REASONING, said("one", phase="commentary"), CALL, *second]
    answer = await answered(*output)
    assert (answer.message.text, len(answer.message.calls)) == ("onetwo", 2)
    assert (answer.usage.input_tokens, answer.usage.cached_tokens, answer.usage.output_tokens) == (10, 4, 5)
    await wire.ask({"output": []}, messages=exchange(answer), api="responses")
    body = wire.bodies[-1]
    assert body["input"][1:-2] == output
    assert (body["store"], body["include"], body["tools"][0]["strict"]) == (
        False,
        ["reasoning.encrypted_content"],
        False,
    )


async def test_reasoning_that_could_not_be_read_back_is_dropped_with_the_ids_that_point_to_it(wire, answered):
    answer = await answered(REASONING | {"encrypted_content": None}, CALL, REASONING)
    await wire.ask({"output": []}, messages=exchange(answer), api="responses")
    assert wire.bodies[-1]["input"][1:-1] == [{key: value for key, value in CALL.items() if key != "id"}]


async def test_a_transcript_moves_between_the_two_apis(wire, answered):
    first = await answered(REASONING, CALL)
    second = await wire.ask(whole({"content": "x", "reasoning_content": "hm", "tool_calls": [tool_call(id="a:0")]}))
    await wire.ask(messages=exchange(first, second))
    assert wire.bodies[-1]["messages"][2] == {"role": "assistant", "content": None, "tool_calls": [tool_call()]}
    await wire.ask({"output": []}, messages=exchange(first, second), api="responses")
    text, call, result = wire.bodies[-1]["input"][-3:]
    assert text == {"type": "message", "role": "assistant", "content": "x"}
    assert call["call_id"] == result["call_id"] and call["call_id"].isalnum()


@pytest.mark.parametrize(("reason", "ending"), [("max_output_tokens", "cut_off"), ("content_filter", "refused")])
async def test_an_incomplete_response_says_how_it_ended(answered, reason, ending):
    answer = await answered(CALL | {"arguments": '{"ord'}, status="incomplete", incomplete_details={"reason": reason})
    assert answer.ending == ending
    assert all(call.problem for call in answer.message.calls)


async def test_a_refusal_part_is_a_refusal(answered):
    answer = await answered(said("", content=[{"type": "refusal", "refusal": "No."}]))
    assert (answer.ending, answer.message.text) == ("refused", "No.")


@pytest.mark.parametrize(
    ("code", "retryable", "too_long"),
    [("server_error", True, False), ("insufficient_quota", False, False), ("context_length_exceeded", False, True)],
)
async def test_a_failed_response_is_an_error(answered, code, retryable, too_long):
    with pytest.raises(ModelError, match="It broke") as caught:
        await answered(status="failed", error={"code": code, "message": "It broke."})
    assert (caught.value.retryable, caught.value.too_long) == (retryable, too_long)


@pytest.mark.parametrize("last", [b"", {"type": "error", "code": "server_error", "message": "Oops"}])
async def test_a_stream_without_its_last_event_is_an_error_with_usage(wire, last):
    with pytest.raises(ModelError) as caught:
        await wire.stream({"type": "response.output_text.delta", "delta": "Half of"}, last, api="responses")
    assert caught.value.retryable and caught.value.usage.estimated


@pytest.mark.parametrize(("used", "ending"), [(15, "complete"), (16, "cut_off")])
async def test_a_completed_response_that_used_its_whole_limit_is_cut_off(wire, used, ending):
    body = {"status": "completed", "output": [said("Half")], "usage": {"input_tokens": 9, "output_tokens": used}}
    assert (await wire.ask(body, api="responses", max_output_tokens=16)).ending == ending
    assert wire.bodies[0]["max_output_tokens"] == 16
