"""One variant on scratch servers, ready to run trials."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace

import temporalio.client
from temporalio.worker import Worker

from remit.activities.runtime import Runtime
from remit.agents.team import Team
from remit.cases import Case
from remit.client import Client, connect
from remit.client.operator import connections_of
from remit.core.data import clip
from remit.core.settings import Settings, only_for_models
from remit.errors import Unavailable
from remit.evals.isolation import Ledgers, Screened, with_stand_ins
from remit.evals.playing import Play
from remit.evals.results import Trial
from remit.local import Services
from remit.local.scratch import new_ledger
from remit.store import trials
from remit.testing.stack import new_namespace
from remit.worker import HarnessPlugin


@dataclass(frozen=True)
class Bench:
    client: Client
    rt: Runtime
    ledgers: Ledgers
    endpoints: Screened
    live: bool

    async def run(self, case: Case, number: int, seconds: float) -> Trial:
        """What happened, not yet graded."""
        play = Play(self.client, self.rt, case, live=self.live)
        self.ledgers.stand_ins[play.prefix] = case.stand_ins
        ungraded, started = None, time.monotonic()
        try:
            async with asyncio.timeout(seconds):
                await play.run()
        except TimeoutError:
            ungraded = f"It did not finish within {seconds:g} s."
            await play.cancel()
        except Unavailable as error:
            ungraded = str(error)
        took = time.monotonic() - started
        operations = await play.at_rest()
        db = connections_of(self.client).db
        usage, models = await trials.usage(db, play.conversation)
        outage = await trials.outage(db, play.conversation)
        trial = Trial(
            case=case.name,
            number=number,
            replies=play.replies,
            outcomes=play.outcomes,
            routing=await trials.routing(db, play.conversation),
            operations=operations,
            usage=usage,
            models=models,
            seconds=took,
            problems=play.problems,
            ungraded=clip(outage, 500) if outage else ungraded,
        )
        return Trial.model_validate(self.ledgers.bare_json(trial.model_dump(mode="json")))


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
        yield Bench(client, rt, ledgers, endpoints, live)
