"""What the commands share at run time: the event loop, signals, workers, and finding out that there are none."""

import asyncio
import logging
import signal
import threading
import time
from collections.abc import AsyncIterator, Awaitable, Coroutine, Iterator, Mapping, Sequence
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any, TypeVar

import temporalio.client
import temporalio.worker
from temporalio.exceptions import CancelledError
from temporalio.service import RPCError

from remit.agents.team import Team
from remit.client import Client
from remit.client.operator import connections_of
from remit.core import ids, logs
from remit.core.data import clip
from remit.core.settings import Settings
from remit.core.signature import check_name
from remit.errors import RemitError, Unavailable
from remit.temporal import has_worker

T = TypeVar("T")

_WORKER_SECONDS = 8
_LOOK_SECONDS = 2
_IDLE_LOOKS = 10
_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def run(work: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, but SIGTERM unwinds the work as Ctrl-C does, so that what it started is stopped."""
    if threading.current_thread() is not threading.main_thread():
        return asyncio.run(work)
    previous = signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        return asyncio.run(work)
    finally:
        signal.signal(signal.SIGTERM, previous)


@contextmanager
def stop_requested() -> Iterator[asyncio.Event]:
    """Set by the first SIGINT or SIGTERM. A second one ends the process at once."""
    loop, stop = asyncio.get_running_loop(), asyncio.Event()

    def asked(*_: object) -> None:
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)
        loop.call_soon_threadsafe(stop.set)

    previous = {number: signal.signal(number, asked) for number in _SIGNALS}
    try:
        yield stop
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


class _OneLine(logging.Handler):
    """The SDK logs a traceback for every failed attempt, though a retry is routine here."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, CancelledError | asyncio.CancelledError):
            return
        said = clip(record.getMessage().partition(" ({")[0], 300)
        logs.log.log(record.levelno, "temporal", said=said, **({"error": logs.describe(error)} if error else {}))


@asynccontextmanager
async def working(
    temporal: temporalio.client.Client, plugins: Mapping[Team, Sequence[temporalio.worker.Plugin]], settings: Settings
) -> AsyncIterator[None]:
    """Run a worker for each team during the block. One that fails ends the block with its error."""
    logs.configure(settings)
    sdk = logging.getLogger("temporalio")
    if not sdk.hasHandlers():
        sdk.addHandler(_OneLine(logging.WARNING))
        sdk.propagate = False
    workers = [
        temporalio.worker.Worker(temporal, task_queue=team.task_queue, plugins=held) for team, held in plugins.items()
    ]
    owner, leaving = asyncio.current_task(), False

    def ended(_: object) -> None:
        if owner and not leaving:
            owner.cancel()

    tasks = [asyncio.create_task(worker.run()) for worker in workers]
    for task in tasks:
        task.add_done_callback(ended)
    try:
        yield
    finally:
        leaving = True
        # Not awaited: the shutdown of a worker that never started does not return.
        stopping = [asyncio.create_task(worker.shutdown()) for worker in workers]
        results = await asyncio.gather(*tasks, return_exceptions=True)
        for task in stopping:
            task.cancel()
        for result in results:
            if isinstance(result, Exception):
                raise _explained(result) from None


def _explained(error: Exception) -> RemitError:
    if isinstance(error, RemitError):
        return error
    return Unavailable(f"The worker stopped ({' '.join(logs.describe(error).split())}).")


async def require_worker(client: Client, team: str, *, seconds: float = _WORKER_SECONDS) -> None:
    """Temporal would queue the work for ever. One that is still starting gets a few seconds."""
    temporal, until = await connections_of(client).temporal(), time.monotonic() + seconds
    while not await has_worker(temporal, check_name("a team", team)):
        if time.monotonic() > until:
            raise Unavailable(
                f'No worker is serving the team "{team}". Check the name, or start `remit dev APP` or '
                "`remit worker APP`."
            )
        await asyncio.sleep(0.2)


async def attended(
    client: Client, team: str, conversation_id: str, message_id: str, work: Awaitable[T], *, tenant: str | None = None
) -> T:
    """Await a message's reply, unless nobody takes the message up: Temporal lists a dead worker for minutes."""
    handle = (await connections_of(client).temporal()).get_workflow_handle(
        ids.conversation_key(team, conversation_id, tenant)
    )
    task, idle = asyncio.ensure_future(work), 0
    try:
        while not (await asyncio.wait([task], timeout=_LOOK_SECONDS))[0]:
            with suppress(RPCError):
                pending = (await handle.describe()).raw_description.pending_workflow_task
                idle = idle + 1 if pending.HasField("scheduled_time") and not pending.HasField("started_time") else 0
            if idle >= _IDLE_LOOKS:
                raise Unavailable(
                    f'No worker of the team "{team}" is taking up the message. Start one, and send it again with '
                    f"--message-id {message_id}, which repeats nothing."
                )
        return task.result()
    finally:
        task.cancel()
        await asyncio.wait([task])
