"""Servers and databases for tests, evals and drills, which make hundreds of ledgers and keep none."""

import secrets
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Self
from urllib.parse import urlsplit

from remit.local.services import Services
from remit.postgres.database import Database
from remit.postgres.schema import migrate, scratch_database
from remit.postgres.url import with_database

_TEMPLATE = "remit_template"
_ONE_PARTITION = {"matching.numTaskqueueReadPartitions": 1, "matching.numTaskqueueWritePartitions": 1}
_NO_SCHEDULES = {"worker.perNamespaceWorkerCount": 0}


class ScratchServices(Services):
    """Commits do not wait for the disk, logging in is cheap, and the migrations run once.

    Remit uses none of Temporal's `schedules`, whose worker in each namespace goes on polling after the run has ended.
    """

    def __init__(self, *, schedules: bool = False) -> None:
        super().__init__()
        self.postgres.flushes = self.temporal.flushes = False
        self.temporal.dynamic_config = _ONE_PARTITION | ({} if schedules else _NO_SCHEDULES)

    async def __aenter__(self) -> Self:
        await super().__aenter__()
        try:
            await _prepare(self.database_url)
        except BaseException:
            await self.__aexit__()
            raise
        return self


async def _prepare(server_url: str) -> None:
    async with Database(server_url, pool_size=1) as server:
        # The password is 192 random bits, so stretching it adds nothing. Postgres 15 has no such setting.
        await server.execute(
            f"""select set_config(name, '1', true) from pg_settings where name = 'scram_iterations';
                alter role current_user password '{urlsplit(server_url).password}'"""
        )
        await server.administer(f"create database {_TEMPLATE}")
        async with Database(with_database(server_url, _TEMPLATE), pool_size=1) as template:
            await migrate(template)


def new_ledger(services: Services) -> AbstractAsyncContextManager[str]:
    """The URL of a new, migrated database, dropped afterwards."""
    return (_copied if isinstance(services, ScratchServices) else scratch_database)(services.database_url)


@asynccontextmanager
async def _copied(server_url: str) -> AsyncIterator[str]:
    name = f"remit_scratch_{secrets.token_hex(6)}"
    url = with_database(server_url, name)
    async with Database(server_url, pool_size=1) as server:
        await server.administer(f"create database {name} template {_TEMPLATE}")
        try:
            # Idempotency keys come from this id, and a provider must not take one ledger's for another's.
            async with Database(url, pool_size=1) as db:
                await db.execute("update remit.installation set id = default")
            yield url
        finally:
            await server.administer(f"drop database {name} with (force)")
