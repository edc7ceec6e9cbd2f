"""A flow's bookkeeping: its input, its result, and matters that it passes to a person."""

import json

from remit.activities import endings
from remit.activities.inputs import show
from remit.activities.receiving import check_tenant
from remit.activities.runtime import Runtime
from remit.agents.reading import Finished
from remit.agents.team import history_events
from remit.core.data import clip, digest
from remit.core.limits import FLOW_STEP_CHARS
from remit.errors import InvalidInput, NotFound
from remit.ledger.store import escalations
from remit.protocol.results import StreamEvent
from remit.protocol.steps import Ending, FlowEnding, FlowOpening, FlowRun, Piece, Reference, Referral, Scope
from remit.store import conversations, flows, runs
from remit.workflows.payloads import squeezed


async def open_flow(rt: Runtime, run: FlowRun) -> FlowOpening:
    scope, flow = run.scope, rt.roster.flows.get(run.scope.agent)
    if run.handover and run.handover.call:
        arguments = await rt.transcripts.arguments(run.handover.call)
        text = json.dumps(flow.input_from(arguments) if flow else arguments, ensure_ascii=False)
        await runs.begin(rt.db, rt.conversation(scope), scope, run.handover, "flow", text)
        await show(rt, scope, StreamEvent(type="delegation", agent=scope.agent, status="started", text=clip(text, 300)))
    else:
        check_tenant(rt, scope.tenant)
        text = await _input(rt, scope)
    if flow is None:
        raise NotFound(
            f'Team "{rt.team.name}" has no flow "{scope.agent}". It has: {", ".join(rt.roster.flows) or "none"}.'
        )
    # As text, because Temporal sorts the keys of a mapping, and their order may carry meaning.
    params = rt.team.params and rt.team.params.model_dump_json(by_alias=False, round_trip=True)
    if len(params or "") > FLOW_STEP_CHARS:
        raise InvalidInput(f"A flow's params are limited to {FLOW_STEP_CHARS:,} characters. Read the rest with a tool.")
    return FlowOpening(
        scope=scope.model_copy(update={"local": rt.team.local_activities, "history_events": history_events(rt.team)}),
        params=params and squeezed(params),
        input=squeezed(text[:FLOW_STEP_CHARS]),
        pieces=-(-len(text) // FLOW_STEP_CHARS),
    )


async def _input(rt: Runtime, scope: Scope) -> str:
    return await conversations.text_of(rt.db, rt.conversation(scope), scope.message_id or "")


async def read_piece(rt: Runtime, piece: Piece) -> Piece:
    start = piece.position * FLOW_STEP_CHARS
    text = (await _input(rt, piece.scope))[start : start + FLOW_STEP_CHARS]
    return piece.model_copy(update={"text": squeezed(text)})


async def write_piece(rt: Runtime, piece: Piece) -> Reference:
    await flows.save_piece(rt.db, rt.conversation(piece.scope), piece.scope.run_id, piece.position, piece.text)
    return Reference(id=piece.scope.run_id)


async def escalate(rt: Runtime, referral: Referral) -> Reference:
    opened = await escalations.open_alone(
        rt.db,
        about=digest(referral.scope.run_id, referral.reason, referral.evidence),
        team=rt.team.name,
        tenant=referral.scope.tenant,
        conversation_id=referral.scope.conversation_id,
        reason="flow",
        detail=referral.reason,
        evidence=referral.evidence,
    )
    return Reference(id=opened)


async def end_flow(rt: Runtime, ending: FlowEnding) -> Ending:
    scope, handover = ending.run.scope, ending.run.handover
    if handover:
        # A flow that is stopped before its first step has no record yet.
        await runs.begin(rt.db, rt.conversation(scope), scope, handover, "flow", "")
    elif ending.stop and rt.team.require_tenant and scope.tenant is None:
        ending = ending.model_copy(update={"stop": ending.stop.model_copy(update={"reason": flows.NO_TENANT})})
    await endings.tell_unfinished(rt, scope)
    earlier = await flows.pieces(rt.db, scope.run_id, ending.pieces - 1) if ending.pieces > 1 else ""
    result = json.loads(earlier + ending.result)
    finished = Finished(text=f'Flow "{scope.agent}" finished.', output=result if handover else None, reason="returned")
    seen = await endings.observe(rt, scope.run_id)
    report = endings.report_of(scope, endings.stopped(ending.stop) if ending.stop else finished, ending.tally, seen)
    for brake in ending.brakes:
        await endings.escalate(rt, scope, brake, report, seen)
    end = runs.End(scope.run_id, report)
    if handover:
        return await endings.hand_back(rt, scope, end)
    status = ending.stop.status if ending.stop else "answered"
    done = await endings.reply(rt, scope, end, seen, status, report.summary, result)
    assert done.reply is not None
    # A large result stays in Postgres, where the client reads it.
    return (
        done
        if len(json.dumps(done.reply.output)) <= FLOW_STEP_CHARS
        else Ending(reply=done.reply.model_copy(update={"output": None}))
    )
