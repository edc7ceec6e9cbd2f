"""Messages that no customer sent: follow-ups and late outcomes."""

from contextlib import suppress

from remit.activities import endings, receiving
from remit.activities.runtime import Runtime
from remit.core.logs import log
from remit.errors import Conflict
from remit.ledger.store import requests
from remit.postgres.database import Row
from remit.protocol.results import Reply
from remit.protocol.steps import Address, Ending, FollowUp, Incoming, MessageStep, Opening, Quiet
from remit.store import conversations, follow_ups, news, runs


async def follow_up(rt: Runtime, message: FollowUp) -> Quiet:
    receiving.check_served(rt, message)
    await follow_ups.add(rt.db, await receiving.as_its_owner(rt, message))
    return await receiving.quiet(rt, message)


async def cancel_follow_ups(rt: Runtime, step: MessageStep) -> Quiet:
    await follow_ups.cancel(rt.db, step.key, step.message_id)
    return await receiving.quiet(rt, step)


async def next_news(rt: Runtime, address: Address) -> Opening:
    """Open the next message that is due, if there is one. Run again, it finds the same."""
    due = await news.unclosed(rt.db, address.key)
    if due is None and rt.team.announce_outcomes:
        due = await news.next_outcome(rt.db, address)
    if due:
        return await _open(rt, address, due)
    while due := await follow_ups.next_due(rt.db, address.key):
        opening = None
        # A message of another kind may have taken its id since. It would then stand in the way of the rest for ever.
        with suppress(Conflict):
            opening = await _open(rt, address, due)
        await follow_ups.fired(rt.db, address.key, due["id"])
        if opening:
            return opening.model_copy(update=dict(await receiving.quiet(rt, address)))
        log.warning("follow_up_dropped", message=due["id"])
    return Opening(**dict(await receiving.quiet(rt, address)))


async def _open(rt: Runtime, address: Address, due: Row) -> Opening:
    message = Incoming(**dict(address), message_id=due["id"], role=due["role"], **due["content"])
    return await receiving.open_message(rt, await receiving.as_its_owner(rt, message))


async def close_message(rt: Runtime, step: MessageStep) -> Ending:
    message_id = step.message_id or ""
    stored = await news.message(rt.db, step.key, message_id)
    reply = Reply.model_validate(stored["reply"])
    if not stored["closed"]:
        if reply.status == "held":
            reply = await _interrupted(rt, conversations.run_of(step, message_id), reply)
        await news.close(rt.db, step.key, reply)
    return Ending(reply=reply)


async def _interrupted(rt: Runtime, run_id: str, reply: Reply) -> Reply:
    """The reply with what was done before a person took over. The transcript has none of it, so it becomes news."""
    if not await news.has_run(rt.db, run_id):
        return reply
    seen = await endings.observe(rt, run_id)
    await requests.abandon(rt.db, await runs.requests_below(rt.db, run_id), even_if_told=True)
    done = {"effects": seen.effects, "confirmations": seen.confirmations, "usage": seen.usage}
    return reply.model_copy(update=done | {"work": [report.work for report in seen.reports]})
