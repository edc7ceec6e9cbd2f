"""Receiving a message, or the history that came before a conversation's first."""

import asyncio
from datetime import timedelta
from typing import TypeVar

from remit.activities import endings
from remit.activities.runtime import Runtime
from remit.activities.wording import NEUTRAL, worded
from remit.agents.agent import Agent
from remit.agents.team import history_events
from remit.core import ids, limits
from remit.core.data import JsonObject, clip, pack, well_formed
from remit.core.logs import log
from remit.errors import InvalidInput, NotFound
from remit.ledger.answers import Refused
from remit.protocol import updates
from remit.protocol.attachments import checked, from_json
from remit.protocol.results import Reply
from remit.protocol.steps import Address, AgentRun, ImportStep, Incoming, Opening, PastMessage, Quiet, Scope
from remit.store import attachments, conversations, follow_ups

M = TypeVar("M", bound=Incoming)

_SCREENED_AT_ONCE = 20
_TO_FIRE = timedelta(minutes=1)
"""Room for a follow-up that is due to be taken up."""


class _Broken(Exception):
    """`on_input` gave no verdict."""


def check_served(rt: Runtime, address: Address) -> None:
    team = rt.team
    if address.team != team.name:
        raise NotFound(
            f'The task queue {team.task_queue} serves team "{team.name}". Use {ids.task_queue(address.team)}.'
        )
    _orchestrator(rt)
    check_tenant(rt, address.tenant)


def check_tenant(rt: Runtime, tenant: str | None) -> None:
    if rt.team.require_tenant and tenant is None:
        raise InvalidInput(f'Team "{rt.team.name}" has require_tenant=True, and this names none. Give tenant=.')


def _orchestrator(rt: Runtime) -> Agent:
    if rt.team.orchestrator is None:
        raise InvalidInput(f'Team "{rt.team.name}" has no orchestrator to talk to. Run one of its flows.')
    return rt.team.orchestrator


async def quiet(rt: Runtime, address: Address) -> Quiet:
    return _quiet(rt, await follow_ups.seconds_to_last(rt.db, address.key))


def _quiet(rt: Runtime, follow_ups_end: float | None) -> Quiet:
    seconds = 0 if follow_ups_end is None else max(follow_ups_end, 0) + _TO_FIRE.total_seconds()
    return Quiet(idle_seconds=rt.team.idle_timeout.total_seconds(), follow_up_seconds=seconds)


async def receive(rt: Runtime, message: Incoming) -> Opening:
    check_served(rt, message)
    if message.role != "user":
        return await open_message(rt, await as_its_owner(rt, message))
    if not (rt.team.on_input or message.attachments):
        return await open_message(rt, message)
    # Neither a stranger's message nor a repeat gets as far as the team's code, or the conversation's files.
    if conversation := await conversations.find(rt.db, message.key, message.message_id):
        conversations.check_owner(conversation, message.principal)
        if conversation["has_message"]:
            return await open_message(rt, message, screened=True)
    message = message.model_copy(update={"attachments": await _attached(rt, message)})
    scope = _scope(rt, message, message.metadata)
    try:
        text = await _screened(rt, scope, message.text, attached=bool(message.attachments))
    except (Refused, _Broken) as stopped:
        said = clip(well_formed(str(stopped)), 2_000).strip() if isinstance(stopped, Refused) else ""
        reply = Reply(
            status="blocked" if isinstance(stopped, Refused) else "failed",
            text=await worded(rt, scope, said or NEUTRAL),
            message_id=message.message_id,
            stopping_reason="on_input",
        )
        return await open_message(rt, message.model_copy(update={"text": "", "attachments": ()}), instead=reply)
    return await open_message(rt, message.model_copy(update={"text": text}), screened=True)


async def as_its_owner(rt: Runtime, news: M) -> M:
    """News is for whoever the conversation belongs to. It begins a conversation only if it says who that is."""
    conversation = await conversations.find(rt.db, news.key, news.message_id)
    if conversation is None and news.principal is None:
        raise NotFound(f"{conversations.missing(news.key)} To begin one, give its principal.")
    principal = conversation["principal"] if conversation and news.principal is None else news.principal
    return news.model_copy(update={"principal": principal, "started_by": principal})


