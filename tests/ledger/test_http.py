import json
import socket
import traceback
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import aiohttp
import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from remit.core.context import Delivery
from remit.examples.shop.gateway import Gateway
from remit.ledger import http
from remit.ledger.answers import Failed, Happened, Pending, Refused, StillUnknown, TryLater
from remit.ledger.http import InDoubt, post_once

REFUND = {"order_id": "ORD-1", "cents": 500}
REPLAYED = {"Idempotent-Replayed": "true"}
RETRY, NO_RETRY = {"Stripe-Should-Retry": "true"}, {"Stripe-Should-Retry": "false"}


def delivery(attempt=1, seconds=60):
    deadline = datetime.now(UTC) + timedelta(seconds=seconds)
    return Delivery(idempotency_key="k-1", operation_id="op", key="r", generation=1, attempt=attempt, deadline=deadline)


@pytest.fixture
async def provider():
    script = SimpleNamespace(status=200, body={}, headers={}, seen=[])

    async def handle(request):
        script.seen.append((request.headers, await request.text()))
        if isinstance(script.body, dict):
            return web.json_response(script.body, status=script.status, headers=script.headers)
        return web.Response(text=script.body, status=script.status, headers=script.headers)

    async with RawTestServer(handle) as server:
        script.url = str(server.make_url("/pay"))
        yield script


async def outcome(*args, **options):
    try:
        result = await post_once(*args, **options)
    except (Refused, TryLater, InDoubt) as error:
        return type(error)
    return StillUnknown if isinstance(result, StillUnknown) else result


@pytest.mark.parametrize(
    ("status", "body", "headers", "expected"),
    [
        (200, {"status": "succeeded"}, REPLAYED, {"status": "succeeded"}),
        (204, None, {}, None),
        (200, "ok", {}, "ok"),
        (200, {"status": "pending"}, {}, StillUnknown),
        (200, {"status": "requires_action"}, {}, StillUnknown),
        (202, {}, {}, StillUnknown),
        (200, {"status": "failed"}, {}, Refused),
        (200, {"object": "refund", "status": "canceled"}, {}, Refused),
        (200, {"object": "order", "status": "canceled"}, {}, StillUnknown),
        (200, "<html>Sign in</html>", {}, InDoubt),
        (200, '{"status": "pen', REPLAYED, StillUnknown),
        pytest.param(200, "x" * 2_000_000, {}, InDoubt, id="huge"),
        (303, "", {"Location": "/done"}, StillUnknown),
        (307, "", {"Location": "/elsewhere"}, Refused),
        (400, {"error": {"message": "No such charge"}}, {}, Refused),
        (400, {"title": "Idempotency-Key is missing"}, {}, Refused),
        (400, {"error": {"type": "idempotency_error"}}, RETRY, StillUnknown),
        (400, {}, RETRY, TryLater),
        (402, {}, REPLAYED, Refused),
        (408, "", {}, InDoubt),
        (409, {"error": {"type": "idempotency_error"}}, {}, InDoubt),
        (409, {}, NO_RETRY, StillUnknown),
        (422, {"title": "Idempotency-Key is already used"}, {}, StillUnknown),
        (422, "", {}, StillUnknown),
        (422, {"detail": "cents must be positive"}, {}, Refused),
        (429, {}, {}, TryLater),
        (429, {}, NO_RETRY, Refused),
        (500, {}, {}, InDoubt),
        (500, {}, REPLAYED, StillUnknown),
        (500, {}, NO_RETRY, StillUnknown),
        (503, "", RETRY, InDoubt),
    ],
)
async def test_each_answer_is_classified_after_exactly_one_send(provider, status, body, headers, expected):
    provider.status, provider.body, provider.headers = status, body, headers
    assert await outcome(delivery(), provider.url, json=REFUND) == expected
    assert [headers["Idempotency-Key"] for headers, _ in provider.seen] == ["k-1"]


async def test_a_422_on_a_resend_may_be_a_changed_payload(provider):
    provider.status, provider.body = 422, {"detail": "mismatch"}
    assert await outcome(delivery(attempt=2), provider.url) is StillUnknown


async def test_callers_can_say_what_pending_and_failed_mean(provider):
    provider.status, provider.body = 202, {"status": "canceled"}
    assert await outcome(delivery(), provider.url, pending=None, failed=None) == provider.body
    assert await outcome(delivery(), provider.url, failed=lambda body: "status" in body) is Refused


