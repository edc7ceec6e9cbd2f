import asyncio
import os
import re
import sys
from collections import Counter

import pytest
from temporalio.worker import Replayer

from benchmarks import many_items
from remit import Agent, Plugin, Run, Team, flow
from remit.errors import FlowFailed
from remit.testing import eventually, fail, report
from remit.workflows import items

worker = Agent(name="worker", does="Works.", does_not="Rest.")


@flow(uses=[worker])
async def work(run: Run, tasks: list[str]):
    return [each.summary if each.status == "done" else None for each in await run.each(worker, tasks, concurrency=2)]


team = Team(name="t", flows=[work])


def task(request):
    return re.search("<task>(.*)</task>", request.user)[1]


def asked(stack):
    return Counter(map(task, stack.model.requests))


@pytest.fixture(params=["direct", "batched"])
def either_path(request, monkeypatch):
    if request.param == "batched":
        monkeypatch.setattr(items, "_DIRECT", 1)


async def test_many_items_go_through_batches_and_keep_their_order(stack):
    measured = await many_items.measure(stack, 101)
    assert measured.passed
    assert (measured.first_child, measured.flow_children) == ("Batch", 17)


async def test_a_failed_item_loses_no_other_and_only_it_is_asked_again(stack, either_path):
    def script(request):
        return (
            fail(400, "Bad day.") if task(request) == "b" and asked(stack)["b"] == 1 else report(task(request).upper())
        )

    tasks = ["a", "b", "x" * 400_001, "c", "a"]
    async with stack.serve(team, script=script) as client:
        assert await client.run("t", "work", tasks, id="1") == ["A", None, None, "C", "A"]
        assert await client.run("t", "work", tasks, id="1") == ["A", "B", None, "C", "A"]
    assert asked(stack) == {"a": 2, "b": 2, "c": 1}
    history = await stack.temporal.get_workflow_handle("t/work:1").fetch_history()
    await Replayer(workflows=[], plugins=[Plugin(team)]).replay_workflow(history)


async def test_reports_keep_item_order_when_the_first_item_ends_last(stack):
    async def script(request):
        if task(request) == "a":
            await eventually(lambda: asked(stack)["d"])
        return report(task(request))

    async with stack.serve(team, script=script) as client:
        assert await client.run("t", "work", list("abcd")) == list("abcd")
        assert await client.run("t", "work", []) == []


async def test_a_batch_whose_reports_pass_one_payload_still_returns_them_all(stack, monkeypatch):
    monkeypatch.setattr(items, "_DIRECT", 1)
    long = "語" * 60_000

    @flow(uses=[worker])
    async def lengths(run: Run, tasks: list[str]):
        return [len(each.summary) for each in await run.each(worker, tasks, concurrency=1)]

    async with stack.serve(Team(name="t", flows=[lengths]), script=lambda _: long) as client:
        assert await client.run("t", "lengths", list("abcdefg")) == [60_000] * 7
    assert len(stack.model.requests) == 7


async def test_cancelling_starts_no_more_items_and_a_rerun_pays_only_for_the_rest(stack, either_path):
    async def script(request):
        if task(request) != "a":
            await asyncio.Event().wait()
        return report("a")

    async with stack.serve(team, script=script) as client:
        running = asyncio.create_task(client.run("t", "work", list("abcdef"), id="1"))
        await eventually(lambda: len(asked(stack)) == 3)
        await client.cancel("t", "work:1")
        with pytest.raises(FlowFailed, match="cancelled"):
            await running
        held = asked(stack)
        assert len(held) == 3
        stack.model.script = lambda request: report(task(request))
        assert await client.run("t", "work", list("abcdef"), id="1") == list("abcdef")
    assert asked(stack) - held == Counter("bcdef")


WORKER = """
import asyncio, os
from temporalio.client import Client
from temporalio.worker import Worker
from remit import Plugin
from tests.flows.test_items import team

async def main():
    client = await Client.connect(os.environ["TEMPORAL_ADDRESS"], namespace=os.environ["TEMPORAL_NAMESPACE"])
    await Worker(client, task_queue=team.task_queue, plugins=[Plugin(team)]).run()

asyncio.run(main())
"""


async def test_a_worker_killed_mid_flow_repeats_no_finished_model_call(stack, pytestconfig):
    async def script(request):
        if task(request) in "de" and asked(stack)[task(request)] == 1:
            await asyncio.Event().wait()
        return report(task(request))

    stack.model.script = script
    process = await asyncio.create_subprocess_exec(
        sys.executable, "-c", WORKER, env=os.environ | stack.env, cwd=pytestconfig.rootpath
    )
    running = asyncio.create_task(stack.client.run("t", "work", list("abcdef")))
    try:
        await eventually(lambda: asked(stack)["d"] and asked(stack)["e"])
    finally:
        process.kill()
        await process.wait()
    async with stack.serve(team):
        assert await running == list("abcdef")
    assert asked(stack) == {"a": 1, "b": 1, "c": 1, "d": 2, "e": 2, "f": 1}