async def open_message(
    rt: Runtime, message: Incoming, *, screened: bool = False, instead: Reply | None = None
) -> Opening:
    """Store a message that has passed its checks. If it is there already, the stored one is what counts."""
    agent = _orchestrator(rt).name
    row = await conversations.receive(rt.db, message, agent, "chat", instead)
    content, quiet = row["content"] or {"text": ""}, dict(_quiet(rt, row["follow_ups_end"]))
    await attachments.keep(rt.db, message.key, message.message_id, [a["id"] for a in content.get("attachments", ())])
    if row["reply"]:
        return Opening(reply=Reply.model_validate(row["reply"]), **quiet)
    for lost in row["lost"]:
        await endings.close_lost(rt, lost, agent)
        await conversations.inherit(rt.db, message.key, message.message_id, lost)
    metadata, said = content.get("metadata", {}), content["text"] if screened else None
    if message.role != "user":
        # A reply that nobody asked for still needs the customer's locale.
        metadata, said = metadata or await conversations.last_metadata(rt.db, message.key), ""
    run = AgentRun(scope=_scope(rt, message, metadata), orchestrates=True, head=row["head"])
    return Opening(run=run, said=said and clip(said, 2_000), **quiet)


def _scope(rt: Runtime, message: Incoming, metadata: JsonObject) -> Scope:
    return Scope(
        run_id=conversations.run_of(message, message.message_id),
        agent=_orchestrator(rt).name,
        conversation_id=message.conversation_id,
        message_id=message.message_id,
        principal=message.principal,
        tenant=message.tenant,
        metadata=metadata,
        local=rt.team.local_activities,
        stream=message.stream,
        history_events=history_events(rt.team),
    )


async def _attached(rt: Runtime, message: Incoming) -> tuple[JsonObject, ...]:
    """Each file as Postgres describes it, whatever the sender says. One that came inline is stored first."""
    inline = checked([from_json(each) for each in message.attachments if "id" not in each])
    stored = iter(await attachments.put(rt.db, message.key, inline))
    named = [str(each["id"]) if "id" in each else next(stored).id for each in message.attachments]
    return tuple(map(pack, await attachments.find(rt.db, message.key, named)))


async def _screened(rt: Runtime, scope: Scope, text: str, *, attached: bool = False) -> str:
    """The text as `on_input` leaves it. Unless that gives a verdict, the text goes no further."""
    if rt.team.on_input is None:
        return text
    try:
        async with asyncio.timeout(limits.HOOK_SECONDS):
            given = await rt.invoke(rt.team.on_input, rt.context(scope), text)
    except Refused:
        raise
    except Exception as error:
        # Not its message, which may quote the very text that it was to hold back.
        problem = f"raised {type(error).__name__}"
    else:
        try:
            return text if given is None else updates.text_beside(given, attached=attached)
        except InvalidInput:
            problem = f"must return None, or text of 1 to {limits.MESSAGE_CHARS:,} characters"
    log.error("on_input_failed", problem=problem)
    raise _Broken(f"The team's on_input {problem}.")


async def import_messages(rt: Runtime, history: ImportStep) -> Quiet:
    check_served(rt, history)
    scope = Scope(
        run_id="",
        agent=_orchestrator(rt).name,
        conversation_id=history.conversation_id,
        principal=history.principal,
        tenant=history.tenant,
    )
    slots = asyncio.Semaphore(_SCREENED_AT_ONCE)

    async def kept(past: PastMessage) -> PastMessage | None:
        if past.role != "user":
            return past
        try:
            async with slots:
                return PastMessage(role="user", text=await _screened(rt, scope, past.text))
        except Refused:
            return None

    screening = [asyncio.ensure_future(kept(past)) for past in history.messages]
    try:
        await conversations.add_history(rt.db, history, await asyncio.gather(*screening))
    except _Broken as broken:
        raise InvalidInput(f"{broken} Nothing was imported: mend it, and import again.") from None
    finally:
        for each in screening:
            each.cancel()
    return await quiet(rt, history)
