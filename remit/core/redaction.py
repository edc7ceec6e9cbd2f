"""Hiding credentials in text that others wrote, before it reaches a log, a model or an operator."""

import base64
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlsplit

_HIDDEN = "***"
_SHORTEST = 4
_LONGEST_TEXT = 4_000
_PLAIN_HEADERS = ("accept", "content-type", "idempotency-key")
_LOOKS_SECRET = re.compile(
    # A URL's user and password. The first form allows for a password with an unescaped / in it.
    r"(?<=://)[^/\s:]*:(?!\d+/)\S*(?=@)|(?<=://)[^/\s]+(?=@)"
    r"|\b[sr]k[-_][\w-]{8,}|(?<=Bearer )\S{8,}"
    r"|((?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=))('[^']*'|\"[^\"]*\"|[^\s&'\"]+)",
    re.IGNORECASE,
)


def redact(text: str, secrets: Iterable[str] = ()) -> str:
    """The first 4,000 characters of a message, without the given secrets or anything that looks like one.

    A secret of under four characters is left, since hiding it would hide parts of ordinary words.
    """
    # Longest first, or a secret that contains another would be left in part.
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST:
            text = text.replace(secret, _HIDDEN)
    # More is searched than is kept, so that the cut does not make a secret unrecognisable.
    return _LOOKS_SECRET.sub(_HIDDEN, text[: 2 * _LONGEST_TEXT])[:_LONGEST_TEXT]


def secrets_of(url: str, headers: Mapping[str, str]) -> set[str]:
    """Every part of a request's address and headers that may be a credential, in each form that a server may quote."""
    parts = urlsplit(url)
    found = {parts.username or "", parts.password or "", parts.query, parts.path}
    found.update(value for _, value in parse_qsl(parts.query))
    found.update(pair.partition("=")[2] for pair in parts.query.split("&"))
    found.update(segment for segment in parts.path.split("/") if len(segment) >= 12)
    if parts.username or parts.password:
        login = f"{unquote(parts.username or '')}:{unquote(parts.password or '')}"
        found.add(base64.b64encode(login.encode(errors="replace")).decode())
    for name, value in headers.items():
        if name.lower() in _PLAIN_HEADERS:
            continue
        found.update(re.split(r"[\s;=,]+", value))
        if value.lower().startswith("basic "):
            with suppress(ValueError):
                found.update(base64.b64decode(value[6:]).decode().split(":", 1))
    return {form for secret in found for form in (secret, unquote(secret)) if form}
