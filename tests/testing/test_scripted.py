import asyncio
import json
from decimal import Decimal

import aiohttp
import anthropic
import openai
import pytest

from remit.agents.messages import Message, Prompt
from remit.agents.model import Model
from remit.core.capability import ToolSpec
from remit.core.usage import Usage
from remit.errors import InvalidInput
from remit.models import Endpoints, ModelError
from remit.testing.scripted import Call, ScriptedModel, Step, call, fail, report, say

USER = Message(role="user", text="Refund A.")


@pytest.fixture(params=["chat", "chat streamed", "responses", "responses streamed", "anthropic", "anthropic streamed"])
async def ask(request):
    endpoints = Endpoints(api_key="")
    api, _, streamed = request.param.partition(" ")

    async def ask(model, *messages, agent="billing"):
        tools = [ToolSpec(name="refund", description="", parameters={})]
        prompt = Prompt(system=f'You are the agent "{agent}".', messages=messages or [USER], tools=tools)
        return await endpoints.ask(Model("m", api=api, base_url=model.base_url), prompt, len if streamed else None)

    yield ask
    await endpoints.close()


def calls(answer):
    return [(each.name, json.loads(each.arguments)) for each in answer.message.calls]


async def test_each_agent_takes_its_steps_in_order(ask):
    script = {
        "billing": [[call("refund", name="A"), call("refund", amount=Decimal("1.50"))], report("Done.")],
        "triage": [" Hello,\n world "],
    }
    async with ScriptedModel(script) as model:
        assert calls(await ask(model)) == [("refund", {"name": "A"}), ("refund", {"amount": "1.50"})]
        assert (await ask(model, agent="triage")).message.text == " Hello,\n world "
        assert calls(await ask(model)) == [("report", {"status": "done", "summary": "Done.", "unknowns": []})]


async def test_a_function_sees_the_same_request_through_every_api(ask):
    async def script(request):
        return Step("Looking.", [Call("refund", id="a"), Call("refund", id="b")], extra={"reasoning_content": "hm"})

    async with ScriptedModel(script) as model:
        first = await ask(model)
        results = [Message(role="tool", call_id="a", text='{"ok":1}'), Message(role="tool", call_id="b", text="no")]
        second = await ask(model, Message(role="user", text="Hi"), Message(role="assistant", text="Hi"), USER)
        third = await ask(model, USER, first.message, *results)
    assert [(request.user, request.turn) for request in model.requests] == [(USER.text, 0)] * 2 + [(USER.text, 1)]
    request = model.requests[-1]
    assert (request.agent, request.model, request.tools) == ("billing", "m", ["refund"])
    assert request.results == [{"ok": 1}, "no"]
    assert [message["role"] for message in request.messages] == ["user", "assistant", "tool", "tool"]
    assert '"reasoning_content": "hm"' in json.dumps(request.body)
    assert model.usage.model_calls == 3
    assert model.usage.input_tokens == sum(answer.usage.input_tokens for answer in (first, second, third))


async def test_a_step_sets_usage_and_how_the_answer_ends(ask):
    usage = Usage(model_calls=1, input_tokens=70, cached_tokens=20, output_tokens=3, usd=None)
    steps = [
        Step(calls=[Call("refund", '{"order":"A')], ending="cut_off", usage=usage),
        Step("No.", ending="refused"),
        Step(ending="refused"),
        Step("Half of", ending="dropped"),
        fail(429, retry_after=1.5),
    ]
    async with ScriptedModel({"billing": steps}) as model:
        cut, refused, filtered = [await ask(model) for _ in range(3)]
        assert (cut.ending, cut.usage, bool(cut.message.calls[0].problem)) == ("cut_off", usage, True)
        assert (refused.ending, refused.message.text, filtered.ending) == ("refused", "No.", "refused")
        with pytest.raises(ModelError, match="broke off"):
            await ask(model)
        with pytest.raises(ModelError, match="scripted model") as caught:
            await ask(model)
        assert (caught.value.retry_after, model.usage.model_calls) == (1.5, 4)


