"""One refund's whole story. Each step has a worker process of its own, which is killed when the step ends."""

import base64
import json
import secrets
from contextlib import asynccontextmanager

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer
from standardwebhooks import Webhook

from remit.errors import RemitError
from remit.examples.shop import scripted
from remit.examples.shop.scripted import CENTS, CUSTOMER
from remit.testing import eventually
from tests.cli.commands import started
from tests.examples.stripe_shop import gateway_with_webhook

CHAT = "support", "c-17"
SECRET = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()


async def test_a_refund_goes_from_photo_to_bank_once_though_the_worker_dies_at_every_step(stack, monkeypatch, tmp_path):
    client, model, pushed = stack.client, stack.model, {}
    model.script = scripted.script

    async def application(request):
        message = Webhook(SECRET).verify(await request.read(), dict(request.headers))
        if message["type"] == "conversation.reply":
            pushed[request.headers["webhook-id"]] = message["data"]
        return web.Response(status=204)

    async def pushed_from(source):
        return await eventually(
            lambda: [each["text"] for each in pushed.values() if each["source"] == source], seconds=120
        )

    async with gateway_with_webhook(stack, monkeypatch) as gateway, RawTestServer(application) as server:
        env = stack.env | {"SHOP_GATEWAY_URL": gateway.url, "REMIT_LOG_LEVEL": "error", "REMIT_POOL_SIZE": "4"}
        env |= {"REMIT_WEBHOOK_URL": str(server.make_url("/")), "REMIT_WEBHOOK_SECRET": SECRET}

        @asynccontextmanager
        async def worker():
            async with started("worker", "remit.examples.shop.on_stripe:team", cwd=tmp_path, env=env) as process:
                yield
                assert process.returncode is None, await process.stderr.read()

        photo = scripted.photo()
        async with worker():
            reply = await client.send(*CHAT, scripted.COMPLAINT, principal=CUSTOMER, attachments=[photo])
        assert base64.b64encode(photo.data).decode() in json.dumps(model.requests[0].body)
        assert reply.text == "I am sorry about the grinder. Please confirm the refund."
        assert [each.status for each in reply.effects] == ["awaiting_confirmation"]
        (ask,) = reply.confirmations
        assert ask.text == "Refund $249.00 on ORD-2045 to the card you paid with?"
        assert not await client.operations(state="awaiting_approval")

        # The customer and finance act while no worker is alive.
        with pytest.raises(RemitError):
            await client.confirm(ask.operation_id, payload_hash=ask.payload_hash, principal="C-1207", agreed=True)
        await client.confirm(ask.operation_id, payload_hash=ask.payload_hash, principal=CUSTOMER, agreed=True)
        (refund,) = await client.operations(state="awaiting_approval")
        await client.approve(refund.id, by="finance-1", groups=["finance"], payload_hash=refund.payload_hash)
        assert not gateway.posts

        gateway.fail_next("pending_then_succeeds")
        async with worker():
            (refund,) = await eventually(lambda: client.operations(state="pending"), seconds=120)
        assert (refund.status, refund.ref, pushed) == ("in_progress", "re_1", {})

        # With no worker to poll, only the gateway's signed event can settle it. It comes twice.
        await gateway.release()
        assert await gateway.deliver(gateway.events[-1]) == 204
        assert (await client.audit(refund.id)).operation.status == "succeeded"

        async with worker():
            assert await pushed_from("outcome") == ["Good news: your $249.00 refund has been paid."]
        async with worker():
            assert (await client.send(*CHAT, scripted.WANTS_A_PERSON, principal=CUSTOMER)).status == "answered"
            assert [each.reason for each in await client.escalations()] == ["handed_to_person"]
            await client.take_over(*CHAT, by="support-1")
        calls = len(model.requests)
        async with worker():
            assert (await client.send(*CHAT, "Is anybody there?", principal=CUSTOMER)).status == "held"
            await client.say(*CHAT, "A new grinder is on its way.", by="support-1")
            assert await pushed_from("person") == ["A new grinder is on its way."]
            await client.hand_back(*CHAT, by="support-1")
        assert len(model.requests) == calls
        async with worker():
            assert (await client.send(*CHAT, "Thank you!", principal=CUSTOMER)).text == "You are welcome!"

    seen = json.dumps(model.requests[-1].messages)
    assert "Is anybody there?" in seen and "A new grinder is on its way." in seen
    assert not await client.escalations()
    assert sorted(each["source"] for each in pushed.values()) == ["outcome", "person"]
    assert (gateway.posts, [(each.order_id, each.cents) for each in gateway.refunds]) == (1, [("ORD-2045", CENTS)])
