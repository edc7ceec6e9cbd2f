"""A whole stack for a test: real Temporal and Postgres, a worker in this process, and a scripted model."""

import asyncio
import inspect
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

import temporalio.client
from google.protobuf.duration_pb2 import Duration
from temporalio.api.workflowservice.v1 import DescribeNamespaceRequest, RegisterNamespaceRequest
from temporalio.plugin import SimplePlugin
from temporalio.service import RPCError
from temporalio.worker import Worker

from remit.agents.agent import Agent
from remit.agents.model import Model
from remit.agents.rebuild import with_agents
from remit.agents.team import Team
from remit.client import Client, connect
from remit.core.settings import Settings, scripted_at
from remit.encryption import data_converter
from remit.local import Services
from remit.local.scratch import new_ledger
from remit.testing.scripted import Script, ScriptedModel
from remit.worker import HarnessPlugin, Plugin


async def eventually(check: Callable[[], object], *, seconds: float = 60) -> Any:
    """Wait until `check`, sync or async, gives something true, and return that."""
    until, pause = time.monotonic() + seconds, 0.005
    while True:
        value = check()
        if found := (await value if inspect.isawaitable(value) else value):
            return found
        if time.monotonic() > until:
            raise AssertionError(f"The condition did not come true within {seconds:g} s. It last gave {found!r}.")
        await asyncio.sleep(pause := min(pause * 1.5, 0.1))


@dataclass(frozen=True, kw_only=True)
class Stack:
    """An empty ledger and a Temporal namespace of its own."""

    client: Client
    model: ScriptedModel
    temporal: temporalio.client.Client
    database_url: str

    @property
    def env(self) -> dict[str, str]:
        """The settings that point another process, such as `remit worker`, at this stack."""
        return {
            "TEMPORAL_ADDRESS": self.temporal.service_client.config.target_host,
            "TEMPORAL_NAMESPACE": self.temporal.namespace,
            "DATABASE_URL": self.database_url,
            **scripted_at(self.model.base_url),
        }

    @asynccontextmanager
    async def serve(self, *teams: Team, script: Script | None = None, **env: str) -> AsyncIterator[Client]:
        """Run a worker for each team. Every agent talks to the scripted model, whatever endpoint it names.

        Keyword arguments are more settings, such as `REMIT_WEBHOOK_URL`.
        """
        if script is not None:
            self.model.script = script
        settings = Settings.load(self.env | {"REMIT_SHUTDOWN_SECONDS": "0", "REMIT_LOG_LEVEL": "warning"} | env)
        async with AsyncExitStack() as workers:
            for team in teams:
                plugin = HarnessPlugin(with_agents(team, on_scripted_model), settings)
                await workers.enter_async_context(_running(self.temporal, team.task_queue, plugin))
            yield self.client


class _Started(SimplePlugin):
    """Listed last, it is reached only once the plugins before it have started."""

    def __init__(self) -> None:
        super().__init__("remit-testing")
        self.reached: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    async def run_worker(self, worker: Worker, next: Callable[[Worker], Awaitable[None]]) -> None:
        self.reached.set_result(None)
        await next(worker)


@asynccontextmanager
async def _running(temporal: temporalio.client.Client, task_queue: str, plugin: Plugin) -> AsyncIterator[None]:
    """Not `async with Worker`, which waits for ever for a worker that a plugin did not let start."""
    started = _Started()
    worker = Worker(temporal, task_queue=task_queue, plugins=[plugin, started])
    running = asyncio.create_task(worker.run())
    try:
        await asyncio.wait([running, started.reached], return_when=asyncio.FIRST_COMPLETED)
        if not running.done():
            async with asyncio.timeout(None) as limit:

                def interrupt(_: object) -> None:
                    limit.reschedule(0)

                running.add_done_callback(interrupt)
                try:
                    yield
                finally:
                    running.remove_done_callback(interrupt)
    finally:
        if started.reached.done():
            await worker.shutdown()
        else:
            running.cancel()
        await asyncio.wait([running])
        if not running.cancelled():
            running.result()


def on_scripted_model(agent: Agent) -> Agent:
    def local(model: Model) -> Model:
        fallbacks = [local(each) if isinstance(each, Model) else each for each in model.fallbacks]
        return replace(model, base_url=None, api_key=None, headers={}, fallbacks=fallbacks)

    return replace(agent, model=local(agent.model)) if isinstance(agent.model, Model) else agent


async def new_namespace(address: str) -> temporalio.client.Client:
    name = f"remit-{secrets.token_hex(6)}"
    client = await temporalio.client.Client.connect(address, namespace=name, data_converter=data_converter())
    retention = Duration(seconds=int(timedelta(days=1).total_seconds()))
    await client.workflow_service.register_namespace(
        RegisterNamespaceRequest(namespace=client.namespace, workflow_execution_retention_period=retention)
    )

    async def known() -> bool:
        with suppress(RPCError):
            await client.workflow_service.describe_namespace(DescribeNamespaceRequest(namespace=client.namespace))
            await client.count_workflows()
            return True
        return False

    await eventually(known)
    return client


@asynccontextmanager
async def open_stack(services: Services | None = None) -> AsyncIterator[Stack]:
    """A new stack on these servers, or on embedded ones that last as long as it does."""
    async with AsyncExitStack() as held:
        services = services or await held.enter_async_context(Services())
        url = await held.enter_async_context(new_ledger(services))
        temporal = await new_namespace(services.temporal_address)
        client = await held.enter_async_context(connect(temporal=temporal, database_url=url))
        model = await held.enter_async_context(ScriptedModel())
        yield Stack(client=client, model=model, temporal=temporal, database_url=url)
