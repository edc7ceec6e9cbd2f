import asyncio
import json
import os
import sys
from subprocess import PIPE

import pytest
from pydantic import BaseModel

from remit import Agent, Run, Team, flow
from remit.testing import fail, report

reader = Agent(name="reader", does="Reads.", does_not="Write.")


class Row(BaseModel):
    name: str
    cents: int


@flow(uses=[reader])
async def one(run: Run, row: Row):
    return [row.cents, (await run.agent(reader, row.name)).status, run.principal]


@flow(uses=[reader])
async def every(run: Run, rows: list[Row]):
    return {"summaries": [each.summary for each in await run.each(reader, rows)]}


team = Team(name="t", flows=[one, every])


@pytest.fixture
def remit_run(stack, tmp_path):
    async def command(flow, rows, *options):
        (tmp_path / f"{flow}.csv").write_bytes(rows.encode("cp1252"))
        line = [sys.executable, "-c", "from remit.cli import main; main()", "run", "t", flow, f"{flow}.csv", *options]
        process = await asyncio.create_subprocess_exec(
            *line, cwd=tmp_path, env=os.environ | stack.env, stdout=PIPE, stderr=PIPE
        )
        out, err = await process.communicate()
        return process.returncode, out.decode(), err.decode()

    return command


async def test_a_bad_row_loses_no_other_and_a_rerun_pays_only_for_what_is_left(stack, remit_run):
    options = ("--json", "--principal", "C-1", "--concurrency", "2")
    async with stack.serve(team, script=lambda request: fail(400) if "Bolt" in request.user else report("Read.")):
        code, out, err = await remit_run("one", "Name;Cents\r\nÅs;1\r\nBolt;2\r\nCog;x\r\nÅs;1\r\n", *options)
        rows = json.loads(out)
        assert (code, [row["status"] for row in rows]) == (1, ["done", "partial", "failed", "done"])
        assert "cents: Input should be a valid integer" in rows[2]["error"]
        assert "4 row(s): 2 done, 1 failed, 1 partial" in err

        stack.model.script = lambda _: report("Read.")
        code, out, err = await remit_run("one", "cents,name\n3,Cog\n2,Bolt\n1,Ås\n", *options)
    assert (code, [row["result"] for row in json.loads(out)]) == (0, [[n, "done", "C-1"] for n in (3, 2, 1)])
    assert len(stack.model.requests) == 4


async def test_a_flow_that_takes_a_list_gets_the_whole_table_and_prints_text_as_text(stack, remit_run):
    async with stack.serve(team, script=lambda _: report("[red]\x1b[2J")):
        (code, out, _), (unknown, _, err) = await asyncio.gather(
            remit_run("every", "name,cents\na,1\nb,2\n", "--id", "june"), remit_run("nope", "name\na\n")
        )
        assert await stack.temporal.get_workflow_handle("t/every:june").query("progress") == [2, 2]
    assert (code, out.count("[red]"), "\x1b" in out) == (0, 2, False)
    assert (unknown, err) == (1, 'error: Team "t" has no flow "nope". It has: every, one.\n')
