"""One POST under an `Idempotency-Key`, its answer sorted into done, certainly not done, or in doubt.

When an answer could mean either, it counts as doubt: a wrong "not done" frees the key, and the money moves twice.
"""

import asyncio
import json as jsonlib
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from types import SimpleNamespace

import aiohttp

from remit.core.context import Delivery
from remit.core.data import Json, clip, well_formed, well_formed_json
from remit.core.redaction import redact, secrets_of
from remit.core.retry_after import retry_after
from remit.errors import RemitError
from remit.ledger.answers import Refused, StillUnknown, TryLater

_MAX_ANSWER_BYTES = 1024 * 1024
_UNREADABLE = object()
_TOO_LATE = "By this machine's clock, the attempt's deadline passed before anything was sent."
_UNSAFE_IN_HEADER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f\ud800-\udfff]")


class InDoubt(RemitError):
    """The request may have been carried out. Sending it again under the same key may tell."""


def _status(body: Json) -> str:
    return str(body.get("status", "")).lower() if isinstance(body, dict) else ""


def _says_pending(body: Json) -> bool:
    waiting = ("pending", "processing", "requires_action", "requires_confirmation", "requires_payment_method")
    return _status(body) in waiting


def _says_cancelled(body: Json) -> bool:
    return _status(body) in ("canceled", "cancelled")


def _says_failed(body: Json) -> bool:
    return _status(body) == "failed" or (_says_cancelled(body) and body.get("object") == "refund")


async def post_once(
    delivery: Delivery,
    url: str,
    *,
    json: Json = None,
    data: Mapping[str, str | int] | str | bytes | None = None,
    headers: Mapping[str, str] | None = None,
    pending: Callable[[Json], bool] | None = _says_pending,
    failed: Callable[[Json], bool] | None = _says_failed,
) -> Json:
    """POST once under the delivery's key. An effect should return what this returns, and let its exceptions pass.

    The result is the answer's body, or `StillUnknown` when sending again cannot settle the doubt. It raises
    `Refused` or `TryLater` when this attempt certainly did nothing, and another exception when it may have acted.

    Give the body as `json`, or as `data` (a mapping goes as a form), and credentials in `headers`. `pending` and
    `failed` judge the body of a 2xx answer, by Stripe's `status` values unless replaced; `None` means never.
    Pass your own `pending` if a 202 is final, and your own `failed` if "canceled" is the outcome you asked for.
    """
    sending = _headers(delivery, headers or {})
    answer = await _send(delivery, url, json, data, sending)
    if not 200 <= answer.status < 300:
        return _judge_error(answer, delivery, _describe(answer, url, sending))

    body = answer.body
    if body is _UNREADABLE:
        # A proxy's own page, or an answer that may have said "pending".
        reason = f"The provider answered {answer.status}, but not with JSON or plain text of at most 1 MiB."
        if answer.replayed:
            return StillUnknown(reason)
        raise InDoubt(reason)
    if failed is not None and failed(body):
        raise Refused(f"{_describe(answer, url, sending)} It reports that the request failed.")
    if (pending is not None and pending(body)) or (pending is _says_pending and answer.status == 202):
        return StillUnknown("The provider has accepted the request but not finished it.")
    if failed is _says_failed and _says_cancelled(body):
        return StillUnknown('The provider says "canceled": a success for a cancellation, a failure for anything else.')
    return body


@dataclass(frozen=True)
class _Answer:
    status: int
    headers: Mapping[str, str]
    text: str
    body: Json

    def flag(self, name: str) -> bool | None:
        return {"true": True, "false": False}.get(self.headers.get(name, "").lower())

    @property
    def replayed(self) -> bool:
        return bool(self.flag("Idempotent-Replayed") or self.flag("Idempotency-Replayed"))


def _judge_error(answer: _Answer, delivery: Delivery, said: str) -> StillUnknown:
    status, advice = answer.status, answer.flag("Stripe-Should-Retry")
    may_change = not answer.replayed if advice is None else advice

    if status in (307, 308):
        raise Refused(f"{said} Redirects are not followed; use the address that it points to.")
    if status < 400:
        # A 303, and by habit a 302, is how some servers say "done, look there".
        return StillUnknown(f"{said} Redirects are not followed, and this one may come after the work was done.")
    # 409: an earlier send may be running. 408, 499: a proxy may have given up after forwarding. 424: so may Stripe.
    if status >= 500 or status in (408, 409, 424, 499):
        if may_change:
            raise InDoubt(said)
        return StillUnknown(f"{said} Sending again would get the same answer.")
    if status in (400, 422) and _may_be_key_reuse(answer, delivery):
        return StillUnknown(f"{said} The key may have been used already, with other parameters.")
    if advice or (status in (425, 429) and may_change):
        raise TryLater(said, after=retry_after(answer.headers))
    raise Refused(said)


