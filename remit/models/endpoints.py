"""Asks one model one question, over a pooled client."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

from remit.agents.messages import Answer, Prompt
from remit.agents.model import Model
from remit.core.logs import log
from remit.core.settings import Settings
from remit.models.address import Address
from remit.models.dialect import Dialect
from remit.models.exchange import Exchange
from remit.models.failures import Failure, Rejection
from remit.models.prices import load_prices
from remit.models.route import Route, check_credentials, route_of
from remit.models.settings import check_settings, left_behind

if TYPE_CHECKING:
    from remit.models.connection import Connection


class Endpoints:
    """The model servers of one event loop. The arguments serve the Models that name no address, key or API."""

    def __init__(
        self, base_url: str | None = None, api_key: str | None = None, *, settings: Settings | None = None
    ) -> None:
        settings = settings or Settings()
        keys = (api_key, settings.openai_api_key, os.environ.get("OPENAI_API_KEY"))
        self._base_url = base_url or settings.openai_base_url or os.environ.get("OPENAI_BASE_URL")
        # Anthropic's variables are not looked up here: a test's settings name none, and it must stay on its own server.
        self._settings = replace(
            settings, openai_base_url=self._base_url, openai_api_key=next((k for k in keys if k is not None), None)
        )
        self._connections: dict[tuple[bool, Address, str], Connection] = {}
        self._connecting = asyncio.Lock()
        self._slots: defaultdict[str, _Slots] = defaultdict(_Slots)
        self._dialects: dict[tuple[str, str, str], Dialect] = {}
        self._on_responses: set[tuple[str, str]] = set()

    async def warm(self) -> None:
        """Load `openai` and the price list in a thread now, which the first `ask` would otherwise wait for."""
        await asyncio.to_thread(_load)

    async def ask(self, model: Model, prompt: Prompt, on_text: Callable[[str], None] | None = None) -> Answer:
        """One answer, streamed if `on_text` is given, or `ModelError`. Retries and fallbacks are the caller's.

        The streamed text is the answer's, unless its start turns out to have been reasoning.
        """
        try:
            route = route_of(model, self._settings)
        except Failure as failure:
            raise failure.error(f'Model "{model.name}"', [], None) from None
        exchange = Exchange(model, prompt, route, on_text)
        try:
            check_credentials(model, route)
            await self._connection(route)
            return await self._in_time(exchange)
        except Failure as failure:
            raise exchange.error(failure) from None

    async def close(self) -> None:
        async with self._connecting:
            while self._connections:
                await self._connections.popitem()[1].close()

    async def _connection(self, route: Route) -> "Connection":
        key = (route.api == "anthropic", route.address, route.api_key)
        if key not in self._connections:
            async with self._connecting:
                if key not in self._connections:
                    # Imports and the certificate store take a second or two, which would stall every other activity.
                    self._connections[key] = await asyncio.to_thread(lambda: _load()(route))
        return self._connections[key]

    async def _in_time(self, exchange: Exchange) -> Answer:
        model, gate = exchange.model, self._slots[exchange.route.address.url]
        seconds, sent = model.timeout.total_seconds(), False
        try:
            async with asyncio.timeout(seconds) as limit, gate.enter(model.concurrency):
                sent = True
                return await self._through_either_api(exchange)
        except TimeoutError:
            if not limit.expired():
                raise
            cause = f"did not finish within {seconds:g} s" if sent else f"had no free slot within {seconds:g} s"
            way_out = f"Try again later, or raise the Model's {'timeout' if sent else 'concurrency or timeout'}."
            raise Failure(cause, way_out, retryable=True, billed=sent) from None

    async def _through_either_api(self, exchange: Exchange) -> Answer:
        """Chat Completions, until the server asks for Responses."""
        model, route = exchange.model, exchange.route
        key = (route.address.url, model.name)
        # An agent whose settings need Chat Completions, and that is served there, must not be moved by another's.
        if not (route.may_switch and key in self._on_responses and not left_behind(model, "responses")):
            try:
                return await self._in_its_dialect(exchange)
            except Rejection as rejection:
                if route.api != "chat" or not rejection.wants_responses or exchange.started:
                    raise
                if not route.may_switch:
                    rejection.way_out = 'Set the Model\'s api, or REMIT_MODEL_API, to "responses", or leave both unset.'
                    raise
        exchange.route = route.to_responses()
        answer = await self._in_its_dialect(exchange)
        if key not in self._on_responses:
            self._on_responses.add(key)
            log.info("model_api_switched", model=model.name, api="responses")
        return answer

    async def _in_its_dialect(self, exchange: Exchange) -> Answer:
        route = exchange.route
        check_settings(exchange.model, route.api)
        key = (route.address.url, route.api, exchange.model.name)
        known = self._dialects.get(key)
        answer, learnt = await exchange.run(await self._connection(route), known)
        # Only when it is news: a slow call must not undo what a quicker one has learnt meanwhile.
        if learnt != known and (key not in self._dialects or learnt != exchange.first_dialect()):
            self._dialects[key] = learnt
        return answer


class _Slots:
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
