"""The client: messages and flows, which go through Temporal to a worker."""

from collections.abc import AsyncIterator
from datetime import timedelta

from temporalio.service import RPCError, RPCStatusCode

from remit.client import erasing, flows, messages
from remit.client.operator import check_person, required_reason
from remit.client.requests import Requests
from remit.core import ids
from remit.core.data import Json
from remit.protocol.results import Reply, StreamEvent
from remit.temporal import explained


class Client(Requests):
    """Made by `remit.connect()`."""

    async def send(
        self, team: str, conversation_id: str, text: str, *, message_id: str | None = None, principal: str | None = None
    ) -> Reply:
        """Send a message and wait for the reply. The same `message_id` again returns the first reply."""
        message = messages.checked(team, conversation_id, text, message_id, principal)
        return await messages.send(await self._connections.temporal(), message)

    async def stream(
        self, team: str, conversation_id: str, text: str, *, message_id: str | None = None, principal: str | None = None
    ) -> AsyncIterator[StreamEvent]:
        """Like `send`, with text, delegations and effects as they happen. Leaving early does not stop the work."""
        message = messages.checked(team, conversation_id, text, message_id, principal)
        async for event in messages.stream(
            await self._connections.temporal(), self._db, self._connections.listener, message
        ):
            yield event

    async def cancel(self, team: str, conversation_id: str) -> None:
        """Stop the messages in progress, or the flow run "FLOW:ID". Effects already recorded go on."""
        handle = (await self._connections.temporal()).get_workflow_handle(ids.conversation_key(team, conversation_id))
        with explained():
            try:
                is_flow = (await handle.describe()).workflow_type == "Flow"
                await (handle.cancel() if is_flow else handle.signal("cancel"))
            except RPCError as error:
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise

    async def run(
        self, team: str, flow: str, input: object, *, id: str | None = None, principal: str | None = None
    ) -> Json:
        """Run a flow and return its result as JSON data.

        The same `id` again returns the stored result, or resumes a run that failed in whole or in part. Either way,
        no finished model call is paid for twice.
        """
        return await flows.run(self._connections.temporal, self._db, team, flow, input, id, principal)

    async def erase(
        self,
        team: str | None = None,
        conversation_id: str | None = None,
        *,
        principal: str | None = None,
        older_than: timedelta | None = None,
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
            self._db, team, conversation_id, principal, older_than, histories=histories, force=force
        )
        temporal = await self._connections.temporal() if histories and not dry_run else None
        return await erasing.erase(self._db, temporal, choice, by=by, reason=reason, dry_run=dry_run)
