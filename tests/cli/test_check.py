import json
import subprocess
import sys

import pytest
import typer
from typer.testing import CliRunner

from remit.cli.check import command
from tests.cli.commands import remit

APP = """
from remit import Agent, Team, effect

@effect(key="end:{id}")
def end(id: str): ...

closer = Agent(name="closer", does="Closes accounts.", does_not="Open them.", tools=[end])
team = Team(name="t", orchestrator=Agent(name="lead", does="Talks.", does_not="Close."), specialists=[closer])
"""


@pytest.fixture
def check(tmp_path, monkeypatch):
    (tmp_path / "checked_app.py").write_text(APP)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    app = typer.Typer()
    app.command()(command)
    yield lambda *arguments: CliRunner().invoke(app, arguments)
    sys.modules.pop("checked_app", None)


@pytest.mark.parametrize("example", ["tickets", "company", "contracts", "shop"])
def test_the_examples_are_clean(check, example):
    result = check(f"remit.examples.{example}:team", "--strict")
    assert (result.exit_code, "No warnings." in result.stdout) == (0, True)


def test_a_warning_fails_only_a_strict_check(check):
    result = check("checked_app:team")
    assert (result.exit_code, check("checked_app:team", "--strict").exit_code) == (0, 1)
    assert "    └── closer (agent)\n        └── end (effect)" in result.stdout
    assert 'warning [unsettled-effect] The effect "end"' in result.stdout


def test_what_native_code_prints_stays_out_of_piped_json(tmp_path):
    (tmp_path / "noisy.py").write_text(f"import os\nos.write(1, b'a native warning')\n{APP}")
    program = [sys.executable, "-c", "from remit.cli import main; main()"]
    ran = subprocess.run([*program, "check", "noisy:team", "--json"], cwd=tmp_path, capture_output=True, check=True)
    assert len(json.loads(ran.stdout)["teams"]) == 1
    assert b"a native warning" in ran.stderr


WITH_PARAMS = """
from pydantic import BaseModel
from remit import Agent, Context, Team, tool
from rules import ceiling

class Params(BaseModel):
    tone: str = "warm"
    limit: int = 1
    idle: int = 1

@tool
def read(ctx: Context):
    return ceiling(ctx)

lead = Agent(name="lead", does="Talks.", does_not="Close.", instructions="Be {tone}.", tools=[read])
team = Team(name="t", orchestrator=lead, params=Params())
"""


async def test_a_param_is_used_by_a_prompt_or_by_any_module_of_the_application(tmp_path):
    (tmp_path / "app.py").write_text(WITH_PARAMS)
    (tmp_path / "rules.py").write_text("def ceiling(ctx):\n    return ctx.params.limit")
    (team,) = (await remit("check", "app:team", "--json", cwd=tmp_path)).json["teams"]
    assert [(each["code"], each["about"]) for each in team["warnings"]] == [("unused-parameter", ["idle"])]


def test_json_and_mermaid_are_alone_on_standard_output(check):
    (team,) = json.loads(check("checked_app:team", "--json").stdout)["teams"]
    assert [(each["code"], each["about"]) for each in team["warnings"]] == [
        ("unsettled-effect", ["end"]),
        ("no-prepare", ["end"]),
    ]
    assert [each["agent"] for each in team["prompts"]] == ["lead", "closer"]
    drawn = check("checked_app:team", "--mermaid")
    assert drawn.stdout == team["mermaid"] + "\n"
    assert '    n2{{"end (effect)"}}\n    n1 --> n2\n    n0 --> n1\n' in drawn.stdout
    assert "unsettled-effect" in drawn.stderr
