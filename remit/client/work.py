"""The client: messages and flows, which go through Temporal to a worker."""

from collections.abc import AsyncIterator, Mapping, Sequence
from datetime import timedelta

from temporalio.service import RPCError, RPCStatusCode

from remit.client import erasing, flows, messages
from remit.client.books import Books
from remit.client.operator import check_person, required_reason
from remit.core import ids, limits
from remit.core.data import Json, JsonObject
from remit.core.signature import check_name
from remit.errors import InvalidInput
from remit.protocol import updates
from remit.protocol.attachments import Attachment
from remit.protocol.results import Reply, StreamEvent
from remit.protocol.steps import Address
from remit.store.attachments import put
from remit.temporal import explained


class Client(Books):
    """Made by `remit.connect()`."""

    async def send(
        self,
        team: str,
        conversation_id: str,
        text: str,
        *,
        message_id: str | None = None,
        principal: str | None = None,
        tenant: str | None = None,
        metadata: Mapping[str, object] | None = None,
        attachments: Sequence[Attachment] = (),
    ) -> Reply:
        """Send a message and wait for the reply. The same `message_id` again returns the first reply."""
        message = messages.checked(
            team,
            conversation_id,
            text,
            message_id,
            principal,
            tenant=tenant,
            metadata=metadata,
            attachments=attachments,
        )
        await put(self._db, message.key, attachments)
        return await messages.send(await self._connections.temporal(), message)

    async def stream(
        self,
        team: str,
        conversation_id: str,
        text: str,
        *,
        message_id: str | None = None,
        principal: str | None = None,
        tenant: str | None = None,
        metadata: Mapping[str, object] | None = None,
        attachments: Sequence[Attachment] = (),
    ) -> AsyncIterator[StreamEvent]:
        """Like `send`, with text, delegations and effects as they happen. Leaving early does not stop the work."""
        message = messages.checked(
            team,
            conversation_id,
            text,
            message_id,
            principal,
            tenant=tenant,
            metadata=metadata,
            attachments=attachments,
        )
        await put(self._db, message.key, attachments)
        async for event in messages.stream(
            await self._connections.temporal(), self._db, self._connections.listener, message
        ):
            yield event

    async def notify(
        self,
        team: str,
        conversation_id: str,
        text: str,
        *,
        message_id: str | None = None,
        after: timedelta | None = None,
        principal: str | None = None,
        tenant: str | None = None,
        metadata: Mapping[str, object] | None = None,
    ) -> Reply | None:
        """Give the agent news from the application. Its reply also goes to the webhook `conversation.reply`.

        With `after`, this sets a durable timer and returns None. With `principal`, the conversation may be new.
        """
        if not isinstance(after, timedelta | None):
            raise InvalidInput("after= must be a timedelta, such as timedelta(days=2).")
        given: JsonObject = {"text": text, "message_id": message_id, "principal": principal, "metadata": metadata}
        given["after_seconds"] = None if after is None else after.total_seconds()
        news = updates.notify(updates.address(team, conversation_id, tenant), given, messages.new_id())
        reply = await self._update("notify", news, *given)
        return None if reply is None else Reply.model_validate(reply)

    async def take_over(self, team: str, conversation_id: str, *, by: str, tenant: str | None = None) -> None:
        """Have a person answer in the agent's place. A message that is being answered gets the status `held`."""
        step = updates.take_over(updates.address(team, conversation_id, tenant), {"by": by})
        await self._update("take_over", step, "by")

    async def say(
        self,
        team: str,
        conversation_id: str,
        text: str,
        *,
        by: str,
        message_id: str | None = None,
        tenant: str | None = None,
    ) -> None:
        """A person's words to the customer, in a conversation that is held. They go to `conversation.reply`."""
        given = {"text": text, "by": by, "message_id": message_id}
        step = updates.say(updates.address(team, conversation_id, tenant), given, messages.new_id())
        await self._update("say", step, *given)

    async def hand_back(self, team: str, conversation_id: str, *, by: str, tenant: str | None = None) -> None:
        """Let the agent answer again. With the next message, it is shown all that was said meanwhile."""
        step = updates.hand_back(updates.address(team, conversation_id, tenant), {"by": by})
        await self._update("hand_back", step, "by")

    async def import_messages(
        self,
        team: str,
        conversation_id: str,
        messages: Sequence[Mapping[str, str]],
        *,
        principal: str | None = None,
        tenant: str | None = None,
    ) -> None:
        """Begin a conversation with earlier history: `{"role": "user" or "assistant", "text": ...}`, oldest first."""
        given = {"messages": messages, "principal": principal}
        step = updates.import_messages(updates.address(team, conversation_id, tenant), given)
        await self._update("import_messages", step, *given)

    async def _update(self, name: str, step: Address, *fields: str) -> Json:
        return await messages.update(await self._connections.temporal(), name, step, set(fields))

    async def cancel(
        self, team: str, conversation_id: str, *, message_id: str | None = None, tenant: str | None = None
    ) -> None:
        """Stop the messages in progress and the follow-ups, or the flow run "FLOW:ID". Recorded effects go on.

        With `message_id`, only that follow-up is cancelled.
        """
        if message_id is not None:
            step = updates.cancel_follow_up(updates.address(team, conversation_id, tenant), {"message_id": message_id})
            await self._update("cancel_follow_up", step, "message_id")
            return
        # The team is checked, or "support@acme" would name a tenant's conversation.
        key = ids.conversation_key(check_name("a team", team), conversation_id, limits.check_tenant(tenant))
        handle = (await self._connections.temporal()).get_workflow_handle(key)
        with explained():
            try:
                is_flow = (await handle.describe()).workflow_type == "Flow"
                await (handle.cancel() if is_flow else handle.signal("cancel"))
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise

    async def run(
        self,
        team: str,
        flow: str,
        input: object,
        *,
        id: str | None = None,
        principal: str | None = None,
        tenant: str | None = None,
        metadata: Mapping[str, object] | None = None,
    ) -> Json:
        """Run a flow and return its result as JSON data.

        The same `id` again returns the stored result, or resumes a run that failed in whole or in part. Either way,
        no finished model call is paid for twice.
        """
        return await flows.run(self._connections.temporal, self._db, team, flow, input, id, principal, tenant, metadata)

    async def erase(
        self,
        team: str | None = None,
        conversation_id: str | None = None,
        *,
        principal: str | None = None,
        older_than: timedelta | None = None,
        tenant: str | None = None,
        by: str,
        reason: str,
        histories: bool = False,
        force: bool = False,
        dry_run: bool = False,
    ) -> erasing.Erasure:
        """Erase the text of the conversations that meet every condition given. The ledger and the costs stay.

        Without `force`, one in progress is skipped or, if named, refused. `histories` deletes Temporal's copies too.
        """
        by, reason = check_person(by), required_reason(reason)
        choice = await erasing.choose(
            self._db, team, conversation_id, principal, older_than, tenant=tenant, histories=histories, force=force
        )
        temporal = await self._connections.temporal() if histories and not dry_run else None
        return await erasing.erase(self._db, temporal, choice, by=by, reason=reason, dry_run=dry_run)
