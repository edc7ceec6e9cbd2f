"""`Run`: all that a flow can do."""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any, TypeVar

from pydantic import PydanticUserError
from temporalio import workflow

from remit.agents.agent import Agent
from remit.agents.flow import Flow
from remit.agents.quotes import without_quotes
from remit.agents.tools import Tool
from remit.core import ids, limits
from remit.core.callables import hint_of
from remit.core.capability import Capability
from remit.core.data import Json, JsonObject, clip, digest, jsonable, well_formed
from remit.errors import InvalidInput
from remit.ledger.answers import Refused
from remit.ledger.effects import Write
from remit.ledger.outcomes import Outcome
from remit.protocol import activities
from remit.protocol.assignments import Assignment
from remit.protocol.results import PanelReport, Report
from remit.protocol.steps import (
    AgentRun,
    Call,
    CallKind,
    CallResult,
    CallStep,
    FlowEnding,
    Handover,
    Referral,
    Scope,
    Stop,
    Tally,
)
from remit.workflows.items import Children, failed
from remit.workflows.payloads import unsqueezed
from remit.workflows.scheduling import perform, together
from remit.workflows.tool_calls import use
from remit.workflows.values import Values

M = TypeVar("M", Agent, Capability)

_MOST_ROUNDS = 5
_SECOND_LOOK = (
    "The panel disagreed on the points in dispute. Look again at those, keep or change your view, and say why."
)
_ADJUDICATE = "Weigh the reviewers' reports. They are all that you have: you have not seen what they reviewed."


