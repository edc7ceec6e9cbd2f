"""The workflow that runs a user's flow."""

import asyncio
import json
import traceback
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from temporalio import workflow
from temporalio.exceptions import FailureError

from remit.agents import brakes
from remit.agents.team import Roster, Team
from remit.core import limits
from remit.core.data import clip, pack, problems, well_formed
from remit.errors import InvalidInput
from remit.protocol import activities
from remit.protocol.steps import FlowEnding, FlowRun, Piece, Stop
from remit.workflows.payloads import unsqueezed
from remit.workflows.run import Run, progress_of, with_account
from remit.workflows.scheduling import failure, perform, shielded
from remit.workflows.values import of_this_run


class _NotDeployed(Exception):
    """Fails only the workflow task, which another worker or a later deploy then takes up."""


@workflow.defn(name="Flow", sandboxed=False)
class FlowWorkflow:
    team: Team
    """Set by the plugin's interceptor before the run begins."""

    def __init__(self) -> None:
        self._run: Run | None = None

    @workflow.run
    async def run(self, start: Any) -> Any:
        started = FlowRun.model_validate(start)
        try:
            ending = await self._to_result(started)
        except _NotDeployed:
            raise
        except asyncio.CancelledError:
            ending = FlowEnding(run=started, stop=brakes.CANCELLED)
        except BaseException as error:
            # Temporal unwinds a workflow with exceptions of its own. Any other would leave the run hanging.
            is_temporals = type(error).__module__.startswith("temporalio.") and not isinstance(error, Exception)
            if is_temporals or isinstance(error, GeneratorExit):
                raise
            ending = FlowEnding(run=started, stop=_stop_for(error))
        if self._run:
            ending = with_account(ending, self._run)
        return pack(await shielded(perform(activities.END_FLOW, ending, local=True)))

    @workflow.query
    def progress(self) -> list[int]:
        """How many items of `run.each` have finished, and how many there are so far."""
        return progress_of(self._run) if self._run else [0, 0]

    async def _to_result(self, started: FlowRun) -> FlowEnding:
        opening = await perform(activities.OPEN_FLOW, started, local=True)
        scope, text = opening.scope, unsqueezed(opening.input)
        flow = Roster.of(self.team).flows.get(scope.agent)
        if flow is None:
            raise _NotDeployed(f'This worker\'s team has no flow "{scope.agent}". Deploy it again to finish the run.')
        for position in range(1, opening.pieces):
            text += unsqueezed((await perform(activities.READ_PIECE, Piece(scope=scope, position=position))).text)
        values = of_this_run()
        params = self.team.params and values.params(self.team.params, unsqueezed(opening.params or "{}"))
        self._run = Run(flow, scope, params, values)
        value = await flow.function(self._run, values.input(flow, json.loads(text)))

        limit = limits.RESULT_CHARS if started.handover else limits.FLOW_VALUE_CHARS
        result = values.text(values.fitting("result", value, limit))
        *pieces, last = (result[n : n + limits.FLOW_STEP_CHARS] for n in range(0, len(result), limits.FLOW_STEP_CHARS))
        for position, piece in enumerate(pieces):
            await perform(activities.WRITE_PIECE, Piece(scope=scope, position=position, text=piece))
        return FlowEnding(run=started, result=last, pieces=len(pieces) + 1)


@workflow.defn(name="DescribeFlows", sandboxed=False)
class DescribeFlows:
    """Gives each flow's input schema to a caller that does not have the team's code."""

    team: Team

    @workflow.run
    async def run(self) -> Any:
        return {name: flow.schema for name, flow in Roster.of(self.team).flows.items()}


def _stop_for(error: BaseException) -> Stop:
    if isinstance(error, FailureError):
        return failure(error)
    said = ""
    with suppress(Exception):
        # An error here would fail the workflow task for ever.
        said = str(error)
    if not isinstance(error, InvalidInput):
        what = problems(error) if isinstance(error, ValidationError) else said
        said = f"{type(error).__name__}: {clip(what, 1_500)}".removesuffix(": ") + _place(error)
    return Stop(status="failed", reason="error", detail=clip(well_formed(said), 2_000))


def _place(error: BaseException) -> str:
    """The line of the flow that raised, or that called what did."""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if (module := frame.f_globals.get("__name__")) != __name__:
            return f" ({module}, line {line})"
    return ""
