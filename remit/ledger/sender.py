"""The one place that runs an effect's code: for a request's first try, and for whatever the sweeper finds due."""

import asyncio
import functools
import inspect
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, TypeVar

import structlog

from remit.core import signals, usercode
from remit.core.context import Delivery
from remit.core.logs import describe, log
from remit.core.signature import takes_first
from remit.errors import Unavailable
from remit.faults import fault_point
from remit.ledger import interpreting
from remit.ledger.answers import AttemptResult, DidNotHappen, Finding, StillUnknown, TryLater
from remit.ledger.catalog import MOST_IN_FLIGHT, Catalog
from remit.ledger.effects import Effect
from remit.ledger.records import Progress
from remit.ledger.retries import LEASE
from remit.ledger.store import attempts, inquiries
from remit.ledger.store.attempts import Send
from remit.ledger.store.decisions import WaitFor
from remit.ledger.store.inquiries import Inquiry
from remit.postgres.database import Database

T = TypeVar("T")
Wake = Callable[[str, str], Awaitable[None]]
"""Hands an operation, by id and key, to whatever will call `advance` when it is due."""

_RENEW_SECONDS = LEASE.total_seconds() / 4
_RECORD_TRIES = 600
_GRACE_SECONDS = 0.2


class Sender:
    def __init__(self, db: Database, catalog: Catalog, wake: Wake, most_in_flight: int = MOST_IN_FLIGHT) -> None:
        self._db, self._catalog, self._wake, self._most = db, catalog, wake, most_in_flight
        self.busy: set[str] = set()
        """The effects that have the most calls in flight."""
        self._in_flight: Counter[str] = Counter()
        self._leases: set[tuple[str, int]] = set()
        self._renewer: asyncio.Task[None] | None = None
        self._tasks: set[asyncio.Task[Any]] = set()

    def start(self, operation_id: str, key: str) -> asyncio.Task[None]:
        """Deliver in the background, then hand over whatever must wait."""

        async def first_delivery() -> None:
            await self._hand_over(operation_id, key, await self._advance(operation_id))

        return self._spawn(first_delivery())

    async def advance(self, operation_id: str) -> Progress:
        return await asyncio.shield(self._spawn(self._advance(operation_id)))

    async def drain(self, seconds: float) -> None:
        """Let sends in flight record their outcomes. One that is cut short stays in doubt, as after a crash."""
        until = time.monotonic() + seconds
        while self._tasks and (left := until - time.monotonic()) > 0:
            await asyncio.wait(self._tasks, timeout=left)
        if unfinished := [*self._tasks, *filter(None, [self._renewer])]:
            for task in unfinished:
                task.cancel()
            await asyncio.wait(unfinished, timeout=1)

    def _spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.warning("delivery_interrupted", error=describe(error))

    async def _hand_over(self, operation_id: str, key: str, progress: Progress) -> None:
        if not (progress.settled or progress.deferred):
            await self._wake(operation_id, key)

    async def _advance(self, operation_id: str) -> Progress:
        """Go on until the operation settles or has to wait."""
        awaited: tuple[WaitFor, Progress] | None = None
        with structlog.contextvars.bound_contextvars(operation=operation_id):
            while True:
                # Taken before the claim, so that our deadline falls no later than the one on record.
                claimed = time.monotonic()
                work = await attempts.claim(self._db, self._catalog, operation_id, self.busy)
                if isinstance(work, Progress):
                    return work
                if isinstance(work, WaitFor):
                    if awaited and awaited[0] == work:
                        await self._hand_over(work.operation_id, work.key, awaited[1])
                        return Progress(state="started")
                    awaited = work, await self._advance(work.operation_id)
                    continue
                progress = await (self._send(work, claimed) if isinstance(work, Send) else self._ask(work))
                if progress.settled or progress.seconds is None or progress.seconds > 0:
                    return progress

    async def _send(self, send: Send, claimed: float) -> Progress:
        effect = self._catalog.effects[send.effect]
        deadline = claimed + effect.timeout.total_seconds()
        attempt = self._fly(effect, self._attempt(effect, send, deadline))
        if await self._leased(send.delivery, attempt, deadline):
            return await self._record(send, attempt.result())
        try:
            reason = f"No answer within {effect.timeout.total_seconds():g} s."
            return await self._record(send, AttemptResult("doubt", reason=reason))
        finally:
            self._spawn(self._await_late(attempt, send))

    async def _await_late(self, attempt: asyncio.Task[AttemptResult], send: Send) -> None:
        """A timed-out attempt may still bring the truth."""
        await asyncio.wait([attempt])
        if not attempt.cancelled() and attempt.result().outcome != "doubt":
            await self._record(send, attempt.result())
            await self._wake(send.delivery.operation_id, send.delivery.key)

    async def _attempt(self, effect: Effect, send: Send, deadline: float) -> AttemptResult:
        first = [self._delivery(send.delivery, deadline)] * effect.takes_first

        def call() -> Any:
            # Checked at the last moment: a paused process or a queued thread must not send late.
            if time.monotonic() >= deadline:
                raise TryLater("The attempt's deadline passed before it could be sent.")
            return effect.function(*first, **vars(send.arguments))

        fault_point("send.before")
        try:
            is_async = inspect.iscoroutinefunction(effect.function)
            # A thread cannot be stopped, so it is waited for however long it takes.
            started = call() if is_async else await self._catalog.invokers[effect.name].start(call)
            # Whatever can be stopped must stop before "it did not happen" could be believed.
            left = deadline + effect.settles_after.total_seconds() - time.monotonic()
            if left <= 0 and inspect.iscoroutine(started):
                started.close()
                raise TimeoutError
            async with asyncio.timeout(left):
                value = await usercode.finish(started)
            return interpreting.returned(value)
        except Exception as error:
            return interpreting.raised(error)
        finally:
            fault_point("send.after")

    async def _record(self, send: Send, ended: AttemptResult) -> Progress:
        """Only this process knows the outcome, so it outwaits a restart of Postgres."""
        made = send.delivery
        log.info("attempt", effect=send.effect, number=made.attempt, outcome=ended.outcome)
        signals.emit(signals.Attempted(self._catalog.team, send.effect, made.operation_id, made.attempt, ended.outcome))
        for _ in range(_RECORD_TRIES):
            with suppress(Unavailable):
                return await attempts.finish(self._db, made, self._catalog.policy(send.effect), ended)
            await asyncio.sleep(1)
        raise Unavailable("Postgres stayed unreachable, so an attempt's outcome is lost and counts as doubt.")

    async def _ask(self, inquiry: Inquiry) -> Progress:
        effect = self._catalog.effects[inquiry.effect]
        asking = self._fly(effect, self._find(effect, inquiry))
        await self._leased(inquiry.deliveries[0], asking, None)
        about, found = await asking
        log.info("inquiry", effect=inquiry.effect, found=type(found).__name__)
        return await inquiries.conclude(self._db, inquiry, self._catalog.policy(inquiry.effect), about, found)

    async def _find(self, effect: Effect, inquiry: Inquiry) -> tuple[Delivery, Finding]:
        """The first generation that the provider does not deny."""
        assert effect.reconciler is not None
        reconcile = functools.partial(self._catalog.invokers[effect.name], effect.reconciler)
        seconds = effect.timeout.total_seconds()
        for about in inquiry.deliveries:
            first = [self._delivery(about, time.monotonic() + seconds)] * takes_first(effect.reconciler, Delivery)
            try:
                async with asyncio.timeout(seconds):
                    found = interpreting.found(await reconcile(*first, **vars(inquiry.arguments)))
            except Exception as error:
                found = StillUnknown(f"Asking the provider failed. {describe(error)}")
            if not isinstance(found, DidNotHappen):
                return about, found
        return inquiry.deliveries[0], DidNotHappen()

    def _delivery(self, recorded: Delivery, deadline: float) -> Delivery:
        """With the deadline on this machine's clock, so that skew from the database's clock stops no send."""
        local = datetime.now(UTC) + timedelta(seconds=deadline - time.monotonic())
        return replace(recorded, deadline=local, params=self._catalog.params)

    def _fly(self, effect: Effect, call: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        def count(change: int) -> None:
            self._in_flight[effect.name] += change
            (self.busy.add if self._in_flight[effect.name] >= self._most else self.busy.discard)(effect.name)

        count(1)
        task = self._spawn(call)
        task.add_done_callback(lambda _: count(-1))
        return task

    async def _leased(self, delivery: Delivery, call: asyncio.Task[Any], deadline: float | None) -> bool:
        """Wait for a call until its deadline, telling other workers that it is alive. Returns whether it ended."""
        lease = (delivery.operation_id, delivery.attempt)
        self._leases.add(lease)
        if self._renewer is None or self._renewer.done():
            self._renewer = asyncio.create_task(self._renew())
        try:
            await asyncio.wait([call], timeout=deadline and max(deadline - time.monotonic(), 0))
            # Code that watches the deadline itself is just now raising TryLater, which is worth more than doubt.
            if not call.done():
                await asyncio.wait([call], timeout=_GRACE_SECONDS)
        finally:
            self._leases.discard(lease)
        return call.done() and not call.cancelled()

    async def _renew(self) -> None:
        while True:
            await asyncio.sleep(_RENEW_SECONDS)
            if not self._leases:
                return
            with suppress(Unavailable):
                await attempts.renew(self._db, list(self._leases))
