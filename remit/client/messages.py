"""Sending one message by update-with-start, and following it as it is answered."""

import asyncio
import secrets
import time
from collections.abc import AsyncIterator
from contextlib import suppress

from temporalio.client import (
    Client,
    WithStartWorkflowOperation,
    WorkflowUpdateFailedError,
    WorkflowUpdateRPCTimeoutOrCancelledError,
)
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.exceptions import ApplicationError
from temporalio.service import RPCError, RPCStatusCode

from remit.core import ids, limits
from remit.core.signature import check_name
from remit.errors import Unavailable
from remit.postgres.database import Database, Listener
from remit.protocol.results import Reply, StreamEvent
from remit.protocol.steps import Incoming
from remit.store import live
from remit.temporal import watching
from remit.workflows.conversation import BUSY

_PATIENCE_SECONDS = 60
_PASSING = (RPCStatusCode.RESOURCE_EXHAUSTED, RPCStatusCode.UNAVAILABLE, RPCStatusCode.ABORTED, RPCStatusCode.NOT_FOUND)


def checked(team: str, conversation_id: str, text: str, message_id: str | None, principal: str | None) -> Incoming:
    return Incoming(
        team=check_name("a team", team),
        conversation_id=limits.check_id("conversation id", conversation_id),
        principal=limits.check_principal(principal),
        message_id=secrets.token_hex(8) if message_id is None else limits.check_id("message_id", message_id),
        text=limits.check_text(text),
    )


async def send(temporal: Client, message: Incoming) -> Reply:
    """Sends again while the conversation is full, closing or out of reach. The message id makes that safe."""
    until, pause = None, 0.05
    async with watching(temporal, ids.conversation_key(message.team, message.conversation_id)):
        while True:
            try:
                return await _send_once(temporal, message)
            except (RPCError, WorkflowUpdateFailedError, WorkflowUpdateRPCTimeoutOrCancelledError) as error:
                # The SDK reports the cancellation of our own task as a failure of the call.
                if (task := asyncio.current_task()) and task.cancelling():
                    raise asyncio.CancelledError from None
                if not _is_passing(error):
                    raise
                until = until or time.monotonic() + _PATIENCE_SECONDS
                if time.monotonic() > until:
                    raise Unavailable(
                        f"The message was not taken within {_PATIENCE_SECONDS} s: Temporal is out of reach, or "
                        f"{limits.QUEUED_MESSAGES} messages are waiting, which is the limit. "
                        f'Send it again with message_id="{message.message_id}".'
                    ) from None
            await asyncio.sleep(pause := min(pause * 1.5, 1))


def _is_passing(error: Exception) -> bool:
    if isinstance(error, RPCError):
        return error.status in _PASSING and not error.message.startswith("Namespace")
    if isinstance(error, WorkflowUpdateFailedError):
        return isinstance(error.cause, ApplicationError) and error.cause.type == BUSY
    return True


async def _send_once(temporal: Client, message: Incoming) -> Reply:
    start: WithStartWorkflowOperation[object, object] = WithStartWorkflowOperation(
        "Conversation",
        {"team": message.team, "conversation_id": message.conversation_id, "principal": message.principal},
        id=ids.conversation_key(message.team, message.conversation_id),
        task_queue=ids.task_queue(message.team),
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
    )
    update = message.model_dump(include={"text", "message_id", "principal", "stream"}, exclude_defaults=True)
    try:
        reply = await temporal.execute_update_with_start_workflow("send", update, start_workflow_operation=start)
    except Exception:
        # The start fails with the update, and asyncio would log that as never retrieved.
        with suppress(Exception):
            await asyncio.wait_for(start.workflow_handle(), 0.01)
        raise
    return Reply.model_validate(reply)


async def stream(temporal: Client, db: Database, listener: Listener, message: Incoming) -> AsyncIterator[StreamEvent]:
    channel = live.channel(ids.conversation_key(message.team, message.conversation_id), message.message_id)
    heard: asyncio.Queue[str | None] = asyncio.Queue()
    marker = secrets.token_hex(8)

    async def answered() -> Reply:
        try:
            reply = await send(temporal, message.model_copy(update={"stream": True}))
            # Notifications arrive in order, so once our own is back, the reply has overtaken none.
            with suppress(Unavailable):
                await db.notify(channel, marker)
            asyncio.get_running_loop().call_later(2, heard.put_nowait, None)
            return reply
        except BaseException:
            heard.put_nowait(None)
            raise

    async with listener.listen(channel, heard.put_nowait):
        sending = asyncio.create_task(answered())
        try:
            showing = None
            while (payload := await heard.get()) not in (None, marker):
                if payload and payload.startswith("{"):
                    event = StreamEvent.model_validate_json(payload)
                    if event.type != "discard" or event.turn == showing:
                        showing = event.turn if event.type == "text" else None
                        yield event
            reply = await sending
        finally:
            sending.cancel()
    yield StreamEvent(type="reply", text=reply.text, status=reply.status, reply=reply)
