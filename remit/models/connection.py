"""One pooled `openai` client. This module is slow to import, so `Endpoints` loads it in a thread."""

import asyncio
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress

import aiohttp
import httpx2
import openai

from remit.models.address import Address
from remit.models.failures import Failure, Rejection
from remit.models.wire import decode

MAX_ANSWER_BYTES = 128 * 2**20
_CONNECT_SECONDS = 10
_BROKEN = (openai.APIConnectionError, httpx2.HTTPError, aiohttp.ClientError, OSError)


class Connection:
    def __init__(self, address: Address, api_key: str) -> None:
        self._query = f"?{address.query}" if address.query else ""
        self._url = address.url
        self._headers: dict[str, str | openai.Omit] = {}
        if address.basic_auth:
            self._headers["Authorization"] = f"Basic {address.basic_auth}"
        elif not api_key:
            self._headers["Authorization"] = openai.omit
        if address.azure and api_key:
            self._headers["api-key"] = api_key
        # httpx2's own pool scans every connection for every request; aiohttp's does not. To it, 0 is no limit.
        limits = httpx2.Limits(max_connections=0, keepalive_expiry=30)
        self._client = openai.AsyncOpenAI(
            base_url=address.url,
            api_key=api_key or "unused",
            max_retries=0,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(limits=limits, follow_redirects=False),
        )

    async def post(self, path: str, body: bytes, headers: Mapping[str, str]) -> AsyncGenerator[bytes]:
        """The answer's bytes as they arrive. Raw on both sides: the client's typed layer costs more than the rest."""
        try:
            response = await self._client.post(
                f"{self._url}/{path}{self._query}",
                cast_to=httpx2.Response,
                content=body,
                options={"headers": {**self._headers, **headers}},
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
        except openai.APIStatusError as error:
            rejected = error.response
            raise Rejection(rejected.status_code, decode(rejected.content), rejected.headers) from None
        except _BROKEN as error:
            way_out = "Check that the server is running, and the Model's base_url or OPENAI_BASE_URL."
            raise Failure(f"could not be reached: {_reason(error)}", way_out, retryable=True) from None
        assert isinstance(response, httpx2.Response)
        size = 0
        try:
            async for chunk in response.aiter_bytes():
                if (size := size + len(chunk)) > MAX_ANSWER_BYTES:
                    cause = f"sent more than {MAX_ANSWER_BYTES // 2**20} MiB"
                    raise Failure(cause, "Set the Model's max_output_tokens.", billed=True)
                yield chunk
        except _BROKEN:
            way_out = "Try again later, or give the Model a fallback."
            raise Failure("broke off before the end of its answer", way_out, retryable=True, billed=True) from None
        finally:
            with suppress(*_BROKEN):
                await response.aclose()

    async def close(self) -> None:
        await self._client.close()


def _reason(error: BaseException) -> str:
    while error.__cause__ is not None:
        error = error.__cause__
    if isinstance(error, ConnectionRefusedError):
        return "connection refused"
    if isinstance(error, TimeoutError | asyncio.CancelledError):
        return f"no connection within {_CONNECT_SECONDS} s"
    return str(error) or type(error).__name__
