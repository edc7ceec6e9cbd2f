"""LangGraph with Postgres checkpoints. The specialist is an agent inside a tool, and inherits the checkpointer."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import openai
from langchain.agents import create_agent
from langchain.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres.aio import AsyncPostgresSaver
from psycopg.rows import dict_row
from psycopg_pool import AsyncConnectionPool

from benchmarks.compare import workload
from benchmarks.compare.contenders import Runtime, shop

model = ChatOpenAI(
    model=workload.MODEL, use_responses_api=False, max_retries=0, http_async_client=openai.DefaultAioHttpClient()
)
specialist = create_agent(model, [tool(shop.get_order), tool(shop.refund)], system_prompt=workload.BILLING)


@tool(description=workload.BILLING)
async def billing(task: str) -> str:
    state = await specialist.ainvoke({"messages": [{"role": "user", "content": task}]})
    return str(state["messages"][-1].content)


@asynccontextmanager
async def start() -> AsyncIterator[Runtime]:
    options = {"autocommit": True, "prepare_threshold": 0, "row_factory": dict_row}
    async with AsyncConnectionPool(os.environ["DATABASE_URL"], max_size=10, kwargs=options, open=False) as pool:
        checkpointer = AsyncPostgresSaver(pool)
        await checkpointer.setup()
        orchestrator = create_agent(model, [billing], system_prompt=workload.TRIAGE, checkpointer=checkpointer)

        async def invoke(conversation: str, update: object) -> str:
            config = {"configurable": {"thread_id": conversation}, "recursion_limit": 2 * workload.MAX_TURNS}
            # "sync" stores each step before the next begins, as every other contender does.
            state = await orchestrator.ainvoke(update, config, durability="sync")
            return str(state["messages"][-1].content)

        yield Runtime(
            send=lambda conversation, text: invoke(conversation, {"messages": [{"role": "user", "content": text}]}),
            resume=lambda conversation, _: invoke(conversation, None),
        )
