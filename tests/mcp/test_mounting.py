import json
import socket
import sys
from datetime import timedelta
from pathlib import Path

import pytest

from remit import Agent, Team
from remit.errors import InvalidInput, NotAllowed, Unavailable
from remit.evals import evaluate
from remit.mcp import McpEffect, McpServer
from remit.mcp.translating import SchemaSignature
from remit.testing import call, say

BY_ID = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}


def old_server(*tools, endless=False, **options):
    listed = [{"inputSchema": BY_ID} | ({"name": tool} if isinstance(tool, str) else tool) for tool in tools]
    script = Path(__file__).with_name("old_server.py")
    return McpServer(command=[sys.executable, script, json.dumps(listed), *["endless"] * endless], **options)


def marked(name):
    return {"name": name, "annotations": {"readOnlyHint": True}}


async def kinds(server):
    async with server.open() as tools:
        return {tool.name: tool.kind for tool in tools}


async def test_tools_on_every_page_are_sorted_into_reads_and_effects():
    tools = marked("get"), "find", "pay", marked("lies"), "wipe"
    server = old_server(*tools, reads=["find"], effects={"pay": "pay:{id}", "lies": "lie:{id}"}, exclude=["wipe"])
    assert await kinds(server) == {"get": "tool", "find": "tool", "pay": "effect", "lies": "effect"}
    assert await kinds(old_server(*tools, only=["get"], prefix="bank_")) == {"bank_get": "tool"}


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, "no business key: pay, wipe."),
        ({"trust_hints": False, "exclude": ["pay", "wipe"]}, "no business key: get."),
        ({"reads": ["gte"]}, 'no tool "gte". It has: get, pay, wipe.'),
        ({"effects": {"pay": "pay:{order}"}, "only": ["pay"]}, 'names "order", which is not an argument'),
        ({"effects": {"pay": McpEffect(key="p:{id}", idempotency_argument="k")}, "only": ["pay"]}, 'no argument "k"'),
        ({"endless": True}, "without end"),
    ],
)
async def test_start_up_fails_naming_the_tool(options, said):
    with pytest.raises(InvalidInput) as caught:
        await kinds(old_server(marked("get"), "pay", "wipe", **options))
    assert said in str(caught.value)


async def test_odd_names_are_made_fit_for_a_model_and_still_reach_their_tool():
    names = ["a.b", "a/b", "a_b", "report", "x" * 100, "x" * 101, "größe"]
    async with old_server(*map(marked, names)).open() as tools:
        Agent(name="holder", does="x", does_not="y", tools=tools)
        assert tools[2].name == "a_b"
        assert [(await tool(id=1))["name"] for tool in tools] == names


async def test_own_code_cannot_reach_a_write_round_the_ledger():
    server = old_server(marked("get"), "pay", effects={"pay": "pay:{id}"}, exclude=["get"])
    async with server.open():
        assert (await server.read("get", {"id": 1}))["arguments"] == {"id": 1}
        with pytest.raises(NotAllowed):
            await server.read("pay", {"id": 1})


async def test_an_evaluation_stands_in_for_a_servers_writes(remit_services, tmp_path):
    agent = Agent(name="clerk", does="x", does_not="y", tools=[old_server("pay", effects={"pay": "pay:{id}"})])
    (tmp_path / "cases.yaml").write_text("- {messages: Pay, effects: 'pay:7'}")
    found = await evaluate(
        Team(name="bank", orchestrator=agent),
        tmp_path / "cases.yaml",
        trials=1,
        script={"clerk": [call("pay", id=7), say("Paid.")]},
        services=remit_services,
    )
    (trial,) = found.scores[0].trials
    assert trial.passed and trial.operations[0].result == {"ok": True}


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (["/no/such/program"], '"program" cannot be started'),
        ([sys.executable, "-c", "import os; exit('Bad key ' + os.environ['KEY'])"], "starting (Bad key ***)"),
        ([sys.executable, "-c", "import sys; sys.stdin.read()"], "did not answer within 1 s"),
    ],
)
async def test_a_program_that_does_not_start_is_one_line_with_no_secret(command, said):
    patience = timedelta(seconds=1 if "within" in said else 60)
    with pytest.raises(Unavailable) as caught:
        await kinds(McpServer(command=command, env={"KEY": "hunter2-hunter2"}, start_timeout=patience))
    assert said in str(caught.value) and "\n" not in str(caught.value)


async def test_an_unreachable_address_is_one_line_with_no_secret():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}"
        server = McpServer(url=f"http://me:hunter2@{place}/hunter2?k=hunter2", headers={"X-Key": "hunter2"})
        with pytest.raises(Unavailable, match=f'^MCP server "{place}" cannot be reached') as caught:
            await kinds(server)
    assert "hunter2" not in f"{caught.value} {server!r}"


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"command": "python server.py"},
        {"url": "localhost:8000"},
        {"command": ["x"], "env": {"KEY": None}},
        {"command": ["x"], "reads": "get"},
        {"command": ["x"], "reads": ["pay"], "effects": {"pay": "pay:{id}"}},
        {"url": "http://127.0.0.1/mcp", "headers": {"Authorization": "Bearer hunter2\n"}},
    ],
)
def test_a_wrong_declaration_is_refused_at_once(options):
    with pytest.raises(InvalidInput) as caught:
        McpServer(**options)
    assert "hunter2" not in str(caught.value)


def test_arguments_are_spelled_one_way_and_null_keeps_its_meaning():
    properties = {
        "id": {"type": "integer"},
        "unit": {"type": "string", "default": "usd"},
        "memo": {"type": "string"},
        "owner": {"type": ["string", "null"]},
    }
    signature = SchemaSignature("It", {"type": "object", "properties": properties, "required": ["id"]})
    short, long = signature.parse({"id": 7.0}), signature.parse({"id": 7, "unit": "usd", "memo": None})
    assert repr(short) == repr(long) and signature.parse(vars(short)) == short
    assert signature.for_server(vars(short)) == {"id": 7, "unit": "usd"}
    assert signature.for_server(vars(signature.parse({"id": 7, "owner": None})))["owner"] is None
    for wrong, said in [({}, "required"), ({"id": "7"}, "id: '7' is not"), ({"id": 7, "x": 1}, 'no "x"')]:
        with pytest.raises(InvalidInput, match=said):
            signature.parse(wrong)


def test_a_schema_is_never_completed_from_outside(tmp_path):
    (tmp_path / "id.json").write_text('{"type": "integer"}')
    signature = SchemaSignature("It", {"properties": {"id": {"$ref": (tmp_path / "id.json").as_uri()}}})
    with pytest.raises(InvalidInput, match="outside itself"):
        signature.parse({"id": 1})