@pytest.mark.parametrize(("header", "seconds"), [("7", 7), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("inf", None)])
async def test_retry_after_is_passed_on(provider, header, seconds):
    provider.status, provider.headers = 429, {"Retry-After": header}
    with pytest.raises(TryLater) as caught:
        await post_once(delivery(), provider.url)
    assert caught.value.after == (None if seconds is None else timedelta(seconds=seconds))


async def test_a_form_and_a_quoted_key_are_sent_as_given(provider):
    await post_once(delivery(), provider.url, data=REFUND, headers={"idempotency-key": '"k-1"'})
    ((headers, body),) = provider.seen
    assert (headers.getall("Idempotency-Key"), body) == (['"k-1"'], "order_id=ORD-1&cents=500")


@pytest.mark.parametrize(
    "options",
    [
        {"headers": {"Idempotency-Key": "mine"}},
        {"headers": {"Authorization": "Bearer x\n"}},
        {"json": {"when": object()}},
        {"json": {}, "data": "x"},
        {"provider": "strype"},
        {"provider": "paypal", "headers": {"paypal-request-id": "mine"}},
        {"provider": "paypal", "key_header": "Idempotency-Key"},
        {"provider": "square", "json": {"idempotency_key": "mine"}},
        {"provider": "square", "data": "{}"},
        {"key_header": "Key: x"},
        {"succeeded": "COMPLETED"},
        {"succeeded": outcome},
    ],
)
async def test_a_request_that_cannot_be_built_is_refused_unsent(provider, options):
    assert await outcome(delivery(), provider.url, **options) is Refused
    assert not provider.seen


async def test_a_refused_connection_or_handshake_sent_nothing(provider):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert await outcome(delivery(), f"http://127.0.0.1:{unheard.getsockname()[1]}") is TryLater
    assert await outcome(delivery(), provider.url.replace("http:", "https:")) is TryLater


async def test_nothing_is_sent_after_the_deadline(provider):
    assert await outcome(delivery(seconds=-1), provider.url) is TryLater
    assert not provider.seen


async def test_nothing_is_sent_if_the_deadline_passes_while_connecting(provider, monkeypatch):
    connect = aiohttp.TCPConnector.connect

    async def frozen_for_an_hour(*args, **options):
        clock = SimpleNamespace(now=lambda zone: datetime.now(zone) + timedelta(hours=1))
        monkeypatch.setattr(http, "datetime", clock)
        return await connect(*args, **options)

    monkeypatch.setattr(aiohttp.TCPConnector, "connect", frozen_for_an_hour)
    assert await outcome(delivery(), provider.url, json=REFUND) is TryLater
    assert not provider.seen


async def test_a_dropped_answer_is_doubt_that_a_resend_settles():
    async with Gateway() as gateway:
        gateway.fail_next("applied_then_dropped")
        assert await outcome(delivery(), f"{gateway.url}/refunds", json=REFUND) is InDoubt
        assert gateway.posts == 1
        assert (await outcome(delivery(2), f"{gateway.url}/refunds", json=REFUND))["id"] == "re_1"
        assert len(gateway.refunds) == 1


async def test_timeout_after_send_is_doubt_not_failure():
    async with Gateway(delay=60) as gateway:
        gateway.fail_next("slow_answer")
        assert await outcome(delivery(seconds=2), f"{gateway.url}/refunds", json=REFUND) is InDoubt
        assert len(gateway.refunds) == 1


@pytest.mark.parametrize("scheme", ["http", "https", "gopher"])
async def test_no_secret_reaches_a_message(provider, scheme):
    provider.status = 400
    provider.body = {"message": "Bad hush-header, hush/query, hush%2Fquery or hush-path-segment"}
    url = provider.url.replace("http", scheme) + "/hush-path-segment?token=hush%2Fquery"
    headers = {"Authorization": "Bearer hush-header"}
    with pytest.raises((Refused, TryLater)) as caught:
        await post_once(delivery(), url, headers=headers)
    assert "hush" not in "".join(traceback.format_exception(caught.value))


def order(*statuses):
    units = [{"payments": {"captures": [{"id": f"C{n}", "status": each}]}} for n, each in enumerate(statuses)]
    return {"id": "O", "status": "COMPLETED", "purchase_units": units}


def square(kind, status, **more):
    return {kind: {"id": "x", "status": status}, **more}


