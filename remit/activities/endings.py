"""Ending a run, by its own answer or by a stop, with a summary of what the runtime saw."""

from remit.activities import wording
from remit.activities.inputs import inputs_of, show
from remit.activities.runtime import Runtime
from remit.agents import brakes
from remit.agents.messages import Answer, Message
from remit.agents.reading import Finished
from remit.core.data import Json, clip, digest, pack
from remit.core.logs import log
from remit.errors import NotFound
from remit.ledger.store import escalations, requests
from remit.protocol.results import Reply, ReplyStatus, Report, StreamEvent, WorkSummary
from remit.protocol.steps import AgentRun, Ending, Scope, Stop, StopStep, Tally
from remit.store import live, news, replies, runs, turns


def stopped(stop: Stop) -> Finished:
    return Finished(text=stop.detail, status=stop.status, reason=stop.reason)


def report_of(scope: Scope, finished: Finished, tally: Tally, seen: runs.Observed) -> Report:
    blocked = [clip(finished.text, 300)] if finished.status in ("blocked", "escalated", "failed") else []
    work = WorkSummary(
        agent=scope.agent,
        status=finished.status,
        tool_calls=tally.calls,
        tool_errors=tally.errors,
        duration=round(seen.seconds, 3),
        blockers=[*tally.blockers, *blocked],
        effects=seen.effects,
        usage=seen.usage,
        stopping_reason=finished.reason,
    )
    return Report(
        status=finished.status,
        summary=finished.text,
        unknowns=list(finished.unknowns),
        diagnostics=finished.diagnostics,
        output=finished.output,
        work=work,
    )


async def observe(rt: Runtime, run_id: str) -> runs.Observed:
    """What an ending run did, with what was done by any run below it that was terminated."""
    seen = await runs.observe(rt.db, run_id)
    for lost_id, agent in seen.lost:
        await close_lost(rt, lost_id, agent)
    return await runs.observe(rt.db, run_id) if seen.lost else seen


async def close_lost(rt: Runtime, run_id: str, agent: str) -> None:
    """Report for a run that cannot. Whatever it was told of its effects is lost with it, so that goes out as news."""
    lost = Finished(text="Its workflow ended without a report.", status="failed", reason="lost")
    report = report_of(Scope(run_id=run_id, agent=agent), lost, Tally(), await runs.observe(rt.db, run_id))
    await requests.abandon(rt.db, await runs.requests_below(rt.db, run_id), even_if_told=True)
    await runs.end(rt.db, runs.End(run_id, report))


async def finish(
    rt: Runtime, run: AgentRun, head: str, number: int, finished: Finished, seen: runs.Observed | None = None
) -> Ending:
    seen = seen or await observe(rt, run.scope.run_id)
    report = report_of(run.scope, finished, run.tally.plus(run.results), seen)
    end = runs.End(run.scope.run_id, report, head, number, rt.setup(run).agent.max_iterations)
    if run.orchestrates:
        status: ReplyStatus = "failed" if finished.status == "failed" else "answered"
        return await reply(rt, run.scope, end, seen, status, finished.text, finished.output)
    return await hand_back(rt, run.scope, end)


async def stop(rt: Runtime, step: StopStep) -> Ending:
    run, scope = step.run, step.run.scope
    await tell_unfinished(rt, scope)
    try:
        inputs, parent = await inputs_of(rt, run), run.head
    except NotFound:
        inputs, parent = [], None
    seen = await observe(rt, scope.run_id)
    text = brakes.honest_reply(step.stop, seen.effects)
    if run.orchestrates:
        text = await wording.worded(rt, scope, text, seen.effects)
    # A closing turn answers every open call, so that the next request to a model is valid.
    closing = turns.Request(
        id=digest(scope.run_id, parent, "stop", text)[:24],
        parent=parent,
        conversation=rt.conversation(scope),
        run_id=scope.run_id,
        agent=scope.agent,
        number=run.turns + 1,
        inputs=inputs,
    )
    answer = Answer(message=Message(role="assistant", text=text, from_runtime=True))
    head = turns.head_of(closing.id, await turns.record(rt.db, closing, answer, None))
    rt.transcripts.forget(run.head)
    report = report_of(scope, stopped(step.stop), run.tally.plus(run.results), seen)
    agent = rt.roster.agents.get(scope.agent)
    end = runs.End(scope.run_id, report, head, run.turns, agent.max_iterations if agent else None)
    if not run.orchestrates:
        return await hand_back(rt, scope, end)
    if step.stop.status == "escalated":
        await escalate(rt, scope, step.stop, report, seen)
    ending = await reply(rt, scope, end, seen, step.stop.status, text, None)
    if rt.team.announce_outcomes:
        await news.release(rt.db, rt.conversation(scope), scope.message_id or "")
    if rt.team.on_output:
        await show_reply(rt, scope, closing.number, ending)
    return ending


async def show_reply(rt: Runtime, scope: Scope, turn: int, ending: Ending) -> None:
    """Stream a reply that was not streamed as it was written. It is the stored one, which may not be this run's."""
    if scope.stream and ending.reply and ending.reply.status != "held":
        typing = live.Typing(rt.db, live.channel(rt.conversation(scope), scope.message_id), scope.agent, turn)
        await typing.discard()
        typing.write(ending.reply.text)
        await typing.flush()


async def tell_unfinished(rt: Runtime, scope: Scope) -> None:
    """Effects that the run leaves behind go on, and their outcomes will arrive as notices."""
    for call_id in await requests.untold(rt.db, scope.run_id):
        await requests.tell(rt.db, call_id)


async def escalate(rt: Runtime, scope: Scope, stop: Stop, report: Report, seen: runs.Observed) -> None:
    evidence = {
        "tried": [{"agent": r.work.agent, "status": r.status, "summary": clip(r.summary, 500)} for r in seen.reports],
        "done": [pack(effect) for effect in seen.effects],
        "blockers": report.work.blockers,
    }
    opened = await escalations.open_alone(
        rt.db,
        about=scope.run_id,
        team=rt.team.name,
        tenant=scope.tenant,
        conversation_id=scope.conversation_id,
        reason=stop.reason,
        detail=stop.detail,
        evidence=evidence,
    )
    log.warning("escalated", escalation=opened, reason=stop.reason)


async def hand_back(rt: Runtime, scope: Scope, end: runs.End) -> Ending:
    report = await runs.end(rt.db, end)
    log.info("reported", status=report.status, reason=report.work.stopping_reason)
    if scope.stream:
        event = StreamEvent(type="delegation", agent=scope.agent, status=report.status, text=clip(report.summary, 300))
        await show(rt, scope, event)
    return Ending(report=report)


async def reply(
    rt: Runtime, scope: Scope, end: runs.End, seen: runs.Observed, status: ReplyStatus, text: str, output: Json
) -> Ending:
    made = Reply(
        status=status,
        text=text,
        message_id=scope.message_id or "",
        output=output,
        work=[report.work for report in seen.reports],
        usage=seen.usage,
        stopping_reason=end.report.work.stopping_reason,
        effects=seen.effects,
        confirmations=seen.confirmations,
    )
    made = await replies.reply(rt.db, rt.conversation(scope), end, made)
    log.info("replied", status=made.status, reason=made.stopping_reason, model_calls=made.usage.model_calls)
    return Ending(reply=made)
