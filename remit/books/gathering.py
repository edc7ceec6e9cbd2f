"""Fetching both sides of a comparison. Long computations go to a thread, because the worker has live work too."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Sequence
from datetime import datetime
from itertools import islice
from typing import Any

from remit.books.reading import Reader
from remit.books.sides import Booked, Listed
from remit.books.store import PAGE, Books
from remit.core.context import Context
from remit.core.logs import describe
from remit.core.signature import takes_first
from remit.core.usercode import Invoker
from remit.errors import InvalidInput, Unavailable
from remit.ledger.rows import OperationRow
from remit.postgres.database import Row

MOST = 500_000
"""On each side of one comparison."""
_SILENT_SECONDS = 600


def _check_size(count: int, what: str) -> None:
    if count > MOST:
        raise InvalidInput(f"The period has over {MOST:,} {what}. Compare a shorter one.")


async def statement(
    function: Callable[..., Any], invoke: Invoker, context: Context, since: datetime, until: datetime, reader: Reader
) -> list[Listed]:
    """All of it or an error: half a statement would read as missing payments."""
    listed: list[Listed] = []
    async for page in _pages(function, invoke, [*[context] * takes_first(function, Context), since, until]):
        listed += await asyncio.to_thread(list, map(reader.entry, page))
        _check_size(len(listed), "entries at the provider")
    return listed


async def _pages(function: Callable[..., Any], invoke: Invoker, given: list[object]) -> AsyncIterator[list[object]]:
    try:
        async with asyncio.timeout(_SILENT_SECONDS):
            source = await invoke(function, *given)
            if not isinstance(source, AsyncIterable):
                # In one thread from start to end, as a database cursor may need.
                whole = await invoke(lambda: list(islice(source, MOST + 1)))
        if not isinstance(source, AsyncIterable):
            yield whole
            return
        entries = aiter(source)
        while page := await invoke(_next_page, entries):
            yield page
    except Exception as error:
        why = (
            f"It gave nothing for {_SILENT_SECONDS // 60} minutes." if type(error) is TimeoutError else describe(error)
        )
        raise Unavailable(f"The provider's statement could not be read, so nothing was compared. {why}") from None


async def _next_page(entries: AsyncIterator[object]) -> list[object]:
    page = []
    async with asyncio.timeout(_SILENT_SECONDS) as limit:
        async for entry in entries:
            page.append(entry)
            if len(page) == PAGE:
                break
            limit.reschedule(asyncio.get_running_loop().time() + _SILENT_SECONDS)
    return page


async def ledger(
    books: Books, since: datetime, until: datetime, entries: Sequence[Listed], reader: Reader
) -> Iterable[Booked]:
    """The operations of this time, and those of any other that an entry may be about."""
    found: dict[str, Booked] = {}

    def read(rows: list[Row]) -> None:
        for row in rows:
            if row["id"] not in found:
                found[row["id"]] = reader.operation(OperationRow.of(row), row["began"], row["ended"], row["failed_at"])

    async def add(pages: AsyncIterator[list[Row]]) -> None:
        async for rows in pages:
            await asyncio.to_thread(read, rows)
            _check_size(len(found), "operations")

    await add(books.around(since, until))
    refs = {op.ref for op in found.values() if op.ref and op.standing != "failed"}
    unexplained = [entry for entry in entries if entry.ref not in refs]
    await add(books.with_refs(list({entry.ref for entry in unexplained if entry.ref})))
    await add(books.under_keys(list({key for entry in unexplained for key in (entry.key, entry.old_key) if key})))
    return found.values()
