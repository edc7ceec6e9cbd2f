"""One pooled `openai` client. This module is slow to import, so `Endpoints` loads it in a thread."""

import time
import urllib.request
from collections.abc import AsyncGenerator, Mapping
from typing import Any

import aiohttp
import httpx2
import openai

from remit.models.address import Address
from remit.models.failures import TRY_LATER, Failure, Rejection
from remit.models.wire import decode

MAX_ANSWER_BYTES = 128 * 2**20
_MAX_ERROR_BYTES = 2**16
_CONNECT_SECONDS = 10
_STALE_SECONDS = 2
_TRUST = "Set SSL_CERT_FILE to a PEM file that holds the authority behind the server's certificate."
_BROKEN = (aiohttp.ClientError, aiohttp.http.HttpProcessingError, OSError)


class Connection:
    def __init__(self, address: Address, api_key: str) -> None:
        self._address = address
        self._headers: dict[str, str | openai.Omit] = {}
        if address.basic_auth:
            self._headers["Authorization"] = f"Basic {address.basic_auth}"
        elif not api_key:
            self._headers["Authorization"] = openai.omit
        if address.azure and api_key:
            self._headers["api-key"] = api_key
        self._client = openai.AsyncOpenAI(
            base_url=address.url, api_key=api_key or "unused", max_retries=0, http_client=_Http(address)
        )

    async def post(self, path: str, body: bytes, headers: Mapping[str, str]) -> AsyncGenerator[bytes]:
        """The answer's bytes as they arrive. Raw on both sides: the client's typed layer costs more than the rest."""
        query = f"?{self._address.query}" if self._address.query else ""
        try:
            response = await self._client.post(
                f"{self._address.url}/{path}{query}",
                cast_to=httpx2.Response,
                content=body,
                options={"headers": {**self._headers, **headers}},
                stream=True,
                stream_cls=openai.AsyncStream[object],
            )
        except openai.APIStatusError as error:
            rejected = error.response
            raise Rejection(rejected.status_code, decode(rejected.content), rejected.headers) from None
        except openai.APIConnectionError as error:
            raise _unreachable(error.__cause__ or error) from None
        except (httpx2.InvalidURL, *_BROKEN) as error:
            raise _unreachable(error) from None
        assert isinstance(response, httpx2.Response)
        answer: aiohttp.ClientResponse = response.extensions["aiohttp"]
        size = 0
        try:
            while chunk := await answer.content.readany():
                if (size := size + len(chunk)) > MAX_ANSWER_BYTES:
                    cause = f"sent more than {MAX_ANSWER_BYTES // 2**20} MiB"
                    raise Failure(cause, "Set the Model's max_output_tokens.", billed=True)
                yield chunk
        except _BROKEN:
            raise Failure("broke off before the end of its answer", TRY_LATER, retryable=True, billed=True) from None
        finally:
            answer.release()

    async def close(self) -> None:
        await self._client.close()


class _Http(httpx2.AsyncClient):
    """Hands the client's requests straight to aiohttp.

    httpx2's own pool scans every connection for every request. The SDK's aiohttp adapter has no such scan, but
    keeps the cookie, redirect and header-merging layers, which are a large part of a call's CPU time.
    """

    def __init__(self, address: Address) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        try:
            self._tls = httpx2.create_ssl_context() if address.url.startswith("https:") else None
        except OSError as error:
            raise Failure(f"cannot be checked, as the trusted certificates are unreadable: {error}", _TRUST) from None
        self._proxy = _proxy_for(address)
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._answered = False

    def build_request(self, method: str, url: httpx2.URL | str, **given: Any) -> httpx2.Request:
        body = given["content"]
        extensions = {"sending": (str(url), given["headers"], body)}
        # Given a stream, a request skips the work of deriving headers that aiohttp adds anyway.
        return httpx2.Request(method, url, stream=httpx2.ByteStream(body), extensions=extensions)

    async def send(self, request: httpx2.Request, **options: Any) -> httpx2.Response:
        answer = await self._post(*request.extensions["sending"])
        self._answered = True
        if answer.status < 300:
            return httpx2.Response(
                answer.status, stream=httpx2.ByteStream(b""), request=request, extensions={"aiohttp": answer}
            )
        async with answer:
            said = b""
            while len(said) < _MAX_ERROR_BYTES and (chunk := await answer.content.readany()):
                said += chunk
        advice = [(name, value) for name, value in answer.raw_headers if b"retry" in name.lower()]
        return httpx2.Response(answer.status, headers=advice, content=said, request=request)

    async def aclose(self) -> None:
        await super().aclose()
        for session in self._sessions.values():
            await session.close()

    async def _post(self, url: str, headers: list[tuple[str, str]], body: bytes) -> aiohttp.ClientResponse:
        may_be_stale, began = self._answered, time.monotonic()
        try:
            return await self._session(pooled=True).post(url, headers=headers, data=body, allow_redirects=False)
        except (aiohttp.ServerDisconnectedError, aiohttp.ClientConnectionResetError, aiohttp.ClientOSError) as error:
            at_once = time.monotonic() - began < _STALE_SECONDS
            if isinstance(error, aiohttp.ClientConnectorError) or not (may_be_stale and at_once):
                raise
        # The server had closed the pooled connection without saying so, as llama.cpp does after every stream.
        return await self._session(pooled=False).post(url, headers=headers, data=body, allow_redirects=False)

    def _session(self, *, pooled: bool) -> aiohttp.ClientSession:
        if pooled not in self._sessions:
            self._sessions[pooled] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, force_close=not pooled, ssl=self._tls or True),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(total=None, connect=_CONNECT_SECONDS),
                proxy=self._proxy,
            )
        return self._sessions[pooled]


def _proxy_for(address: Address) -> str | None:
    """Read once: aiohttp's `trust_env` would read it in a thread for every request."""
    scheme, _, place = address.url.split("/")[:3]
    if address.host in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(place):
        return None
    proxies = urllib.request.getproxies()
    proxy = proxies.get(scheme.rstrip(":")) or proxies.get("all")
    return proxy if proxy is None or "://" in proxy else f"http://{proxy}"


def _unreachable(error: BaseException) -> Failure:
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return Failure(f"has an untrusted certificate: {error.certificate_error}", _TRUST)
    way_out = "Check that the server is running, and the Model's base_url or OPENAI_BASE_URL."
    return Failure(f"could not be reached: {_reason(error)}", way_out, retryable=True)


def _reason(error: BaseException) -> str:
    if isinstance(error, TimeoutError):
        return f"no connection within {_CONNECT_SECONDS} s"
    if isinstance(error, aiohttp.ClientResponseError):
        return error.message  # Its full text holds the URL of a proxy, with the password.
    cause = error.__cause__ or error
    return "connection refused" if isinstance(cause, ConnectionRefusedError) else str(cause) or type(cause).__name__
