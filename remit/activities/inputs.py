"""What is new in a turn: a message, a briefing, the results of calls, or a request to put something right."""

import json

from remit.activities.openings import opening_of
from remit.activities.runtime import Runtime
from remit.agents.briefing import briefing
from remit.agents.messages import Message
from remit.core.data import clip
from remit.ledger.outcomes import Outcome
from remit.protocol.assignments import Assignment
from remit.protocol.results import Report, StreamEvent, for_model
from remit.protocol.steps import AgentRun, CallResult, Handover, Scope
from remit.store import calls, live, runs

_UNFINISHED = "Error: this call did not finish."


async def show(rt: Runtime, scope: Scope, event: StreamEvent) -> None:
    if scope.stream:
        await live.publish(rt.db, live.channel(rt.conversation(scope), scope.message_id), event)


async def inputs_of(rt: Runtime, run: AgentRun) -> list[Message]:
    if run.handover:
        return [await _briefing(rt, run.scope, run.handover)]
    if not run.turns or run.head is None:
        return await opening_of(rt, run.scope)
    asked = (await rt.transcripts.answer_at(run.head)).calls
    if not asked:
        return [Message(role="user", text=run.repair, from_runtime=True)] if run.repair else []
    texts = await _texts(rt, run.results) or [f"Error: {run.repair}" if run.repair else _UNFINISHED] * len(asked)
    return [Message(role="tool", call_id=call.id, text=text) for call, text in zip(asked, texts, strict=True)]


async def _briefing(rt: Runtime, scope: Scope, handover: Handover) -> Message:
    given = await rt.transcripts.arguments(handover.call) if handover.call else handover.assignment
    assignment = Assignment.model_validate(given)
    text = briefing(assignment, handover.situation)
    await runs.begin(rt.db, rt.conversation(scope), scope, handover, "specialist", text)
    if scope.stream:
        task = clip(assignment.task, 300)
        await show(rt, scope, StreamEvent(type="delegation", agent=scope.agent, status="started", text=task))
    return Message(role="user", text=text)


async def _texts(rt: Runtime, results: tuple[CallResult, ...]) -> list[str]:
    wanted = [result.id for result in results if result.text is None]
    stored = await calls.results(rt.db, wanted) if wanted else {}
    return [_text(stored.get(result.id)) if result.text is None else result.text for result in results]


def _text(stored: CallResult | Outcome | Report | None) -> str:
    if isinstance(stored, Report):
        return for_model(stored)
    if isinstance(stored, Outcome):
        return json.dumps(stored, ensure_ascii=False)
    return _UNFINISHED if stored is None or stored.text is None else stored.text
