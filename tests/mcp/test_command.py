"""`remit mcp`, as a process, driven by the official Python client."""

import json
import re
import signal
from contextlib import asynccontextmanager
from pathlib import Path

import httpx2
import pytest
from mcp import Client, MCPError
from mcp.client.streamable_http import streamable_http_client

from remit.client.operator import connections_of
from remit.store import tokens
from remit.testing import eventually
from tests.cli.commands import finished, in_process, started
from tests.mcp.provider import running

APP = str(Path(__file__).with_name("gateway_team.py"))


def refund(payment_id, amount=900):
    return "refund", {"request": {"payment_id": payment_id, "amount": amount}}


async def told(client, name, arguments=None):
    result = await client.call_tool(name, arguments)
    text = result.content[0].text
    assert result.structured_content is None or result.structured_content == json.loads(text)
    return result.is_error, result.structured_content or text


async def test_any_client_gets_the_ledger_over_http_within_its_tokens_reach(stack, tmp_path):
    db = connections_of(stack.client).db

    async def headers(role="client", header=None, **reach):
        _, secret = await tokens.create(db, "agent", role, **reach)
        return {"Authorization": f"Bearer {secret}"} | ({"Remit-Principal": header} if header is not None else {})

    @asynccontextmanager
    async def client(**options):
        async with (
            httpx2.AsyncClient(headers=await headers(**options), timeout=60) as http,
            Client(streamable_http_client(url, http_client=http), cache=None) as made,
        ):
            yield made

    async with (
        running() as provider,
        started("mcp", APP, "--port", "0", cwd=tmp_path, env=stack.env | {"PROVIDER_URL": provider.url}) as process,
    ):
        while not (found := re.search(r"http://127.0.0.1:\d+/mcp", line := (await process.stderr.readline()).decode())):
            assert line, "It ended without serving."
        url = found[0]

        async with client(principal="C-1", tenant="eu") as ann:
            marks = {tool.name: tool.annotations for tool in (await ann.list_tools()).tools}
            assert {name for name in marks if marks[name].read_only_hint} == {"whoami", "api", "check_ledger"}
            assert {name for name in marks if marks[name].idempotent_hint} == {"refund", "close_account"}
            assert {name for name in marks if marks[name].destructive_hint} == {
                "refund",
                "close_account",
                "send_receipt",
            }
            assert await told(ann, "whoami") == (False, {"principal": "C-1", "tenant": "eu", "deps": "pool"})
            assert await told(ann, "api", {"service": "payments", "method": "list"}) == (False, {"payments": []})
            assert (await told(ann, "api", {"service": "payouts", "method": "create"}))[0]

            story = [
                (refund("P1"), False, "succeeded"),
                (refund("P1"), False, "succeeded"),
                (refund("P1", 901), True, "conflict"),
                (("refund", {"request": {"payment_id": "P2"}}), True, "failed"),
                (("send_receipt", {"order_id": "missing"}), True, "failed"),
                (("send_receipt", {"order_id": "A", "principal": "C-2"}), True, "failed"),
                (("close_account", {"account": "A"}), False, "awaiting_confirmation"),
                (refund("large", 90_000), False, "awaiting_approval"),
                (refund("larger", 99_000), False, "awaiting_approval"),
                (refund("edited", 99_000), False, "awaiting_approval"),
            ]
            for asked, is_error, status in story:
                failed, outcome = await told(ann, *asked)
                assert (failed, outcome["status"]) == (is_error, status), asked
            waiting = {op.key: op for op in await stack.client.operations(state="awaiting_approval")}
            large, larger, edited = (waiting[f"refund:{name}"] for name in ("large", "larger", "edited"))
            await stack.client.approve(large.id, by="bo", payload_hash=large.payload_hash)
            await stack.client.reject(larger.id, by="bo", payload_hash=larger.payload_hash)
            await stack.client.edit(edited.id, refund("edited", 5)[1], by="bo", payload_hash=edited.payload_hash)
            await eventually(lambda: stack.client.operations(key="refund:large", state="succeeded"))
            failed, outcome = await told(ann, *refund("larger", 99_000))
            assert failed and outcome["status"] == "rejected"
            (seen,) = (await told(ann, "check_ledger", {"key": "P1"}))[1]["operations"]
            assert seen["status"] == "succeeded"

        async with client(header="C-1", tenant="us", effects=["refund"]) as elsewhere:
            assert [tool.name for tool in (await elsewhere.list_tools()).tools] == ["refund", "check_ledger"]
            assert await told(elsewhere, "check_ledger") == (False, {"operations": []})
            with pytest.raises(MCPError, match="no tool 'send_receipt' for you"):
                await elsewhere.call_tool("send_receipt", {"order_id": "A"})

        async with client() as nobody:
            assert (await told(nobody, "send_receipt", {"order_id": "B"}))[1]["status"] == "succeeded"
            failed, again = await told(nobody, "send_receipt", {"order_id": "B"})
            assert failed and again.keys() == {"status", "duplicate", "reason", "key"}
            assert (await told(nobody, "check_ledger"))[0]

        revoked = await headers()
        await tokens.revoke(db, revoked["Authorization"].split()[1])
        refusals = [
            ({}, 401),
            (revoked, 401),
            (await headers("viewer"), 403),
            (await headers(teams=["other"]), 403),
            (await headers(principal="C-1", header="C-2"), 403),
            (await headers(tenant="eu") | {"Remit-Tenant": "us"}, 403),
            (await headers(header=""), 400),
            (await headers() | {"Origin": "http://127.0.0.1:1"}, 403),
        ]
        asking = {"name": "send_receipt", "arguments": {"order_id": "C"}}
        async with httpx2.AsyncClient(headers={"Accept": "application/json, text/event-stream"}, timeout=60) as http:
            for given, status in refusals:
                body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": asking}
                assert (await http.post(url, json=body, headers=given)).status_code == status, given
        assert not await stack.client.operations(key="receipt:C")

        process.send_signal(signal.SIGTERM)
        ran = await finished(process)
    assert ran.code == 0 and "Traceback" not in ran.err
    assert sorted(each["payment_id"] for each in provider.refunds if each["payment_id"] != "edited") == ["P1", "large"]


