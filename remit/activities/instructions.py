"""Instructions that are a function of the context."""

import asyncio

from temporalio import activity
from temporalio.exceptions import ApplicationError, ApplicationErrorCategory

from remit.activities.runtime import Runtime
from remit.agents.agent import Agent
from remit.agents.headings import unforged
from remit.core import limits
from remit.core.data import well_formed
from remit.core.logs import describe, log
from remit.protocol.steps import Scope, Stop

_TRIES = 3


async def instructions_for(rt: Runtime, agent: Agent, scope: Scope) -> str | Stop:
    """No model is asked without them: they may hold the very rule that it must keep."""
    if isinstance(agent.instructions, str):
        return ""
    subject = f'The instructions of agent "{agent.name}"'
    try:
        async with asyncio.timeout(limits.HOOK_SECONDS):
            given = await rt.invoke(agent.instructions, rt.context(scope))
    except Exception as error:
        log.warning("instructions_failed", error=describe(error))
        detail = f"{subject} raised {type(error).__name__}."
        if activity.info().attempt < _TRIES:
            raise ApplicationError(detail, category=ApplicationErrorCategory.BENIGN) from None
        return Stop(status="failed", reason="error", detail=detail)
    if not isinstance(given, str | None) or len(given or "") > limits.MESSAGE_CHARS:
        detail = f"{subject} must return None, or text of at most {limits.MESSAGE_CHARS:,} characters."
        return Stop(status="failed", reason="error", detail=detail)
    # They may quote what a customer wrote, such as a name.
    return unforged(well_formed(given or "").strip())
