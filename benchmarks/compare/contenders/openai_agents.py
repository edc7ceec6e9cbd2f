"""The OpenAI Agents SDK with Temporal's plugin, in three forms.

`openai-agents` delegates to a child workflow, as Remit does. `openai-agents-inline` uses `Agent.as_tool`, which keeps
the specialist in its caller's workflow and history. `openai-agents-local` also makes every step a local activity.
"""

from contextlib import AbstractAsyncContextManager

from agents import Agent, OpenAIProvider, Runner, TResponseInputItem, function_tool
from temporalio import activity, workflow
from temporalio.openai_agents import ModelActivityParameters, OpenAIAgentsPlugin
from temporalio.openai_agents.workflow import activity_as_tool

from benchmarks.compare import workload
from benchmarks.compare.contenders import NAME, Runtime, on_temporal, shop
from benchmarks.compare.contenders.on_temporal import MODEL_TIMEOUT, TOOL_TIMEOUT

LOCAL = NAME == "openai-agents-local"
ACTIVITIES = [activity.defn(shop.get_order), activity.defn(shop.refund)]


@function_tool
async def get_order(order_id: str) -> dict[str, str | int]:
    """Look up an order."""
    return await workflow.execute_local_activity(shop.get_order, order_id, start_to_close_timeout=TOOL_TIMEOUT)


@function_tool
async def refund(order_id: str, cents: int) -> dict[str, str]:
    """Refund an order."""
    args = [order_id, cents]
    return await workflow.execute_local_activity(shop.refund, args=args, start_to_close_timeout=TOOL_TIMEOUT)


@function_tool(description_override=workload.BILLING)
async def billing(task: str) -> str:
    return await workflow.execute_child_workflow(Billing.run, task)


def _typed(text: str) -> list[TResponseInputItem]:
    """With Chat Completions, a plain string does not survive the trip to the model activity in these versions."""
    return [{"role": "user", "content": [{"type": "input_text", "text": text}]}]


# Built once, outside the workflows, so that no conversation pays for deriving the tools' schemas.
specialist = Agent(
    name="billing",
    instructions=workload.BILLING,
    model=workload.MODEL,
    tools=[get_order, refund]
    if LOCAL
    else [activity_as_tool(tool, start_to_close_timeout=TOOL_TIMEOUT) for tool in ACTIVITIES],
)
inline = specialist.as_tool("billing", workload.BILLING, input_builder=lambda call: _typed(call["params"]["input"]))
orchestrator = Agent(
    name="triage",
    instructions=workload.TRIAGE,
    model=workload.MODEL,
    tools=[billing if NAME == "openai-agents" else inline],
)


async def _run(agent: Agent, text: str) -> str:
    return str((await Runner.run(agent, _typed(text), max_turns=workload.MAX_TURNS)).final_output)


@workflow.defn
class Billing:
    @workflow.run
    async def run(self, task: str) -> str:
        return await _run(specialist, task)


@workflow.defn
class Triage:
    @workflow.run
    async def run(self, text: str) -> str:
        return await _run(orchestrator, text)


def start() -> AbstractAsyncContextManager[Runtime]:
    plugin = OpenAIAgentsPlugin(
        model_params=ModelActivityParameters(start_to_close_timeout=MODEL_TIMEOUT, use_local_activity=LOCAL),
        model_provider=OpenAIProvider(openai_client=shop.model_client(), use_responses=False),
        add_temporal_spans=False,
    )
    return on_temporal.serve([Triage, Billing], ACTIVITIES, [plugin])
