import random
from typing import Any

import pytest
from pydantic import BaseModel
from temporalio.worker import Replayer

from remit import Plugin, Run, Team, flow, tool
from remit.core import ids
from remit.core.data import DEPTH
from remit.errors import FlowFailed, InvalidInput
from remit.testing import report
from remit.workflows import flow as flow_workflow
from remit.workflows import values
from tests.core.test_sizes import nest
from tests.teams import agent, histories

reader = agent("reader")


class Params(BaseModel):
    policy: str


@tool
def echo(text: str) -> str:
    return text


async def test_limits_count_characters_even_where_each_takes_four_bytes(stack):
    @flow(uses=[echo, reader])
    async def mirror(run: Run, texts: list[str]):
        (over,) = await run.each(reader, [texts[0] + texts[1]])
        return [await run.tool(echo, {"text": texts[0]}), texts[1], run.params.policy, over.status]

    seeded = random.Random(1)
    first, second = ("".join(chr(seeded.randrange(0x20000, 0x2A000)) for _ in range(399_000)) for _ in range(2))
    async with stack.serve(Team(name="t", flows=[mirror], params=Params(policy="я" * 399_000))) as client:
        same = await client.run("t", "mirror", [first, second]) == [first, second, "я" * 399_000, "failed"]
    assert same


async def test_a_run_that_began_when_escapes_counted_replays_with_the_same_steps(stack, monkeypatch):
    @flow(uses=[reader])
    async def read(run: Run, letters: int):
        return (await run.agent(reader, "я" * letters)).status

    readers = Team(name="t", flows=[read])
    async with stack.serve(readers, script=lambda request: report("Read.")) as client:
        with monkeypatch.context() as patch:
            patch.setattr(flow_workflow, "of_this_run", values._FirstRelease)
            assert await client.run("t", "read", 81_000, id="old") == "failed"
        assert await client.run("t", "read", 81_000, id="new") == "done"
    for run_id in ("old", "new"):
        (history, *_) = await histories(stack, ids.conversation_key("t", ids.flow_run_name("read", run_id)))
        await Replayer(workflows=[], plugins=[Plugin(readers)]).replay_workflow(history)


async def test_a_deep_value_arrives_whole_or_is_refused(stack):
    @flow()
    async def wrap(run: Run, given: Any):
        return given if isinstance(given, list) else nest(given)

    async with stack.serve(Team(name="t", flows=[wrap])) as client:
        assert await client.run("t", "wrap", nest(DEPTH)) == nest(DEPTH)
        with pytest.raises(FlowFailed, match="result must not nest"):
            await client.run("t", "wrap", 5_000)
        for given, words in ((nest(DEPTH + 1), "levels deep"), ([b"\xff"], "binary data")):
            with pytest.raises(InvalidInput, match=words):
                await client.run("t", "wrap", given)
