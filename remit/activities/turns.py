"""Taking one model turn."""

from dataclasses import replace

from remit.activities import endings, model_calls, wording
from remit.activities.inputs import inputs_of
from remit.activities.runtime import Runtime
from remit.agents import brakes, transcript
from remit.agents.messages import Answer, Message
from remit.agents.prompts import AgentSetup
from remit.agents.reading import Finished, Repair, read
from remit.core import limits
from remit.core.data import digest, pack
from remit.core.logs import log
from remit.protocol.results import Report
from remit.protocol.steps import AgentRun, Stop, Turn
from remit.store import calls, live, turns, windows


async def take_turn(rt: Runtime, run: AgentRun) -> Turn:
    scope, number, setup = run.scope, run.turns + 1, rt.setup(run)
    relayed = await _relayed(rt, run, setup)
    if number > setup.agent.max_iterations and relayed is None:
        return Turn(stop=brakes.out_of_turns(scope.agent, setup.agent.max_iterations))
    model = rt.models(setup.agent)[0]
    room = model_calls.room(setup, model)
    inputs = await inputs_of(rt, run)
    window = (await rt.transcripts.at(run.head, room)).plus(inputs)
    messages = transcript.trimmed(window.messages, room)
    request = turns.Request(
        id=digest(scope.run_id, number, run.head, [pack(m) for m in inputs], setup.fingerprint, model.name)[:24],
        parent=run.head,
        conversation=rt.conversation(scope),
        run_id=scope.run_id,
        agent=scope.agent,
        number=number,
        inputs=inputs,
    )
    streams = scope.stream and run.orchestrates and not (rt.team.on_output or relayed)
    typing = (
        live.Typing(rt.db, live.channel(request.conversation, scope.message_id), scope.agent, number)
        if streams
        else None
    )
    answer = await turns.recorded(rt.db, request)
    if answer == "cancelled":
        return Turn(stop=brakes.CANCELLED)
    repeated = answer is not None
    if answer is None and relayed:
        answer = await turns.record(rt.db, request, _in_its_name(relayed), None)
    if answer is None:
        asked = await model_calls.ask(rt, setup, scope, request, messages, typing)
        if isinstance(asked, Stop):
            return Turn(stop=asked)
        answer, messages = asked
    # A fallback or a too-long error may have trimmed further, in this attempt or in the one that got the answer.
    if (trim := window.trim_to(messages)) or repeated:
        window = window.after(await windows.record_trim(rt.db, request.id, trim))
    head = turns.head_of(request.id, answer)
    rt.transcripts.forget(run.head)
    log.debug("model_turn", turn=number, calls=[call.name for call in answer.message.calls])

    # A specialist's summary is not the orchestrator's to put right, whatever it looks like.
    spoken = answer.message.from_runtime
    meaning = Finished(text=answer.message.text) if spoken else read(setup, answer, scope.run_id, number, head)
    last_turn = number >= setup.agent.max_iterations
    seen = None
    if isinstance(meaning, Finished) and run.orchestrates and rt.team.on_output:
        seen = await endings.observe(rt, scope.run_id)
        verdict = await wording.review(rt, scope, meaning.text, seen.effects)
        meaning = wording.outcome(setup, meaning, verdict, may_repair=not last_turn and run.repairs < limits.REPAIRS)
        if isinstance(meaning, Finished) and meaning.text != answer.message.text:
            # The transcript goes on from what the user was told, and not from the draft.
            sent = replace(request, id=digest(request.id, "sent", meaning.text)[:24])
            answer = await turns.record(rt.db, sent, _in_its_name(meaning.text), None)
            await windows.copy_trim(rt.db, request.id, sent.id)
            head = turns.head_of(sent.id, answer)
    if run.orchestrates or not isinstance(meaning, Finished):
        rt.transcripts.keep(head, window.plus([answer.message]))
    if isinstance(meaning, Finished):
        ending = await endings.finish(rt, run, head, number, meaning, seen)
        if run.orchestrates and typing is None:
            await endings.show_reply(rt, scope, number, ending)
        return Turn(ending=ending)
    if isinstance(meaning, Stop):
        return Turn(head=head, stop=meaning)
    last = brakes.out_of_turns(scope.agent, number) if last_turn else None
    if isinstance(meaning, Repair):
        if typing:
            await typing.discard()
        if run.repairs >= limits.REPAIRS:
            told = f"The last problem, as put to the model: {meaning.problem}"
            detail = f'Agent "{scope.agent}" gave no usable answer in {run.repairs + 1} tries. {told}'
            last = Stop(status="failed", reason=meaning.reason, detail=detail)
        return Turn(head=head, repair=meaning.problem, stop=last)
    if all(call.kind == "tool" and call.name in rt.quick_reads and call.name in rt.named_reads for call in meaning):
        meaning = tuple(call.model_copy(update={"quick": True}) for call in meaning)
    if meaning[0].kind == "agent" and setup.speaks_through([call.name for call in meaning]):
        # Its reply takes no turn of the model's. If it has none, the next turn finds the limit reached.
        last = None
    delegates = any(call.kind in ("agent", "flow") for call in meaning)
    return Turn(head=head, calls=meaning, stop=last, max_redelegations=rt.team.max_redelegations if delegates else 0)


async def _relayed(rt: Runtime, run: AgentRun, setup: AgentSetup) -> str | None:
    """The summary that is the reply, when the last turn's only call was to a specialist that replies."""
    if not (setup.delegates and run.head and len(run.results) == 1) or run.results[0].failed:
        return None
    if not setup.speaks_through([call.name for call in (await rt.transcripts.answer_at(run.head)).calls]):
        return None
    report = (await calls.results(rt.db, [run.results[0].id])).get(run.results[0].id)
    if isinstance(report, Report) and report.status in ("done", "needs_info") and report.summary.strip():
        return report.summary
    return None


def _in_its_name(text: str) -> Answer:
    return Answer(message=Message(role="assistant", text=text, from_runtime=True))
