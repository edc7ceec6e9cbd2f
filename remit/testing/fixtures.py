"""Fixtures for pytest-asyncio. Add `pytest_plugins = ["remit.testing.fixtures"]` to `conftest.py`."""

import asyncio
from collections.abc import AsyncIterator, Iterator

import pytest
import pytest_asyncio

from remit.local import Services
from remit.local.scratch import ScratchServices
from remit.testing.stack import Stack, open_stack


@pytest.fixture(scope="session")
def _remit_schedules() -> bool:
    """An application's tests may use Temporal's schedules. Remit's own override this."""
    return True


@pytest.fixture(scope="session")
def remit_services(_remit_schedules: bool) -> Iterator[Services]:
    """Embedded Temporal and Postgres, started once. They use a loop of their own, so tests may use any."""
    loop, services = asyncio.new_event_loop(), ScratchServices(schedules=_remit_schedules)
    try:
        loop.run_until_complete(services.__aenter__())
        try:
            yield services
        finally:
            loop.run_until_complete(services.__aexit__(None, None, None))
    finally:
        loop.close()


@pytest_asyncio.fixture
async def stack(remit_services: Services) -> AsyncIterator[Stack]:
    async with open_stack(remit_services) as opened:
        yield opened
