"""Feeds the bytes of an answer, streamed or whole, to the reader of its API."""

import asyncio
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from typing import Protocol

from remit.core.data import Json, JsonObject
from remit.models.draft import Draft
from remit.models.failures import Failure, Rejection
from remit.models.wire import EventParser, decode

_STREAM_STARTS = (b"d", b"e", b"i", b"r", b":")
_GRACE_SECONDS = 0.5


class Reader(Protocol):
    @property
    def done(self) -> bool:
        """Whether the stream's last event has arrived."""

    def whole(self, body: JsonObject, /) -> None: ...

    def event(self, event: JsonObject, /) -> None: ...


async def read_answer(chunks: AsyncGenerator[bytes], api: Reader, draft: Draft) -> None:
    """The first byte tells JSON from an event stream: servers ignore `stream`, and mislabel what they send."""
    async with aclosing(chunks):
        first = b""
        while not first and (chunk := await anext(chunks, None)) is not None:
            first = chunk.lstrip(b"\xef\xbb\xbf \t\r\n")
        if not first.startswith(_STREAM_STARTS):
            _take(api.whole, decode(b"".join([first, *[chunk async for chunk in chunks]])), draft)
            return
        try:
            await _stream(first, chunks, api, draft)
        except Failure as failure:
            # A connection that drops after the finish reason has still delivered the answer.
            if isinstance(failure, Rejection) or draft.ending is None:
                raise


async def _stream(chunk: bytes | None, chunks: AsyncGenerator[bytes], api: Reader, draft: Draft) -> None:
    parser = EventParser()
    while chunk is not None:
        for event in parser.feed(chunk):
            _take(api.event, event, draft)
        if parser.done or api.done:
            await _drain(chunks)
            return
        chunk = await anext(chunks, None)
    for event in parser.end():
        _take(api.event, event, draft)


async def _drain(chunks: AsyncGenerator[bytes]) -> None:
    """A connection is only reused once its answer is read to the end, but some proxies never end it."""
    try:
        async with asyncio.timeout(_GRACE_SECONDS):
            async for _ in chunks:
                pass
    except TimeoutError:
        return


def _take(read: Callable[[JsonObject], None], value: Json, draft: Draft) -> None:
    try:
        read(value[0] if isinstance(value, list) else value)
    except (AttributeError, LookupError, TypeError):
        cause = f"sent something that is not a model's answer: {str(value)[:2000]!r}"
        way_out = "Check the Model's api, and its base_url, which usually ends in /v1."
        raise Failure(cause, way_out, retryable=True) from None
    draft.show()
