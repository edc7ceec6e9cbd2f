import asyncio
from datetime import timedelta

import pytest
import structlog
from temporalio.client import Client, WithStartWorkflowOperation, WorkflowUpdateFailedError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.worker import Worker

import remit
from remit import Model, Plugin, effect, tool
from remit.errors import InvalidInput, NotAllowed, Unavailable
from remit.testing import call, eventually, say
from tests.teams import agent, by_turn, restless, team
from tests.workflows import own_module


def echo(request):
    return say(f"Re: {request.user}")


def said(request):
    return [message["content"] for message in request.messages if message["role"] == "user"]


async def plain_send(temporal, update, *, start=None, id="support/c"):
    operation = WithStartWorkflowOperation(
        "Conversation",
        start or {"team": "support", "conversation_id": "c", "principal": "C-1"},
        id=id,
        task_queue="remit.support",
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
    )
    return await temporal.execute_update_with_start_workflow("send", update, start_workflow_operation=operation)


async def test_a_plain_temporal_client_gets_the_whole_reply_as_json(stack):
    async with stack.serve(team(), script=echo):
        reply = await plain_send(stack.temporal, {"text": "Hi \ud800", "message_id": "m", "principal": "C-1"})
        without_id = await plain_send(stack.temporal, {"text": "Again", "principal": "C-1"})

    assert (reply["status"], reply["text"], reply["work"]) == ("answered", "Re: Hi \ufffd", [])
    assert reply["usage"]["model_calls"] == 1
    assert without_id["text"] == "Re: Again"


@pytest.mark.parametrize(
    ("update", "id", "words"),
    [
        ("just text", "support/c", 'takes {"text"'),
        ({"text": " ", "principal": "C-1"}, "support/c", "no text"),
        ({"text": "x" * 100_001, "principal": "C-1"}, "support/c", "limit is 100,000"),
        ({"text": "Hi", "principal": "C-1"}, "my-own-id", 'must be "support/c"'),
        ({"text": "Hi", "principal": "C-2"}, "support/c", "another principal"),
    ],
    ids=["shape", "blank", "long", "id", "principal"],
)
async def test_a_plain_client_is_told_what_is_wrong(stack, update, id, words):
    async with stack.serve(team(), script=echo):
        with pytest.raises(WorkflowUpdateFailedError) as refused:
            await plain_send(stack.temporal, update, id=id)
    assert words in refused.value.cause.message
    assert stack.model.requests == []


async def test_the_plugin_serves_a_team_on_a_users_own_worker_with_their_converter(stack):
    own = Client(**stack.temporal.config() | {"data_converter": pydantic_data_converter})
    stack.model.script = echo
    support = team(lead=agent("triage", model=Model("scripted", base_url=stack.model.base_url)))
    plugin = Plugin(support, database_url=stack.database_url)
    async with (
        Worker(own, task_queue=support.task_queue, plugins=[plugin]),
        remit.connect(temporal=own) as client,
    ):
        assert (await client.send("support", "c", "Hi")).text == "Re: Hi"
    with pytest.raises(InvalidInput, match=r"remit\.support"):
        Worker(own, task_queue="other", plugins=[plugin])


async def test_a_plugin_on_the_client_leaves_the_users_own_workflows_and_queues_alone(stack):
    plugin = Plugin(own_module.team, database_url=stack.database_url)
    own = Client(**stack.temporal.config() | {"plugins": [plugin]})
    for queue in (own_module.team.task_queue, "other"):
        async with Worker(own, task_queue=queue, workflows=[own_module.Greet]):
            assert await own.execute_workflow("Greet", id=queue, task_queue=queue) == "Hello from support."


async def test_a_module_that_declares_a_team_passes_the_sandbox_without_the_plugin(stack):
    async with Worker(stack.temporal, task_queue="own", workflows=[own_module.Greet]):
        assert await stack.temporal.execute_workflow("Greet", id="own", task_queue="own") == "Hello from support."


async def test_a_repeat_after_continue_as_new_gives_the_first_reply_and_one_transcript_entry(stack):
    async with stack.serve(restless(team()), script=echo) as client:
        first = await client.send("support", "c", "One", message_id="m1")
        again = await client.send("support", "c", "One", message_id="m1")
        await client.send("support", "c", "Two", message_id="m2")

    assert again == first
    assert [said(request) for request in stack.model.requests] == [["One"], ["One", "Two"]]
    history = await stack.temporal.get_workflow_handle("support/c").fetch_history()
    assert history.events[0].workflow_execution_started_event_attributes.continued_execution_run_id


