"""One run of one case: a ledger, a namespace and a sandbox of its own, and a worker that is replaced when killed."""

import asyncio
import sys
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from temporalio.client import Client as TemporalClient

from remit.agents.team import Team
from remit.cases import Case
from remit.core.settings import scripted_at
from remit.drill.caller import Caller
from remit.drill.judging import Seen
from remit.drill.orders import News, Orders
from remit.drill.processes import Processes
from remit.drill.sandbox import OpenSandbox, opened, record_of
from remit.local import Services
from remit.local.scratch import new_ledger
from remit.postgres.database import Database
from remit.store import drills
from remit.testing.stack import new_namespace


@dataclass(frozen=True, kw_only=True)
class Ground:
    """What all the runs of a drill share."""

    app: str
    services: Services
    processes: Processes
    sandbox: OpenSandbox | None
    answers: Path
    scripted_url: str | None
    settles_after: timedelta
    timeout: timedelta


async def run_case(ground: Ground, team: Team, case: Case, point: str | None) -> Seen:
    async with AsyncExitStack() as held:
        url = await held.enter_async_context(new_ledger(ground.services))
        namespace = (await new_namespace(ground.services.temporal_address)).namespace
        # Connected afresh, with no encryption: the user's keys are not the drill's to use.
        temporal = await TemporalClient.connect(ground.services.temporal_address, namespace=namespace)
        db = await held.enter_async_context(Database(url, pool_size=2))
        sandbox = await held.enter_async_context(opened(ground.sandbox, url))
        env = dict(sandbox.env)
        if ground.scripted_url:
            env |= scripted_at(ground.scripted_url)
        orders = Orders(
            app=ground.app,
            database_url=url,
            temporal_address=ground.services.temporal_address,
            namespace=temporal.namespace,
            env=env,
            path=sys.path,
            kill_at=point,
            settles_after=ground.settles_after,
            answers=ground.answers,
            scripted=ground.scripted_url is not None,
        )
        before = await record_of(sandbox)
        heard: list[News] = []
        caller = Caller(db, temporal, team, case, ground.settles_after)
        await _with_worker(ground.processes, orders, heard.append, lambda: caller.play(ground.timeout))
        after = await record_of(sandbox)
        return Seen(
            entries=await drills.entries(db),
            sends=Counter(news.operation or "" for news in heard if news.point_name == "send.before"),
            record=None if before is None or after is None else after - before,
            shared=sandbox.shared,
            points=[news.text for news in heard if news.kind == "point"],
            killed=any(news.kind == "killed" for news in heard),
            endings=caller.endings,
            trouble=caller.trouble,
            retries=caller.retries,
            missed=caller.missed,
            failed_calls=caller.failures + await drills.failed_calls(db),
            model_calls=sum(news.kind == "model_call" for news in heard),
        )


async def _with_worker(
    processes: Processes, orders: Orders, hear: Callable[[News], None], work: Callable[[], Awaitable[None]]
) -> None:
    process = await processes.start(orders, hear)

    async def replace() -> None:
        nonlocal process
        while True:
            await process.ended()
            process = await processes.start(orders.model_copy(update={"kill_at": None}), hear)

    tasks: list[asyncio.Future[None]] = []
    try:
        await process.ready()
        tasks += [asyncio.ensure_future(work()), asyncio.ensure_future(replace())]
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in done:
            task.result()
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await process.kill()
