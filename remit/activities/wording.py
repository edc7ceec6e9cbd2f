"""The last look at a reply: the team's `on_output`."""

import asyncio
from collections.abc import Sequence

from remit.activities.runtime import Runtime
from remit.agents.prompts import AgentSetup
from remit.agents.reading import Finished, Repair, reworded
from remit.core import limits
from remit.core.data import clip, well_formed
from remit.core.logs import log
from remit.ledger.answers import Refused
from remit.protocol.results import EffectSummary
from remit.protocol.steps import Scope

NEUTRAL = "Sorry, I cannot give you an answer to this right now."
"""It claims nothing about what was or was not done."""


class Broken(Exception):
    """`on_output` gave no verdict."""


async def review(rt: Runtime, scope: Scope, text: str, effects: Sequence[EffectSummary]) -> str | Refused | Broken:
    """The text to send, or why there is none."""
    if rt.team.on_output is None:
        return text
    try:
        async with asyncio.timeout(limits.HOOK_SECONDS):
            given = await rt.invoke(rt.team.on_output, rt.context(scope), text, list(effects))
    except Refused as refusal:
        return Refused(clip(well_formed(str(refusal)), 2_000))
    except Exception as error:
        # Not its message, which may quote the very text that it was to hold back.
        problem = f"raised {type(error).__name__}"
    else:
        if given is None:
            return text
        if isinstance(given, str) and given.strip() and len(given) <= limits.ARGUMENT_CHARS:
            return well_formed(given)
        problem = f"must return None, or text of 1 to {limits.ARGUMENT_CHARS:,} characters"
    log.error("on_output_failed", problem=problem)
    return Broken(f"The team's on_output {problem}.")


def outcome(
    setup: AgentSetup, draft: Finished, verdict: str | Refused | Broken, *, may_repair: bool
) -> Finished | Repair:
    if isinstance(verdict, str):
        return draft if verdict == draft.text else reworded(setup, verdict)
    if isinstance(verdict, Refused) and may_repair:
        return Repair(f"That reply was held back, and the user has not seen it. Write another. Why: {verdict}")
    return Finished(text=NEUTRAL, status="failed", reason="on_output")


async def worded(rt: Runtime, scope: Scope, text: str, effects: Sequence[EffectSummary] = ()) -> str:
    """The same for words that no model can repair. `ctx.agent` is then None, since no agent wrote them."""
    verdict = await review(rt, scope.model_copy(update={"agent": ""}), text, effects)
    return verdict if isinstance(verdict, str) else NEUTRAL
