"""The one agent loop: ask the model, run its calls together, and go round until it ends or a brake trips."""

import asyncio

from temporalio.exceptions import FailureError

from remit.agents import brakes
from remit.core.data import Data
from remit.protocol import activities
from remit.protocol.steps import AgentRun, Call, Delegations, Ending, Stop, StopStep, Turn
from remit.workflows import labels
from remit.workflows.scheduling import failure, history_is_long, perform, shielded
from remit.workflows.tool_calls import Calls

_TURN_SECONDS = 6 * 3600
"""A backstop. The model's own timeout and the heartbeat act long before it."""


class Work(Data):
    run: AgentRun
    delegations: Delegations = Delegations()


async def agent_loop(work: Work) -> Ending | Work:
    """The run's ending or, when this workflow's history has grown long, the work for another to go on with."""
    run, delegations = work.run, work.delegations
    scope = run.scope
    asked: tuple[Call, ...] = ()
    try:
        while True:
            summary = labels.turn(run, asked)
            turn = await perform(activities.MODEL_TURN, run, local=scope.local, summary=summary, seconds=_TURN_SECONDS)
            if turn.ending:
                return turn.ending
            if turn.head is None and turn.stop:
                # No turn was taken, so the results of the last one are still to be recorded.
                return await stop(run, turn.stop)
            run, asked = _after(run, turn), turn.calls
            calls = Calls(run, turn, delegations)
            try:
                await calls.make()
            finally:
                run, delegations = run.model_copy(update={"results": calls.results}), calls.delegations
            if brake := calls.brake or turn.stop:
                return await stop(run, brake)
            if history_is_long(scope.history_events):
                return Work(run=run, delegations=delegations)
    except asyncio.CancelledError:
        return await stop(run, brakes.CANCELLED)
    except FailureError as error:
        return await stop(run, failure(error))


def _after(run: AgentRun, turn: Turn) -> AgentRun:
    return AgentRun(
        scope=run.scope,
        orchestrates=run.orchestrates,
        turns=run.turns + 1,
        head=turn.head,
        repair=turn.repair,
        repairs=run.repairs + 1 if turn.repair else 0,
        tally=run.tally.plus(run.results),
    )


async def stop(run: AgentRun, why: Stop) -> Ending:
    summary = f"{run.scope.agent}: {why.status} ({why.reason})"
    return await shielded(perform(activities.STOP, StopStep(run=run, stop=why), local=run.scope.local, summary=summary))
