"""Asks one model one question, over a pooled client."""

import asyncio
import os
import re
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from remit.agents.messages import Answer, Prompt
from remit.agents.model import Model
from remit.core.data import JsonObject, digest
from remit.core.usage import Usage
from remit.models.address import OPENAI, Address, parse
from remit.models.chat import Chat
from remit.models.dialect import Dialect
from remit.models.draft import Draft
from remit.models.failures import Failure, Rejection, one_line
from remit.models.prices import cost_at, load_prices
from remit.models.reading import read_answer
from remit.models.responses import Responses
from remit.models.wire import encode

if TYPE_CHECKING:
    from remit.models.connection import Connection

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_NEEDS_TOOLS = ("tool_choice", "parallel_tool_calls")


class Endpoints:
    """The model servers of one event loop. `base_url` and `api_key` serve the Models that name none."""

    def __init__(self, base_url: str | None = None, api_key: str | None = None) -> None:
        self._base_url, self._api_key = base_url, api_key
        self._connections: dict[tuple[Address, str], Connection] = {}
        self._connecting = asyncio.Lock()
        self._gates: defaultdict[str, _Gate] = defaultdict(_Gate)
        self._dialects: dict[tuple[str, str, str], Dialect] = {}

    async def warm(self) -> None:
        """Load `openai` and the price list in a thread now, which the first `ask` would otherwise wait for."""
        await asyncio.to_thread(_load)

    async def ask(self, model: Model, prompt: Prompt, on_text: Callable[[str], None] | None = None) -> Answer:
        """One answer, streamed if `on_text` is given, or `ModelError`. Retries and fallbacks are the caller's."""
        address = parse(model.base_url or self._base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI)
        keys = (model.api_key, self._api_key, os.environ.get("OPENAI_API_KEY"), "")
        api_key = next(key for key in keys if key is not None).strip()
        if address is None:
            way_out = "Set its base_url, or OPENAI_BASE_URL, to an address such as http://localhost:8000/v1."
            raise Failure("has no valid endpoint", way_out).error(f'Model "{model.name}"', [], None)
        draft = Draft(on_text)
        try:
            _check_credentials(model, address, api_key)
            connection = self._connections.get((address, api_key)) or await self._connect(address, api_key)
            origin = await self._in_time(connection, address, model, prompt, draft, stream=on_text is not None)
            message, ending = draft.finish(origin)
        except Failure as failure:
            usage = _usage(model, address, prompt, draft) if failure.billed or draft.started else None
            secrets = [api_key, *address.secrets, *(word for v in model.headers.values() for word in v.split()[-1:])]
            subject = f'Model "{model.name}" at {address.url}'
            raise failure.error(subject, [secret for secret in secrets if len(secret) > 5], usage) from None
        return Answer(message=message, ending=ending, usage=_usage(model, address, prompt, draft))

    async def close(self) -> None:
        async with self._connecting:
            while self._connections:
                await self._connections.popitem()[1].close()

    async def _connect(self, address: Address, api_key: str) -> "Connection":
        async with self._connecting:
            if (address, api_key) not in self._connections:
                # Imports and the certificate store take a second or two, which would stall every other activity.
                self._connections[address, api_key] = await asyncio.to_thread(lambda: _load()(address, api_key))
            return self._connections[address, api_key]

    async def _in_time(
        self, connection: "Connection", address: Address, model: Model, prompt: Prompt, draft: Draft, *, stream: bool
    ) -> str:
        seconds, sent = model.timeout.total_seconds(), False
        try:
            async with asyncio.timeout(seconds) as limit, self._gates[address.url].enter(model.concurrency):
                sent = True
                return await self._negotiate(connection, address, model, prompt, draft, stream=stream)
        except TimeoutError:
            if not limit.expired():
                raise
            cause = f"did not finish within {seconds:g} s" if sent else f"had no free slot within {seconds:g} s"
            way_out = f"Try again later, or raise the Model's {'timeout' if sent else 'concurrency or timeout'}."
            raise Failure(cause, way_out, retryable=True, billed=sent) from None

    async def _negotiate(
        self, connection: "Connection", address: Address, model: Model, prompt: Prompt, draft: Draft, *, stream: bool
    ) -> str:
        """Fill the draft, rewording a request whose form the server rejects. Gives the origin of its fields."""
        key = (address.url, model.api, model.name)
        dialect = self._dialects.get(key) or _first_dialect(model, address)
        tried = []
        while True:
            api = Chat(draft) if model.api == "chat" else Responses(draft, model.max_output_tokens)
            body = _body(api, model, prompt, dialect, stream=stream and dialect.streams)
            try:
                await read_answer(connection.post(api.path, _encoded(body), model.headers), api, draft)
            except Rejection as rejection:
                if rejection.filtered:
                    draft.ending, draft.refusal = "refused", one_line(rejection.said, 1000)
                    return dialect.origin
                tried.append(dialect)
                dialect = dialect.after(rejection, body)
                if draft.started or dialect in tried:
                    raise
            else:
                if tried or key not in self._dialects:
                    self._dialects[key] = replace(dialect, stale_extras=False)
                return dialect.origin


