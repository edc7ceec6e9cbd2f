import json
import socket
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest
from mcp.types import CallToolResult

from remit import Agent, Team
from remit.errors import InvalidInput, NotAllowed, Unavailable
from remit.evals import evaluate
from remit.mcp import McpEffect, McpServer
from remit.mcp.results import all_of, error_of, value_of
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


@pytest.mark.parametrize(
    ("schema", "fitting", "wrong"),
    [
        ({"properties": {"a": {"pattern": r"^\p{L}+$"}}}, {"a": "Malmö"}, {"a": "M4"}),
        ({"properties": {"a": {"pattern": r"^(?<c>.)\k<c>$"}}}, {"a": "öö"}, {"a": "öa"}),
        ({"properties": {"a": {"pattern": r"(?i)^(?P<word>\w+)\Z"}}}, {"a": "Malmö"}, {"a": "a b"}),
        ({"patternProperties": {r"^\p{Lu}": {"type": "integer"}}}, {"Ö": 1, "ö": "x"}, {"Ö": "x"}),
        ({"patternProperties": {r"^\p{Lu}": {}}, "additionalProperties": False}, {"Ö": 1}, {"ö": 1}),
        ({"patternProperties": {r"^\p{Lu}": {}}, "unevaluatedProperties": False}, {"Ö": 1}, {"ö": 1}),
        ({"properties": {"a": {"items": [{"type": "integer"}]}}}, {"a": [1]}, {"a": ["x"]}),
        ({"properties": {"a": {"minimum": 0, "exclusiveMinimum": True}}, "required": None}, {"a": 1}, {"a": 0}),
        ({"$ref": "#/$defs/A", "$defs": {"A": BY_ID}}, {"id": 1}, {"other": 1}),
    ],
)
def test_a_valid_schema_of_any_draft_or_pattern_dialect_is_enforced(schema, fitting, wrong):
    signature = SchemaSignature("It", schema)
    assert vars(signature.parse(fitting)) == fitting
    with pytest.raises(InvalidInput, match="Invalid arguments"):
        signature.parse(wrong)


def test_a_pattern_that_no_dialect_reads_is_an_invalid_schema():
    with pytest.raises(InvalidInput, match="invalid input schema"):
        SchemaSignature("It", {"properties": {"a": {"pattern": "("}}})


def test_a_servers_arguments_are_read_alone_and_from_strings_of_json():
    properties = {"id": {"type": "integer"}, "tags": {"type": "array", "default": []}, "memo": {"type": "string"}}
    signature = SchemaSignature("It", {"properties": properties, "required": ["id"]})
    assert vars(signature.parse({"id": 1, "tags": "[2]", "memo": "[2]"})) == {"id": 1, "tags": [2], "memo": "[2]"}
    assert (signature.parse_one("tags", [2.0]), signature.default("tags"), signature.default("memo")) == ([2], [], None)
    with pytest.raises(InvalidInput, match="not of type"):
        signature.parse_one("id", "1")
    with pytest.raises(KeyError):
        signature.default("id")


@pytest.mark.parametrize(
    ("structured", "texts", "added"),
    [
        ({"file": "a.md"}, ['{"file": "a.md"}', "30 days.", "No more."], {"text": "30 days.\nNo more."}),
        ({"text": "own"}, ["30 days."], {"more_text": "30 days."}),
        ({"result": "plain"}, ["plain"], {}),
        ({"result": [1, "b"]}, ["1", "b"], {}),
    ],
)
def test_text_beside_structured_content_is_kept_unless_it_repeats_it(structured, texts, added):
    result = CallToolResult(content=[{"type": "text", "text": text} for text in texts], structured_content=structured)
    assert all_of(result) == json.loads(error_of(result)) == structured | added
    assert value_of(result) == structured


def test_a_text_file_that_comes_as_a_blob_is_read():
    resource = {"uri": "file:///a.csv", "mimeType": "text/csv", "blob": "YSxi"}
    assert all_of(CallToolResult(content=[{"type": "resource", "resource": resource}])) == "a,b"


async def test_a_worker_that_refuses_to_start_fails_the_test_that_started_it(stack):
    lead = Agent(name="lead", does="Pays.", does_not="Guess.", tools=[old_server("pay")])
    with pytest.raises(InvalidInput, match="no business key"):
        async with stack.serve(
            Team(name="fine", orchestrator=replace(lead, tools=[])), Team(name="t", orchestrator=lead)
        ):
            pytest.fail("The block ran with no worker.")
