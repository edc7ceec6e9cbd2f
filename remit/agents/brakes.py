"""The brakes: what counts as a redelegation, when a budget is spent, and what is said when one trips."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from remit.agents.team import Budget
from remit.protocol.assignments import Attempt, Sibling
from remit.protocol.results import EffectSummary, Report
from remit.protocol.steps import Delegations, Stop

CANCELLED = Stop(status="cancelled", reason="cancelled", detail="The work was cancelled.")


def out_of_turns(agent: str, limit: int) -> Stop:
    detail = f'Agent "{agent}" used all {limit} of its turns (max_iterations) without finishing.'
    return Stop(status="escalated", reason="max_iterations", detail=detail)


def admit(state: Delegations, specialist: str, limit: int) -> Delegations | Stop:
    """Count one more delegation, or stop it if it is the redelegation past the limit."""
    if not (state.disowned or specialist in state.reported):
        return state
    if state.redelegations < limit:
        return state.model_copy(update={"redelegations": state.redelegations + 1})
    trail = ", ".join(f"{attempt.agent} reported {attempt.status}" for attempt in state.attempts)
    detail = f"The case kept being handed back ({trail}) and reached the limit of {limit} redelegations."
    return Stop(status="escalated", reason="max_redelegations", detail=detail)


def reported(state: Delegations, who: Sibling, report: Report) -> Delegations:
    return state.model_copy(
        update={
            "reported": tuple(dict.fromkeys((*state.reported, who.agent))),
            "disowned": state.disowned or report.status == "not_mine",
            "attempts": (*state.attempts, Attempt.of(who, report))[-6:],
        }
    )


@dataclass(frozen=True)
class Spend:
    model_calls: int = 0
    tokens: int = 0
    usd: float = 0


def budget_verdict(budget: Budget, spent: Spend, reserved: Spend) -> Stop | Literal["go", "wait"]:
    """A call starts only if the budget would still have room were every call in flight to use all it reserved."""
    limits = {name: limit for name in ("model_calls", "tokens", "usd") if (limit := getattr(budget, name)) is not None}
    for name, limit in limits.items():
        if (used := getattr(spent, name)) >= limit:
            detail = f"The budget is spent: {used:,.10g} of {limit:,.10g} {name.replace('_', ' ')}."
            return Stop(status="escalated", reason="budget", detail=detail)
    return "wait" if any(getattr(spent, n) + getattr(reserved, n) >= limit for n, limit in limits.items()) else "go"


def unpriced(model: str) -> Stop:
    detail = f'The budget is in money and "{model}" has no known price. Give it one: Model(..., price=Price(...)).'
    return Stop(status="escalated", reason="budget", detail=detail)


def honest_reply(stop: Stop, effects: Sequence[EffectSummary]) -> str:
    opening = {
        "escalated": "I could not finish this, and have passed it to a person.",
        "failed": "I could not finish this.",
        "cancelled": "I stopped before finishing.",
    }[stop.status]
    done = list(dict.fromkeys(str(effect) for effect in effects if effect.status != "conflict"))
    return " ".join([opening, stop.detail, *([f"On record: {'; '.join(done[:20])}."] if done else [])])
