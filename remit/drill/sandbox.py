"""The providers that one run of a drill acts on, and their own record of what was applied."""

import asyncio
import inspect
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field

from remit.core.logs import describe
from remit.errors import InvalidInput


@dataclass(frozen=True, kw_only=True)
class Sandbox:
    """What a sandbox function yields, once for each run."""

    applied: Callable[[], Iterable[str] | Awaitable[Iterable[str]]] | None = None
    """Reads the provider's record: the business key of each thing applied, twice if it was applied twice."""
    env: Mapping[str, str] = field(default_factory=dict)
    """Settings for the run's workers, such as the provider's address."""
    shared: bool = False
    """All runs act on one provider. They then go one at a time, and only what each adds to the record counts."""


OpenSandbox = Callable[[str], AbstractAsyncContextManager[Sandbox]]
"""Takes the URL of the run's database."""

_SHAPE = "Write it as `@asynccontextmanager async def sandbox(database_url): ... yield Sandbox(...)`."


@asynccontextmanager
async def opened(function: OpenSandbox | None, database_url: str) -> AsyncIterator[Sandbox]:
    async with AsyncExitStack() as held:
        try:
            sandbox = await held.enter_async_context(function(database_url)) if function else Sandbox()
        except Exception as error:
            advice = _SHAPE if isinstance(error, TypeError) else "Fix it, and drill again."
            raise InvalidInput(f"The sandbox did not open ({describe(error)}). {advice}") from error
        if not isinstance(sandbox, Sandbox):
            raise InvalidInput(f"The sandbox function yielded {type(sandbox).__name__}. {_SHAPE}")
        if not all(isinstance(part, str) for pair in sandbox.env.items() for part in pair):
            raise InvalidInput("The sandbox's env holds a name or value that is not text. Wrap it in str().")
        yield sandbox


async def record_of(sandbox: Sandbox) -> Counter[str] | None:
    if sandbox.applied is None:
        return None
    try:
        # In a thread, because a blocking read would stall a provider served from this very loop.
        found = await asyncio.to_thread(sandbox.applied)
        given = await found if inspect.isawaitable(found) else found
        record = None if isinstance(given, str) or not isinstance(given, Iterable) else Counter(given)
    except Exception as error:
        raise InvalidInput(f"The sandbox's applied() failed ({describe(error)}). Fix it, and drill again.") from error
    if record is None or not all(isinstance(key, str) for key in record):
        raise InvalidInput('The sandbox\'s applied() must return a list of keys, such as ["refund:ORD-7"].')
    return record
