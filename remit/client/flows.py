"""Running a flow from outside: its input and result travel through Postgres, and Temporal runs it."""

import json
import secrets
from collections.abc import Awaitable, Callable

from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy

from remit.agents import ids, limits
from remit.agents.data import Json, jsonable, pack
from remit.agents.results import Reply
from remit.agents.signature import check_name
from remit.agents.steps import FlowRun, Incoming, Scope
from remit.errors import Conflict, FlowFailed, InvalidInput
from remit.store import conversations, flows
from remit.store.database import Database
from remit.temporal import explained


async def run(
    temporal: Callable[[], Awaitable[Client]],
    db: Database,
    team: str,
    flow: str,
    input: object,
    id: str | None,
    principal: str | None,
) -> Json:
    run_id = secrets.token_hex(8) if id is None else limits.check_id("id", id)
    name = ids.flow_run_name(check_name("a flow", flow), run_id)
    text = json.dumps(jsonable(input))
    if len(text) > limits.FLOW_VALUE_CHARS:
        raise InvalidInput(f"The input has {len(text):,} characters as JSON. The limit is {limits.FLOW_VALUE_CHARS:,}.")
    principal = limits.check_principal(principal)
    key = ids.conversation_key(check_name("a team", team), name)
    scope = Scope(
        run_id=ids.message_run(team, name, "run"),
        agent=flow,
        conversation_id=name,
        message_id="run",
        principal=principal,
    )
    message = Incoming(
        team=team, conversation_id=name, started_by=principal, principal=principal, message_id="run", text=text
    )
    row = await conversations.receive(db, message, scope.run_id, flow, "flow")
    if row["content"] is None or json.loads(row["content"]["text"]) != json.loads(text):
        raise Conflict(f'The run "{run_id}" of flow "{flow}" had other input, or was erased. Use a new id.')
    stored = row["reply"]
    if stored is None or await flows.resume(db, key):
        with explained():
            await (await temporal()).execute_workflow(
                "Flow",
                pack(FlowRun(scope=scope)),
                id=key,
                task_queue=ids.task_queue(team),
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                static_summary=flow,
            )
        stored = await conversations.reply_to(db, key, "run")
    if stored is None:
        raise FlowFailed(f'Flow "{flow}" is being run again by another caller. Ask again with the same id.')
    reply = Reply.model_validate(stored)
    if reply.status != "answered":
        raise FlowFailed(f'Flow "{flow}" {"failed" if reply.status == "failed" else "stopped"}. {reply.text}')
    return reply.output
