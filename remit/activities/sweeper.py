"""The sweeper: whatever Postgres says is due gets a workflow, even after Temporal has lost everything."""

import asyncio
from contextlib import suppress

from temporalio.client import Client
from temporalio.service import RPCError

from remit.activities.runtime import Runtime
from remit.core import ids
from remit.core.logs import describe, log
from remit.errors import Unavailable
from remit.ledger.store import attempts
from remit.ledger.store.operations import DUE_CHANNEL
from remit.postgres.database import Listener
from remit.workflows.labels import code

_BATCH = 50
_POLL_SECONDS = 1


class Sweeper:
    def __init__(self, rt: Runtime, temporal: Client) -> None:
        self._rt, self._temporal = rt, temporal

    async def wake(self, operation_id: str, key: str) -> None:
        """Start or signal the Operation workflow. If that fails, the operation is still due and is swept again."""
        try:
            await self._temporal.start_workflow(
                "Operation",
                {"id": operation_id},
                id=ids.operation_workflow(operation_id),
                task_queue=self._rt.team.task_queue,
                start_signal="wake",
                static_summary=code(key),
            )
        except RPCError as error:
            log.warning("wake_failed", operation=operation_id, error=describe(error))

    async def run(self) -> None:
        due, listener = asyncio.Event(), Listener(self._rt.db)
        try:
            while True:
                try:
                    async with listener.listen(DUE_CHANNEL, lambda _: due.set()):
                        await self._sweep(due, listener)
                except Exception as error:
                    # The sweeper is the last resort, so nothing may end it.
                    log.warning("sweep_failed", error=str(error) if isinstance(error, Unavailable) else describe(error))
                    await asyncio.sleep(_POLL_SECONDS)
        finally:
            listener.close()

    async def _sweep(self, due: asyncio.Event, listener: Listener) -> None:
        while True:
            due.clear()
            rows = await attempts.overdue(self._rt.db, self._rt.team.name, _BATCH)
            await asyncio.gather(*(self.wake(row["id"], row["key"]) for row in rows))
            if len(rows) < _BATCH:
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS):
                        await due.wait()
                await listener.revive()
