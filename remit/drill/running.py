"""One run of one case: a ledger, a namespace and a sandbox of its own, and a worker that is replaced when killed."""

import asyncio
import sys
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

from temporalio.client import Client as TemporalClient
from temporalio.service import RPCError, RPCStatusCode

from remit.cases import Case
from remit.client import Client
from remit.client.connections import Connections
from remit.core import ids
from remit.core.settings import scripted_at
from remit.drill.judging import Seen
from remit.drill.orders import News, Orders
from remit.drill.processes import Processes
from remit.drill.sandbox import OpenSandbox, opened, record_of
from remit.errors import Conflict, FlowFailed, RemitError, Unavailable
from remit.ledger.states import FAILURES, SUCCESSES
from remit.local import Services
from remit.local.scratch import new_ledger
from remit.postgres.database import Database
from remit.store import drills
from remit.testing.stack import new_namespace

_POLL_SECONDS = 0.25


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


async def run_case(ground: Ground, team: str, case: Case, point: str | None) -> Seen:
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
        caller = _Caller(db, temporal, team)
        await _with_worker(ground.processes, orders, heard.append, lambda: caller.play(case, ground.timeout))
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


class _Caller:
    """Plays the application and the approvers. It is never killed."""

    def __init__(self, db: Database, temporal: TemporalClient, team: str) -> None:
        self._db, self._temporal, self._team = db, temporal, team
        self._client = Client(Connections(db, temporal))
        self.endings: list[str] = []
        self.failures: list[str] = []
        self.retries: list[str] = []
        self.trouble: str | None = None

    async def play(self, case: Case, timeout: timedelta) -> None:
        steps = [partial(self._send, case, number) for number in range(len(case.messages))]
        steps += [partial(self._run, case)] * bool(case.flow)
        steps += [partial(self._request, case, number) for number in range(len(case.requests))]
        for step in steps:
            answer = asyncio.create_task(self._insist(step))
            try:
                async with asyncio.timeout(timeout.total_seconds()):
                    await self._settle(answer, 0 if case.flow else timeout.total_seconds() / 4)
            except TimeoutError:
                # Operations that are still open are judged one by one, and an unknown one is no fault.
                if not answer.done():
                    self.trouble = f"There was no answer within {timeout.total_seconds():g} s."
                    return
            except RemitError as error:
                self.trouble = str(error)
                return
            finally:
                answer.cancel()
                await asyncio.gather(answer, return_exceptions=True)

    async def _insist(self, step: Callable[[], Awaitable[None]]) -> None:
        """As an application should, it asks again under the same id when told that this may work."""
        while True:
            try:
                return await step()
            except Unavailable as error:
                self.retries.append(str(error))
            await asyncio.sleep(1)

    async def _send(self, case: Case, number: int) -> None:
        reply = await self._client.send(
            self._team, "drill", case.messages[number], message_id=f"m-{number + 1}", principal=case.principal
        )
        self.endings.append(reply.status)
        if reply.status == "failed":
            self.failures += [escalation.detail for escalation in await self._client.escalations()] or [reply.text]

    async def _run(self, case: Case) -> None:
        try:
            await self._client.run(self._team, case.flow or "", case.input, id="drill", principal=case.principal)
        except FlowFailed as error:
            self.endings.append("failed")
            self.failures.append(str(error))
        else:
            self.endings.append("answered")

    async def _request(self, case: Case, number: int) -> None:
        asked = case.requests[number]
        await self._client.request(
            self._team, asked.effect, asked.arguments, principal=case.principal, request_id=f"r-{number + 1}"
        )

    async def _settle(self, answer: asyncio.Task[None], patience: float) -> None:
        """Approve whatever waits, until the answer is in and no worker has anything left to do."""
        approve_from = time.monotonic() + patience
        while True:
            if answered := answer.done():
                answer.result()
            entries = await drills.entries(self._db)
            waiting = [entry for entry in entries if entry.state == "proposed" and not entry.held]
            # An agent is told "awaiting approval" first, as with a person. But a flow may wait for the approval.
            for entry in waiting if answered or time.monotonic() > approve_from else ():
                await self._approve(entry.id)
            if answered and not (waiting or any(entry.due for entry in entries) or await self._retrying(entries)):
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def _approve(self, operation_id: str) -> None:
        operation = (await self._client.audit(operation_id)).operation
        if operation.gate is None:
            return
        for voter in range(operation.gate.quorum):
            with suppress(Conflict):
                await self._client.approve(
                    operation_id,
                    by=f"drill-{voter + 1}",
                    payload_hash=operation.payload_hash,
                    groups=operation.gate.groups,
                )

    async def _retrying(self, entries: list[drills.Entry]) -> bool:
        """Temporal retries a step whose worker died after the commit, and that retry could send again."""
        for entry in entries:
            if entry.state in (*SUCCESSES, *FAILURES):
                try:
                    if (
                        await self._temporal.get_workflow_handle(ids.operation_workflow(entry.id)).describe()
                    ).close_time:
                        continue
                    return True
                except RPCError as error:
                    if error.status != RPCStatusCode.NOT_FOUND:
                        return True
        return False
