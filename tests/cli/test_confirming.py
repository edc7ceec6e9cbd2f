"""Confirmations, files, tenants and held or blocked messages, in chat and send."""

import asyncio
import io
import json
import os
import pty

from remit import Agent, Confirm, Refused, Team, effect
from remit.testing import call, eventually, say
from tests.cli.commands import REMIT, in_process, remit

PHOTO = b"\xff\xd8\xff" + bytes(100)
WHO = ("--principal", "C-1", "--tenant", "acme")


@effect(key="refund:{order_id}", confirm=Confirm("Refund {order_id} ({note})?"))
async def refund(order_id: str, note: str) -> None:
    """Refund."""


def screen(ctx, text):
    if "4242" in text:
        raise Refused("Please send no card numbers.")


clerk = Agent(name="clerk", does="Refunds.", does_not="Sell.", tools=[refund])
team = Team(name="desk", orchestrator=clerk, require_tenant=True, takeover=True, on_input=screen)


def script(request):
    word, _, order = request.user.partition("\n")[0].partition(" ")
    if word == "refund" and not request.turn:
        return call("refund", order_id=order, note="[b]x\x1b[2J\nyes or no> \u202e")
    return say("Noted.")


async def statuses(client):
    return {op.payload["order_id"]: op.status for op in await client.operations()}


async def test_only_a_yes_at_the_prompt_confirms(stack, tmp_path):
    lines = ["yes", "refund A", " Yes ", "refund B", "no", "refund C", "yes please", "yes", "refund D"]
    async with stack.serve(team, script=script) as client:
        ran = await remit("chat", "desk", "c", *WHO, given="\n".join(lines), cwd=tmp_path, env=stack.env)
        assert ran.code == 0, ran.err
        waiting = dict.fromkeys("CD", "awaiting_confirmation")
        assert await statuses(client) == {"A": "succeeded", "B": "rejected"} | waiting
        assert "Please confirm: Refund A ([b]x" in ran.out and "refund:A succeeded" in ran.out
        assert not set(ran.out) & set("\x1b\u202e") and "\nyes or no>" not in ran.out
        assert ran.err.count("Not confirmed") == 2

        given = "/confirm\nn\ny\n"
        ran = await remit("chat", "desk", "c", *WHO, "--json", given=given, cwd=tmp_path, env=stack.env)
        events = [json.loads(line) for line in ran.out.splitlines()]
        assert [e.get("status", e["type"]) for e in events] == ["confirmation", "rejected", "confirmation", "succeeded"]


async def test_on_a_terminal_a_yes_typed_ahead_is_no_answer_and_a_dragged_file_is_attached(stack, tmp_path):
    (tmp_path / "my lamp.jpg").write_bytes(PHOTO)
    ours, theirs = pty.openpty()
    shown, release = io.BytesIO(), asyncio.Event()

    async def slow(request):
        await release.wait()
        return script(request)

    async with stack.serve(team, script=slow) as client:
        ends = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
        chat = await asyncio.create_subprocess_exec(
            REMIT, "chat", "desk", "c", *WHO, cwd=tmp_path, env=os.environ | stack.env, **ends
        )
        asyncio.get_running_loop().add_reader(ours, lambda: shown.write(os.read(ours, 65_536)))
        try:
            await eventually(lambda: b"you> " in shown.getvalue())
            os.write(ours, b"/attach gone.jpg\n/attach my\\ lamp.jpg\nrefund A\n")
            await eventually(lambda: stack.model.requests)
            os.write(ours, b"yes\n")
            release.set()
            await eventually(lambda: b"Please confirm" in shown.getvalue())
            os.write(ours, b"no\n")
            await eventually(lambda: client.operations(state="rejected"))
        finally:
            chat.kill()
            await chat.wait()
            asyncio.get_running_loop().remove_reader(ours)
            os.close(ours)
            os.close(theirs)
    assert b"gone.jpg: The file cannot be opened" in shown.getvalue()
    assert "data:image/jpeg;base64," in json.dumps(stack.model.requests[0].body)


async def test_send_takes_a_tenant_and_files_and_says_what_became_of_the_message(stack, tmp_path, monkeypatch, capsys):
    run = in_process(monkeypatch, capsys, tmp_path, stack.env)
    (tmp_path / "notes").write_text("The shade is torn.")
    (tmp_path / "lamp.zip").write_bytes(b"PK")
    async with stack.serve(team, script=script) as client:
        assert "require_tenant" in (await run("send", "desk", "c", "Hi")).complaint
        assert "cannot read" in (await run("send", "desk", "c", "Hi", *WHO, "--attach", "lamp.zip")).complaint
        asked = await run("send", "desk", "c", "refund A", *WHO, "--attach", "notes")
        assert "The shade is torn." in json.dumps(stack.model.requests[0].body)
        assert "Please confirm: Refund A" in asked.err
        assert "remit chat desk c --principal C-1 --tenant acme" in asked.err

        blocked = await run("send", "desk", "c", "4242", *WHO)
        assert (blocked.code, blocked.out, blocked.err[:8]) == (0, "Please send no card numbers.\n", "blocked:")
        await client.take_over("desk", "c", by="ann", tenant="acme")
        held = await run("send", "desk", "c", "Hello?", *WHO)
        assert (held.code, held.out, held.err[:5]) == (0, "", "held:")