async def test_twenty_messages_at_once_are_each_handled_once_while_the_workflow_continues_as_new(stack):
    texts = [f"Message {n}" for n in range(20)]
    async with stack.serve(restless(team()), script=echo) as client:
        replies = await asyncio.gather(*(client.send("support", "c", text, message_id=text) for text in texts))

    assert [reply.text for reply in replies] == [f"Re: {text}" for text in texts]
    assert len(stack.model.requests) == 20
    assert sorted(said(stack.model.requests[-1])) == sorted(texts)


async def test_a_full_queue_is_refused_clearly_and_loses_nothing(stack, monkeypatch):
    monkeypatch.setattr("remit.client.messages._PATIENCE_SECONDS", 0)
    monkeypatch.setattr("remit.core.limits.QUEUED_MESSAGES", 1)
    release = asyncio.Event()

    async def script(request):
        await release.wait()
        return echo(request)

    async with stack.serve(team(), script=script) as client:
        first = asyncio.create_task(client.send("support", "c", "One"))
        await eventually(lambda: stack.model.requests)
        with pytest.raises(Unavailable, match=r'the limit\. Send it again with message_id="m2"'):
            await client.send("support", "c", "Two", message_id="m2")
        release.set()
        await first
        assert (await client.send("support", "c", "Two", message_id="m2")).text == "Re: Two"


async def test_an_idle_conversation_closes_and_reopens_on_another_worker_with_its_principal(stack):
    support = team(idle_timeout=timedelta(milliseconds=1))
    async with stack.serve(support, script=echo) as client:
        await client.send("support", "c", "One", principal="C-1")
        await stack.temporal.get_workflow_handle("support/c").result()
    async with stack.serve(team()) as client:
        # The stranger's start argument now opens the workflow, and must not lock the owner out.
        for stranger in ("C-2", None):
            with pytest.raises(NotAllowed, match="another principal"):
                await client.send("support", "c", "Mine now", principal=stranger)
        await client.send("support", "c", "Two", principal="C-1")

    assert said(stack.model.requests[-1]) == ["One", "Two"]


async def test_with_no_idle_time_each_reply_closes_the_workflow_and_no_message_is_lost(stack):
    async with stack.serve(team(idle_timeout=timedelta(0)), script=echo) as client:

        async def customer(name):
            return [(await client.send("support", "c", f"{name}{n}")).text for n in range(3)]

        replies = await asyncio.gather(customer("a"), customer("b"))
        await stack.temporal.get_workflow_handle("support/c").result()

    assert replies == [[f"Re: {name}{n}" for n in range(3)] for name in "ab"]
    assert len(said(stack.model.requests[-1])) == 6


async def test_nul_is_carried_in_messages_and_results_and_refused_in_a_key(stack):
    @tool
    def read():
        return "a\x00b\ud800"

    @effect(key="refund:{order_id}")
    def refund(order_id: str):
        raise AssertionError

    script = by_turn(triage=[[call("read"), call("refund", order_id="A\x00")], say("x\x00y")])
    async with stack.serve(team(tools=[read, refund]), script=script) as client:
        assert (await client.send("support", "c", "one\x00two")).text == "x\x00y"
    async with stack.serve(team(tools=[read, refund])) as client:
        await client.send("support", "c", "Again")

    text, refusal = stack.model.requests[1].results
    assert (text, refusal["status"]) == ("a\x00b\ufffd", "failed")
    assert "NUL" in refusal["reason"]
    assert said(stack.model.requests[2]) == ["one\x00two", "Again"]
    assert await client.operations() == []


async def test_ids_with_slashes_and_long_ids_stay_apart(stack):
    script = by_turn(triage=[call("billing", task="Go")])
    pairs = [("a/b", "c"), ("a", "b/c"), ("a", "b"), ("😀" * 200, "😀" * 200)]
    async with stack.serve(team(agent("billing")), script=script) as client:
        for conversation, message in pairs:
            reply = await client.send("support", conversation, "Go", message_id=message)
            assert (reply.usage.model_calls, len(reply.work)) == (3, 1)


async def test_logs_carry_ids_and_no_text_or_payload(stack):
    @effect(key="refund:{order_id}")
    def refund(order_id: str, card: str):
        return {"receipt": "private-receipt"}

    script = by_turn(triage=[call("billing", task="Go")], billing=[call("refund", order_id="A", card="private-card")])
    before = structlog.get_config()
    structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(0))
    try:
        with structlog.testing.capture_logs([structlog.contextvars.merge_contextvars]) as lines:
            async with stack.serve(team(agent("billing", refund)), script=script) as client:
                await client.send("support", "c-17", "private-text")
    finally:
        structlog.configure(**before)

    (operation,) = await client.operations()
    attempt = next(line for line in lines if line["event"] == "attempt")
    assert (attempt["conversation"], attempt["agent"], attempt["operation"]) == ("c-17", "billing", operation.id)
    assert "private" not in str(lines)
