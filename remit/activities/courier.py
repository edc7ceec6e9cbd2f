"""Delivery: the one place that runs effect code, for an agent's first try and for the Operation workflow alike."""

import asyncio
import inspect
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import Any, TypeVar

import structlog

from remit.activities.runtime import Runtime
from remit.core import signals
from remit.core.context import Delivery
from remit.core.data import clip, jsonable, well_formed
from remit.core.logs import describe, log
from remit.core.signature import takes_first
from remit.errors import InvalidInput, Unavailable
from remit.faults import fault_point
from remit.ledger.answers import DidNotHappen, Happened, Refused, StillUnknown, TryLater
from remit.ledger.effects import Effect
from remit.ledger.records import Progress
from remit.ledger.retries import LEASE, Policy, Sent
from remit.ledger.store import attempts
from remit.ledger.store.attempts import Errand
from remit.ledger.store.decisions import Drive

T = TypeVar("T")
Wake = Callable[[str, str], Awaitable[None]]
"""Hands an operation, by id and key, to its Operation workflow."""

_RENEW_SECONDS = LEASE.total_seconds() / 4
_SETTLE_TRIES = 600


class Courier:
    def __init__(self, rt: Runtime, wake: Wake) -> None:
        self._rt = rt
        self._wake = wake
        self._effects = {name: write for name, write in rt.roster.writes.items() if isinstance(write, Effect)}
        self._policies = {
            name: Policy(
                timeout=effect.timeout,
                idempotent_for=effect.idempotent_for,
                settles_after=effect.settles_after,
                reconciles=effect.reconciler is not None,
            )
            for name, effect in self._effects.items()
        }
        self._tasks: set[asyncio.Task[Any]] = set()

    def start(self, operation_id: str, key: str) -> asyncio.Task[None]:
        """Deliver in the background, then hand whatever must wait to the Operation workflow."""

        async def first_delivery() -> None:
            if not (await self._advance(operation_id)).settled:
                await self._wake(operation_id, key)

        return self._spawn(first_delivery())

    async def advance(self, operation_id: str) -> Progress:
        return await asyncio.shield(self._spawn(self._advance(operation_id)))

    async def drain(self, seconds: float) -> None:
        """Let sends in flight record their outcomes. One that is cut short stays in doubt, as after a crash."""
        until = time.monotonic() + seconds
        while self._tasks and (left := until - time.monotonic()) > 0:
            await asyncio.wait(self._tasks, timeout=left)
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=1)

    def _spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._forget)
        return task

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            log.warning("delivery_interrupted", error=describe(error))

    async def _advance(self, operation_id: str) -> Progress:
        """Go on until the operation settles or has to wait."""
        driven = None
        with structlog.contextvars.bound_contextvars(operation=operation_id):
            while True:
                # Taken before the claim, so that our deadline falls no later than the one on record.
                claimed = time.monotonic()
                step = await attempts.claim(self._rt.db, operation_id, self._policies)
                if isinstance(step, Progress):
                    return step
                if isinstance(step, Drive):
                    if step == driven:
                        await self._wake(step.operation_id, step.key)
                        return Progress(state="started")
                    driven = step
                    await self._advance(step.operation_id)
                    continue
                progress = await (self._inquire(step) if step.asking else self._send(step, claimed))
                if progress.settled or progress.seconds is None or progress.seconds > 0:
                    return progress

    async def _send(self, errand: Errand, claimed: float) -> Progress:
        effect = self._effects[errand.effect]
        deadline = claimed + effect.timeout.total_seconds()
        attempt = self._spawn(self._attempt(effect, errand, deadline))
        while not attempt.done() and (left := deadline - time.monotonic()) > 0:
            await asyncio.wait([attempt], timeout=min(left, _RENEW_SECONDS))
            if not attempt.done():
                with suppress(Unavailable):
                    await attempts.renew(self._rt.db, errand.delivery)
        if attempt.done() and not attempt.cancelled():
            return await self._settle(errand, attempt.result())
        try:
            reason = f"No answer within {effect.timeout.total_seconds():g} s."
            return await self._settle(errand, Sent("doubt", reason=reason))
        finally:
            self._spawn(self._await_late(attempt, errand, deadline + effect.settles_after.total_seconds()))

    async def _await_late(self, attempt: asyncio.Task[Sent], errand: Errand, until: float) -> None:
        """A timed-out attempt may still bring the truth. Once "it did not happen" could be believed, it must stop."""
        await asyncio.wait([attempt], timeout=max(until - time.monotonic(), 0))
        # A thread cannot be stopped, so its result is waited for however late it is.
        if inspect.iscoroutinefunction(self._effects[errand.effect].function):
            attempt.cancel()
        await asyncio.wait([attempt])
        if not attempt.cancelled():
            await self._settle(errand, attempt.result())
            await self._wake(errand.delivery.operation_id, errand.delivery.key)

    async def _attempt(self, effect: Effect, errand: Errand, deadline: float) -> Sent:
        try:
            arguments = vars(effect.signature.parse(errand.payload))
        except InvalidInput as error:
            return Sent("try_later", reason=f"The recorded payload no longer fits the effect's code. {error}")
        first = [replace(errand.delivery, params=self._rt.team.params)] * effect.takes_first

        def call() -> Any:
            # Checked at the last moment: a paused process or a queued thread must not send late.
            if time.monotonic() >= deadline:
                raise TryLater("The attempt's deadline passed before it could be sent.")
            return effect.function(*first, **arguments)

        fault_point("send.before")
        try:
            value = await (call() if inspect.iscoroutinefunction(effect.function) else self._rt.invoke(call))
        except Refused as error:
            return Sent("refused", reason=_said(error))
        except TryLater as error:
            # A mistyped delay must not lose the certainty that nothing happened.
            after = error.after if isinstance(error.after, timedelta) else None
            return Sent("try_later", reason=_said(error), after=after)
        except Exception as error:
            return Sent("doubt", reason=describe(error))
        finally:
            fault_point("send.after")
        if isinstance(value, StillUnknown):
            return Sent("undecided", reason=_said(value.reason))
        if isinstance(value, DidNotHappen):
            return Sent("refused", reason="The effect said that it did not happen.")
        return Sent("succeeded", result=jsonable(value.result if isinstance(value, Happened) else value))

    async def _settle(self, errand: Errand, sent: Sent) -> Progress:
        """Only this process knows the outcome, so it outwaits a restart of Postgres."""
        log.info("attempt", effect=errand.effect, number=errand.delivery.attempt, outcome=sent.outcome)
        made = errand.delivery
        signals.emit(
            signals.Attempted(self._rt.team.name, errand.effect, made.operation_id, made.attempt, sent.outcome)
        )
        for _ in range(_SETTLE_TRIES):
            with suppress(Unavailable):
                return await attempts.settle(self._rt.db, made, self._policies[errand.effect], sent)
            await asyncio.sleep(1)
        raise Unavailable("Postgres stayed unreachable, so an attempt's outcome is lost and counts as doubt.")

    async def _inquire(self, errand: Errand) -> Progress:
        effect = self._effects[errand.effect]
        assert effect.reconciler is not None
        first = [replace(errand.delivery, params=self._rt.team.params)] * takes_first(effect.reconciler, Delivery)
        try:
            async with asyncio.timeout(effect.timeout.total_seconds()):
                arguments = vars(effect.signature.parse(errand.payload))
                found = await self._rt.invoke(effect.reconciler, *first, **arguments)
        except Exception as error:
            found = StillUnknown(f"Asking the provider failed. {describe(error)}")
        if isinstance(found, Happened):
            found = Happened(jsonable(found.result))
        elif isinstance(found, StillUnknown):
            found = StillUnknown(_said(found.reason))
        elif not isinstance(found, DidNotHappen):
            found = StillUnknown("The reconcile function must return Happened(...), DidNotHappen() or StillUnknown().")
        log.info("inquiry", effect=errand.effect, found=type(found).__name__)
        return await attempts.reconcile(self._rt.db, errand, self._policies[errand.effect], found)


def _said(reason: object) -> str:
    return clip(well_formed(str(reason)), 2_000) or "Refused, with no reason given."