class _Gate:
    """Counts an endpoint's open requests. Unlike a semaphore, it lets each Model bring its own limit."""

    def __init__(self) -> None:
        self._open = 0
        self._queue = asyncio.Lock()
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def enter(self, limit: int | None) -> AsyncIterator[None]:
        if limit is not None:
            async with self._queue:
                while self._open >= limit:
                    self._freed.clear()
                    await self._freed.wait()
        self._open += 1
        try:
            yield
        finally:
            self._open -= 1
            self._freed.set()


def _load() -> "type[Connection]":
    from remit.models.connection import Connection

    load_prices()
    return Connection


def _check_credentials(model: Model, address: Address, api_key: str) -> None:
    if address.openai and not api_key and not model.headers:
        raise Failure("needs an API key", "Set OPENAI_API_KEY, or set OPENAI_BASE_URL to another server.")
    for name, value in (("Authorization", api_key), *model.headers.items()):
        if not (_HEADER_NAME.fullmatch(name) and value.isascii() and value.isprintable()):
            raise Failure(f'cannot be sent the header "{name}"', "Keep API keys and headers to printable ASCII.")


def _first_dialect(model: Model, address: Address) -> Dialect:
    openai = address.openai or address.azure
    origin = digest(model.api, address.host, model.name)[:12]
    return Dialect(origin=origin, openai=openai, limit_field="max_completion_tokens" if openai else "max_tokens")


def _body(api: Chat | Responses, model: Model, prompt: Prompt, dialect: Dialect, *, stream: bool) -> JsonObject:
    """Settings win over Remit's choices, and a setting of None removes the field."""
    body = api.request(model, prompt, dialect, stream)
    for name, value in model.settings.items():
        if value is None or (name in _NEEDS_TOOLS and not prompt.tools) or (name == "stream_options" and not stream):
            body.pop(name, None)
        elif isinstance(value, dict) and name == "text":
            body[name] = body.get(name, {}) | value
        elif isinstance(value, list) and name in ("include", "tools"):
            body[name] = body.get(name, []) + value
        elif name != "stream":
            body[name] = value
    if stream:
        body["stream"] = True
    return body


def _encoded(body: JsonObject) -> bytes:
    try:
        return encode(body)
    except (TypeError, ValueError) as error:
        raise Failure(f"cannot be sent this request: {error}", "Keep the Model's settings to JSON values.") from None


def _usage(model: Model, address: Address, prompt: Prompt, draft: Draft) -> Usage:
    read, written, cached, estimated = draft.tokens(prompt)
    return Usage(
        model_calls=1,
        input_tokens=read,
        cached_tokens=cached,
        output_tokens=written,
        usd=cost_at(model, address.url, read, written, cached),
        estimated=estimated,
    )
