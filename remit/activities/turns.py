"""Taking one model turn."""

from remit.activities import endings, model_calls
from remit.activities.inputs import inputs_of
from remit.activities.runtime import Runtime
from remit.agents import brakes, transcript
from remit.agents.reading import Finished, Repair, read
from remit.core import limits
from remit.core.data import digest, pack
from remit.core.logs import log
from remit.protocol.steps import AgentRun, Stop, Turn
from remit.store import live, turns, windows


async def take_turn(rt: Runtime, run: AgentRun) -> Turn:
    scope, number, setup = run.scope, run.turns + 1, rt.setup(run)
    if number > setup.agent.max_iterations:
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
    streams = scope.stream and run.orchestrates
    typing = (
        live.Typing(rt.db, live.channel(request.conversation, scope.message_id), scope.agent, number)
        if streams
        else None
    )
    answer = await turns.recorded(rt.db, request)
    if answer == "cancelled":
        return Turn(stop=brakes.CANCELLED)
    repeated = answer is not None
    if answer is None:
        asked = await model_calls.ask(rt, setup, request, messages, typing)
        if isinstance(asked, Stop):
            return Turn(stop=asked)
        answer, messages = asked
    # A fallback or a too-long error may have trimmed further, in this attempt or in the one that got the answer.
    if (trim := window.trim_to(messages)) or repeated:
        window = window.after(await windows.record_trim(rt.db, request.id, trim))
    head = turns.head_of(request.id, answer)
    rt.transcripts.forget(run.head)
    log.debug("model_turn", turn=number, calls=[call.name for call in answer.message.calls])

    meaning = read(setup, answer, scope.run_id, number, head)
    if run.orchestrates or not isinstance(meaning, Finished):
        rt.transcripts.keep(head, window.plus([answer.message]))
    if isinstance(meaning, Finished):
        return Turn(ending=await endings.finish(rt, run, head, number, meaning))
    if isinstance(meaning, Stop):
        return Turn(head=head, stop=meaning)
    last = brakes.out_of_turns(scope.agent, number) if number == setup.agent.max_iterations else None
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
    delegates = any(call.kind in ("agent", "flow") for call in meaning)
    return Turn(head=head, calls=meaning, stop=last, max_redelegations=rt.team.max_redelegations if delegates else 0)