HAPPENED, PENDING, FAILED = (Happened, "x"), (Pending, "x"), (Failed, "x")
ANSWERS = {
    "stripe": [
        ("/v1/refunds", 200, {"id": "x", "status": "succeeded"}, HAPPENED),
        ("/v1/refunds", 200, {"id": "x", "status": "pending"}, PENDING),
        ("/v1/refunds", 200, {"id": "x", "status": "requires_action"}, PENDING),
        ("/v1/refunds", 200, {"id": "x", "status": "failed"}, FAILED),
        ("/v1/refunds", 200, {"id": "x", "status": "canceled"}, FAILED),
        ("/v1/refunds", 200, {"id": "x", "object": "refund", "status": None}, StillUnknown),
        ("/v1/refunds", 200, {"status": "pending"}, StillUnknown),
        ("/v1/refunds", 202, {"id": "x", "status": "succeeded"}, StillUnknown),
        ("/v1/refunds/x/cancel", 200, {"id": "x", "status": "canceled"}, HAPPENED),
        ("/v1/refunds/x/cancel", 200, {"id": "x", "status": "succeeded"}, StillUnknown),
        ("/v1/payouts", 200, {"id": "x", "status": "in_transit"}, PENDING),
        ("/v1/payouts", 200, {"id": "x", "status": "paid"}, HAPPENED),
        ("/v1/payment_intents", 200, {"id": "x", "status": "requires_capture"}, PENDING),
        ("/v1/transfers", 200, {"id": "x", "object": "transfer"}, HAPPENED),
        ("/v1/refunds", 400, {"error": {"code": "rate_limit"}}, TryLater),
        ("/v1/refunds", 400, {"error": {"code": "charge_already_refunded"}}, Refused),
        ("/v1/refunds", 400, {"error": {"type": "idempotency_error"}}, StillUnknown),
    ],
    "adyen": [
        ("/payments", 200, {"pspReference": "x", "resultCode": "Authorised"}, HAPPENED),
        ("/payments", 200, {"pspReference": "x", "resultCode": "Refused"}, FAILED),
        ("/payments", 200, {"pspReference": "x", "resultCode": "Error"}, FAILED),
        ("/payments", 200, {"pspReference": "x", "resultCode": "Cancelled"}, FAILED),
        ("/payments", 200, {"pspReference": "x", "resultCode": "Received"}, PENDING),
        ("/payments", 200, {"pspReference": "x", "resultCode": "PartiallyAuthorised"}, StillUnknown),
        ("/payments", 200, {"resultCode": "RedirectShopper"}, StillUnknown),
        ("/payments/p/refunds", 201, {"pspReference": "x", "paymentPspReference": "p", "status": "received"}, PENDING),
        ("/payments", 422, {"status": 422, "errorCode": "704"}, InDoubt),
        ("/payments", 422, {"status": 422, "errorCode": "137"}, Refused),
    ],
    "square": [
        ("/v2/refunds", 200, square("refund", "COMPLETED"), HAPPENED),
        ("/v2/refunds", 200, square("refund", "PENDING"), PENDING),
        ("/v2/refunds", 200, square("refund", "REJECTED"), FAILED),
        ("/v2/refunds", 200, square("refund", "FAILED", errors=[{"code": "REFUND_DECLINED"}]), FAILED),
        ("/v2/refunds", 200, square("refund", "COMPLETED", errors=[{"code": "BAD_REQUEST"}]), StillUnknown),
        ("/v2/payments", 200, square("payment", "APPROVED"), PENDING),
        ("/v2/payments/x/cancel", 200, square("payment", "CANCELED"), HAPPENED),
        ("/v2/refunds", 400, {"errors": [{"code": "IDEMPOTENCY_KEY_REUSED"}]}, StillUnknown),
        ("/v2/refunds", 400, {"errors": [{"code": "REFUND_AMOUNT_INVALID"}]}, Refused),
    ],
    "paypal": [
        ("/v2/payments/captures/c/refund", 201, {"id": "x", "status": "COMPLETED"}, HAPPENED),
        ("/v2/payments/captures/c/refund", 201, {"id": "x", "status": "PENDING"}, PENDING),
        ("/v2/payments/captures/c/refund", 201, {"id": "x", "status": "CANCELLED"}, FAILED),
        ("/v2/payments/authorizations/a/capture", 201, {"id": "x", "status": "DECLINED"}, FAILED),
        ("/v2/payments/authorizations/a/void", 204, None, (Happened, None)),
        ("/v2/checkout/orders/O/capture", 201, order("COMPLETED"), (Happened, "C0")),
        ("/v2/checkout/orders/O/capture", 201, order("DECLINED"), (Failed, "C0")),
        ("/v2/checkout/orders/O/capture", 201, order("COMPLETED", "DECLINED"), StillUnknown),
        ("/v2/checkout/orders/O/capture", 201, {"id": "O", "status": "COMPLETED"}, StillUnknown),
        ("/v2/payments/captures/c/refund", 422, {"details": [{"issue": "PREVIOUS_REQUEST_IN_PROGRESS"}]}, InDoubt),
        ("/v2/payments/captures/c/refund", 422, {"details": [{"issue": "REFUND_AMOUNT_EXCEEDED"}]}, Refused),
    ],
}
UNRECOGNISED = [{}, None, "ok", {"id": "x"}, {"id": 1, "status": ["x"], "object": {}, "refund": 3, "purchase_units": 1}]


