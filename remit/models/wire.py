"""JSON and server-sent events, as servers really write them."""

import json

from pydantic_core import from_json, to_json

from remit.core.data import Json, JsonObject, well_formed


def encode(body: JsonObject) -> bytes:
    try:
        return to_json(body)
    except ValueError:
        return well_formed(json.dumps(body, ensure_ascii=False)).encode()


def decode(data: bytes) -> Json:
    """The JSON value, or the text when it is not JSON. Strings may hold lone surrogates."""
    try:
        return from_json(data, allow_inf_nan=False)
    except ValueError:
        text = data.decode("utf-8-sig", "replace")
    try:
        return json.loads(text, strict=False, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return text


def mend(text: str) -> str:
    """Join surrogate pairs that arrived in two chunks, and replace the halves left alone."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


class EventParser:
    """Turns the bytes of an event stream, cut anywhere, into decoded payloads."""

    def __init__(self) -> None:
        self._line: list[bytes] = []
        self._data = b""
        self.done = False

    def feed(self, chunk: bytes) -> list[Json]:
        self._line.append(chunk)
        if b"\n" not in chunk and b"\r" not in chunk:
            return []
        lines = b"".join(self._line).splitlines(keepends=True)
        # A carriage return at the very end may be the first half of a line break.
        self._line = [] if lines[-1].endswith(b"\n") else [lines.pop()]
        return [event for line in lines if (event := self._take(line.rstrip(b"\r\n"))) is not None]

    def end(self) -> list[Json]:
        return self.feed(b"\n")

    def _take(self, line: bytes) -> Json:
        if not line:
            garbled, self._data = self._data, b""
            return garbled.decode(errors="replace") if garbled.strip() else None
        field, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
        if field == b"error":  # llama.cpp
            return {"error": decode(value)}
        if field != b"data":
            return None
        if value.strip() == b"[DONE]":
            self.done = True
            return None
        # An event is taken as soon as it parses, since some servers leave out the blank line after it.
        self._data += value
        event = decode(self._data) if value.rstrip().endswith((b"}", b"]", b"null")) else ""
        if isinstance(event, str):
            return None
        self._data = b""
        return event
