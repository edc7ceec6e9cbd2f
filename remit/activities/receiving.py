"""Receiving a message."""

from remit.activities import endings
from remit.activities.runtime import Runtime
from remit.agents.team import history_events
from remit.core import ids
from remit.errors import InvalidInput, NotFound
from remit.protocol.results import Reply
from remit.protocol.steps import AgentRun, Incoming, Opening, Scope
from remit.store import conversations


async def receive(rt: Runtime, message: Incoming) -> Opening:
    team = rt.team
    if message.team != team.name:
        raise NotFound(
            f'The task queue {team.task_queue} serves team "{team.name}". Use {ids.task_queue(message.team)}.'
        )
    if team.orchestrator is None:
        raise InvalidInput(f'Team "{team.name}" has no orchestrator to talk to. Run one of its flows.')
    run_id = ids.message_run(team.name, message.conversation_id, message.message_id)
    row = await conversations.receive(rt.db, message, run_id, team.orchestrator.name, "chat")
    idle = team.idle_timeout.total_seconds()
    if row["reply"]:
        return Opening(reply=Reply.model_validate(row["reply"]), idle_seconds=idle)
    for lost in row["lost"]:
        await endings.close_lost(rt, lost, team.orchestrator.name)
        await conversations.take_notices(
            rt.db, ids.conversation_key(team.name, message.conversation_id), message.message_id
        )
    scope = Scope(
        run_id=run_id,
        agent=team.orchestrator.name,
        conversation_id=message.conversation_id,
        message_id=message.message_id,
        principal=message.principal,
        local=team.local_activities,
        stream=message.stream,
        history_events=history_events(team),
    )
    return Opening(run=AgentRun(scope=scope, orchestrates=True, head=row["head"]), idle_seconds=idle)
