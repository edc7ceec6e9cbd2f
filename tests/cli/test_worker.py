import asyncio
import sys
from pathlib import Path

import pytest

from remit.postgres.database import Database
from remit.testing import eventually
from tests.cli.commands import closed_port, finished, in_process, started

APP = """
from remit import Agent, Team
teams = [Team(name=name, orchestrator=Agent(name="a", does="Talks.", does_not="Act.")) for name in ("one", "two")]
"""


async def test_a_worker_serves_several_teams_and_finishes_its_step_on_sigterm(stack, tmp_path):
    (tmp_path / "app.py").write_text(APP)
    release = asyncio.Event()

    async def script(request):
        if request.user == "slow":
            await release.wait()
        return "Hello."

    stack.model.script = script
    async with started("worker", "app:teams", cwd=tmp_path, env=stack.env) as worker:
        assert (await stack.client.send("one", "c", "Hi")).text == "Hello."
        slow = asyncio.create_task(stack.client.send("two", "c", "slow"))
        await eventually(lambda: len(stack.model.requests) == 2)
        worker.terminate()
        release.set()
        ran = await finished(worker)
    slow.cancel()
    assert ran.code == 0
    assert "Traceback" not in ran.err
    assert await stack.client._db.value("select count(*) from remit.messages where status = 'answered'") == 2


async def test_the_plain_worker_serves_the_shop(stack, tmp_path):
    script = str(Path(__file__).parents[2] / "worker.py")
    async with started(script, program=sys.executable, cwd=tmp_path, env=stack.env) as worker:
        outcome = await stack.client.request("support", "cancel_order", {"order_id": "ORD-2041"}, principal="C-9931")
        worker.terminate()
        assert (await finished(worker)).code == 0
    assert "has shipped" in outcome.reason


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("DATABASE_URL", "postgresql://u:secret@127.0.0.1:{}/x", "Cannot reach Postgres"),
        ("TEMPORAL_ADDRESS", "127.0.0.1:{}", "Cannot reach Temporal"),
        ("TEMPORAL_NAMESPACE", "missing", "TEMPORAL_NAMESPACE"),
    ],
)
async def test_a_worker_that_cannot_start_says_why_in_one_line(stack, tmp_path, name, value, said):
    with closed_port() as port:
        env = stack.env | {name: value.format(port)}
        async with started("worker", "remit.examples.shop:team", cwd=tmp_path, env=env) as worker:
            line = (await finished(worker)).complaint
    assert said in line
    assert "secret" not in line


async def test_migrate_applies_what_is_missing_once(stack, tmp_path, monkeypatch, capsys):
    async with Database(stack.database_url) as db:
        await db.execute("drop schema remit cascade")
    run = in_process(monkeypatch, capsys, tmp_path, stack.env)
    assert "remit migrate" in (await run("ops", "list")).complaint
    assert (await run("migrate", "--json")).json["applied"][0] == "001_ledger.sql"
    assert "up to date" in (await run("migrate")).out
