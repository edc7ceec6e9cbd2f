import asyncio
import uuid
from datetime import timedelta

import pytest
from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.workflowservice.v1 import ResetWorkflowExecutionRequest

from remit import Model, effect, tool
from remit.testing import call, eventually, fail, report, say
from tests.teams import agent, by_turn, histories, restless, seen_by, team


async def test_a_three_megabyte_result_is_read_once_and_said_to_be_cut(stack):
    runs = []

    @tool
    def dump():
        runs.append(1)
        return "x" * 3_000_000

    async with stack.serve(team(tools=[dump]), script=by_turn(triage=[call("dump")])) as client:
        await client.send("support", "c", "Go")

    (result,) = stack.model.requests[-1].results
    assert (runs, len(result)) == ([1], 64_000)
    assert "was cut" in result


async def test_sixty_turns_of_fifty_kilobyte_results_complete_within_the_window(stack):
    turns, sizes = iter(range(61)), []

    @tool
    def page(number: int):
        return f"{number} " + "x" * 50_000

    def script(request):
        sizes.append(len(str(request.messages)))
        assert "The question" in [message["content"] for message in request.messages]
        stack.model.requests.clear()
        return say("Done.") if (number := next(turns)) == 60 else call("page", number=number)

    support = team(lead=agent("triage", page, max_iterations=61), local_activities=True)
    async with stack.serve(support, script=script) as client:
        reply = await client.send("support", "c", "The question")

    assert (reply.status, reply.usage.model_calls, stack.model.rejected) == ("answered", 61, 0)
    assert max(sizes) < 128_000 * 3
    (history,) = await histories(stack, "support/c")
    assert sum(event.ByteSize() for event in history.events) < 250_000


async def test_a_worker_that_never_saw_a_long_run_reads_back_its_request_and_newest_turns(stack, monkeypatch):
    monkeypatch.setattr("remit.activities.transcripts._TOKENS", 0)
    turns = iter(range(9))

    @tool
    def page(number: int):
        return f"page {number} " + "x" * 3_000

    lead = agent("triage", page, model=Model("scripted", context_window=5_000))
    script = lambda _: say("Done.") if (number := next(turns)) == 8 else call("page", number=number)  # noqa: E731
    async with stack.serve(team(lead=lead, local_activities=True), script=script) as client:
        reply = await client.send("support", "c", "The question")

    texts = [message["content"] or "" for message in stack.model.requests[-1].messages]
    assert (reply.status, stack.model.rejected) == ("answered", 0)
    assert "left out" in texts[0]
    assert "The question" in texts[1]
    assert texts[-1].startswith("page 7")
    assert not any(text.startswith("page 0") for text in texts)


async def test_a_server_with_a_smaller_window_than_declared_gets_a_shorter_request(stack):
    def script(request):
        if len(str(request.messages)) > 10_000:
            return fail(400, "This model's maximum context length is 3000 tokens.", code="context_length_exceeded")
        return say("Fine.")

    async with stack.serve(team(), script=script) as client:
        replies = [await client.send("support", "c", f"{n}" * 4_000) for n in range(4)]

    assert [reply.status for reply in replies] == ["answered"] * 4
    assert stack.model.requests[-1].user == "3" * 4_000


async def test_counters_survive_continue_as_new_inside_a_long_turn(stack):
    @tool
    def broken():
        raise ValueError("no")

    script = by_turn(triage=[call("billing", task="Go")] * 9, billing=[call("broken"), call("broken"), report("Hm.")])
    async with stack.serve(restless(team(agent("billing", broken))), script=script) as client:
        reply = await client.send("support", "c", "Go", message_id="m")

    assert (reply.status, reply.stopping_reason) == ("escalated", "max_redelegations")
    assert [(work.tool_calls, work.tool_errors) for work in reply.work] == [(2, 2)] * 3
    assert reply.usage.model_calls == stack.model.usage.model_calls == 13
    long_turn = await stack.temporal.get_workflow_handle("support/c/m/long").fetch_history()
    assert long_turn.events[0].workflow_execution_started_event_attributes.continued_execution_run_id


