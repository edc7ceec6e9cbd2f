"""Pydantic AI with its DBOS capability. Tools are steps, and the delegation is a child workflow."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from dbos import DBOS, SetWorkflowID
from pydantic_ai import Agent, UsageLimits
from pydantic_ai.durable_exec.dbos import DBOSDurability
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.tools import Tool

from benchmarks.compare import workload
from benchmarks.compare.contenders import Runtime, shop

DBOS(config={"name": "compare", "system_database_url": os.environ["DATABASE_URL"], "enable_otlp": False})
model = OpenAIChatModel(workload.MODEL, provider=OpenAIProvider(openai_client=shop.model_client()))


@DBOS.workflow()
async def billing(task: str) -> str:
    return (await specialist.run(task, usage_limits=UsageLimits(request_limit=workload.MAX_TURNS))).output


@DBOS.workflow()
async def triage(text: str) -> str:
    return (await orchestrator.run(text)).output


specialist = Agent(
    model,
    name="billing",
    instructions=workload.BILLING,
    tools=[DBOS.step()(shop.get_order), DBOS.step()(shop.refund)],
    capabilities=[DBOSDurability()],
)
orchestrator = Agent(
    model,
    name="triage",
    instructions=workload.TRIAGE,
    tools=[Tool(billing, description=workload.BILLING)],
    capabilities=[DBOSDurability()],
)


async def _send(conversation: str, text: str) -> str:
    with SetWorkflowID(conversation):
        return await triage(text)


async def _resume(conversation: str, text: str) -> str:
    handle = await DBOS.retrieve_workflow_async(conversation)
    return str(await handle.get_result(polling_interval_sec=0.05))


@asynccontextmanager
async def start() -> AsyncIterator[Runtime]:
    DBOS.launch()
    try:
        yield Runtime(send=_send, resume=_resume)
    finally:
        DBOS.destroy()
