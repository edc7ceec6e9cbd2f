import socket
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from aiohttp import web

from remit.models import ModelError
from tests.models.wire_server import delta, error, sse, whole


async def failure(wire, *replies, **options):
    with pytest.raises(ModelError) as caught:
        await wire.ask(*replies, **options)
    assert str(caught.value).isprintable() and len(str(caught.value)) < 800
    return caught.value


@pytest.mark.parametrize("status", [307, 400, 401, 402, 403, 404, 408, 409, 422, 429, 500, 503, 529])
async def test_only_passing_trouble_is_retryable_and_the_client_never_retries(wire, status):
    got = await failure(wire, error(status, "No.", headers={"location": wire.url}))
    assert got.retryable == (status in (408, 409, 429, 500, 503, 529))
    assert (len(wire.bodies), got.usage, got.too_long) == (1, None, False)
    assert str(got).startswith(f'Model "scripted" at {wire.url} answered {status}: No. ')


@pytest.mark.parametrize(("status", "header"), [(400, "true"), (500, "false")])
async def test_x_should_retry_overrides_the_status(wire, status, header):
    assert (await failure(wire, error(status, "No.", headers={"X-Should-Retry": header}))).retryable == (
        header == "true"
    )


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"retry-after-ms": "250", "retry-after": "9"}, 0.25),
        ({"retry-after-ms": "soon", "Retry-After": "9"}, 9),
        ({"retry-after": "-1"}, 0),
        ({"retry-after": "inf"}, None),
        ({}, None),
    ],
)
async def test_the_wait_comes_from_the_most_exact_header(wire, headers, seconds):
    assert (await failure(wire, error(429, "Slow down.", headers=headers))).retry_after == seconds


async def test_the_wait_may_be_a_date(wire):
    date = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert 3000 < (await failure(wire, error(503, "Later.", headers={"retry-after": date}))).retry_after <= 3600


@pytest.mark.parametrize("fields", [{"type": "insufficient_quota"}, {"code": "billing_hard_limit_reached"}])
async def test_a_spent_quota_is_not_retried(wire, fields):
    got = await failure(wire, error(429, "No.", **fields))
    assert not got.retryable and "billing" in str(got)


async def test_a_rate_limit_that_only_speaks_of_quota_is_retried(wire):
    body = {"code": 429, "message": "Quota exceeded, check your billing.", "details": [{"retryDelay": "7s"}]}
    got = await failure(wire, web.json_response([{"error": body}], status=429))
    assert (got.retryable, got.retry_after) == (True, 7)


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (400, {"error": {"message": "Too much.", "code": "context_length_exceeded"}}),
        (400, {"object": "error", "message": "This model's maximum context length is 4096 tokens.", "code": 400}),
        (400, {"message": "max_tokens must be at least 1, got -186."}),
        (500, {"error": {"message": "request (18189 tokens) exceeds the available context size (8192 tokens)"}}),
        (400, [{"error": {"message": "The input token count (9) exceeds the maximum number of tokens allowed (8)."}}]),
        (400, {"error": {"message": "Provider returned error", "metadata": {"raw": "prompt is too long: 9 > 8"}}}),
        (400, {"error": "the input length exceeds the context length"}),
        (400, {"detail": "The decoder prompt is longer than the maximum model length of 8."}),
        (413, "Request Entity Too Large"),
        (200, {"error": {"code": 400, "message": "Your input exceeds the context window of this model."}}),
    ],
)
async def test_a_full_context_window_is_known_in_any_wording(wire, status, body):
    got = await failure(wire, web.json_response(body, status=status))
    assert (got.too_long, got.retryable) == (True, False)


async def test_a_filtered_prompt_is_a_refusal(wire):
    answer = await wire.ask(error(400, "The prompt was filtered.", code="content_filter"))
    assert (answer.ending, answer.message.text) == ("refused", "The prompt was filtered.")


@pytest.mark.parametrize(
    ("body", "retryable"),
    [
        ({"error": {"code": 502, "message": "Upstream"}}, True),
        ({"error": {"code": 402, "message": "Upstream"}}, False),
        ({"error": {"type": "invalid_request_error", "message": "Upstream"}}, False),
        ({"error": "Upstream"}, True),
        ({"choices": [{"error": {"message": "Upstream"}, "finish_reason": "error"}]}, True),
    ],
)
async def test_an_error_inside_a_200_is_an_error(wire, body, retryable):
    plain = await failure(wire, body)
    streamed = await failure(wire, sse(delta(content="Half"), body, delta("stop")), on_text=len)
    assert plain.retryable == streamed.retryable == retryable
    assert "Upstream" in str(plain) and "Upstream" in str(streamed)
    assert streamed.usage.model_calls == 1


@pytest.mark.parametrize(
    "tail", [b"", b"data: [DONE]\n\n", b'data: {"choi', b'error: {"message":"x"}\n\n', sse(delta("abort"))]
)
async def test_a_stream_needs_a_finish_reason(wire, tail):
    got = await failure(wire, sse(delta(content="Half of an"), tail), on_text=len, name="gpt-4o")
    assert got.retryable and got.usage.estimated and got.usage.usd > 0


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<html>\x1b[2JSign in\n</html>" * 999,
        b"\xff\xfe",
        b"[" * 9999,
        b"null",
        {"choices": []},
        {"choices": "x"},
        whole({"tool_calls": [7]}),
        sse(delta(content="a"), b'data: {"choices":[{"delta":{"content":"lost\n\n', delta("stop")),
    ],
    ids=lambda body: repr(body)[:30],
)
@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
async def test_what_is_not_an_answer_gives_one_line(wire, body, api):
    assert (await failure(wire, body, api=api)).retryable


async def test_an_unreachable_server_is_named_without_its_credentials(wire):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        place = f"127.0.0.1:{closed.getsockname()[1]}/v1"
        got = await failure(wire, base_url=f"http://ann:hunter22@{place}?key=opensesame")
    assert str(got).startswith(f'Model "scripted" at http://{place} could not be reached: connection refused. Check')
    assert (got.retryable, got.usage, got.__cause__) == (True, None, None)


async def test_secrets_that_a_server_echoes_are_hidden(wire):
    echo = error(401, "Bad sk-secret-1, token-abc and opensesame")
    options = {
        "api_key": "sk-secret-1",
        "headers": {"x-key": "Token token-abc"},
        "base_url": f"{wire.url}?k=opensesame",
    }
    assert "Bad ***, *** and ***" in str(await failure(wire, echo, **options))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"base_url": "localhost:8000"}, "no valid endpoint"),
        ({"base_url": "http://127.0.0.1:port"}, "no valid endpoint"),
        ({"api_key": "sk-é"}, "printable ASCII"),
        ({"headers": {"x-a": "b\r\nx-c: d"}}, "printable ASCII"),
        ({"settings": {"seed": object()}}, "JSON values"),
    ],
)
async def test_a_bad_configuration_is_refused_before_anything_is_sent(wire, options, words):
    got = await failure(wire, **options)
    assert words in str(got)
    assert (got.retryable, wire.bodies) == (False, [])
