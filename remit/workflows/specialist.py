"""Workflows that are one agent's loop and nothing else."""

from typing import Any

from temporalio import workflow

from remit.core.data import Json, pack
from remit.workflows.loop import Work, agent_loop


async def _to_the_end(work: Json) -> Json:
    outcome = await agent_loop(Work.model_validate(work))
    if isinstance(outcome, Work):
        workflow.continue_as_new(pack(outcome))
    return pack(outcome)


@workflow.defn(name="Specialist", sandboxed=False)
class Specialist:
    """One delegation, or one agent's run in a flow."""

    @workflow.run
    async def run(self, work: Any) -> Any:
        return await _to_the_end(work)


@workflow.defn(name="LongTurn", sandboxed=False)
class LongTurn:
    """The rest of an orchestrator's very long answer. An update cannot outlive its run, but it can wait for a child."""

    @workflow.run
    async def run(self, work: Any) -> Any:
        return await _to_the_end(work)
