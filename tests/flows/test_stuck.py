import asyncio
import time

import pytest
from temporalio import workflow
from temporalio.common import SearchAttributeKey

from remit import Run, flow, temporal
from remit.errors import FlowFailed
from remit.temporal import stuck
from remit.testing import call
from tests.teams import by_turn, team


class Fatal(BaseException):
    pass


class Unspeakable(Exception):
    def __str__(self):
        raise RuntimeError


async def test_a_flow_whose_step_can_never_finish_gives_its_caller_an_error(stack, monkeypatch):
    monkeypatch.setattr(temporal, "_FIRST_LOOK_SECONDS", 1)
    monkeypatch.setattr(temporal, "_LAST_LOOK_SECONDS", 1)
    monkeypatch.setattr(stuck, "_FAILED_ATTEMPT", 3)
    mended = False

    @flow()
    async def broken(run: Run, how: str):
        """Goes wrong."""
        while how == "blocks" and not mended:
            time.sleep(0.05)
        if error := {"fatal": Fatal("no way"), "unspeakable": Unspeakable(), "interrupt": KeyboardInterrupt()}.get(how):
            raise error
        if how == "refused":
            workflow.upsert_search_attributes([SearchAttributeKey.for_keyword("Unregistered").value_set("x")])
        return "done"

    async def fails(how, words):
        with pytest.raises(FlowFailed, match=words):
            await client.run("support", "broken", how, id=how)

    async with stack.serve(team(broken), script=by_turn(triage=[call("broken", how="blocks")])) as client:
        reply, *_ = await asyncio.gather(
            client.send("support", "c-1", "Hello"),
            fails("blocks", r"blocked its workflow .*\(in broken, line \d+\)"),
            fails("refused", "fails its next step every time .*Unregistered"),
            fails("fatal", "Fatal: no way"),
            fails("unspeakable", "Unspeakable"),
            fails("interrupt", "KeyboardInterrupt"),
        )
        mended = True
        assert await client.run("support", "broken", "blocks", id="blocks") == "done"
    assert reply.status == "answered"
    assert stack.model.requests[-1].results[0].startswith("Error: It did not finish")
