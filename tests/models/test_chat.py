import json

import pytest

from remit.agents.messages import Message
from tests.models.wire_server import HELLO, USAGE, delta, exchange, sse, tool_call, whole

A, B = '{"order":"A"}', '{"order":"B"}'


def piece(arguments=None, *, name=None, **fields):
    return delta(tool_calls=[{**fields, "function": {"name": name, "arguments": arguments}}])


@pytest.fixture(params=["whole", "streamed"])
def answered(request, wire):
    async def ask(message, finish="stop", **options):
        if request.param == "whole":
            return await wire.ask(whole(message, finish), **options)
        return await wire.stream(delta(**message), delta(finish), {"usage": USAGE}, **options)

    return ask


async def test_an_id_used_in_two_turns_gives_two_calls_that_are_sent_back_apart(wire, answered):
    first = await answered({"tool_calls": [tool_call(A, id="refund:0")]})
    second = await answered({"tool_calls": [tool_call(B, id="refund:0")]})
    await wire.ask(messages=exchange(first, second))
    _, _, one, one_result, two, two_result = wire.bodies[-1]["messages"]
    assert [m["tool_calls"][0]["function"]["arguments"] for m in (one, two)] == [A, B]
    assert one["tool_calls"][0]["id"] == one_result["tool_call_id"] == "refund:0"
    assert two["tool_calls"][0]["id"] == two_result["tool_call_id"] != "refund:0"


@pytest.mark.parametrize("id", [None, "", "same", "x" * 300, "a\0b", "\ud800", 7])
async def test_missing_repeated_and_odd_ids_become_unique_and_short(answered, id):
    answer = await answered({"tool_calls": [tool_call(A, id=id, index=i) for i in range(3)]})
    ids = {call.id for call in answer.message.calls}
    assert len(ids) == 3
    assert all(0 < len(id) <= 40 and id.isprintable() for id in ids)


async def test_a_long_id_goes_back_whole_to_the_model_that_wrote_it_and_short_to_another(wire, answered):
    messages = exchange(await answered({"tool_calls": [tool_call(id="x" * 300)]}))
    await wire.ask(messages=messages)
    assert wire.bodies[-1]["messages"][-1]["tool_call_id"] == "x" * 300
    await wire.ask(messages=messages, name="another")
    assert len(wire.bodies[-1]["messages"][-1]["tool_call_id"]) <= 40


@pytest.mark.parametrize(
    "arguments",
    ['{"order":"A', "[1]", "7", '"A"', '{"n":NaN}', '{"n":1e999}', A + B, '{"n":1,"n":2}', "[" * 5000, "{'a':1}"],
)
async def test_unreadable_arguments_are_marked_and_later_requests_hold_valid_json(wire, answered, arguments):
    answer = await answered({"tool_calls": [tool_call(arguments)]})
    assert "They began" in answer.message.calls[0].problem
    await wire.ask(messages=exchange(answer))
    assert wire.bodies[-1]["messages"][2]["tool_calls"][0]["function"]["arguments"] == "{}"


@pytest.mark.parametrize("arguments", ["", '{"order":"A'])
async def test_a_call_cut_off_by_the_output_limit_is_not_taken_for_one_without_arguments(answered, arguments):
    answer = await answered({"tool_calls": [tool_call(A), tool_call(arguments, id="c2")]}, "length")
    assert answer.ending == "cut_off"
    assert answer.message.calls[0].problem is None
    assert "cut off" in answer.message.calls[1].problem


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ({"order": "A"}, {"order": "A"}),
        (json.dumps(A), {"order": "A"}),
        ("", {}),
        (None, {}),
        ("null", {}),
        ('{"note":"\\ud800"}', {"note": "\ufffd"}),
        ({"note": "a\0"}, {"note": "a\0"}),
    ],
)
async def test_arguments_are_normalised_and_run_even_when_the_finish_reason_is_stop(answered, given, meant):
    answer = await answered({"tool_calls": [tool_call(given)]}, "stop")
    (call,) = answer.message.calls
    assert (json.loads(call.arguments), call.problem, answer.ending) == (meant, None, "complete")


