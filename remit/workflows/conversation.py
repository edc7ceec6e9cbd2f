"""A conversation: messages arrive as updates and are answered one at a time. Its memory is in Postgres."""

import asyncio
from typing import Any

from temporalio import workflow
from temporalio.exceptions import ApplicationError, FailureError

from remit.agents import brakes
from remit.core import ids, limits
from remit.core.data import Json, clip, pack
from remit.errors import InvalidInput
from remit.protocol import activities
from remit.protocol.results import Reply
from remit.protocol.steps import AgentRun, Delegations, Ending, Incoming
from remit.workflows import labels
from remit.workflows.loop import Work, agent_loop, stop
from remit.workflows.scheduling import BRIEF, cause_of, child, failure, history_is_long, perform, together

BUSY = "Busy"
"""The type of a refusal that clears by waiting."""
_DRAIN_AT_EVENTS = 20_000
_DRAIN_AT_BYTES = 20_000_000
_DRAIN_AT_MESSAGES = 1_000


@workflow.defn(name="Conversation", sandboxed=False)
class Conversation:
    @workflow.init
    def __init__(self, start: Any) -> None:
        self._start = start if isinstance(start, dict) else {}
        self._idle_seconds: float = self._start.get("idle_seconds", 60)
        self._history_events = 2_000
        self._turn = asyncio.Lock()
        self._accepted = 0
        self._open = 0
        self._cancelled_up_to = 0
        self._answering: asyncio.Task[Any] | None = None

    @workflow.run
    async def run(self, start: Any) -> None:
        try:
            while True:
                await workflow.wait_condition(workflow.all_handlers_finished)
                if self._accepted and not self._idle_seconds:
                    return
                if self._accepted and history_is_long(self._history_events):
                    workflow.continue_as_new({**self._start, "idle_seconds": self._idle_seconds})
                if not await self._another_message():
                    return
        except asyncio.CancelledError:
            self.cancel()
            await workflow.wait_condition(workflow.all_handlers_finished)
            raise

    async def _another_message(self) -> bool:
        seen = self._accepted
        try:
            await workflow.wait_condition(
                lambda: self._accepted != seen, timeout=self._idle_seconds, timeout_summary="idle: then it closes"
            )
        except TimeoutError:
            return self._accepted != seen
        return True

    @workflow.update
    async def send(self, message: Any) -> Any:
        incoming = self._incoming(message)
        self._accepted += 1
        self._open += 1
        number = self._accepted
        try:
            async with self._turn:
                summary = labels.message(incoming.text)
                opening = await perform(activities.RECEIVE, incoming, local=True, summary=summary, retry=BRIEF)
                self._idle_seconds = opening.idle_seconds
                reply = await self._answer(opening.run, incoming.text, number) if opening.run else opening.reply
        except FailureError as error:
            raise cause_of(error) from None
        finally:
            self._open -= 1
        assert reply is not None
        workflow.set_current_details(_details(reply))
        return reply.model_dump(mode="json")

    @send.validator
    def _may_send(self, message: Any) -> None:
        try:
            self._incoming(message)
        except InvalidInput as error:
            raise ApplicationError(str(error), type="InvalidInput") from None
        if self._open >= limits.QUEUED_MESSAGES:
            raise ApplicationError(f"{self._open} messages are waiting, which is the limit. Send it later.", type=BUSY)
        info = workflow.info()
        full = info.get_current_history_length() > _DRAIN_AT_EVENTS or info.get_current_history_size() > _DRAIN_AT_BYTES
        # Under messages that never let up, there is otherwise no moment at which to continue as new.
        if self._open and (full or self._accepted >= _DRAIN_AT_MESSAGES):
            raise ApplicationError("The conversation is starting a new history. Send it again shortly.", type=BUSY)

    @workflow.signal
    def cancel(self) -> None:
        """Stop the message being answered and those waiting. The conversation stays usable."""
        self._cancelled_up_to = self._accepted
        if self._answering:
            self._answering.cancel()
            self._answering = None

    async def _answer(self, run: AgentRun, text: str, number: int) -> Reply | None:
        self._history_events = run.scope.history_events
        if number <= self._cancelled_up_to:
            return (await stop(run, brakes.CANCELLED)).reply
        workflow.set_current_details(f"{run.scope.agent} is answering a message.")
        self._answering = asyncio.current_task()
        try:
            outcome = await agent_loop(Work(run=run, delegations=Delegations(said=clip(text, 2_000))))
            return (await _long_turn(outcome) if isinstance(outcome, Work) else outcome).reply
        finally:
            self._answering = None

    def _incoming(self, message: Json) -> Incoming:
        if not isinstance(message, dict):
            raise InvalidInput('The update "send" takes {"text": ..., "message_id": ..., "principal": ...}.')
        team = limits.check_id("team in the start argument", self._start.get("team"))
        name = limits.check_id("conversation_id in the start argument", self._start.get("conversation_id"))
        # Two workflows for one conversation would answer its messages at the same time.
        if workflow.info().workflow_id != (wanted := ids.conversation_key(team, name)):
            raise InvalidInput(f'The workflow id of this conversation must be "{wanted}".')
        update, given = workflow.current_update_info(), message.get("message_id")
        return Incoming(
            team=team,
            conversation_id=name,
            started_by=limits.check_principal(self._start.get("principal")),
            principal=limits.check_principal(message.get("principal")),
            message_id=limits.check_id("message_id", update.id if given is None and update else given),
            text=limits.check_text(message.get("text")),
            stream=bool(message.get("stream")),
        )


async def _long_turn(work: Work) -> Ending:
    scope = work.run.scope
    summary = f"{scope.agent}: from model turn {work.run.turns + 1}"
    try:
        (ended,) = await together(child("LongTurn", pack(work), id=f"{scope.run_id}/long", summary=summary))
        return Ending.model_validate(ended)
    except asyncio.CancelledError:
        # If the child has already replied, that reply stands.
        return await stop(work.run, brakes.CANCELLED)
    except FailureError as error:
        return await stop(work.run, failure(error))


def _details(reply: Reply) -> str:
    lines = [f"Last message: **{reply.status}**, after {reply.usage.model_calls} model calls.", ""]
    for work in reply.work:
        lines.append(f"- **{work.agent}**: {work.status}, {work.tool_calls} tool calls, {work.tool_errors} errors")
        lines += [f"  - {labels.code(e.key)}: {e.status}{' (duplicate)' * e.duplicate}" for e in work.effects]
    return "\n".join(lines[:60])
