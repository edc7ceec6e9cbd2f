import asyncio
import json
import os
from dataclasses import replace

import pytest

from remit import Run, flow
from remit.local.programs import NO_UPDATE_CHECK
from remit.testing import assert_replays, eventually
from tests.cli.commands import in_process
from tests.compatibility.record import RELEASES
from tests.compatibility.teams import local, reader, shop
from tests.teams import by_turn

APP = "tests.compatibility.teams:teams"
HISTORIES = max(RELEASES.iterdir()) / "histories"
SAMPLE = HISTORIES / "shop-refunded-Conversation-1.json"
EVENTS = json.loads(SAMPLE.read_text())["events"]


@pytest.mark.parametrize(
    ("data", "encoding"),
    [({"history": {"events": EVENTS}}, "utf-8"), (EVENTS[::-1], "utf-8-sig"), ({"events": EVENTS}, "utf-16")],
    ids=["the UI's API", "a list, newest first", "redirected by PowerShell"],
)
async def test_other_shapes_of_export_replay(tmp_path, data, encoding):
    (tmp_path / "any name.JSON").write_text(json.dumps(data), encoding)
    await assert_replays(shop, tmp_path)


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (SAMPLE.read_text()[:900], "not valid JSON"),
        ('{"name": "a"}', "no events"),
        ('{"events": [1]}', "not a Temporal history"),
        (json.dumps(EVENTS[:3] + EVENTS[4:]), "Event 4 is missing"),
        (json.dumps({"history": {"events": EVENTS[:4]}, "nextPageToken": "a"}), "only the first page"),
    ],
    ids=["cut short", "other JSON", "other events", "a gap", "one page"],
)
async def test_a_file_that_is_not_a_whole_history_fails_with_the_cause(tmp_path, text, why):
    (tmp_path / "h.json").write_text(text)
    with pytest.raises(AssertionError, match=why):
        await assert_replays(shop, tmp_path)


async def test_nothing_to_check_and_another_teams_history_are_failures(tmp_path):
    with pytest.raises(AssertionError, match="no histories"):
        await assert_replays(shop, tmp_path)
    with pytest.raises(AssertionError, match="none of these teams serves"):
        await assert_replays(local, SAMPLE)


async def test_an_edited_prompt_replays_and_a_flow_with_other_steps_does_not():
    await assert_replays(replace(shop, orchestrator=replace(shop.orchestrator, does="More.", tools=[])), SAMPLE)

    @flow(uses=[reader])
    async def review(run: Run, order_id: str) -> str:
        """Begins with another step."""
        return (await run.agent(reader, order_id)).status

    changed = replace(shop, specialists=[shop.specialists[0], review])
    with pytest.raises(AssertionError, match="Nondeterminism"):
        await assert_replays(changed, HISTORIES / "shop-review-Flow-1.json")


async def test_the_command_checks_live_saved_and_exported_histories(
    stack, remit_services, tmp_path, monkeypatch, capsys
):
    remit = in_process(monkeypatch, capsys, tmp_path, stack.env | {"DATABASE_URL": ""})
    assert "nothing to check" in (await remit("replay", APP)).complaint
    assert "no .json files" in (await remit("replay", APP, ".")).complaint
    assert "No workflow" in (await remit("replay", APP, "--live")).complaint
    assert "cannot read the query" in (await remit("replay", APP, "--live", "--query", "= =")).complaint
    async with stack.serve(shop, script=by_turn()) as client:
        await client.send("shop", "../c é", "Hello")

    async def listed():
        return (await stack.temporal.count_workflows()).count

    await eventually(listed)
    live = (
        await remit("replay", APP, "--live", "--query", "WorkflowType = 'Conversation'", "--save", "h", "--json")
    ).json
    assert [(each["workflow_id"], each["problem"]) for each in live["histories"]] == [("shop/../c é", None)]

    export = await asyncio.create_subprocess_exec(
        *(remit_services.temporal.program, "workflow", "show", "--workflow-id", "shop/../c é", "--output", "json"),
        env=os.environ | NO_UPDATE_CHECK,
        stdout=asyncio.subprocess.PIPE,
    )
    (tmp_path / "h" / "exported.json").write_bytes((await export.communicate())[0])
    ran = await remit("replay", APP, "h", "missing.json")
    assert (ran.code, ran.out.splitlines()[-1]) == (1, "2 of 3 replayed.")
    assert "missing.json: The file cannot be opened" in ran.out
