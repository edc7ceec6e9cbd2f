"""The same small agent in each real framework. Its model is scripted, on loopback, and nothing is traced.

Run as a program, it makes one run in each framework at once, for a test to kill.
"""

import asyncio
import os
import sys
from dataclasses import dataclass
from datetime import timedelta

os.environ.update(OPENAI_AGENTS_DISABLE_TRACING="1", LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false")

import agents
import pydantic_ai
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from remit import Approval, Delivery, Ledger, Team, effect, post_once
from remit.adapters import langchain, openai_agents
from remit.adapters import pydantic_ai as for_pydantic_ai


@dataclass
class Session:
    customer: str


def team_of(gateway):
    @effect(
        key="refund:{order_id}",
        idempotent_for=timedelta(hours=1),
        approval=Approval(unless=lambda args: args.cents <= 5_000),
        wait=timedelta(seconds=90),
    )
    async def refund(delivery: Delivery, order_id: str, cents: int, config: str = "standard"):
        """Refund an order."""
        return await post_once(delivery, gateway, json={"order_id": order_id, "cents": cents, "config": config})

    return Team(name="shop", effects=[refund])


class PydanticAi:
    def __init__(self, ledger, url, **options):
        self.tools = for_pydantic_ai.tools(ledger, principal=lambda ctx: ctx.deps.customer, **options)
        self.model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=url, api_key="scripted"))

    async def run(self, text, customer):
        await pydantic_ai.Agent(self.model, tools=self.tools).run(text, deps=Session(customer))

    async def resume_twice(self, text, customer):
        self.tools[0].requires_approval = True
        agent = pydantic_ai.Agent(self.model, tools=self.tools, output_type=[str, pydantic_ai.DeferredToolRequests])
        paused = await agent.run(text, deps=Session(customer))
        answers = pydantic_ai.DeferredToolResults(approvals={paused.output.approvals[0].tool_call_id: True})
        for _ in range(2):
            saved = pydantic_ai.ModelMessagesTypeAdapter.validate_json(paused.all_messages_json())
            await agent.run(message_history=saved, deferred_tool_results=answers, deps=Session(customer))


class OpenAiAgents:
    def __init__(self, ledger, url, **options):
        tools = openai_agents.tools(ledger, principal=lambda ctx: ctx.context["customer"], **options)
        model = agents.OpenAIChatCompletionsModel("scripted", AsyncOpenAI(base_url=url, api_key="scripted"))
        self.agent = agents.Agent(name="clerk", model=model, tools=tools)

    async def run(self, text, customer):
        return await agents.Runner.run(self.agent, text, context={"customer": customer})

    async def resume_twice(self, text, customer):
        self.agent.tools[0].needs_approval = True
        saved = (await self.run(text, customer)).to_state().to_string()
        for _ in range(2):
            state = await agents.RunState.from_string(self.agent, saved)
            state.approve(state.get_interruptions()[0])
            await agents.Runner.run(self.agent, state)


class LangChain:
    def __init__(self, ledger, url, **options):
        self.tools = langchain.tools(ledger, principal=lambda runtime: runtime.context.customer, **options)
        self.model = ChatOpenAI(model="scripted", base_url=url, api_key="scripted")
        self.agent = create_agent(self.model, self.tools, context_schema=Session)

    async def run(self, text, customer):
        await self.agent.ainvoke({"messages": [text]}, context=Session(customer))

    async def resume_twice(self, text, customer):
        """The node is interrupted after its tool has run, so it runs again from its start."""
        from langchain.agents.middleware import wrap_tool_call
        from langgraph.checkpoint.memory import InMemorySaver
        from langgraph.types import Command, interrupt

        @wrap_tool_call
        async def pause(request, handler):
            result = await handler(request)
            interrupt("Go on?")
            return result

        agent = create_agent(self.model, self.tools, middleware=[pause], checkpointer=InMemorySaver())
        for given in ({"messages": [text]}, Command(resume=True)):
            await agent.ainvoke(given, {"configurable": {"thread_id": "t"}}, context=Session(customer))


FRAMEWORKS = {"pydantic_ai": PydanticAi, "openai_agents": OpenAiAgents, "langchain": LangChain}


async def main(database_url, gateway, model):
    async with Ledger(team_of(gateway), database_url=database_url) as ledger:
        await asyncio.gather(*(made(ledger, model).run(name, "C-1") for name, made in FRAMEWORKS.items()))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