def greeting_or(script):
    return lambda request: say("Hello.") if request.user == "hi" else script(request)


@pytest.mark.parametrize("where", ["orchestrator", "specialist", "long turn"])
async def test_cancelling_during_a_tool_call_stops_everything_and_the_next_request_is_valid(stack, where):
    began, stopped = asyncio.Event(), asyncio.Event()

    @tool
    async def slow():
        began.set()
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    @tool
    def quick():
        return "quick"

    steps = [call("billing", task="Go")] if where == "specialist" else [call("quick"), call("slow")]
    support = team(agent("billing", slow), tools=[slow, quick])
    script = greeting_or(by_turn(triage=steps, billing=[call("slow")]))
    async with stack.serve(restless(support) if where == "long turn" else support, script=script) as client:
        sending = asyncio.create_task(client.send("support", "c", "Go"))
        await began.wait()
        await client.cancel("support", "c")
        reply = await sending
        after = await client.send("support", "c", "hi")
        await stopped.wait()

    assert (reply.status, after.text, stack.model.rejected) == ("cancelled", "Hello.", 0)
    assert len(stack.model.requests) == 3
    if where == "specialist":
        assert [(work.status, work.tool_errors) for work in reply.work] == [("cancelled", 1)]
    else:
        assert "Error: this call did not finish." in [m["content"] for m in stack.model.requests[-1].messages]


async def test_cancelling_at_any_moment_around_a_childs_start_leaves_nothing_running(stack):
    cancels = []

    async def cancel_soon(conversation, events):
        handle = stack.temporal.get_workflow_handle(f"support/{conversation}")

        async def far_enough():
            return len((await handle.fetch_history()).events) >= events

        await eventually(far_enough)
        await stack.client.cancel("support", conversation)

    async def script(request):
        if request.agent == "billing":
            await asyncio.Event().wait()
        if request.user == "hi":
            return say("Hello.")
        cancels.append(asyncio.create_task(cancel_soon(request.user, int(request.user))))
        return call("billing", task="Go")

    async def one(client, name):
        return (await client.send("support", name, name)).status, (await client.send("support", name, "hi")).text

    async with stack.serve(team(agent("billing")), script=script) as client:
        outcomes = await asyncio.gather(*(one(client, str(events)) for events in range(6, 15)))
        await asyncio.gather(*cancels)

        async def no_specialist_runs():
            query = "WorkflowType = 'Specialist' and ExecutionStatus = 'Running'"
            return (await stack.temporal.count_workflows(query)).count == 0

        await eventually(no_specialist_runs)

    assert set(outcomes) == {("cancelled", "Hello.")}
    assert stack.model.rejected == 0


async def test_cancelling_the_workflow_itself_answers_waiting_messages_and_lets_a_send_finish(stack):
    began, release, sent = asyncio.Event(), asyncio.Event(), []

    @effect(key="refund:{order_id}")
    async def refund(order_id: str):
        began.set()
        await release.wait()
        sent.append(order_id)

    script = greeting_or(by_turn(triage=[call("refund", order_id="A")]))
    async with stack.serve(team(tools=[refund]), script=script) as client:
        sending = asyncio.create_task(client.send("support", "c", "Go"))
        await began.wait()
        await stack.temporal.get_workflow_handle("support/c").cancel()
        reply = await sending
        release.set()
        await eventually(lambda: client.operations(state="succeeded"))
        await client.send("support", "c", "hi")

    assert (reply.status, sent) == ("cancelled", ["A"])
    assert "refund:A: in progress" in reply.text
    assert any('"succeeded"' in (message["content"] or "") for message in stack.model.requests[-1].messages)


