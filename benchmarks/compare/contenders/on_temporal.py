"""The tuning that every peer and floor on Temporal gets."""

import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta

from temporalio.client import Client, Plugin
from temporalio.worker import Worker
from temporalio.worker.workflow_sandbox import SandboxedWorkflowRunner, SandboxRestrictions

from benchmarks.compare.contenders import NAME, Runtime

MODEL_TIMEOUT = timedelta(seconds=60)
# This sets how soon a killed worker's tool call is tried again. The usual 60 s would only make the peers look slow.
TOOL_TIMEOUT = timedelta(seconds=10)


@asynccontextmanager
async def serve(
    workflows: Sequence[type], activities: Sequence[Callable[..., object]] = (), plugins: Sequence[Plugin] = ()
) -> AsyncIterator[Runtime]:
    """Runs a worker. A conversation is one run of the workflow named `Triage`."""
    # Eager start needs the worker and the caller to share a client. Eager activities are on by default.
    client = await Client.connect(os.environ["TEMPORAL_ADDRESS"], plugins=plugins)

    async def send(conversation: str, text: str) -> str:
        started = await client.start_workflow(
            "Triage", text, id=f"{NAME}/{conversation}", task_queue=NAME, request_eager_start=True
        )
        return str(await started.result())

    async def resume(conversation: str, text: str) -> str:
        return str(await client.get_workflow_handle(f"{NAME}/{conversation}").result())

    runner = SandboxedWorkflowRunner(restrictions=SandboxRestrictions.default.with_passthrough_all_modules())
    async with Worker(
        client,
        task_queue=NAME,
        workflows=workflows,
        activities=activities,
        workflow_runner=runner,
        # What Remit's plugin sets, so that a dead worker's workflows move on as quickly.
        sticky_queue_schedule_to_start_timeout=timedelta(seconds=3),
    ):
        yield Runtime(send=send, resume=resume, task_queue=NAME)
