"""Providers' own servers: one generic tool, nested arguments, and failures that arrive as ordinary results."""

from dataclasses import replace
from datetime import timedelta

import pytest
from mcp import types

from remit import Agent, Approval, Cap, Confirm, Context, Happened, Ledger, Refused, StillUnknown, Team
from remit.errors import InvalidInput, NotAllowed
from remit.mcp import McpEffect, McpRead, McpServer, sessions
from remit.mcp.translating import SchemaSignature
from remit.mcp.verdicts import verdict_on
from remit.testing import call, say
from tests.mcp.provider import running

REFUND = McpEffect(
    tool="api",
    when={"service": "refunds", "method": "payment"},
    key="refund:{request.payment_id}",
    caps=[Cap(per="refunds:{request.money.currency}", amount="request.money.amount", limit=10_000)],
    idempotency_argument="request.idempotency_key",
    ignore=["request.reason"],
    refused="CARD_CLOSED",
)
READS = [McpRead(tool="api", when={"service": ["payments", "refunds", "giftCards"], "method": ["list", "payment"]})]


def refund(payment_id, amount=100, **more):
    return {"request": {"payment_id": payment_id, "money": {"amount": amount, "currency": "USD"}, **more}}


async def test_a_generic_tool_reads_by_rule_and_writes_only_through_the_ledger(stack):
    steps = [
        call("api", service="GIFTCARDS", method="list"),
        call("api", service="Refunds", method="payment", **refund("P1")),
        call("api", service="payouts", method="create"),
        call("refund", **refund("P1", reason="Broken", idempotency_key="mine-1")),
        call("refund", **refund("P1", reason="It broke", idempotency_key="mine-2")),
        call("refund", **refund("P1", 200)),
        call("refund", service="payouts", **refund("P2")),
        call("refund", request={"payment_id": "P2"}),
        call("refund", **refund("P2", 9_950)),
        say("Done."),
    ]
    async with running() as provider:
        server = McpServer(url=provider.url, reads=READS, effects={"refund": REFUND})
        team = Team(name="shop", orchestrator=Agent(name="clerk", does="x", does_not="y", tools=[server]))
        async with stack.serve(team, script={"clerk": steps}) as client:
            await client.send("shop", "c", "Refund P1", principal="C-1")
            with pytest.raises(NotAllowed, match="that is a write"):
                await server.read("api", {"service": "refunds", "method": "payment"})
    listed, direct, uncovered, first, again, changed, rerouted, whole, over = stack.model.requests[-1].results
    assert listed == {"payments": []} and provider.calls[0] == {"service": "giftCards", "method": "list"}
    assert 'Call the tool "refund"' in direct.replace("\\", "") and "no rule covers" in uncovered
    assert (first["status"], first["key"], again["status"], again["duplicate"]) == (
        "succeeded",
        "refund:P1",
        "succeeded",
        True,
    )
    assert changed["status"] == "conflict" and 'no "service"' in rerouted["reason"]
    assert "'money' is a required property" in whole["reason"] and "exceed the cap" in over["reason"]
    (sent,) = provider.refunds
    assert len(provider.calls) == 2 and len(sent.pop("idempotency_key")) == 36
    assert sent == refund("P1", reason="Broken")["request"]


async def test_only_an_answer_that_is_known_for_a_success_is_one(stack):
    def interpret(result):
        return Happened(ref=result["refund"]["id"]) if result["refund"]["status"] == "COMPLETED" else None

    async def statuses(name, **options):
        effect = replace(REFUND, key=name + ":{request.payment_id}", **options)
        team = Team(name=name, tools=[McpServer(url=provider.url, effects={name: effect})])
        async with Ledger(team, database_url=stack.database_url) as ledger:
            payments = ("P1", "closed", "broken", "rejected", "slow", "odd")
            return [await ledger.request(name, refund(payment)) for payment in payments]

    async with running() as provider:
        plain = await statuses("plain")
        named = await statuses("named", provider="square")
        own = await statuses("own", interpret=interpret)
    assert [each.status for each in plain[:4]] == ["succeeded", "failed", "unknown", "unknown"]
    assert [each.status for each in named] == ["succeeded", "failed", "unknown", "failed", "in_progress", "unknown"]
    assert [each.status for each in own] == ["succeeded", "failed", *["unknown"] * 4]
    assert (named[0]["ref"], named[4]["ref"], own[0]["ref"]) == ("r-P1", "r-slow", "r-P1")
    assert len(provider.refunds) == 18


