import base64
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from standardwebhooks import Webhook

from remit import Approval
from remit.errors import InvalidInput
from remit.ledger.webhooks import Relay
from remit.testing import eventually
from tests.ledger.provider import DAY, LostAnswer, Provider, approve, serving

SECRET = "whsec_" + base64.b64encode(b"a key that only these tests use.").decode()


@asynccontextmanager
async def application(*statuses):
    """Yields a worker's settings, and the (path, id, verified body) of each request that arrives."""
    answers, received = list(statuses), []

    async def receive(request):
        body = Webhook(SECRET).verify(await request.read(), dict(request.headers))
        received.append((request.path, request.headers["webhook-id"], body))
        return web.Response(status=answers.pop(0) if answers else 204, headers={"location": "/elsewhere"})

    async with RawTestServer(receive) as server:
        yield {"REMIT_WEBHOOK_URL": str(server.make_url("/hook")), "REMIT_WEBHOOK_SECRET": SECRET}, received


async def sent_all(client):
    await eventually(lambda: client._db.value("select bool_and(due_at is null) from remit.outbox"))


async def test_the_application_hears_of_an_approval_and_its_outcome_but_not_of_a_prompt_success(stack):
    refund = Provider().refund(approval=Approval(unless=lambda args: args.cents < 10))
    async with application() as (settings, received), serving(stack, refund, **settings) as ask:
        await ask(order_id="small", cents=1)
        waiting = await ask(order_id="A", cents=50, note="né\x00")
        await eventually(lambda: received)
        data = received[0][2]["data"]
        await stack.client.approve(data["id"], by="ann", payload_hash=data["payload_hash"])
        await eventually(lambda: len(received) == 2)

    assert [(body["type"], body["data"]["id"]) for *_, body in received] == [
        ("operation.awaiting_approval", waiting.operation_id),
        ("operation.succeeded", waiting.operation_id),
    ]
    assert (data["payload"]["note"], received[1][2]["data"]["result"]) == ("né\x00", {"id": "re_2"})


async def test_an_application_that_heard_of_doubt_hears_its_end_though_the_caller_waited_for_it(stack):
    refund = Provider(LostAnswer()).refund(asks=True, wait=DAY)
    async with application() as (settings, received), serving(stack, refund, **settings) as ask:
        assert (await ask(order_id="A", cents=5)).status == "succeeded"
        await sent_all(stack.client)
    assert {body["type"] for *_, body in received} == {"operation.unknown", "operation.succeeded"}


async def test_retries_keep_the_id_follow_no_redirect_and_end_at_410(stack):
    refund = Provider().refund(approval=Approval())
    async with application(307, 410) as (settings, received), serving(stack, refund, **settings) as ask:
        waiting = await ask(order_id="A", cents=5)
        await sent_all(stack.client)
        first, second = received
        assert first == second
        assert first[0] == "/hook"

        await approve(stack.client, waiting.operation_id)
        await eventually(lambda: len(received) == 3)
    assert received[2][1] != first[1]


@pytest.mark.parametrize(
    ("url", "secret", "setting"),
    [
        ("127.0.0.1/hook", SECRET, "URL"),
        ("http://[", SECRET, "URL"),
        ("http://", SECRET, "URL"),
        ("http://127.0.0.1/hook", None, "SECRET"),
        ("http://127.0.0.1/hook", "whsec_", "SECRET"),
        ("http://127.0.0.1/hook", "whsec_!!!!", "SECRET"),
    ],
)
def test_bad_settings_are_named(url, secret, setting):
    with pytest.raises(InvalidInput, match=f"REMIT_WEBHOOK_{setting}"):
        Relay(None, "shop", url, secret)
