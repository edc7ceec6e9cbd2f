from contextlib import AsyncExitStack

import pytest_asyncio

from remit import Ledger, Team, connect
from remit.local.scratch import new_ledger


@pytest_asyncio.fixture
async def url(remit_services):
    async with new_ledger(remit_services) as url:
        yield url


@pytest_asyncio.fixture
async def ops(url):
    """A client for an operator's acts, which need no Temporal."""
    async with connect(database_url=url) as client:
        yield client


@pytest_asyncio.fixture
async def open_ledger(url, monkeypatch):
    monkeypatch.setenv("REMIT_SHUTDOWN_SECONDS", "0")
    monkeypatch.setenv("REMIT_LOG_LEVEL", "warning")
    async with AsyncExitStack() as stack:
        yield lambda *effects, advance=True, **options: stack.enter_async_context(
            Ledger(Team(name="shop", effects=effects, **options), database_url=url, advance=advance)
        )
