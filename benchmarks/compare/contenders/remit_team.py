"""Remit with its full ledger, and a worker with nothing but the plugin."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta

from temporalio.client import Client
from temporalio.worker import Worker

import remit
from benchmarks.compare import workload
from benchmarks.compare.contenders import NAME, Runtime, shop
from benchmarks.compare.contenders.on_temporal import TOOL_TIMEOUT
from remit import Agent, Model, Plugin, Team, effect, tool

# The window is wide enough that Remit sends the whole of a long transcript, as the peers do.
model = Model(workload.MODEL, context_window=1_000_000)
team = Team(
    name=NAME,
    orchestrator=Agent(name="triage", does=workload.TRIAGE, does_not="Decide refunds.", model=model),
    specialists=[
        Agent(
            name="billing",
            does=workload.BILLING,
            does_not="Change orders.",
            # The gateway honours no key, so there is no `idempotent_for`. No peer may ask it, so no `reconcile`.
            tools=[tool(shop.get_order), effect(key="refund:{order_id}", timeout=TOOL_TIMEOUT)(shop.refund)],
            model=model,
            max_iterations=workload.MAX_TURNS,
        )
    ],
    local_activities=NAME == "remit-local",
    # The workflow closes with its reply, as the peers' do, so that closing is part of Remit's own measurement.
    idle_timeout=timedelta(0),
)


@asynccontextmanager
async def start() -> AsyncIterator[Runtime]:
    database_url = os.environ["DATABASE_URL"]
    await remit.migrate(database_url)
    temporal = await Client.connect(os.environ["TEMPORAL_ADDRESS"])
    async with (
        Worker(temporal, task_queue=team.task_queue, plugins=[Plugin(team, database_url=database_url)]),
        remit.connect(temporal=temporal, database_url=database_url) as client,
    ):

        async def send(conversation: str, text: str) -> str:
            reply = await client.send(team.name, conversation, text, message_id="m-1", principal="customer")
            return reply.text

        async def resume(conversation: str, text: str) -> str:
            # The same message id again waits for the first message's reply.
            reply = await send(conversation, text)
            # The agent may reply while the operation is under way, and refunds must not be counted before it ends.
            while any(
                op.state in ("approved", "started") for op in await client.operations(key=f"refund:{conversation}")
            ):
                await asyncio.sleep(0.1)
            return reply

        yield Runtime(send=send, resume=resume, task_queue=team.task_queue)
