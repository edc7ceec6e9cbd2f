import json
import os
import signal
import socket
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from remit import Agent, Approval, Happened, StillUnknown, Team
from remit.errors import Unavailable
from remit.mcp import McpEffect, McpServer
from remit.testing import call, eventually, say

PROGRAM = Path(__file__).with_name("bank.py")
TOKEN = "bank-token-123"


class Bank:
    """The test's own server. Over HTTP its socket outlives it, as it would behind a supervisor."""

    def __init__(self, book, listener):
        self.book, self.listener, self.process = book, listener, None

    def start(self):
        if self.listener:
            self.stop()
            fd = self.listener.fileno()
            self.process = subprocess.Popen([sys.executable, PROGRAM, self.book, str(fd)], pass_fds=[fd])

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.wait()

    def server(self, token=TOKEN, **options):
        if self.listener:
            url = f"http://127.0.0.1:{self.listener.getsockname()[1]}/mcp"
            place = {"url": url, "headers": {"Authorization": f"Bearer {token}"}}
        else:
            place = {"command": [sys.executable, PROGRAM, self.book], "env": {"BANK_TOKEN": token}}
        effect = McpEffect(key="refund:{order_id}", refused="Card closed", wait=timedelta(seconds=60), **options)
        return McpServer(**place, reads=["find_refund"], effects={"refund": effect})

    @property
    def refunds(self):
        return [json.loads(line)["order_id"] for line in self.book.read_text().splitlines()]


@pytest.fixture(params=["stdio", "http"])
def bank(request, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        made = Bank(tmp_path / "book", listener if request.param == "http" else None)
        made.start()
        yield made
        made.stop()


def team_of(server):
    return Team(name="bank", orchestrator=Agent(name="clerk", does="Refunds.", does_not="Sell.", tools=[server]))


async def refund(client, order_id, cents=5):
    return await client.request("bank", "refund", {"order_id": order_id, "cents": cents})


async def test_a_write_happens_once_through_repeats_errors_and_deaths(stack, bank, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-the-server")
    steps = [
        call("orders_get", order_id="A"),
        call("orders_get", order_id="missing"),
        call("receipt"),
        call("refund", order_id="A", cents=5),
        call("refund", order_id="A", cents=5.0, currency="usd"),
        call("refund", order_id="B", cents="five"),
        say("Done."),
    ]
    server = bank.server(approval=Approval(unless=lambda args: args.cents < 100))
    async with stack.serve(team_of(server), script={"clerk": steps}) as client:
        await client.send("bank", "c", "Refund A")
        order, missing, receipt, first, again, invalid = stack.model.requests[-1].results
        assert order["id"] == "A" and order["leaked"] != "not-for-the-server"
        assert "No such order" in missing and TOKEN not in missing
        assert receipt == "Your receipt:\n[image/png, about 3,000 bytes, not shown]"
        assert first["result"] == {"refunded": 5} and again["duplicate"] and again["status"] == "succeeded"
        assert invalid["status"] == "failed" and "cents" in invalid["reason"]

        assert (await refund(client, "large", 500)).status == "awaiting_approval"
        assert (await refund(client, "closed")).status == "failed"
        assert (await refund(client, "raise")).status == "unknown"
        assert (await refund(client, "die")).status == "unknown"
        bank.start()
        assert (await refund(client, "die")).duplicate
        assert (await refund(client, "after")).status == "succeeded"

        os.kill(pid := (await server.read("orders.get", {"order_id": "A"}))["pid"], signal.SIGKILL)
        bank.start()
        assert (await refund(client, "idle")).status == "succeeded"
        pid = (await server.read("orders.get", {"order_id": "A"}))["pid"]
    assert bank.refunds == ["A", "raise", "die", "after", "idle"]
    if not bank.listener:
        with pytest.raises(ProcessLookupError):
            os.kill(pid, 0)


@pytest.mark.parametrize("bank", ["stdio"], indirect=True)
async def test_doubt_is_settled_by_a_resend_under_the_same_key_or_by_asking(stack, bank):
    async def find(order_id, **_):
        return Happened() if (await server.read("find_refund", {"order_id": order_id}))["found"] else StillUnknown()

    server = bank.server(
        idempotency_argument="request_key",
        idempotent_for=timedelta(hours=1),
        prepare=lambda order_id, **_: {"order_id": order_id.lower()},
        reconcile=find,
    )
    async with stack.serve(team_of(server), script={"clerk": [say("Hello.")]}) as client:
        await client.send("bank", "c", "Hello")
        assert "request_key" not in json.dumps(stack.model.requests[0].body["tools"])
        assert (await refund(client, "DIE")).result == {"refunded": 5}
        await refund(client, "RAISE")
        await eventually(lambda: client.operations(key="refund:raise", state="reconciled_success"))
    assert bank.refunds == ["die", "raise"]


@pytest.mark.parametrize("bank", ["http"], indirect=True)
async def test_a_rejected_token_is_named_by_its_status(bank):
    with pytest.raises(Unavailable, match=r"answered with HTTP 401\. Check its url and headers"):
        async with bank.server("wrong-token").open():
            pass
