"""One variant on scratch servers, ready to run trials."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace

import temporalio.client
from temporalio.worker import Worker

from remit.activities.runtime import Runtime
from remit.agents.team import Team
from remit.cases import Case
from remit.client import Client, connect
from remit.client.operator import connections_of
from remit.client.requests import request_as
from remit.core import ids
from remit.core.data import JsonObject, clip
from remit.core.settings import Settings, only_for_models
from remit.errors import FlowFailed, RemitError, Unavailable
from remit.evals.isolation import Ledgers, Screened, with_stand_ins
from remit.evals.results import Trial
from remit.ledger.records import Operation
from remit.ledger.store import queries
from remit.local import Services
from remit.local.scratch import new_ledger
from remit.protocol.results import Reply
from remit.protocol.steps import Scope
from remit.store import conversations, trials
from remit.testing.stack import new_namespace
from remit.worker import HarnessPlugin

_SETTLING_SECONDS = 30
_MOST_OPERATIONS = 100_000


@dataclass(frozen=True)
class Bench:
    client: Client
    rt: Runtime
    ledgers: Ledgers
    endpoints: Screened

    async def run(self, case: Case, number: int, seconds: float) -> Trial:
        """What happened, not yet graded."""
        team, db, run_id = self.rt.team.name, connections_of(self.client).db, secrets.token_hex(8)
        name = ids.flow_run_name(case.flow, run_id) if case.flow else run_id
        # A direct request has no conversation, so it is lent one to name its ledger.
        scope = Scope(run_id=f"request:{team}", conversation_id=name, principal=case.principal)
        conversation, prefix = ids.conversation_key(team, name), self.rt.key_prefix(scope)
        self.ledgers.stand_ins[prefix] = case.stand_ins
        replies: list[Reply] = []
        outcomes: list[JsonObject] = []
        ungraded, started = None, time.monotonic()
        try:
            async with asyncio.timeout(seconds):
                for text in case.messages:
                    replies.append(await self.client.send(team, name, text, principal=case.principal))
                for position, asked in enumerate(case.requests):
                    request_id = f"{run_id}-{position}"
                    outcomes.append(
                        await request_as(
                            connections_of(self.client), team, asked.effect, asked.arguments, scope, request_id
                        )
                    )
                if case.flow:
                    replies.append(await self._flow(case, run_id, conversation))
        except TimeoutError:
            ungraded = f"It did not finish within {seconds:g} s."
            with suppress(RemitError):
                await self.client.cancel(team, name)
        except Unavailable as error:
            ungraded = str(error)
        took = time.monotonic() - started
        usage, models = await trials.usage(db, conversation)
        outage = await trials.outage(db, conversation)
        trial = Trial(
            case=case.name,
            number=number,
            replies=replies,
            outcomes=outcomes,
            routing=await trials.routing(db, conversation),
            operations=await self._settled(prefix),
            usage=usage,
            models=models,
            seconds=took,
            ungraded=clip(outage, 500) if outage else ungraded,
        )
        return Trial.model_validate(self.ledgers.bare_json(trial.model_dump(mode="json")))

    async def _flow(self, case: Case, run_id: str, conversation: str) -> Reply:
        assert case.flow is not None
        try:
            output = await self.client.run(
                self.rt.team.name, case.flow, case.input, id=run_id, principal=case.principal
            )
        except FlowFailed as error:
            stored = await conversations.reply_to(connections_of(self.client).db, conversation, "run")
            return Reply.model_validate(stored) if stored else Reply(status="failed", text=str(error))
        return Reply(status="answered", text=output if isinstance(output, str) else _as_text(output), output=output)

    async def _settled(self, prefix: str) -> list[Operation]:
        """An agent may answer before a send has ended. Only a person can move what is waiting or in doubt."""
        until = time.monotonic() + _SETTLING_SECONDS
        while True:
            found = await queries.listed(connections_of(self.client).db, key_prefix=prefix, limit=_MOST_OPERATIONS)
            stuck = [op for op in found if op.status in ("unknown", "awaiting_approval")]
            behind = {name for op in stuck for name in (op.key, op.decision_id) if name}
            moving = [op for op in found if op.status == "in_progress" and not behind & {op.key, op.id, op.decision_id}]
            if not moving or time.monotonic() > until:
                return found
            await asyncio.sleep(0.05)


def _as_text(output: object) -> str:
    return json.dumps(output, ensure_ascii=False)


class _Trialling(HarnessPlugin):
    """Gives its worker screened endpoints and a ledger for each trial, and says when that worker is ready."""

    def __init__(self, team: Team, settings: Settings, endpoints: Screened) -> None:
        super().__init__(team, settings)
        self._endpoints = endpoints
        self.ready: asyncio.Future[Runtime] = asyncio.Future()

    def _runtime(self, team: Team, settings: Settings) -> Runtime:
        self._rt = Runtime(team, settings, separate_ledgers=True)
        self._rt.endpoints = self._endpoints
        return self._rt

    @asynccontextmanager
    async def _running(self, temporal: temporalio.client.Client) -> AsyncIterator[None]:
        async with super()._running(temporal):
            self.ready.set_result(self._rt)
            yield


@asynccontextmanager
async def open_bench(team: Team, settings: Settings, services: Services, *, live: bool) -> AsyncIterator[Bench]:
    async with AsyncExitStack() as held:
        url = await held.enter_async_context(new_ledger(services))
        temporal = await new_namespace(services.temporal_address)
        client = await held.enter_async_context(connect(temporal=temporal, database_url=url))
        own = replace(
            only_for_models(settings),
            database_url=url,
            shutdown_seconds=settings.shutdown_seconds if live else 0,
            log_level="error",
        )
        ledgers = Ledgers()
        endpoints = Screened(own, ledgers)
        plugin = _Trialling(with_stand_ins(team, ledgers, live=live), own, endpoints)
        await held.enter_async_context(Worker(temporal, task_queue=team.task_queue, plugins=[plugin]))
        rt = await plugin.ready
        # Loaded now, or the first trials' latency would include it.
        await endpoints.warm()
        yield Bench(client, rt, ledgers, endpoints)