async def test_one_local_client_is_served_on_stdio_with_postgres_alone(stack, tmp_path):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}

    async def ask(method, params):
        process.stdin.write(
            json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode() + b"\n"
        )
        return json.loads(await process.stdout.readline())["result"]

    async with running() as provider:
        env = {"DATABASE_URL": stack.database_url, "TEMPORAL_ADDRESS": "", "PROVIDER_URL": provider.url}
        async with started("mcp", APP, "--stdio", "--principal", "Zoë", cwd=tmp_path, env=env) as process:
            await ask("initialize", hello)
            process.stdin.write(b'{"jsonrpc": "2.0", "method": "notifications/initialized"}\n')
            assert (await ask("tools/call", {"name": "whoami"}))["structuredContent"]["principal"] == "Zoë"
            for repeat in (False, True):
                outcome = (await ask("tools/call", {"name": "refund", "arguments": refund("P1")[1]}))[
                    "structuredContent"
                ]
                assert (outcome["status"], outcome["duplicate"]) == ("succeeded", repeat)
            process.send_signal(signal.SIGTERM)
            assert await process.wait() == 0
            ran = await finished(process)
    assert ran.out == "" and "Traceback" not in ran.err and len(provider.refunds) == 1


@pytest.mark.parametrize(
    ("options", "said"), [(["--stdio", "--port", "0"], "no address"), (["--principal", "C-1"], "go with --stdio")]
)
async def test_an_option_that_would_be_ignored_is_refused(monkeypatch, capsys, tmp_path, options, said):
    assert said in (await in_process(monkeypatch, capsys, tmp_path, {})("mcp", APP, *options)).complaint