@pytest.mark.parametrize(("name", "sent"), [("a.b c", "a_b_c"), ("x" * 99, "x" * 64), (None, "unnamed"), ("é\0", "_")])
async def test_an_invalid_tool_name_is_not_echoed_back(wire, answered, name, sent):
    await wire.ask(messages=exchange(await answered({"tool_calls": [tool_call(name=name)]})))
    assert wire.bodies[-1]["messages"][2]["tool_calls"][0]["function"]["name"] == sent


def opens(id, arguments="", **fields):
    return piece(arguments, id=id, name="refund", **fields)


STREAMS = {
    "interleaved": [opens("a", index=0), opens("b", index=1), piece(A, index=0), piece(B, index=1)],
    "no index": [opens("a", A[:4]), piece(A[4:]), opens("b"), piece(B)],
    "no index, interleaved": [opens("a"), opens("b"), piece(A, id="a"), piece(B, id="b")],
    "no index and no id": [opens("", A), opens("", B)],
    "index always 0": [opens("a", A, index=0), opens("b", B, index=0)],
    "one id for all": [opens("a", A, index=0), opens("a", B, index=0)],
    "name repeated": [opens("a", A[:4], index=0), opens("a", A[4:], index=0), opens("a", index=0), opens("b", B)],
    "id changes": [opens("a", index=0), piece(A, id="z", index=0), opens("b", B, index=1)],
    "index counts pieces": [opens("a", index=0), piece(A, index=1), opens("b", index=2), piece(B, index=3)],
    "opens with {}": [opens("a", "{}", index=0), piece(A, index=0), opens("b", {}, index=1), piece(B, index=1)],
    "name in pieces": [piece(name="ref", id="a", index=0), piece(A, name="und", index=0), opens("b", B, index=1)],
}


@pytest.mark.parametrize("chunks", STREAMS.values(), ids=STREAMS)
async def test_streamed_calls_are_put_together_however_they_are_numbered(wire, chunks):
    answer = await wire.stream(*chunks, delta("tool_calls"))
    assert [(call.name, call.arguments) for call in answer.message.calls] == [("refund", A), ("refund", B)]


async def test_the_legacy_function_call_is_a_call(answered):
    answer = await answered({"function_call": {"name": "refund", "arguments": A}}, "function_call")
    assert [(call.name, call.arguments) for call in answer.message.calls] == [("refund", A)]


async def test_chunks_without_delta_or_choices_and_comments_are_passed_over(wire):
    shown = []
    noise = [b": PROCESSING\n\n", {"choices": []}, {}, {"choices": None}, {"choices": [{"delta": None}]}, b"data:\n\n"]
    other = {"choices": [{"index": 1, "delta": {"content": "second choice"}}]}
    answer = await wire.stream(
        *noise, delta(content="a"), *noise, other, delta("stop", content="b"), *noise, on_text=shown.append
    )
    assert (answer.message.text, shown, answer.message.extra) == ("ab", ["a", "b"], {})


async def test_a_server_that_ignores_stream_either_way_is_still_read(wire):
    shown = []
    await wire.ask(b"\n \n" + json.dumps(whole({"content": "hi"})).encode(), on_text=shown.append)
    assert shown == ["hi"]
    assert (await wire.ask(sse(delta("stop", content="hi")))).message.text == "hi"


async def test_content_in_parts_gives_only_the_visible_text(answered):
    parts = [{"type": "thinking", "text": "hm"}, {"type": "text", "text": "a"}, {"type": "text", "text": "b"}]
    assert (await answered({"content": parts})).message.text == "ab"


async def test_nul_is_carried_and_lone_surrogates_are_replaced_both_ways(wire, answered):
    answer = await answered({"content": "a\0\udc00", "reasoning": "\ud800"})
    await wire.ask(messages=[*exchange(answer), Message.model_construct(role="user", text="\0\ud800")])
    assert wire.bodies[-1]["messages"][2:] == [
        {"role": "assistant", "content": "a\0\ufffd", "reasoning": "\ufffd"},
        {"role": "user", "content": "\0\ufffd"},
    ]


