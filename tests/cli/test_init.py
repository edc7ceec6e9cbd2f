import sys

from remit.cases import read_cases
from remit.testing import call, report
from tests.cli.commands import finished, in_process, remit, started
from tests.cli.current_openai import current_openai


async def test_a_new_projects_tests_pass_as_generated(tmp_path, monkeypatch, capsys):
    made = (await in_process(monkeypatch, capsys, tmp_path, {})("init", "my team", "--json")).json
    assert {".env.example", "README.md", "cases.yaml"} <= set(made["files"])
    assert len(read_cases(tmp_path / "my team" / "cases.yaml")) == 2
    ran = await remit("-m", "pytest", "-q", program=sys.executable, cwd=tmp_path / "my team")
    assert ran.code == 0, ran.out
    assert "2 passed" in ran.out


async def test_init_writes_nothing_if_it_would_overwrite(tmp_path, monkeypatch, capsys):
    run = in_process(monkeypatch, capsys, tmp_path, {})
    (tmp_path / "team.py").write_text("mine")
    assert "already has team.py" in (await run("init", ".")).complaint
    assert "Cannot write" in (await run("init", "team.py")).complaint
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("team.py", "mine")]


async def test_a_new_project_runs_on_a_model_that_takes_tools_only_through_responses(tmp_path, monkeypatch, capsys):
    run = in_process(monkeypatch, capsys, tmp_path, {})
    await run("init", ".")
    script = {
        "triage": [call("billing", task="Refund what was overpaid on ORD-1."), "You get $40 back."],
        "billing": [call("get_order", order_id="ORD-1"), call("refund", order_id="ORD-1", cents=4000), report("Done.")],
    }
    async with current_openai(script) as (env, refused), started("dev", "team:team", cwd=tmp_path, env=env) as dev:
        assert b"ready" in await dev.stdout.readline(), await dev.stderr.read()
        said = await run("send", "support", "c", "I was charged twice for ORD-1.", "--principal", "C-9931")
        operations = (await run("ops", "list", "--json")).json
        dev.terminate()
        await finished(dev)
    assert ("You get $40 back." in said.out, len(refused)) == (True, 1)
    assert [(op["key"], op["state"]) for op in operations] == [("refund:ORD-1", "succeeded")]
