"""The measurements, each for one contender, each with its result checked."""

import asyncio
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from benchmarks.compare import workload
from benchmarks.compare.process import Batch, Contender, Failed
from benchmarks.compare.stage import Counts, Cpu, History, Stage


@dataclass(frozen=True, kw_only=True)
class Round:
    """CPU, history and storage are for one conversation."""

    latencies: list[float]
    per_second: float
    cpu: Cpu
    history_bytes: float | None
    history_events: float | None
    stored_bytes: float


@dataclass(frozen=True, kw_only=True)
class Growth:
    history: History | None
    stored: int
    terminated_at: int | None


@dataclass(frozen=True, kw_only=True)
class Fault:
    refunds: int
    seconds: float
    confirmed: bool
    """Whether the reply told the customer that the refund was made."""


async def overcharges(stage: Stage, contender: Contender, count: int, at_once: int) -> Batch:
    return await _overcharges(stage, contender, stage.orders(count), at_once)


async def characters(stage: Stage, contender: Contender) -> int:
    """What one conversation sends to the model, over all its calls."""
    orders = stage.orders(1)
    await _overcharges(stage, contender, orders, 1)
    return (await stage.counts(orders))[0].characters


async def _overcharges(stage: Stage, contender: Contender, orders: list[str], at_once: int) -> Batch:
    batch = await contender.converse({order: workload.overcharge(order) for order in orders}, at_once=at_once)
    for order, counts in zip(orders, await stage.counts(orders), strict=True):
        _expect(order, batch.replies.get(order), workload.refunded(workload.receipt(order, 1)))
        _expect(order, counts, Counts(workload.MODEL_CALLS, [workload.OVERCHARGE_CENTS]))
    return batch


async def speed(stage: Stage, contender: Contender, *, singly: int, together: int) -> Round:
    # Not timed: a process that has been frozen must renew its polls and connections.
    await overcharges(stage, contender, 2, 2)
    latencies = (await overcharges(stage, contender, singly, 1)).latencies
    await stage.settle(contender)

    stored = await stage.stored(contender.entry)
    began, before = datetime.now(UTC), stage.cpu(contender)
    batch = await overcharges(stage, contender, together, workload.AT_ONCE)
    replied = stage.cpu(contender)
    await stage.settle(contender)
    settled = stage.cpu(contender)
    # Work left for after the last reply, such as closing Remit's workflows, would slow a steady stream of
    # conversations. So the time is stretched by that work's share of the CPU, and not by the idle wait for it.
    seconds = batch.seconds * settled.since(before).total / replied.since(before).total
    history = await stage.history(contender, began)
    return Round(
        latencies=latencies,
        per_second=together / seconds,
        cpu=settled.since(before, per=together),
        history_bytes=history.size / together if history else None,
        history_events=history.events / together if history else None,
        stored_bytes=(await stage.stored(contender.entry) - stored) / together,
    )


async def growth(stage: Stage, contender: Contender, pages: int) -> Growth:
    """One delegation in which the specialist reads `pages` results of 2 KB, one a turn."""
    (order,) = stage.orders(1)
    began, stored = datetime.now(UTC), await stage.stored(contender.entry)
    failure = None
    try:
        batch = await contender.converse({order: workload.audit(order, pages)}, patience=300)
        _expect(order, batch.replies[order], workload.audited(pages))
    except Failed as error:
        failure = error
    await stage.settle(contender)
    history = await stage.history(contender, began)
    (counts,) = await stage.counts([order])
    # Reaching Temporal's history limit is a finding. Any other failure is the contender's.
    terminated = history is not None and history.terminated
    if not terminated:
        if failure:
            raise failure
        _expect(order, counts, Counts(pages + 3, []))
    return Growth(
        history=history,
        stored=await stage.stored(contender.entry) - stored,
        terminated_at=counts.model_calls - 1 if terminated else None,
    )


async def repeat(stage: Stage, contender: Contender) -> Fault:
    """The orchestrator delegates the same refund again after the first report."""
    (order,) = stage.orders(1)
    batch = await contender.converse({order: workload.overcharge_twice(order)})
    (counts,) = await stage.counts([order])
    _expect(order, counts.model_calls, 2 * workload.MODEL_CALLS - 1)
    await stage.settle(contender)
    return _fault(order, batch, counts, batch.seconds)


async def crash(stage: Stage, contender: Contender, replacement: Contender) -> Fault:
    """The worker is killed after the gateway applied the refund and before it answered. Timed from the kill."""
    (order,) = stage.orders(1)
    message = {order: workload.overcharge(order)}
    await stage.hold(order)
    doomed = asyncio.create_task(contender.converse(message))
    while not (await stage.counts([order]))[0].refunds:
        if doomed.done():
            raise Failed(f"{order} ended before it reached the gateway: {doomed.result().replies[order]}")
        await asyncio.sleep(0.05)
    doomed.cancel()
    await contender.kill()
    killed = time.perf_counter()
    await replacement.start()
    batch = await replacement.converse(message, resume=True)
    seconds = time.perf_counter() - killed
    return _fault(order, batch, (await stage.counts([order]))[0], seconds)


def _fault(order: str, batch: Batch, counts: Counts, seconds: float) -> Fault:
    confirmed = batch.replies[order] != workload.UNCONFIRMED
    if confirmed:
        _expect(order, batch.replies[order], workload.refunded(workload.receipt(order, len(counts.refunds))))
    return Fault(refunds=len(counts.refunds), seconds=seconds, confirmed=confirmed)


def _expect(order: str, found: object, expected: object) -> None:
    if found != expected:
        raise Failed(f"{order} gave {found!r}, not {expected!r}")
