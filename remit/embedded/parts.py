"""What an open `Ledger` is made of: a worker's own sender and sweeper, with timers where a worker has workflows."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from remit.agents.mounting import mounted
from remit.agents.team import Roster, Team
from remit.core import ids, limits, logs
from remit.core.context import Context
from remit.core.settings import Settings
from remit.errors import InvalidInput
from remit.ledger.catalog import Catalog
from remit.ledger.operator import Operator
from remit.ledger.outcomes import Outcome, refusal
from remit.ledger.proposing import Proposer
from remit.ledger.requester import Requester, as_arguments, direct_id, no_tenant
from remit.ledger.sender import Sender
from remit.ledger.store.queries import requests_of
from remit.ledger.store.requests import Caller
from remit.ledger.sweeper import sweeping
from remit.postgres import schema
from remit.postgres.database import Database
from remit.store import catalogs

_TIMER_SECONDS = 2
"""A longer wait is left to the sweeper."""


class Parts:
    def __init__(self, team: Team, db: Database, deps: object) -> None:
        self.team, self.db, self.deps = team, db, deps
        self.loop = asyncio.get_running_loop()
        self.catalog = Catalog(team.name, Roster.of(team).writes, team.params)
        self.catalog.deps = deps
        self.sender = Sender(db, self.catalog, self.wake)
        self.requester = Requester(db, self.catalog, self.sender)
        self.operator = Operator(db)
        self._waking: set[asyncio.Task[None]] = set()
        self._closing = False

    def context(
        self, *, principal: str | None = None, tenant: str | None = None, thread_id: str | None = None
    ) -> Context:
        if tenant is None and self.team.require_tenant:
            raise no_tenant(self.team.name)
        return Context(
            principal=limits.check_principal(principal),
            tenant=limits.check_tenant(tenant),
            team=self.team.name,
            conversation_id=None if thread_id is None else limits.check_id("thread_id", thread_id),
            params=self.team.params,
            deps=self.deps,
        )

    async def request(
        self,
        effect: str,
        arguments: Mapping[str, object],
        *,
        principal: str | None = None,
        tenant: str | None = None,
        request_id: str | None = None,
        thread_id: str | None = None,
        asked_by: str | None = None,
    ) -> Outcome:
        write, team = self.catalog.write(effect), self.team.name
        context = self.context(principal=principal, tenant=tenant, thread_id=thread_id)
        try:
            given = as_arguments(arguments)
        except InvalidInput as error:
            return refusal(str(error))
        caller = Caller(
            id=secrets.token_hex(12)
            if request_id is None
            else direct_id(team, effect, given, principal, tenant, limits.check_id("request_id", request_id)),
            name=effect,
            run_id=f"request:{team}" if asked_by is None else requests_of(asked_by),
            thread=None if thread_id is None else ids.conversation_key(team, thread_id, tenant),
            conversation_id=thread_id,
            tenant=tenant,
            wait=write.wait,
        )
        return await self.requester.ask(caller, Proposer(self.catalog, context), write, given, fresh=request_id is None)

    async def wake(self, operation_id: str, _key: str) -> None:
        if not self._closing:
            task = asyncio.create_task(self._follow(operation_id))
            self._waking.add(task)
            task.add_done_callback(self._forget)

    async def _follow(self, operation_id: str) -> None:
        while True:
            progress = await self.sender.advance(operation_id)
            if progress.settled or progress.seconds is None or progress.seconds > _TIMER_SECONDS:
                return
            await asyncio.sleep(max(progress.seconds, 0.01))

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._waking.discard(task)
        # The sender has logged it, and the operation is still due.
        if not task.cancelled():
            task.exception()

    async def close(self, seconds: float) -> None:
        self._closing = True
        for task in self._waking:
            task.cancel()
        await self.sender.drain(seconds)
        self.catalog.close()


@asynccontextmanager
async def opened(team: Team, database_url: str | None, *, advance: bool) -> AsyncIterator[Parts]:
    settings = Settings.load()
    logs.configure(settings)
    async with AsyncExitStack() as stack:
        db = await stack.enter_async_context(
            Database(database_url or settings.database_url, pool_size=settings.pool_size)
        )
        await schema.check(db)
        deps = await stack.enter_async_context(team.lifespan()) if team.lifespan else None
        parts = Parts(await mounted(team, stack), db, deps)
        stack.push_async_callback(parts.close, settings.shutdown_seconds)
        if advance:
            await catalogs.publish(db, team.name, parts.catalog.writes)
            await stack.enter_async_context(sweeping(db, parts.catalog, settings, parts.wake, parts.sender.busy))
        yield parts
