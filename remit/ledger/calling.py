"""Running an effect's own functions against a deadline, and sorting what they did. It records nothing."""

import asyncio
import functools
import inspect
import time
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

from remit.core import usercode, values
from remit.core.context import Delivery
from remit.core.logs import describe
from remit.core.signature import Arguments, takes_first
from remit.faults import fault_point
from remit.ledger import interpreting
from remit.ledger.answers import AttemptResult, DidNotHappen, Finding, StillUnknown, TryLater
from remit.ledger.catalog import Catalog
from remit.ledger.store.attempts import Look, Send
from remit.ledger.store.inquiries import Inquiry


async def attempt(catalog: Catalog, send: Send, deadline: float) -> AttemptResult:
    effect = catalog.effects[send.effect]
    first = [_delivery(catalog, send.delivery, deadline)] * effect.takes_first

    def call() -> Any:
        # Checked at the last moment: a paused process or a queued thread must not send late.
        if time.monotonic() >= deadline:
            raise TryLater("The attempt's deadline passed before it could be sent.")
        return effect.function(*first, **vars(send.arguments))

    fault_point("send.before")
    try:
        is_async = inspect.iscoroutinefunction(effect.function)
        # A thread cannot be stopped, so it is waited for however long it takes.
        started = call() if is_async else await catalog.invokers[effect.name].start(call)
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


async def last_look(catalog: Catalog, look: Look) -> AttemptResult | None:
    """What stops the send, if `before_send` does."""
    function = catalog.effects[look.effect].last_look
    assert function is not None
    try:
        return interpreting.objection(await _ask(catalog, look.effect, function, look.delivery, look.arguments))
    except Exception as error:
        return interpreting.objection(error)


async def find(catalog: Catalog, inquiry: Inquiry) -> tuple[Delivery, Finding]:
    """The first generation that the provider does not deny."""
    function = catalog.effects[inquiry.effect].reconciler
    assert function is not None
    for about in inquiry.deliveries:
        try:
            found = interpreting.found(await _ask(catalog, inquiry.effect, function, about, inquiry.arguments))
        except Exception as error:
            found = StillUnknown(f"Asking the provider failed. {describe(error)}")
        if not isinstance(found, DidNotHappen):
            return about, found
    return inquiry.deliveries[0], DidNotHappen()


async def _ask(catalog: Catalog, effect: str, function: Any, about: Delivery, arguments: Arguments) -> object:
    """These functions only read, so they are simply stopped at the effect's timeout."""
    seconds = catalog.effects[effect].timeout.total_seconds()
    first = [_delivery(catalog, about, time.monotonic() + seconds)] * takes_first(function, Delivery)
    invoke = functools.partial(catalog.invokers[effect], function)
    async with asyncio.timeout(seconds):
        return await invoke(*first, **values.copied(vars(arguments)))


def _delivery(catalog: Catalog, recorded: Delivery, deadline: float) -> Delivery:
    """With the deadline on this machine's clock, so that skew from the database's clock stops no send."""
    local = datetime.now(UTC) + timedelta(seconds=deadline - time.monotonic())
    return replace(recorded, deadline=local, params=catalog.params, deps=catalog.deps)
