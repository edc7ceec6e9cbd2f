"""Measures of conversations, each through a real worker."""

import asyncio
import itertools
import time
from statistics import median

from benchmarks.scale.harness import Finding, bench
from remit.local import Services
from remit.postgres.database import Database
from remit.testing import ModelRequest, call, eventually, say
from remit.testing.scripted_steps import StepLike


def _answered(status: str) -> None:
    if status != "answered":
        raise SystemExit(f"A conversation ended as {status}, so nothing was measured.")


async def parallel(services: Services, size: float) -> Finding:
    async def script(request: ModelRequest) -> StepLike:
        await asyncio.sleep(1)
        if request.agent == "lead" and not request.turn:
            return [call(name, task="Help.") for name in ("first", "second")[: int(request.user)]]
        return say("Done.")

    seconds: dict[int, list[float]] = {1: [], 2: []}
    async with bench(services, "default", script) as b:
        for number, count in enumerate([2, *[1, 2] * max(1, round(4 * size))]):
            began = time.perf_counter()
            reply = await b.stack.client.send("scale", str(number), str(count))
            _answered(reply.status if len(reply.work) == count else "incomplete")
            if number:
                seconds[count].append(time.perf_counter() - began)
    one, two = median(seconds[1]), median(seconds[2])
    result = f"{two / one:.2f} times ({two:.2f} s against {one:.2f} s)"
    return Finding("Two delegations in one turn against one, model at 1 s", result, "at most 1.15", two / one <= 1.15)


async def steps(services: Services, size: float) -> Finding:
    """A step's cost is the time between two recorded model calls, less the second call itself."""
    script = lambda r: call("read_page", number=r.turn) if r.turn < 210 else say("Done.")  # noqa: E731
    async with bench(services, "untrimmed", script) as b, Database(b.stack.database_url) as db:
        for number in range(max(1, round(3 * size))):
            _answered((await b.stack.client.send("scale", str(number), "Read.")).status)
        rows = await db.rows(
            """select turn, extract(epoch from at - lag(at) over (partition by run_id order by turn))::float8 - seconds
               from remit.model_calls"""
        )
    early, late = (median(cost for turn, cost in rows if abs(turn - near) <= 10) * 1000 for near in (20, 200))
    result = f"{late / early:.2f} times ({late:.1f} ms against {early:.1f} ms)"
    return Finding("A step at turn 200 against turn 20, without the prompt", result, "at most 1.5", late / early <= 1.5)


async def long(services: Services, size: float) -> Finding:
    total, turns, memory = max(100, round(5_000 * size)), itertools.count(1), []

    def script(request: ModelRequest) -> StepLike:
        memory.append(b.megabytes)
        return call("read_page", number=turn) if (turn := next(turns)) < total else say("Done.")

    async with bench(services, "narrow", script) as b:
        reply = await b.stack.client.send("scale", "long", "Read.")
    _answered(reply.status if reply.usage.model_calls == total else "incomplete")
    early, late = max(memory[: total // 5]), max(memory)
    result = f"peak {early:.0f} MB in the first fifth, {late:.0f} MB in all"
    return Finding(f"Worker memory over one message of {total:,} turns", result, "within 10%", late <= 1.1 * early)


async def waiting(services: Services, size: float, team: str = "default") -> Finding:
    """The model answers nobody until all are waiting for it and have waited for two heartbeat timeouts."""
    total, release = max(10, round(1_000 * size)), asyncio.Event()
    arrived: list[str] = []

    async def script(request: ModelRequest) -> StepLike:
        arrived.append(request.user)
        await release.wait()
        return say("Done.")

    async with bench(services, team, script) as b:
        sends, peak = [], 0.0
        for number in range(total):
            sends.append(asyncio.create_task(b.stack.client.send("scale", str(number), str(number))))
            await eventually(lambda: len(sends) - len(set(arrived)) < 32)
        await eventually(lambda: len(set(arrived)) == total)
        asyncio.get_running_loop().call_later(20, release.set)
        while not all(send.done() for send in sends):
            peak = max(peak, b.megabytes)
            await asyncio.sleep(0.2)
    finished = sum(send.exception() is None and send.result().status == "answered" for send in sends)
    result = f"{finished:,} finished, peak {peak:.0f} MB, {len(arrived) - total} model calls repeated"
    measure = f"{total:,} conversations waiting on a slow model, one worker" + ", local activities" * (team == "local")
    return Finding(measure, result, "all, under 1 GB", finished == total and peak < 1_000)
