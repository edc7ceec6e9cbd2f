from remit.cli import demo
from remit.cli.demo_script import REPEATED, misbehave
from remit.examples.shop.refunds import refund
from remit.testing import ScriptedModel, open_stack
from tests.cli.commands import closed_port, in_process, remit
from tests.cli.current_openai import current_openai


async def test_the_demo_refunds_each_order_once_and_leaves_the_users_servers_alone(tmp_path):
    with closed_port() as port:
        theirs = {"DATABASE_URL": f"postgresql://127.0.0.1:{port}/x", "TEMPORAL_ADDRESS": f"127.0.0.1:{port}"}
        ran = await remit("demo", "--json", cwd=tmp_path, env=theirs)
    counts = [(scene["asked"], scene["refunds"], scene["status"]) for scene in ran.json["scenes"]]
    assert counts == [(2, 1, "answered"), (2, 1, "answered"), (3, 1, "escalated")]
    assert "scripted model" in ran.err
    assert not list(tmp_path.iterdir())


def on_shared_servers(monkeypatch, remit_services):
    monkeypatch.setattr("remit.testing.stack.open_stack", lambda: open_stack(remit_services))
    monkeypatch.setattr(demo, "SCENES", [REPEATED])


async def test_the_demo_fails_when_a_key_lets_a_duplicate_through(tmp_path, monkeypatch, capsys, remit_services):
    on_shared_servers(monkeypatch, remit_services)
    keys = iter(["refund:1", "refund:2"])
    monkeypatch.setattr(refund.key, "build", lambda arguments, **_: next(keys))
    ran = await in_process(monkeypatch, capsys, tmp_path, {})("demo")
    assert "2 refunds on ORD-2041" in ran.complaint
    assert "No order was refunded twice" not in ran.out


async def test_the_demo_uses_a_configured_model(tmp_path, monkeypatch, capsys, remit_services):
    on_shared_servers(monkeypatch, remit_services)
    async with ScriptedModel({"triage": ["Which order?"]}) as model:
        env = {"REMIT_MODEL": "theirs", "OPENAI_BASE_URL": model.base_url}
        ran = await in_process(monkeypatch, capsys, tmp_path, env)("demo")
    assert (ran.code, model.requests[0].model) == (0, "theirs")
    assert "Which order?" in ran.out


async def test_the_demo_runs_on_a_model_that_takes_tools_only_through_responses(
    tmp_path, monkeypatch, capsys, remit_services
):
    monkeypatch.setattr("remit.testing.stack.open_stack", lambda: open_stack(remit_services))
    async with current_openai(misbehave) as (env, refused):
        told = (await in_process(monkeypatch, capsys, tmp_path, env)("demo", "--json")).json
    counts = [(scene["asked"], scene["refunds"], scene["status"]) for scene in told["scenes"]]
    assert counts == [(2, 1, "answered"), (2, 1, "answered"), (3, 1, "escalated")]
    assert (told["model"], len(refused)) == ("gpt-6-luna", 1)


async def test_the_demo_runs_on_anthropics_api(tmp_path, monkeypatch, capsys, remit_services):
    on_shared_servers(monkeypatch, remit_services)
    async with ScriptedModel(misbehave) as model:
        env = {"REMIT_MODEL": "theirs", "REMIT_MODEL_API": "anthropic", "ANTHROPIC_BASE_URL": model.base_url}
        (scene,) = (await in_process(monkeypatch, capsys, tmp_path, env)("demo", "--json")).json["scenes"]
    assert (scene["asked"], scene["refunds"], "system" in model.requests[0].body) == (2, 1, True)
