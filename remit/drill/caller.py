"""The other side of a drilled worker: the application, the customer, the approvers and the provider's webhook."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from datetime import timedelta
from functools import partial

from temporalio.client import Client as TemporalClient
from temporalio.service import RPCError, RPCStatusCode

from remit.agents.team import Team
from remit.cases import Act, Case, Record, Request, acts_of
from remit.client import Client
from remit.client.connections import Connections
from remit.core import ids
from remit.errors import FlowFailed, RemitError, Unavailable
from remit.ledger.states import FAILURES, SUCCESSES
from remit.postgres.database import Database
from remit.protocol.steps import Scope
from remit.store import drills, trials
from remit.testing import acts

_POLL_SECONDS = 0.25
_NAME = "drill"
_YES = (Act(verb="confirm"), Act(verb="approve"))


class Caller:
    """It is never killed. Once the case has no act or record left, it says yes to whatever waits."""

    def __init__(self, db: Database, temporal: TemporalClient, team: Team, case: Case, patience: timedelta) -> None:
        """`patience` is how long a provider is given to finish what is pending."""
        self._db, self._temporal, self._team, self._case, self._patience = db, temporal, team, case, patience
        self._client = Client(Connections(db, temporal))
        self._acts_left = acts_of(case)
        self._records_left = sum(isinstance(step, Record) for step in (*case.messages, *case.requests, *case.then))
        self._pending_since: dict[str, float] = {}
        self.endings: list[str] = []
        self.failures: list[str] = []
        self.retries: list[str] = []
        self.missed: list[str] = []
        self.trouble: str | None = None

    async def play(self, timeout: timedelta) -> None:
        case = self._case
        if case.flow and not await self._take(self._run, timeout):
            return
        # Of a flow's acts, only those remain that it did not wait for.
        steps = list(self._acts_left) if case.flow else [*case.messages, *case.requests, *case.then]
        for number, step in enumerate(steps, 1):
            if not await self._take(partial(self._step, step, number), timeout):
                return

    async def _take(self, step: Callable[[], Awaitable[None]], timeout: timedelta) -> bool:
        """Take one step and wait until all is at rest. False if the case cannot go on."""
        answer = asyncio.create_task(self._insist(step))
        try:
            async with asyncio.timeout(timeout.total_seconds()):
                await self._rest(answer, 0 if self._case.flow else timeout.total_seconds() / 4)
        except TimeoutError:
            # Operations that are still open are judged one by one, and an unknown one is no fault.
            if not answer.done():
                self.trouble = f"There was no answer within {timeout.total_seconds():g} s."
        except RemitError as error:
            self.trouble = str(error)
        finally:
            answer.cancel()
            await asyncio.gather(answer, return_exceptions=True)
        return self.trouble is None

    async def _insist(self, step: Callable[[], Awaitable[None]]) -> None:
        """As an application should, it asks again under the same id when told that this may work."""
        while True:
            try:
                return await step()
            except Unavailable as error:
                self.retries.append(str(error))
            await asyncio.sleep(1)

    async def _step(self, step: str | Request | Record | Act, number: int) -> None:
        case, team = self._case, self._team.name
        if isinstance(step, str):
            await self._send(step, f"m-{number}")
        elif isinstance(step, Act):
            if not await self._act(step):
                self.missed.append(acts.missed(step, await self._client.operations()))
            self._acts_left.pop(0)
        else:
            scope = Scope(run_id=f"request:{team}", principal=case.principal, tenant=case.tenant, local=True)
            await acts.ask(self._client, team, step, scope, f"r-{number}")
            self._records_left -= isinstance(step, Record)

    async def _send(self, text: str, message_id: str) -> None:
        case = self._case
        reply = await self._client.send(
            self._team.name,
            _NAME,
            text,
            message_id=message_id,
            principal=case.principal,
            tenant=case.tenant,
            metadata=case.metadata,
        )
        self.endings.append(reply.status)
        if reply.status == "failed":
            self.failures += [escalation.detail for escalation in await self._client.escalations()] or [reply.text]

    async def _run(self) -> None:
        case = self._case
        try:
            await self._client.run(
                self._team.name,
                case.flow or "",
                case.input,
                id=_NAME,
                principal=case.principal,
                tenant=case.tenant,
                metadata=case.metadata,
            )
        except FlowFailed as error:
            self.endings.append("failed")
            self.failures.append(str(error))
        else:
            self.endings.append("answered")

    async def _act(self, act: Act) -> bool:
        chosen = acts.targets(act, await self._client.operations())
        await acts.perform(self._client, act, chosen)
        return bool(chosen)

    async def _rest(self, answer: asyncio.Task[None], patience: float) -> None:
        """Until the answer is in, and no worker has anything left to do."""
        agree_from = time.monotonic() + patience
        flow = bool(self._case.flow) and not self.endings
        while True:
            if answered := answer.done():
                answer.result()
            entries = await drills.entries(self._db)
            on_its_own = not (self._acts_left or self._records_left)
            waiting = on_its_own and any(entry.state == "proposed" and not entry.held for entry in entries)
            # An agent is told "awaiting approval" first, as with a person. But a flow may wait for the approval.
            for act in _YES if waiting and (answered or time.monotonic() > agree_from) else ():
                await self._act(act)
            if flow and not answered and self._acts_left and await self._act(self._acts_left[0]):
                self._acts_left.pop(0)
            if answered and not (waiting or await self._moving(entries) or await self._announcing()):
                return
            await asyncio.sleep(_POLL_SECONDS)

    async def _moving(self, entries: list[drills.Entry]) -> bool:
        # What waits for a person or the provider is due only at its expiry, and so is a decision that waits with it.
        parked = any(entry.state == "proposed" or entry.pending for entry in entries)
        for entry in entries:
            if entry.pending and self._may_yet_finish(entry):
                return True
            waits = entry.state == "proposed" or entry.pending or (parked and entry.kind == "decision")
            if entry.due and not waits:
                return True
        for entry in entries:
            # Temporal retries a step whose worker died after the commit, and that retry could send again.
            settled = entry.state in (*SUCCESSES, *FAILURES)
            if (settled or entry.pending or entry.kind == "decision") and await self._retrying(entry, settled=settled):
                return True
        return False

    def _may_yet_finish(self, entry: drills.Entry) -> bool:
        since = self._pending_since.setdefault(entry.id, time.monotonic())
        will_be_told = any(act.verb == "settle" for act in self._acts_left)
        return not will_be_told and time.monotonic() - since < self._patience.total_seconds()

    async def _retrying(self, entry: drills.Entry, *, settled: bool) -> bool:
        try:
            described = await self._temporal.get_workflow_handle(ids.operation_workflow(entry.id)).describe()
        except RPCError as error:
            return error.status != RPCStatusCode.NOT_FOUND
        if described.close_time:
            return False
        raw = described.raw_description
        return settled or bool(raw.pending_activities) or raw.HasField("pending_workflow_task")

    async def _announcing(self) -> bool:
        conversation = ids.conversation_key(self._team.name, _NAME, self._case.tenant)
        return self._team.announce_outcomes and await trials.announcing(self._db, conversation)
