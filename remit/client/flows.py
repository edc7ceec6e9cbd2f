"""Running a flow from outside: its input and result travel through Postgres, and Temporal runs it."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable, Mapping
from datetime import timedelta

from temporalio.client import Client, WorkflowFailureError, WorkflowQueryFailedError
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError

from remit.core import crossing, ids, limits
from remit.core.data import Json, JsonObject, pack
from remit.core.signature import check_name
from remit.errors import Conflict, FlowFailed, InvalidInput, Unavailable
from remit.postgres.database import Database
from remit.protocol import updates
from remit.protocol.results import Reply
from remit.protocol.steps import FlowRun, Incoming, Scope
from remit.store import conversations, flows
from remit.temporal import explained, watching

_JOINS = 3
_WORKER_WAIT = timedelta(seconds=15)


async def run(
    temporal: Callable[[], Awaitable[Client]],
    db: Database,
    team: str,
    flow: str,
    input: object,
    id: str | None,
    principal: str | None,
    tenant: str | None = None,
    metadata: Mapping[str, object] | None = None,
) -> Json:
    run_id = secrets.token_hex(8) if id is None else limits.check_id("id", id)
    name = ids.flow_run_name(check_name("a flow", flow), run_id)
    # In a thread, because a large input takes seconds and `remit serve` has other callers.
    data, text = await asyncio.to_thread(_written, input)
    principal = limits.check_principal(principal)
    message = Incoming(
        team=check_name("a team", team),
        conversation_id=name,
        tenant=limits.check_tenant(tenant),
        started_by=principal,
        principal=principal,
        message_id="run",
        text=text,
        metadata=updates.metadata(metadata),
    )
    key = updates.fitting(message).key
    scope = Scope(
        run_id=conversations.run_of(message, "run"),
        agent=flow,
        conversation_id=name,
        message_id="run",
        principal=principal,
        tenant=message.tenant,
        metadata=message.metadata,
    )
    row = await conversations.receive(db, message, flow, "flow")
    if row["content"] is None or not (row["content"]["text"] == text or json.loads(row["content"]["text"]) == data):
        raise Conflict(f'The run "{run_id}" of flow "{flow}" had other input, or was erased. Use a new id.')
    stored = None if row["reply"] is None or await flows.resume(db, key) else row["reply"]
    # Once may not do: the run that is joined can be the one just closing, whose reply a caller has since taken back.
    for _ in range(_JOINS):
        if stored is not None:
            break
        client = await temporal()
        async with watching(client, key):
            await client.execute_workflow(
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
    if reply.stopping_reason == flows.NO_TENANT:
        raise InvalidInput(reply.text)
    if reply.status != "answered":
        raise FlowFailed(f'Flow "{flow}" {"failed" if reply.status == "failed" else "stopped"}. {reply.text}')
    return reply.output


def _written(input: object) -> tuple[Json, str]:
    data = crossing.as_input("input", input, limits.FLOW_VALUE_CHARS)
    return data, json.dumps(data, ensure_ascii=False)


async def schemas(temporal: Client, team: str) -> dict[str, JsonObject]:
    """The JSON schema of each flow's input, from one of the team's workers."""
    with explained():
        try:
            found: dict[str, JsonObject] = await temporal.execute_workflow(
                "DescribeFlows",
                id=f"describe:{check_name('a team', team)}",
                task_queue=ids.task_queue(team),
                id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
                execution_timeout=_WORKER_WAIT,
            )
        except WorkflowFailureError:
            raise Unavailable(
                f'No worker answered for team "{team}". Check the name, or start `remit dev APP` or `remit worker APP`.'
            ) from None
    return found


async def progress(temporal: Client, key: str) -> tuple[int, int] | None:
    """A run's finished and total items of `run.each`, if a worker can say."""
    try:
        finished, total = await temporal.get_workflow_handle(key).query("progress", rpc_timeout=timedelta(seconds=5))
    except (RPCError, WorkflowQueryFailedError):
        return None
    return finished, total
