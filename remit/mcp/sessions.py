"""A server's sessions: one for everybody or, where its headers depend on the caller, one for each customer."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator, Hashable, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace

from remit.core.context import Context, Delivery
from remit.core.logs import describe
from remit.core.signature import Function
from remit.core.usercode import Invoker
from remit.errors import InvalidInput
from remit.ledger.answers import Refused, TryLater
from remit.mcp.endpoint import Endpoint
from remit.mcp.link import Link

IDLE_SESSIONS = 64


class Sessions:
    def __init__(self, endpoint: Endpoint, headers: Function | None, start_seconds: float) -> None:
        self.endpoint = endpoint
        self.per_caller = headers is not None
        self._headers, self._start_seconds = headers, start_seconds
        self._invoke = Invoker()
        self._links: dict[Hashable, Link] = {}
        """The least recently used comes first."""
        self._users: Counter[Hashable] = Counter()
        self._closing: set[asyncio.Task[None]] = set()

    async def close(self) -> None:
        self._invoke.close()
        await asyncio.gather(*(link.close() for link in self._links.values()), *self._closing)

    @asynccontextmanager
    async def for_listing(self) -> AsyncIterator[Link]:
        """No customer is calling yet, and a function that needs one may not be able to answer."""
        endpoint = self.endpoint
        if self._headers and not endpoint.headers:
            try:
                found = await self._invoke(self._headers, Context())
                endpoint = replace(endpoint, headers={name: v for name, v in found.items() if v is not None})
            except Exception:
                pass
        async with self._using(None, endpoint) as link:
            yield link

    @asynccontextmanager
    async def of(self, caller: Context | Delivery | None) -> AsyncIterator[Link]:
        """Raises `Refused` or `TryLater` if the caller's headers cannot be had, since nothing has been sent."""
        name, endpoint = None, self.endpoint
        if self._headers is not None:
            if caller is None:
                raise InvalidInput(
                    f"{endpoint.title} has headers for each customer. Give read() ctx=, or the Delivery."
                )
            ctx = caller if isinstance(caller, Context) else _context_of(caller)
            endpoint = await self._endpoint_for(self._headers, ctx)
            # Equal headers are not enough: a server may keep state in a session. And no principal is not an identity.
            who = ctx.principal or (ctx.team, ctx.conversation_id or object())
            name = (ctx.tenant, who, frozenset(endpoint.headers.items()))
        async with self._using(name, endpoint) as link:
            yield link

    async def _endpoint_for(self, headers: Function, ctx: Context) -> Endpoint:
        title = self.endpoint.title
        try:
            async with asyncio.timeout(self._start_seconds):
                found = await self._invoke(headers, ctx)
        except (Refused, TryLater):
            raise
        except Exception as error:
            raise TryLater(f"The headers function of {title} failed. {describe(error)}") from None
        if not isinstance(found, Mapping):
            raise Refused(f"The headers function of {title} must return a dict.")
        try:
            return replace(self.endpoint, headers=dict(found))
        except InvalidInput as error:
            raise Refused(str(error)) from None

    @asynccontextmanager
    async def _using(self, name: Hashable, endpoint: Endpoint) -> AsyncIterator[Link]:
        link = self._links.pop(name) if name in self._links else Link(endpoint, self._start_seconds)
        self._links[name] = link
        self._users[name] += 1
        try:
            yield link
        finally:
            self._users -= Counter([name])
            idle = [each for each in self._links if not self._users[each]]
            for oldest in idle[:-IDLE_SESSIONS]:
                task = asyncio.create_task(self._links.pop(oldest).close())
                self._closing.add(task)
                task.add_done_callback(self._closing.discard)


def _context_of(delivery: Delivery) -> Context:
    return Context(principal=delivery.principal, tenant=delivery.tenant, params=delivery.params, deps=delivery.deps)