class Run:
    """Given to a flow as its first argument."""

    def __init__(self, flow: Flow, scope: Scope, params: Any, values: Values) -> None:
        self._values = values
        self._flow = flow
        self._scope = scope
        self._children = Children()
        self._made: Counter[str] = Counter()
        self._steps = 0
        self._tally = Tally()
        self._brakes: dict[str, Stop] = {}
        self.params: Any = params
        """The team's params, as they were when the run began."""
        self.principal: str | None = scope.principal
        self.tenant: str | None = scope.tenant

    async def agent(self, agent: Agent, input: object) -> Report:
        """Run one agent. A failure or a tripped brake is a report's status, never an exception."""
        return await self._agent(agent, self._assignment(input))

    async def each(self, agent: Agent, items: Iterable[object], *, concurrency: int = 10) -> list[Report]:
        """Run one agent for each item. The reports keep item order."""
        self._declared(agent, Agent)
        if isinstance(items, str | bytes | Mapping):
            raise InvalidInput(f"run.each takes a list of items, not a {type(items).__name__}. Split it first.")
        items = list(items)
        if len(items) > limits.ITEMS:
            raise InvalidInput(f"run.each got {len(items):,} items. The limit is {limits.ITEMS:,}: split the input.")
        if not 1 <= concurrency <= limits.CONCURRENCY:
            raise InvalidInput(f"run.each got concurrency={concurrency}. Use 1 to {limits.CONCURRENCY}.")
        workflow.set_current_details(f"{agent.name} is working through {len(items):,} items.")
        runs = (self._agent_run(agent, self._assignment(item)) for item in items)
        return [self._taken(agent, report) for report in await self._children.many(runs, len(items), concurrency)]

    async def panel(
        self, reviewers: Sequence[Agent], input: object, *, adjudicator: Agent, rounds: int = 2
    ) -> PanelReport:
        """Reviewers work in parallel, and the adjudicator sees only their reports, less any quotation of the input.

        While its output lists `disagreements`, the reviewers look again at those, for `rounds` in all. Then the
        matter goes to a person.
        """
        names = [self._declared(reviewer, Agent).name for reviewer in reviewers]
        if self._declared(adjudicator, Agent).tools or adjudicator.name in names:
            raise InvalidInput(
                f'The adjudicator "{adjudicator.name}" must be blind to the source: it can have no tools, '
                "and cannot be a reviewer."
            )
        if not reviewers or not 1 <= rounds <= _MOST_ROUNDS:
            raise InvalidInput(f"A panel needs at least one reviewer, and 1 to {_MOST_ROUNDS} rounds.")
        source = self._fitting("panel's input", input)
        first = _assignment(source)
        assignments, number = [first] * len(reviewers), 0
        while True:
            number += 1
            reviews = await together(*map(self._agent, reviewers, assignments))
            told = {f"{n}-{r.work.agent}": _told(r) for n, r in enumerate(reviews, 1)}
            if any(review.status == "done" for review in reviews):
                blind = without_quotes(told, source)
                verdict = await self._agent(adjudicator, Assignment(task=_ADJUDICATE, artifacts=blind))
            else:
                verdict = failed(adjudicator.name, f"No reviewer finished. {reviews[0].summary}")
            disputes = jsonable(getattr(verdict.output, "disagreements", None))
            if not disputes or number == rounds:
                break
            assignments = [_second_look(first, review, disputes) for review in reviews]
        unsettled = bool(disputes) or verdict.status != "done"
        if unsettled:
            why = f"still disagreed after {number} round(s)" if disputes else "reached no verdict"
            await self.escalate(f"The panel {why}.", evidence={"verdict": _told(verdict), "reviews": told})
        return PanelReport(**dict(verdict), reviews=reviews, rounds=number, escalated=unsettled)

    async def tool(self, tool: Tool, args: Mapping[str, object] | None = None) -> Any:
        """Run a read and return its result. Raises `Refused`, with the message, if it fails."""
        if not isinstance(tool, Tool):
            raise InvalidInput(f"run.tool takes a @tool, not {tool!r}. Use run.effect for an effect.")
        result = await self._use(tool, "tool", args, tool.timeout.total_seconds())
        if result.failed:
            raise Refused(f"{tool.name}: {(result.text or '').removeprefix('Error: ')}")
        with suppress(ValueError, PydanticUserError):
            return self._values.typed(hint_of(tool.declared, "return"), result.text or "")
        return json.loads(result.text or "")

    async def effect(self, effect: Write, args: Mapping[str, object]) -> Outcome:
        """Ask for an effect or a decision, and return what a model would see."""
        if not isinstance(effect, Write):
            raise InvalidInput(f"run.effect takes an @effect or a @decision, not {effect!r}. Use run.tool for a read.")
        return Outcome(json.loads((await self._use(effect, "effect", args, effect.wait.total_seconds())).text or ""))

    async def escalate(self, reason: str, *, evidence: object = None) -> str:
        """Open an escalation for a person, and return its id. The flow goes on."""
        referral = Referral(
            scope=self._scope,
            reason=clip(well_formed(str(reason)), 2_000),
            evidence=self._fitting("evidence", evidence),
        )
        async with self._children.room(len(referral.model_dump_json())):
            return (
                await perform(activities.ESCALATE, referral, local=self._scope.local, summary="passed to a person")
            ).id

    def _declared(self, member: M, kind: type[M]) -> M:
        if not isinstance(member, kind):
            raise InvalidInput(f"A flow was to run {member!r} as an agent. Pass the Agent itself.")
        # By name, because a worker may run a team whose agents were rebuilt with other models or tools.
        for used in self._flow.uses:
            if isinstance(used, kind) and used.name == member.name:
                return used
        raise InvalidInput(f'Flow "{self._flow.name}" does not list "{member.name}". Add it to uses=[...].')

    def _identity(self, name: str, given: Json) -> str:
        """By content and not by position, so that a rerun finds its answers whatever order things finish in."""
        content = digest(name, given)
        self._made[content] += 1
        self._steps += 1
        return ids.call_id(self._scope.run_id, 0, self._made[content], name, content)

    def _agent_run(self, agent: Agent, assignment: Assignment | InvalidInput) -> AgentRun | Report:
        if isinstance(assignment, InvalidInput):
            return failed(agent.name, str(assignment))
        given = assignment.model_dump()
        if len(self._values.text(given)) > limits.FLOW_STEP_CHARS:
            return failed(agent.name, f"Its input is over the limit of {limits.FLOW_STEP_CHARS:,} characters.")
        run_id = ids.child_run(self._scope.run_id, agent.name, self._identity(agent.name, given))
        handover = Handover(parent=self._scope.run_id, order=self._steps, assignment=assignment)
        return AgentRun(scope=self._scope.model_copy(update={"run_id": run_id, "agent": agent.name}), handover=handover)

    async def _agent(self, agent: Agent, assignment: Assignment | InvalidInput) -> Report:
        self._declared(agent, Agent)
        run = self._agent_run(agent, assignment)
        return self._taken(agent, run if isinstance(run, Report) else await self._children.one(run))

    def _taken(self, agent: Agent, report: Report) -> Report:
        if report.status == "escalated":
            reason = report.work.stopping_reason
            self._brakes.setdefault(reason, Stop(status="escalated", reason=reason, detail=report.summary))
        if agent.output is None or report.output is None:
            return report
        try:
            return report.model_copy(update={"output": self._values.typed(agent.output, json.dumps(report.output))})
        except ValueError:
            return failed(agent.name, "Its output was recorded in a shape that its output model no longer accepts.")

    async def _use(
        self, held: Capability, kind: CallKind, args: Mapping[str, object] | None, seconds: float
    ) -> CallResult:
        self._declared(held, Capability)
        given = self._fitting(f'arguments of "{held.name}"', args or {}, exact=True)
        if not isinstance(given, dict):
            raise InvalidInput(f'The arguments of "{held.name}" must be a mapping of names to values.')
        identity = self._identity(held.name, given)
        call = Call(id=identity, name=held.name, kind=kind, position=self._steps, arguments=given, seconds=seconds)
        # A read is never local: its result may be large, and local results share their workflow task's 4 MB message.
        local = self._scope.local and kind == "effect"
        async with self._children.room(len(json.dumps(given))):
            result = await use(CallStep(scope=self._scope, call=call, whole=True), local=local)
        self._tally = self._tally.plus((result,))
        return result.model_copy(update={"text": unsqueezed(result.text or "")})

    def _fitting(self, what: str, value: object, *, exact: bool = False) -> Json:
        most = limits.FLOW_STEP_CHARS
        try:
            return self._values.fitting(what, value, most, exact=exact)
        except InvalidInput as error:
            raise InvalidInput(f"One step of a flow takes at most {most:,} characters of JSON. {error}") from None

    def _assignment(self, input: object) -> Assignment | InvalidInput:
        """An input that cannot be given fails that agent's report, and not the flow."""
        try:
            return _assignment(self._fitting("agent's input", input))
        except InvalidInput as error:
            return error


def with_account(ending: FlowEnding, run: Run) -> FlowEnding:
    return ending.model_copy(update={"tally": run._tally, "brakes": tuple(run._brakes.values())})


def progress_of(run: Run) -> list[int]:
    return [run._children.finished, run._children.items]


def _assignment(given: Json) -> Assignment:
    if isinstance(given, str) and given.strip():
        return Assignment(task=given)
    return Assignment(task="Do your job on the input.", artifacts={"input": given})


def _told(report: Report) -> JsonObject:
    """A report without its work summary, whose tool errors could quote the source."""
    return {name: jsonable(getattr(report, name)) for name in ("status", "summary", "unknowns", "output")}


def _second_look(first: Assignment, review: Report, disputes: Json) -> Assignment:
    artifacts = {**(first.artifacts or {}), "your_last_report": _told(review), "points_in_dispute": disputes}
    return Assignment(task=first.task, artifacts=artifacts, requirements=_SECOND_LOOK)
