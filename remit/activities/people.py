"""A person's part in a conversation, and the agent's request for one."""

from remit.activities.receiving import check_served, quiet
from remit.activities.runtime import Runtime
from remit.core.data import JsonObject, clip
from remit.core.logs import log
from remit.errors import NotAllowed
from remit.protocol.steps import Address, CallResult, CallStep, PersonStep, Quiet
from remit.store import takeovers


async def take_over(rt: Runtime, person: PersonStep) -> Quiet:
    check_served(rt, person)
    if not rt.team.takeover:
        raise NotAllowed(f'Team "{rt.team.name}" does not let a person take over. Give it takeover=True.')
    await takeovers.take_over(rt.db, person)
    log.info("taken_over")
    return await quiet(rt, person)


async def say(rt: Runtime, words: PersonStep) -> Quiet:
    check_served(rt, words)
    await takeovers.say(rt.db, words)
    return await quiet(rt, words)


async def hand_back(rt: Runtime, person: PersonStep) -> Quiet:
    check_served(rt, person)
    await takeovers.hand_back(rt.db, person)
    log.info("handed_back")
    return await quiet(rt, person)


async def hand_to_person(rt: Runtime, step: CallStep, arguments: JsonObject) -> CallResult:
    scope, reason = step.scope, clip(str(arguments.get("reason") or "The agent gave no reason."), 2_000)
    address = Address(team=rt.team.name, conversation_id=scope.conversation_id or "", tenant=scope.tenant)
    await takeovers.ask_for_person(rt.db, address, scope.message_id or "", reason)
    return CallResult(id=step.call.id, text="A person has been asked for, and will answer from the next message on.")