async def test_a_deploy_that_changes_prompts_tools_limits_and_mode_breaks_no_conversation(stack):
    @tool
    def old():
        return "old"

    @tool
    def new():
        return "new"

    deployed = asyncio.Event()

    async def script(request):
        if request.agent == "triage":
            return by_turn(triage=[call("billing", task="Go")])(request)
        if request.turn == 1:
            await deployed.wait()
        return [call("old"), [call("old"), call("new")], report("Done.")][request.turn]

    async with stack.serve(team(agent("billing", old)), script=script) as client:
        sending = asyncio.create_task(client.send("support", "c", "Go"))
        await eventually(lambda: len(seen_by(stack, "billing")) == 2)
    deployed.set()
    changed = agent("billing", new, instructions="Be brief.", max_iterations=4)
    async with stack.serve(team(changed, agent("orders"), max_redelegations=0, local_activities=True)):
        reply = await sending
        assert (await client.send("support", "c", "Again")).status == "answered"

    last = seen_by(stack, "billing")[3]
    assert (reply.status, reply.work[0].status) == ("answered", "done")
    assert "Be brief." in last.system
    assert (last.results[0], last.results[2]) == ("old", "new")
    assert "Unknown tool" in last.results[1]


@pytest.mark.parametrize("instructions", ["", "An edited prompt."])
async def test_a_reset_in_mid_message_repeats_no_effect(stack, instructions):
    sent, reset = [], asyncio.Event()

    @effect(key="refund:{order_id}")
    def refund(order_id: str):
        sent.append(order_id)

    async def script(request):
        if request.agent == "triage" and request.turn == 1:
            await reset.wait()
        return by_turn(triage=[call("billing", task="Go")], billing=[call("refund", order_id="A")])(request)

    async with stack.serve(team(agent("billing", refund)), script=script) as client:
        sending = asyncio.create_task(client.send("support", "c", "Go", message_id="m"))
        await eventually(lambda: len(seen_by(stack, "triage")) == 2)
        sending.cancel()
    history = await stack.temporal.get_workflow_handle("support/c").fetch_history()
    first_task = next(e for e in history.events if e.HasField("workflow_task_completed_event_attributes"))
    await stack.temporal.workflow_service.reset_workflow_execution(
        ResetWorkflowExecutionRequest(
            namespace=stack.temporal.namespace,
            workflow_execution=WorkflowExecution(workflow_id="support/c"),
            workflow_task_finish_event_id=first_task.event_id,
            request_id=str(uuid.uuid4()),
        )
    )
    reset.set()
    async with stack.serve(team(agent("billing", refund, instructions=instructions))) as client:
        reply = await client.send("support", "c", "Go", message_id="m")

    assert (reply.status, sent) == ("answered", ["A"])
    # Recorded answers are reused only while the request is the same.
    assert len(seen_by(stack, "billing")) == (4 if instructions else 2)


async def test_history_grows_linearly_with_turns(stack, monkeypatch):
    # The larger case, in which every read is a regular activity.
    monkeypatch.setattr("remit.activities.tools._QUICK", timedelta(0))

    @tool
    async def page(number: int):
        return "x" * 2_048

    turns, sizes = {}, {}

    def script(request):
        stack.model.requests.clear()
        turns[request.user] = turn = turns.get(request.user, 0) + 1
        return say("Done.") if turn > int(request.user) else call("page", number=turn)

    lead = agent("triage", page, max_iterations=201, model=Model("scripted", context_window=8_000))
    async with stack.serve(team(lead=lead), script=script) as client:
        for count in (20, 200):
            assert (await client.send("support", str(count), str(count))).usage.model_calls == count + 1
            sizes[count] = sum(e.ByteSize() for h in await histories(stack, f"support/{count}") for e in h.events)

    assert sizes[200] <= 11 * sizes[20]
    assert sizes[200] < 1_500_000


async def test_a_read_seen_to_be_quick_becomes_a_local_activity_under_its_own_name(stack, monkeypatch):
    monkeypatch.setattr("remit.activities.tools._QUICK", timedelta(hours=1))

    @tool
    async def page():
        return "x"

    async with stack.serve(team(tools=[page]), script=by_turn(triage=[call("page")] * 2)) as client:
        await client.send("support", "c", "Go")

    (history,) = await histories(stack, "support/c")
    regular = [event.activity_task_scheduled_event_attributes.activity_type.name for event in history.events]
    assert regular.count("remit.tool") == 1
    assert sum(b"remit.tool.page" in event.SerializeToString() for event in history.events) == 1
    assert stack.model.requests[-1].results == ["x", "x"]
