"""Starting work: messages, flows and direct requests."""

import secrets
from collections.abc import AsyncGenerator
from typing import Annotated

from fastapi import APIRouter, Header, Response
from pydantic import Field

from remit.client import messages
from remit.core import ids, limits
from remit.core.data import Data, Json, JsonObject
from remit.errors import NotFound
from remit.protocol.results import Reply
from remit.server import streams
from remit.server.access import Sender
from remit.server.hub import Shared
from remit.store import queues

router = APIRouter(prefix="/teams/{team}", tags=["Work"])


class OnBehalf(Data):
    principal: str | None = Field(None, description="The customer whom your application has authenticated.")


class NewMessage(OnBehalf):
    text: str
    message_id: str | None = Field(None, description="The same id again returns the first reply.")


class NewRun(OnBehalf):
    input: Json
    id: str | None = Field(None, description="The same id again returns the stored result, or resumes the run.")


class FinishedRun(Data):
    id: str
    result: Json


class NewRequest(OnBehalf):
    arguments: JsonObject
    request_id: str | None = None


@router.post(
    "/conversations/{id:path}/messages", response_model=Reply, responses={200: {"content": {streams.MEDIA_TYPE: {}}}}
)
async def send_message(
    hub: Shared,
    caller: Sender,
    team: str,
    id: str,
    body: NewMessage,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
) -> Reply | Response:
    """The reply as JSON or, with `Accept: text/event-stream`, as events of which it is the last."""
    message_id = messages.checked(team, id, body.text, body.message_id, body.principal).message_id
    await hub.need_worker(team)
    if streams.MEDIA_TYPE not in accept.lower():
        return await hub.client.send(team, id, body.text, message_id=message_id, principal=body.principal)

    async def frames() -> AsyncGenerator[str]:
        async for event in hub.client.stream(team, id, body.text, message_id=message_id, principal=body.principal):
            yield streams.frame(event, event=event.type)

    return streams.EventStream(frames(), hub, caller)


@router.post("/conversations/{id:path}/cancel", status_code=204)
async def cancel_conversation(hub: Shared, caller: Sender, team: str, id: str, body: OnBehalf) -> None:
    """Stop the messages in progress, or the flow run `FLOW:ID`. A client must name the principal that began it."""
    owners = await queues.owners(hub.db, ids.conversation_key(team, limits.check_id("conversation id", id)))
    if not owners or not (caller.may("operate") or body.principal in owners):
        raise NotFound(f'Team "{team}" has no conversation "{id}" for that principal. Check all three.')
    await hub.client.cancel(team, id)


@router.post("/flows/{flow}/runs")
async def run_flow(hub: Shared, _: Sender, team: str, flow: str, body: NewRun) -> FinishedRun:
    """Run a flow and wait for its result. A flow that fails gives 424."""
    run_id = secrets.token_hex(8) if body.id is None else body.id
    await hub.need_worker(team)
    result = await hub.client.run(team, flow, body.input, id=run_id, principal=body.principal)
    return FinishedRun(id=run_id, result=result)


@router.post("/effects/{effect}/requests")
async def request_effect(hub: Shared, _: Sender, team: str, effect: str, body: NewRequest) -> JsonObject:
    """Ask for an effect with no agent, through the same ledger and approvals. Gives what a model would be told."""
    await hub.need_worker(team)
    return await hub.client.request(team, effect, body.arguments, principal=body.principal, request_id=body.request_id)
