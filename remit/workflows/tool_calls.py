"""The calls of one model turn: tools and effects as activities, delegations as children, all at once."""

from dataclasses import replace

from temporalio.exceptions import FailureError

from remit.agents import brakes
from remit.core import ids, limits
from remit.core.data import pack
from remit.protocol import activities
from remit.protocol.assignments import Sibling, Situation
from remit.protocol.results import Report, for_model
from remit.protocol.steps import (
    AgentRun,
    Call,
    CallResult,
    CallStep,
    Delegations,
    Ending,
    FlowRun,
    Handover,
    Stop,
    Turn,
)
from remit.workflows import labels
from remit.workflows.scheduling import PATIENT, child, perform, said, together

_MARGIN_SECONDS = 90
_IF_DEPLOYED = replace(PATIENT, non_retryable_error_types=["NotFoundError"])
_DELEGATIONS = ("agent", "flow")


async def use(step: CallStep, *, local: bool) -> CallResult:
    seconds = step.call.seconds + _MARGIN_SECONDS
    if step.call.quick:
        # Two round trips through Temporal would cost many times what the read does.
        return await perform(
            activities.quick_read(step.call.name), step, local=True, seconds=seconds, retry=_IF_DEPLOYED
        )
    activity = activities.EFFECT if step.call.kind == "effect" else activities.TOOL
    summary = labels.call(step.scope.agent, step.call)
    return await perform(activity, step, local=local, summary=summary, seconds=seconds)


class Calls:
    def __init__(self, run: AgentRun, turn: Turn, delegations: Delegations) -> None:
        self._run = run
        self.delegations = delegations
        self.brake: Stop | None = None
        # A call counts as unfinished until it says otherwise, which is what a cancellation leaves behind.
        self._results = {call.id: CallResult.unfinished(call) for call in turn.calls}
        self._admitted = [call for call in turn.calls if self._admit(call, turn.max_redelegations)]
        self._siblings = {c.id: Sibling(agent=c.name, task=c.label) for c in self._admitted if c.kind in _DELEGATIONS}
        self._reports: dict[str, Report] = {}

    @property
    def results(self) -> tuple[CallResult, ...]:
        return tuple(self._results.values())

    def _admit(self, call: Call, max_redelegations: int) -> bool:
        if call.kind == "error":
            self._results[call.id] = CallResult.error(call, call.label)
            return False
        if call.kind in _DELEGATIONS:
            verdict = brakes.admit(self.delegations, call.name, max_redelegations)
            if isinstance(verdict, Stop):
                self.brake = verdict
                self._results[call.id] = CallResult.error(call, "Not run: the limit of redelegations was reached.")
                return False
            self.delegations = verdict
        return True

    async def make(self) -> None:
        if self._admitted:
            await together(*map(self._make, self._admitted))
        for call_id, sibling in self._siblings.items():
            if report := self._reports.get(call_id):
                self.delegations = brakes.reported(self.delegations, sibling, report)
                if report.status == "escalated" and self.brake is None:
                    self.brake = Stop(status="escalated", reason=report.work.stopping_reason, detail=report.summary)

    async def _make(self, call: Call) -> None:
        scope = self._run.scope
        try:
            if call.kind in _DELEGATIONS:
                self._results[call.id] = await self._delegate(call)
            else:
                # A local activity holds the workflow task, which would keep the children from starting.
                step = CallStep(scope=scope, call=call, turn=self._run.turns)
                self._results[call.id] = await use(step, local=scope.local and not self._siblings)
        except FailureError as error:
            doubt = " It may still take effect: use check_ledger." if call.kind != "tool" else ""
            self._results[call.id] = CallResult.error(call, f"It did not finish ({said(error)}).{doubt}")

    async def _delegate(self, call: Call) -> CallResult:
        parent = self._run.scope
        scope = parent.model_copy(
            update={"run_id": ids.child_run(parent.run_id, call.name, call.id), "agent": call.name}
        )
        situation = Situation(
            said=self.delegations.said,
            running=tuple(sibling for call_id, sibling in self._siblings.items() if call_id != call.id),
            attempts=self.delegations.attempts,
        )
        order = self._run.turns * limits.CALLS_PER_TURN + call.position
        handover = Handover(parent=parent.run_id, order=order, call=call, situation=situation)
        if call.kind == "flow":
            kind, argument = "Flow", pack(FlowRun(scope=scope, handover=handover))
        else:
            kind, argument = "Specialist", {"run": pack(AgentRun(scope=scope, handover=handover))}
        ended = await child(kind, argument, id=scope.run_id, summary=labels.call(parent.agent, call))
        report = Ending.model_validate(ended).report
        assert report is not None
        self._reports[call.id] = report
        text, failed = for_model(report), report.status in ("failed", "escalated", "cancelled")
        return CallResult(
            id=call.id,
            text=text if len(text) <= limits.INLINE_CHARS else None,
            failed=failed,
            blocker=f"{call.name}: {report.status}" if failed else None,
        )
