"""What went wrong with a model call, whether waiting can help, and what to do about it."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from remit.core.data import Json, clip
from remit.core.usage import Usage
from remit.errors import RemitError

TRY_LATER = "Try again later, or give the Model a fallback."

_TOO_LONG = re.compile(
    r"context[ _]length[ _]exceeded|exceed_context_size|request_too_large|max_tokens must be at least 1, got -"
    r"|maximum (context|prompt|model|sequence) length|(prompt|input|request|messages?) (is |are |was )?too long"
    r"|(exceed|longer than|greater than|larger than|overflow).{0,60}context[ _-](length|window|size|limit)"
    r"|context[ _-](length|window|size|limit).{0,60}(exceed|is only|overflow|too small)"
    r"|input token count.{0,40}exceeds|input tokens exceed|reduce the length of the (messages|input|prompt)"
    r"|too many (input |prompt )?tokens(?!,? (per|please wait))|`inputs` (tokens|must have less)"
    r"|exceeded model token limit|range of input length",
    re.IGNORECASE,
)
_OUT_OF_CREDIT = re.compile("quota|billing|credit|insufficient_(funds|balance)|spend_limit", re.IGNORECASE)
_FILTERED = re.compile("content_filter|content_policy_violation|ResponsibleAIPolicyViolation")
_BAD_CALL = re.compile(
    "tool_use_failed|output_parse_failed"  # Groq
    "|error parsing tool call"  # Ollama
    "|failed to parse (tool call|input at pos)|model produced output that does not match"  # llama.cpp
    "|malformed_function_call",  # Gemini
    re.IGNORECASE,
)
_USE_RESPONSES = re.compile(r"/responses\b|\bresponses (api|endpoint)", re.IGNORECASE)
_STATUS_OF_KIND = {
    "rate_limit": 429,
    "authentication": 401,
    "invalid_api_key": 401,
    "permission": 403,
    "not_found": 404,
    "invalid": 400,
    "badrequest": 400,
}


class ModelError(RemitError):
    """One model did not answer."""

    def __init__(
        self,
        message: str,
        *,
        retryable: bool = False,
        retry_after: float | None = None,
        too_long: bool = False,
        usage: Usage | None = None,
    ) -> None:
        super().__init__(message)
        self.retryable = retryable
        self.retry_after = retry_after
        """Seconds that the server asked for."""
        self.too_long = too_long
        """The prompt does not fit the context window."""
        self.usage = usage
        """Set when the server did work that is probably billed."""


class Failure(Exception):
    """A cause and a way out, not yet tied to a model and not yet cleared of secrets."""

    def __init__(self, cause: str, way_out: str, *, retryable: bool = False, billed: bool = False) -> None:
        super().__init__(cause)
        self.cause, self.way_out, self.retryable, self.billed = cause, way_out, retryable, billed
        self.retry_after: float | None = None
        self.too_long = False

    def error(self, subject: str, secrets: list[str], usage: Usage | None) -> ModelError:
        cause = hidden(self.cause, secrets)
        return ModelError(
            f"{one_line(subject, 200)} {one_line(cause, 400).rstrip('.')}. {self.way_out}",
            retryable=self.retryable,
            retry_after=self.retry_after,
            too_long=self.too_long,
            usage=usage,
        )


class Rejection(Failure):
    """An error in the server's own words. `status` is None when it came inside a 200."""

    def __init__(self, status: int | None, body: Json, headers: Mapping[str, str] | None = None) -> None:
        self.said, kind, code = _parts(body)
        self.words = f"{kind} {self.said}"
        self.status = status or code or next((s for k, s in _STATUS_OF_KIND.items() if k in kind.lower()), 500)
        self.filtered = bool(_FILTERED.search(kind))
        self.bad_call = bool(_BAD_CALL.search(self.words))
        """The server checked the model's tool call itself, and refused it. The request was in order."""
        self.bad_json = "json_validate_failed" in kind
        """The same, for a text answer that had a schema."""
        self.written = _failed_generation(body)
        self.wants_responses = self.status in (400, 404, 405, 422, 500) and bool(_USE_RESPONSES.search(self.said))
        cause = f"answered {status}" if status else "reported an error"
        super().__init__(f"{cause}: {self.said}" if self.said else cause, _way_out(self.status))
        self.retryable = self.status in (408, 409, 429) or self.status >= 500
        # Only the type and code count: Gemini's message for a plain rate limit also speaks of quota and billing.
        if self.status == 402 or _OUT_OF_CREDIT.search(kind):
            self.retryable, self.way_out = False, "Waiting will not help: check the account's quota and billing."
        elif self.status == 413 or (self.status != 429 and _TOO_LONG.search(self.words)):
            self.retryable, self.too_long = False, True
            self.way_out = "Set the Model's context_window to what the server allows."
        headers = headers or {}
        self.retryable = {"true": True, "false": False}.get(headers.get("x-should-retry", ""), self.retryable)
        self.retry_after = _retry_after(headers, body)


def hidden(text: str, secrets: list[str]) -> str:
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, "***")
    return text


def one_line(text: str, limit: int) -> str:
    return clip(" ".join("".join(c if c.isprintable() else " " for c in text[: limit * 4]).split()), limit)


def _way_out(status: int) -> str:
    if status in (401, 403):
        return "Check the Model's api_key, or OPENAI_API_KEY."
    if status in (404, 405) or status < 400:
        return "Check the model's name, its api, and its base_url, which usually ends in /v1."
    if status == 429:
        return "Try again later, or lower the Model's concurrency."
    if status in (408, 409) or status >= 500:
        return TRY_LATER
    return "Check that this server supports the Model's settings and the agent's tools."


def _parts(body: Json) -> tuple[str, str, int | None]:
    """The message, the machine-readable words, and any HTTP status that the body names."""
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict) and isinstance(body.get("error"), dict):
        body = body["error"]
    if not isinstance(body, dict):
        text = str(body or "")[:4000]
        return (re.sub("<[^>]*>", " ", text) if text.lstrip().startswith("<") else text), "", None
    said = str(next((body[key] for key in ("message", "error", "detail") if body.get(key)), body or ""))
    # OpenRouter says "Provider returned error", and keeps the reason here.
    if isinstance(more := body.get("metadata"), dict) and more.get("raw"):
        said = f"{said}: {more['raw']}"
    kind = " ".join(str(body[key]) for key in ("code", "type", "status", "param") if body.get(key))
    code = re.match(r"[45]\d\d\b", kind)
    return said[:4000], kind, int(code[0]) if code else None


def _failed_generation(body: Json) -> str:
    match body:
        case {"error": {"failed_generation": str(written)}}:
            return written
    return ""


def _retry_after(headers: Mapping[str, str], body: Json) -> float | None:
    in_body = re.search(r"'retryDelay': '([\d.]+)s'", str(body)[:8000])
    stated = [(headers.get("retry-after-ms"), 1000), (headers.get("retry-after"), 1), (in_body and in_body[1], 1)]
    for value, per_second in stated:
        if value and (seconds := _seconds(value, per_second)) is not None and math.isfinite(seconds):
            return max(seconds, 0.0)
    return None


def _seconds(value: str, per_second: int) -> float | None:
    try:
        return float(value) / per_second
    except ValueError:
        try:
            moment = parsedate_to_datetime(value)
        except (ValueError, OverflowError):
            return None
        return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