@pytest.mark.parametrize(
    ("script", "words"),
    [({}, 'no step left for the agent "billing"'), (lambda r: 1 / 0, "ZeroDivision"), (lambda r: None, "not a step")],
)
async def test_an_unexpected_request_fails_the_caller_and_the_block(ask, script, words):
    with pytest.raises(AssertionError, match=words):
        async with ScriptedModel(script) as model:
            with pytest.raises(ModelError, match=f"400.*{words}"):
                await ask(model)


async def test_unused_steps_fail_the_block_but_do_not_hide_another_error():
    with pytest.raises(AssertionError, match='"triage" left 1 step'):
        async with ScriptedModel({"triage": [say("Hi")]}):
            pass
    with pytest.raises(KeyError):
        async with ScriptedModel({"triage": [say("Hi")]}):
            raise KeyError


async def test_the_script_can_be_replaced_and_requests_need_not_be_kept(ask):
    async with ScriptedModel({"billing": ["old"]}, keep_requests=False) as model:
        model.script = lambda request: "new"
        assert ((await ask(model)).message.text, model.requests) == ("new", [])


async def test_leaving_the_block_does_not_wait_for_a_script_that_hangs(ask):
    reached = asyncio.Event()

    async def script(request):
        reached.set()
        await asyncio.Event().wait()

    async with ScriptedModel(script) as model:
        asking = asyncio.create_task(ask(model))
        await reached.wait()
    with pytest.raises(ModelError):
        await asking


def test_misuse_is_explained():
    with pytest.raises(InvalidInput, match="list of steps"):
        ScriptedModel({"triage": "Hi"})
    with pytest.raises(InvalidInput, match="async with"):
        _ = ScriptedModel().base_url


def calling(arguments="{}", name="refund"):
    return {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": name, "arguments": arguments}}]}


RESULT = {"role": "tool", "tool_call_id": "a", "content": "x"}


@pytest.mark.parametrize(
    ("messages", "words"),
    [
        ([calling()], "no result"),
        ([calling(), {"role": "user", "content": "x"}, RESULT], "no result"),
        ([calling(), RESULT, RESULT], "no open call"),
        ([calling('{"a'), RESULT], "valid JSON"),
        ([calling(name="a b"), RESULT], "tool name"),
        (None, "TypeError"),
    ],
)
async def test_a_request_that_a_real_server_would_reject_gets_400(messages, words):
    async with ScriptedModel(lambda request: "ok") as model, aiohttp.ClientSession() as http:
        response = await http.post(f"{model.base_url}/chat/completions", json={"model": "m", "messages": messages})
        assert (response.status, response.headers["x-remit-model"], model.rejected) == (400, "scripted", 1)
        assert words in await response.text()


async def test_the_typed_openai_client_reads_both_streams():
    step = Step("Two words", [call("refund", order="A")])
    async with ScriptedModel(lambda r: step) as model, openai.AsyncOpenAI(base_url=model.base_url, api_key="x") as c:
        async with c.chat.completions.stream(model="m", messages=[{"role": "user", "content": "x"}]) as chat:
            message = (await chat.get_final_completion()).choices[0].message
        async with c.responses.stream(model="m", input="x") as stream:
            response = await stream.get_final_response()
    assert message.content == response.output_text == "Two words"
    assert message.tool_calls[0].function.arguments == response.output[1].arguments == '{"order": "A"}'


async def test_the_typed_anthropic_client_reads_the_answer_whole_and_streamed():
    step = Step("Two words", [call("refund", order="A")], extra={"thinking": "Hm."})
    asked = {"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "x"}]}
    async with ScriptedModel(lambda r: step) as model:
        url = model.base_url.removesuffix("/v1")
        async with anthropic.AsyncAnthropic(base_url=url, api_key="x", open_telemetry=False) as client:
            whole = await client.messages.create(**asked)
            async with client.messages.stream(**asked) as stream:
                streamed = await stream.get_final_message()
    for message in (whole, streamed):
        thinking, text, use = message.content
        assert (thinking.thinking, text.text, use.input) == ("Hm.", "Two words", {"order": "A"})
