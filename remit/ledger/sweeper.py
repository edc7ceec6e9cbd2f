"""The sweeper: whatever Postgres says is due gets woken, even after its scheduler has lost everything."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from remit.core.logs import describe, log
from remit.errors import Unavailable
from remit.ledger.sender import Wake
from remit.ledger.store import schedule
from remit.ledger.store.operations import DUE_CHANNEL
from remit.postgres.database import Database, Listener

_POLL_SECONDS = 1
_SOONEST_SECONDS = 0.02


async def sweep(db: Database, team: str, wake: Wake, busy: Collection[str]) -> None:
    """Runs until it is cancelled. `busy` names the effects for which this process has no room just now."""
    due, listener = asyncio.Event(), Listener(db)
    try:
        while True:
            try:
                async with listener.listen(DUE_CHANNEL, lambda _: due.set()):
                    pause: float = _POLL_SECONDS
                    while True:
                        due.clear()
                        offer = await schedule.offer(db, team, busy)
                        await asyncio.gather(*(wake(*each) for each in offer.fresh))
                        # While a backlog drains, look again as soon as a worker may have taken something up.
                        soon = _SOONEST_SECONDS if offer.fresh or pause == _POLL_SECONDS else pause * 1.5
                        pause = min(soon, _POLL_SECONDS / 2) if offer.more else _POLL_SECONDS
                        with suppress(TimeoutError):
                            async with asyncio.timeout(pause):
                                await due.wait()
                        await listener.revive()
            except Exception as error:
                # The sweeper is the last resort, so nothing may end it.
                log.warning("sweep_failed", error=str(error) if isinstance(error, Unavailable) else describe(error))
                await asyncio.sleep(_POLL_SECONDS)
    finally:
        listener.close()
