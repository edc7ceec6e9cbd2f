import sys

from remit.cases import read_cases
from tests.cli.commands import in_process, remit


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
