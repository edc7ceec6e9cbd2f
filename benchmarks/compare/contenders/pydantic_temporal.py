"""Pydantic AI with its Temporal capability, delegating through its own child-workflow option."""

from contextlib import AbstractAsyncContextManager

from pydantic_ai import Agent, UsageLimits
from pydantic_ai.durable_exec.temporal import PydanticAIPlugin, PydanticAIWorkflow, TemporalDurability
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.tools import Tool
from temporalio import workflow

from benchmarks.compare import workload
from benchmarks.compare.contenders import Runtime, on_temporal, shop

model = OpenAIChatModel(workload.MODEL, provider=OpenAIProvider(openai_client=shop.model_client()))


def _durability() -> TemporalDurability:
    return TemporalDurability(
        activity_config={"start_to_close_timeout": on_temporal.TOOL_TIMEOUT},
        model_activity_config={"start_to_close_timeout": on_temporal.MODEL_TIMEOUT},
    )


async def billing(task: str) -> str:
    return (await specialist.run(task, usage_limits=UsageLimits(request_limit=workload.MAX_TURNS))).output


specialist = Agent(
    model,
    name="billing",
    instructions=workload.BILLING,
    tools=[shop.get_order, shop.refund],
    capabilities=[_durability()],
)
orchestrator = Agent(
    model,
    name="triage",
    instructions=workload.TRIAGE,
    tools=[Tool(billing, description=workload.BILLING, metadata={"temporal": {"child_workflow": {}}})],
    capabilities=[_durability()],
)


@workflow.defn
class Triage(PydanticAIWorkflow):
    __pydantic_ai_agents__ = (orchestrator, specialist)

    @workflow.run
    async def run(self, text: str) -> str:
        return (await orchestrator.run(text)).output


def start() -> AbstractAsyncContextManager[Runtime]:
    return on_temporal.serve([Triage], plugins=[PydanticAIPlugin()])