async def test_each_customer_has_their_own_headers_and_session_after_any_wait(stack, monkeypatch):
    monkeypatch.setattr(sessions, "IDLE_SESSIONS", 2)

    async def headers(ctx):
        if ctx.principal == "stranger":
            raise Refused("This customer has not linked an account.")
        return {"Authorization": f"Bearer {ctx.tenant}-{ctx.principal.lower()}"}

    effect = replace(
        REFUND,
        confirm=Confirm(
            "Refund {request.money.amount} cents?", unless=lambda args: args.request["money"]["amount"] < 500
        ),
        approval=Approval(unless=lambda args: True),
        repeat_after=timedelta(days=1),
        concurrency=2,
    )
    listing = {"service": "payments", "method": "list"}
    async with running() as provider:
        server = McpServer(url=provider.url, headers=headers, reads=READS, effects={"refund": effect})
        async with Ledger(Team(name="shop", tools=[server]), database_url=stack.database_url) as ledger:
            asked = await ledger.request("refund", refund("P1", 900), principal="Ann", tenant="eu")
            assert asked["confirmation"]["text"] == "Refund 900 cents?"
            for name in ("Bob", "Cy", "Di"):
                await server.read("api", listing, ctx=Context(principal=name, tenant="us"))
            unlinked = await ledger.request("refund", refund("P2"), principal="stranger")
            assert (unlinked.status, unlinked.reason) == ("failed", "This customer has not linked an account.")
            with pytest.raises(InvalidInput, match="headers for each customer"):
                await server.read("api", listing)
            hashed = asked["confirmation"]["payload_hash"]
            await ledger.confirm(asked.operation_id, payload_hash=hashed, principal="Ann", agreed=True, tenant="eu")
            assert (
                await ledger.request("refund", refund("P1", 900), principal="Ann", tenant="eu")
            ).status == "succeeded"
    assert provider.callers == ["Bearer us-bob", "Bearer us-cy", "Bearer us-di", "Bearer eu-ann"]


async def test_customers_share_no_session_even_when_their_headers_are_equal():
    made = sessions.Sessions(McpServer(url="http://127.0.0.1/mcp")._endpoint, lambda ctx: {"X-Key": "same"}, 1)

    async def link(**who):
        async with made.of(Context(**who)) as found:
            return found

    callers = [{"principal": "a"}, {"principal": "b"}, {"principal": "a", "tenant": "t"}, {}, {}]
    links = [await link(**who) for who in callers]
    assert len(set(links)) == 5 and await link(principal="a") is links[0]
    await made.close()


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"reads": ["api"], "effects": {"refund": REFUND}}, "would go round them"),
        ({"reads": READS, "effects": {"api": "k:{service}"}}, "would go round them"),
        ({"effects": {"refund": REFUND, "any": replace(REFUND, when={"service": "REFUNDS"})}}, "under two keys"),
        ({"start_headers": {"X-Key": "k"}}, "go with a function"),
    ],
)
def test_rules_that_could_be_got_round_are_refused(options, said):
    with pytest.raises(InvalidInput, match=said):
        McpServer(url="http://127.0.0.1/mcp", **options)


def test_paths_reach_through_references_and_optional_objects():
    money = {
        "type": "object",
        "properties": {"value": {}, "key": {}},
        "required": ["key"],
        "additionalProperties": False,
    }
    amount = {"anyOf": [{"$ref": "#/$defs/Money"}, {"type": "null"}], "default": None}
    schema = {"properties": {"amount": amount, "id": {"type": "string"}}, "$defs": {"Money": money}}
    signature = SchemaSignature("It", schema, hidden=["amount.key"], needed=["amount.value"])
    assert signature.parse({"amount": {"value": "9.00", "key": "mine"}}).amount == {"value": "9.00"}
    assert list(signature.schema["properties"]["amount"]["properties"]) == ["value"]
    for whole_refund in ({}, {"amount": None}, {"amount": {}}, {"amount": {"value": None}}):
        with pytest.raises(InvalidInput, match="Invalid arguments"):
            signature.parse(whole_refund)
    for slip in ("amount.valeu", "id.value", "amonut.value"):
        with pytest.raises(InvalidInput, match=f'no argument "{slip}"'):
            SchemaSignature("It", schema, needed=[slip])


@pytest.mark.parametrize(
    ("blocks", "is_doubt"),
    [
        (['{"error": "card closed"}', "See the manual."], True),
        (["Response from the API:", '{"status": "FAILED"}'], True),
        (['Response:\n{"error": "card closed"}'], True),
        (['\n[{"error": "card closed"}]'], True),
        (["Refund failed: card closed"], True),
        (['{"statusCode": 402, "message": "card closed"}'], True),
        (["Refund created:", '{"id": "re_1", "error": null, "statusCode": 200}'], False),
        (["Refunded the order whose delivery failed."], False),
    ],
)
async def test_a_failure_in_any_block_of_an_ordinary_result_is_doubt(blocks, is_doubt):
    result = types.CallToolResult(content=[types.TextContent(text=text) for text in blocks])
    assert isinstance(await verdict_on(result, "refund", McpEffect(key="k"), str), StillUnknown) == is_doubt
