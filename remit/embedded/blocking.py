"""`remit.BlockingLedger`: a `Ledger` on a thread of its own, for code that is not async."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, wait
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

from remit.agents.team import Team
from remit.embedded.ledger import Ledger, parts_of_open
from remit.embedded.parts import Parts
from remit.errors import InvalidInput

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[Ledger, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["BlockingLedger", P], T]:
    def call(self: "BlockingLedger", /, *args: P.args, **kwargs: P.kwargs) -> T:
        loop = parts_of(self).loop
        if threading.current_thread() is self._thread:
            raise InvalidInput("An async effect cannot call its own BlockingLedger, which would wait for ever.")
        self._calls.add(made := asyncio.run_coroutine_threadsafe(method(self._ledger, *args, **kwargs), loop))
        made.add_done_callback(self._calls.discard)
        return made.result()

    call.__name__, call.__doc__ = method.__name__, method.__doc__
    vars(call)["__wrapped__"] = method
    return call


class BlockingLedger:
    """`Ledger`'s methods without `await`. Any number of threads may share one. Open it after forking, not before."""

    def __init__(self, team: Team, *, database_url: str | None = None, advance: bool = True) -> None:
        self._ledger = Ledger(team, database_url=database_url, advance=advance)
        self.team = team
        self._thread: threading.Thread | None = None
        self._calls: set[Future[Any]] = set()

    def __enter__(self) -> Self:
        if self._thread:
            raise InvalidInput("This BlockingLedger is already open. Open it once, and share it.")
        ready: Future[None] = Future()
        self._stop: Future[None] = Future()
        self._closed: Future[None] = Future()
        thread = threading.Thread(target=lambda: asyncio.run(self._hold_open(ready)), name="remit-ledger", daemon=True)
        thread.start()
        ready.result()
        self._thread = thread
        return self

    async def _hold_open(self, ready: Future[None]) -> None:
        """In one task from start to end, as a lifespan or an MCP session may require."""
        try:
            async with self._ledger:
                ready.set_result(None)
                await asyncio.wrap_future(self._stop)
        except BaseException as error:
            (self._closed if ready.done() else ready).set_exception(error)
        else:
            self._closed.set_result(None)

    def __exit__(self, *_: object) -> None:
        thread, self._thread = self._thread, None
        if thread:
            # Other threads may be waiting to hear of a payment.
            wait(self._calls.copy())
            self._stop.set_result(None)
            thread.join()
            self._closed.result()

    request = _blocking(Ledger.request)
    record = _blocking(Ledger.record)
    settle = _blocking(Ledger.settle)
    confirm = _blocking(Ledger.confirm)
    operations = _blocking(Ledger.operations)
    audit = _blocking(Ledger.audit)


def parts_of(ledger: Ledger | BlockingLedger) -> Parts:
    """For Remit's own adapters and commands."""
    if isinstance(ledger, Ledger):
        return parts_of_open(ledger)
    # A forked process has the object, but not its thread.
    if ledger._thread is None or not ledger._thread.is_alive():
        raise InvalidInput("The ledger is not open in this process. Use it inside `with remit.BlockingLedger(team):`.")
    return parts_of_open(ledger._ledger)