async def test_a_character_cut_between_chunks_arrives_whole(wire):
    shown = []
    answer = await wire.stream(delta(content="a\ud83d"), delta("stop", content="\ude00"), on_text=shown.append)
    assert (answer.message.text, shown) == ("a😀", ["a", "😀"])


async def test_running_usage_counts_once(wire):
    chunks = [delta(content="x") | {"usage": {"prompt_tokens": 9, "completion_tokens": n}} for n in (11, 12, 13)]
    usage = (await wire.stream(*chunks, delta("stop") | {"usage": {"completion_tokens": 0}})).usage
    assert (usage.model_calls, usage.input_tokens, usage.output_tokens, usage.estimated) == (1, 9, 13, False)


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 0, "completion_tokens": 0}, {"prompt_tokens": -5}, "x"])
async def test_missing_usage_is_an_estimate_marked_as_one(wire, usage):
    got = (await wire.ask(whole({"content": "word " * 60}, usage=usage), name="gpt-4o")).usage
    assert got.estimated
    assert got.input_tokens > 10 and 60 <= got.output_tokens <= 120 and got.usd > 0


@pytest.mark.parametrize(("total", "output"), [(150, 50), (180, 80)])
async def test_cached_and_reasoning_tokens_are_parts_of_the_totals(wire, total, output):
    details = {"prompt_tokens_details": {"cached_tokens": 40}, "completion_tokens_details": {"reasoning_tokens": 30}}
    usage = {"prompt_tokens": 100, "completion_tokens": 50, "total_tokens": total, **details}
    got = (await wire.ask(whole({"content": "x"}, usage=usage))).usage
    assert (got.input_tokens, got.cached_tokens, got.output_tokens, got.usd) == (100, 40, output, None)


async def test_provider_fields_go_back_unchanged_and_only_to_their_own_model(wire, answered):
    call = tool_call(extra_content={"google": {"thought_signature": "c2ln"}})
    message = {"content": None, "reasoning_content": "Think.", "novel": {"a": [1, None]}, "tool_calls": [call]}
    messages = exchange(await answered(message | {"annotations": [], "refusal": None}))
    await wire.ask(messages=messages)
    assert wire.bodies[-1]["messages"][2] == {"role": "assistant", **message}
    await wire.ask(messages=messages, name="another")
    assert wire.bodies[-1]["messages"][2] == {"role": "assistant", "content": None, "tool_calls": [tool_call()]}


async def test_streamed_reasoning_is_put_together_before_it_goes_back(wire):
    block = {"type": "reasoning.text", "format": "v1", "index": 0}
    sealed = [{"type": "reasoning.encrypted", "data": data, "index": 0} for data in ("one", "two")]
    answer = await wire.stream(
        *[delta(reasoning="ha", channel="x", reasoning_details=[block | {"text": "ha", "signature": ""}])] * 2,
        delta(reasoning=None, reasoning_details=[block | {"signature": "sig"}, *sealed]),
        delta("stop", content="ok"),
    )
    await wire.ask(messages=exchange(answer))
    sent = wire.bodies[-1]["messages"][2]
    assert (sent["reasoning"], sent["channel"]) == ("haha", "x")
    assert sent["reasoning_details"] == [block | {"text": "haha", "signature": "sig"}, *sealed]


@pytest.mark.parametrize(
    ("message", "finish", "why"),
    [({"refusal": "I cannot."}, "stop", "I cannot."), ({"tool_calls": [tool_call()]}, "content_filter", "filter")],
)
async def test_a_refusal_says_why_and_calls_nothing(answered, message, finish, why):
    answer = await answered(message, finish)
    assert (answer.ending, answer.message.calls) == ("refused", ())
    assert why in answer.message.text


async def test_an_empty_answer_is_left_out_of_later_requests(wire, answered):
    await wire.ask(messages=[*exchange(await answered({"content": None})), HELLO])
    assert [message["role"] for message in wire.bodies[-1]["messages"]] == ["system", "user", "user"]
