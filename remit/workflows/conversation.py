"""A conversation: messages arrive as updates and are answered one at a time. Its memory is in Postgres."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ApplicationError, FailureError

from remit.agents import brakes
from remit.core import limits
from remit.core.data import Json, clip, pack
from remit.errors import InvalidInput
from remit.protocol import activities, updates
from remit.protocol.activities import Activity, In
from remit.protocol.results import Reply
from remit.protocol.steps import Address, AgentRun, Delegations, Ending, FollowUp, Incoming, MessageStep, Opening, Quiet
from remit.workflows import labels
from remit.workflows.loop import Work, agent_loop, stop
from remit.workflows.scheduling import BRIEF, PATIENT, cause_of, child, failure, history_is_long, perform, together

Q = TypeVar("Q", bound=Quiet)

BUSY = "Busy"
"""The type of a refusal that clears by waiting."""
_DRAIN_AT_EVENTS = 20_000
_DRAIN_AT_BYTES = 20_000_000
_DRAIN_AT_MESSAGES = 1_000


@workflow.defn(name="Conversation", sandboxed=False)
class Conversation:
    @workflow.init
    def __init__(self, start: Any) -> None:
        self._start = dict(start) if isinstance(start, dict) else {}
        self._idle_seconds: float = self._start.get("idle_seconds", 60)
        self._follow_ups_until: float = self._start.get("follow_ups_until", 0)
        self._history_events = 2_000
        self._turn = asyncio.Lock()
        # Orders the quick steps among themselves. They never wait for a message to be answered.
        self._quick = asyncio.Lock()
        self._performing = 0
        self._accepted = 0
        self._open = 0
        self._cancelled_up_to = 0
        self._answering: asyncio.Task[Any] | None = None
        self._awake = self._woken = False

    @workflow.run
    async def run(self, start: Any) -> None:
        try:
            while True:
                await workflow.wait_condition(workflow.all_handlers_finished)
                seconds = max(self._idle_seconds, self._follow_ups_until - workflow.time())
                if self._accepted and not seconds:
                    return
                if self._accepted and history_is_long(self._history_events):
                    kept = {"idle_seconds": self._idle_seconds, "follow_ups_until": self._follow_ups_until}
                    workflow.continue_as_new(self._start | kept)
                if not await self._another_message(seconds):
                    return
        except asyncio.CancelledError:
            self._stop_messages()
            await workflow.wait_condition(workflow.all_handlers_finished)
            raise

    async def _another_message(self, seconds: float) -> bool:
        seen = self._accepted
        try:
            await workflow.wait_condition(
                lambda: self._accepted != seen, timeout=seconds, timeout_summary="idle: then it closes"
            )
        except TimeoutError:
            return self._accepted != seen
        return True

    @workflow.update
    async def send(self, message: Any) -> Any:
        try:
            incoming = updates.send(self._address(), message, _update_id())
        except InvalidInput:
            # The validator has passed it, so this is the replay of an update whose extra fields 0.1.0 ignored.
            named = Address(team=self._start["team"], conversation_id=self._start["conversation_id"])
            released = {name: message.get(name) for name in ("text", "message_id", "principal", "stream")}
            incoming = updates.send(named, released, _update_id())
        # A workflow that something else started has no principal of its own to hold the first message to.
        started_by = incoming.principal if self._start.get("unclaimed") else self._start.get("principal")
        return await self._take(incoming.model_copy(update={"started_by": started_by}))

    @send.validator
    def _may_send(self, message: Any) -> None:
        with _refusing():
            updates.send(self._address(), message, _update_id())
            limits.check_principal(self._start.get("principal"))
        self._check_room()

    @workflow.update
    async def notify(self, news: Any) -> Any:
        incoming = updates.notify(self._address(), news, _update_id())
        if not isinstance(incoming, FollowUp):
            self._start["unclaimed"] = True
            return await self._take(incoming)
        await self._perform(activities.FOLLOW_UP, incoming)
        return None

    @notify.validator
    def _may_notify(self, news: Any) -> None:
        with _refusing():
            updates.notify(self._address(), news, _update_id())
        self._check_room()

    @workflow.update
    async def cancel_follow_up(self, which: Any) -> None:
        await self._perform(activities.CANCEL_FOLLOW_UPS, updates.cancel_follow_up(self._address(), which))

    @cancel_follow_up.validator
    def _may_cancel_follow_up(self, which: Any) -> None:
        with _refusing():
            updates.cancel_follow_up(self._address(), which)

    @workflow.update
    async def take_over(self, person: Any) -> None:
        await self._perform(activities.TAKE_OVER, updates.take_over(self._address(), person))
        # Postgres has given the message in progress its `held` reply. This only stops the work on it sooner.
        self._stop_answering()

    @take_over.validator
    def _may_take_over(self, person: Any) -> None:
        with _refusing():
            updates.take_over(self._address(), person)

    @workflow.update
    async def say(self, words: Any) -> None:
        await self._perform(activities.SAY, updates.say(self._address(), words, _update_id()))

    @say.validator
    def _may_say(self, words: Any) -> None:
        with _refusing():
            updates.say(self._address(), words, _update_id())

    @workflow.update
    async def hand_back(self, person: Any) -> None:
        await self._perform(activities.HAND_BACK, updates.hand_back(self._address(), person))

    @hand_back.validator
    def _may_hand_back(self, person: Any) -> None:
        with _refusing():
            updates.hand_back(self._address(), person)

    @workflow.update
    async def import_messages(self, history: Any) -> None:
        await self._perform(activities.IMPORT, updates.import_messages(self._address(), history))

    @import_messages.validator
    def _may_import(self, history: Any) -> None:
        with _refusing():
            updates.import_messages(self._address(), history)

    @workflow.signal
    async def cancel(self) -> None:
        """Stop the message being answered, those waiting, and the follow-ups. The conversation stays usable."""
        self._stop_messages()
        # A step in progress may be setting a follow-up.
        if self._follow_ups_until or self._performing:
            with suppress(FailureError):
                await self._perform(activities.CANCEL_FOLLOW_UPS, MessageStep(**dict(self._address())), PATIENT)

    @workflow.signal
    async def wake(self) -> None:
        """Postgres has news for the agent. Whatever is left undone here stays due, and wakes the workflow again."""
        self._woken = True
        # Patched, since a worker of 0.1.0 lets this signal pass, and its history must still replay.
        if self._awake or not workflow.patched("wake"):
            return
        self._awake = True
        try:
            with suppress(FailureError, InvalidInput):
                while await self._tell_news() and not history_is_long(self._history_events):
                    pass
        finally:
            self._awake = False

    async def _take(self, incoming: Incoming) -> Json:
        self._accepted += 1
        self._open += 1
        number = self._accepted
        try:
            async with self._turn:
                summary = labels.message(incoming.text)
                opening = await perform(activities.RECEIVE, incoming, local=True, summary=summary, retry=BRIEF)
                self._idle_seconds = opening.idle_seconds
                self._follow_ups_until = max(self._follow_ups_until, _follow_ups_end(opening))
                reply = await self._answer(opening, incoming.text, number)
                if incoming.role != "user" or (opening.run and reply.status == "held"):
                    reply = await self._close(reply)
        except FailureError as error:
            raise cause_of(error) from None
        finally:
            self._open -= 1
        workflow.set_current_details(_details(reply))
        return reply.model_dump(mode="json")

    async def _tell_news(self) -> bool:
        """Returns whether there may be more."""
        async with self._turn:
            self._woken = False
            # An earlier `cancel` has dropped what it meant. Whatever is still due came after it, or is an outcome.
            number = self._accepted = self._accepted + 1
            opening = await self._perform(activities.NEXT_NEWS, self._address())
            if not (opening.run or opening.reply):
                return self._woken
            workflow.set_current_details(_details(await self._close(await self._answer(opening, "", number))))
        return True

    async def _answer(self, opening: Opening, text: str, number: int) -> Reply:
        said = text if opening.said is None else opening.said
        reply = await self._run_agent(opening.run, said, number) if opening.run else opening.reply
        assert reply is not None
        return reply

    async def _run_agent(self, run: AgentRun, text: str, number: int) -> Reply | None:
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

    async def _close(self, reply: Reply) -> Reply:
        step = MessageStep(**dict(self._address()), message_id=reply.message_id)
        return (await perform(activities.CLOSE_MESSAGE, step, local=True)).reply or reply

    async def _perform(self, activity: Activity[In, Q], step: In, retry: RetryPolicy = BRIEF) -> Q:
        self._accepted += 1
        self._start["unclaimed"] = True
        self._performing += 1
        try:
            async with self._quick:
                quiet = await perform(activity, step, local=True, retry=retry)
        except FailureError as error:
            raise cause_of(error) from None
        finally:
            self._performing -= 1
        self._idle_seconds, self._follow_ups_until = quiet.idle_seconds, _follow_ups_end(quiet)
        return quiet

    def _stop_messages(self) -> None:
        self._cancelled_up_to = self._accepted
        self._stop_answering()

    def _stop_answering(self) -> None:
        if self._answering:
            self._answering.cancel()
            self._answering = None

    def _check_room(self) -> None:
        if self._open >= limits.QUEUED_MESSAGES:
            raise ApplicationError(f"{self._open} messages are waiting, which is the limit. Send it later.", type=BUSY)
        info = workflow.info()
        full = info.get_current_history_length() > _DRAIN_AT_EVENTS or info.get_current_history_size() > _DRAIN_AT_BYTES
        # Under messages that never let up, there is otherwise no moment at which to continue as new.
        if self._open and (full or self._accepted >= _DRAIN_AT_MESSAGES):
            raise ApplicationError("The conversation is starting a new history. Send it again shortly.", type=BUSY)

    def _address(self) -> Address:
        team = limits.check_id("team in the start argument", self._start.get("team"))
        name = limits.check_id("conversation_id in the start argument", self._start.get("conversation_id"))
        address = updates.address(team, name, self._start.get("tenant"))
        # Two workflows for one conversation would answer its messages at the same time.
        if workflow.info().workflow_id != address.key:
            raise InvalidInput(f'The workflow id of this conversation must be "{address.key}".')
        return address


def _update_id() -> str:
    update = workflow.current_update_info()
    return update.id if update else ""


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except InvalidInput as error:
        raise ApplicationError(str(error), type="InvalidInput") from None


def _follow_ups_end(quiet: Quiet) -> float:
    return quiet.follow_up_seconds and workflow.time() + quiet.follow_up_seconds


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
