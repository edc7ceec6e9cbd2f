"""Numbers committed events, and wakes the streams that follow them."""

import asyncio
from collections.abc import AsyncGenerator, Sequence

from remit.core.logs import describe, log
from remit.ledger.store import feed
from remit.ledger.store.feed import FeedEvent, FeedFact
from remit.postgres.database import Database

_POLL_SECONDS = 0.2


class Feed:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._head = 0
        self._moved = asyncio.Event()

    async def run(self) -> None:
        failing = False
        while True:
            busy = False
            try:
                busy = await feed.number(self._db)
                # Read back, not counted here: another server may have done the numbering.
                if (head := await feed.head(self._db)) != self._head:
                    self._head, moved, self._moved = head, self._moved, asyncio.Event()
                    moved.set()
                failing = False
            except Exception as error:
                if not failing:
                    log.warning("feed_stalled", error=describe(error))
                failing = True
            await asyncio.sleep(_POLL_SECONDS / 10 if busy else _POLL_SECONDS)

    async def follow(self, position: int, *, facts: bool) -> AsyncGenerator[Sequence[tuple[int, FeedEvent | FeedFact]]]:
        while True:
            moved = self._moved
            if batch := await feed.after(self._db, position, facts):
                position = batch[-1][0]
                yield batch
            if len(batch) < feed.BATCH:
                await moved.wait()