@pytest.mark.parametrize("name", ANSWERS)
async def test_a_named_providers_answers_mean_what_its_maker_says(provider, name):
    for path, provider.status, provider.body, expected in [
        *ANSWERS[name],
        *(("/pay", 200, body, StillUnknown) for body in UNRECOGNISED),
    ]:
        got = await outcome(delivery(attempt=2), provider.url.replace("/pay", path), json=REFUND, provider=name)
        assert (got if isinstance(got, type) else (type(got), got.ref)) == expected, (path, provider.body)
        assert not isinstance(got, Happened) or got.result == provider.body


async def test_the_key_goes_where_the_provider_reads_it_and_nowhere_else(provider):
    for options in [*({"provider": name} for name in ANSWERS), {"key_header": "X-Once"}]:
        await post_once(delivery(), provider.url, json=REFUND, **options)
    places = [
        [name for name, value in {**sent, **json.loads(body)}.items() if value == "k-1"] for sent, body in provider.seen
    ]
    assert places == [
        ["Idempotency-Key"],
        ["Idempotency-Key"],
        ["idempotency_key"],
        ["PayPal-Request-Id"],
        ["X-Once"],
    ]
    assert "idempotency_key" not in REFUND


async def test_a_failure_is_told_in_the_providers_words_without_secrets(provider):
    options = {"headers": {"X-API-Key": "hush-hush-hush"}}
    provider.body = {"pspReference": "x", "resultCode": "Refused", "refusalReason": "Expired\nCard hush-hush-hush"}
    reason = (await post_once(delivery(), provider.url, provider="adyen", **options)).reason
    assert reason.startswith('Adyen says "Refused": Expired Card') and "hush" not in reason
    provider.status = 422
    for name, provider.body in [
        ("square", {"errors": [{"code": "X", "detail": "Too much"}]}),
        ("paypal", {"message": "It failed.", "details": [{"issue": "X", "description": "Too much"}]}),
    ]:
        with pytest.raises(Refused, match="422: Too much"):
            await post_once(delivery(), provider.url, provider=name)


async def test_succeeded_decides_what_is_neither_failed_nor_pending(provider):
    options = {"succeeded": lambda body: body.get("status") in ("requires_capture", "rejected", "pending")}
    for status, unnamed, named in [
        ("requires_capture", dict, Happened),
        ("rejected", dict, Happened),
        ("pending", type, Pending),
        ("succeeded", type, type),
    ]:
        provider.body = {"id": "x", "status": status}
        assert type(await outcome(delivery(), provider.url, **options)) is unnamed
        assert type(await outcome(delivery(), provider.url, provider="stripe", **options)) is named


async def test_with_no_provider_what_looks_like_a_refusal_is_doubt_and_the_rest_is_a_success(provider):
    for provider.body in [
        {"status": "DECLINED"},
        {"resultCode": "Refused"},
        {"resultCode": "Cancelled"},
        square("refund", "REJECTED"),
        order("DECLINED"),
        {"batch_header": {"batch_status": "DENIED"}},
        {"ok": False},
        {"errors": [{"message": "No"}]},
        "DECLINED: no funds",
        {"Success": False},
        {"data": {"success": False}},
        {"data": {"refundCreate": {"userErrors": [{"message": "No"}]}}},
        {"status": "PAYMENT_DECLINED"},
        "TOKEN=1&ACK=Failure",
        square("refund", "PENDING"),
        {"resultCode": "Received"},
    ]:
        assert await outcome(delivery(), provider.url) is StillUnknown, provider.body
    for provider.body in [
        {"id": 7, "error": None, "errors": [], "note": "declined", "failed": 0},
        {"status": "succeeded", "charges": [{"status": "failed"}, {"status": "succeeded"}]},
        {"id": 7, "metadata": {"status": "rejected"}},
        {"order": {"status": "cancelled"}},
        {"result": "NO_ERROR", "data": {"userErrors": []}},
    ]:
        assert await outcome(delivery(), provider.url) == provider.body