def _may_be_key_reuse(answer: _Answer, delivery: Delivery) -> bool:
    text = answer.text.lower()
    if "idempotency_error" in text:
        return True
    if "idempoten" in text:
        return answer.status == 422 or "missing" not in text
    # The IETF draft gives 422 to a changed payload, and many APIs give it to a plain validation error.
    return answer.status == 422 and (delivery.attempt > 1 or not isinstance(answer.body, dict))


def _headers(delivery: Delivery, given: Mapping[str, str]) -> dict[str, str]:
    key = delivery.idempotency_key
    for name, value in given.items():
        if not isinstance(value, str) or _UNSAFE_IN_HEADER.search(name + value):
            raise Refused("Nothing was sent: a header is not text, or holds a line break or control character.")
        # The quoted form is the one that the IETF draft prescribes; Stripe takes the bare one.
        if name.lower() == "idempotency-key" and value not in (key, f'"{key}"'):
            raise Refused("Nothing was sent: post_once sets the Idempotency-Key header itself, so leave it out.")
    if any(name.lower() == "idempotency-key" for name in given):
        return dict(given)
    return {**given, "Idempotency-Key": key}


@dataclass
class _Progress:
    deadline: datetime
    sent: bool = False


async def _before_first_byte(_session: object, context: SimpleNamespace, _params: object) -> None:
    progress: _Progress = context.trace_request_ctx
    # Connecting took time, and a process that was frozen meanwhile gets here before its timer fires.
    if datetime.now(UTC) >= progress.deadline:
        raise TimeoutError
    progress.sent = True


_TRACE = aiohttp.TraceConfig()
_TRACE.on_request_headers_sent.append(_before_first_byte)


async def _send(delivery: Delivery, url: str, json: Json, data: object, headers: Mapping[str, str]) -> _Answer:
    seconds = (delivery.deadline - datetime.now(UTC)).total_seconds()
    if seconds <= 0:
        raise TryLater(_TOO_LATE)
    progress = _Progress(delivery.deadline)
    try:
        # A connection of its own: a pooled one that the provider had just closed would turn "never sent" into doubt.
        # aiohttp shares one SSL context between sessions, and never repeats a POST.
        async with (
            asyncio.timeout(seconds),
            aiohttp.ClientSession(
                timeout=aiohttp.ClientTimeout(), cookie_jar=aiohttp.DummyCookieJar(), trace_configs=[_TRACE]
            ) as session,
            session.post(
                url, json=json, data=data, headers=headers, allow_redirects=False, trace_request_ctx=progress
            ) as response,
        ):
            return await _read(response)
    except Exception as error:
        # The library's messages quote the URL and the headers, so only the kind of error is passed on.
        kind = type(error).__name__
        if progress.sent:
            raise InDoubt(f"The request was sent, but no whole answer came back ({kind}).") from None
        if isinstance(error, TimeoutError):
            raise TryLater(_TOO_LATE) from None
        if isinstance(error, aiohttp.ClientConnectionError | OSError):
            raise TryLater(f"The provider could not be reached, so nothing was sent ({kind}).") from None
        raise Refused(f"Nothing was sent: the URL, headers or body given to post_once are invalid ({kind}).") from None


async def _read(response: aiohttp.ClientResponse) -> _Answer:
    raw = bytearray()
    async for chunk in response.content.iter_any():
        raw += chunk
        if len(raw) > _MAX_ANSWER_BYTES:
            return _Answer(response.status, response.headers, "", _UNREADABLE)
    text = raw.decode("utf-8-sig", "replace")
    try:
        body = well_formed_json(jsonlib.loads(text)) if text.strip() else None
    except (ValueError, RecursionError):
        body = text if response.content_type == "text/plain" and text.lstrip()[0] not in "{<" else _UNREADABLE
    return _Answer(response.status, response.headers, text, body)


def _describe(answer: _Answer, url: str, headers: Mapping[str, str]) -> str:
    """The status and the provider's own explanation, fit to show to a model."""
    body = answer.body
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    if isinstance(body, dict):
        names = ("message", "detail", "title", "error", "failure_reason", "code")
        body = next((body[name] for name in names if isinstance(body.get(name), str)), None)
    # A 401 tends to quote part of the credential, which no search for the whole would find.
    if not isinstance(body, str) or not body.strip() or answer.status == 401:
        return f"The provider answered {answer.status}."
    body = redact(body, secrets_of(url, headers))
    words = re.sub(r"[\s\x00-\x1f\x7f-\x9f]+", " ", well_formed(body)).strip(" .")
    return f"The provider answered {answer.status}: {clip(words, 300)}."
