"""The panel. Its report can be thrown away, so nothing here waits for an approval."""

from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from remit import Agent, Run, Team, flow, load_params


class Params(BaseModel):
    purpose: str
    dealbreakers: list[str]
    rounds: int = Field(default=2, ge=1, le=5)


class Review(BaseModel):
    stance: Literal["proceed", "caution", "decline"]
    strengths: list[str]
    risks: list[str]
    dealbreaker: str | None = Field(description="The dealbreaker that applies, or null.")
    could_not_verify: list[str]


class Verdict(BaseModel):
    verdict: Literal["proceed", "caution", "decline", "undecided"]
    reason: str
    dealbreaker: str | None = Field(description="The dealbreaker that a reviewer found, or null.")
    disagreements: list[str] = Field(
        description="Points on which the reports cannot all be right. A difference of emphasis is not one."
    )
    shared_blind_spots: list[str] = Field(description="What none of the reviewers could verify.")
    strengths: list[str]
    risks: list[str]
    open_questions: list[str]


_BRIEF = "Why we ask: {purpose}\nDealbreakers:\n{dealbreakers}"
_LENSES = {
    "product": "what it sells, and whether that works",
    "finance": "how it earns, and whether it will last",
    "security": "how it guards data, and how it handles incidents",
}

reviewers = [
    Agent(
        name=name,
        does=f"Reviews a company for {lens}.",
        does_not="Give the final verdict, take another reviewer's lens, or quote the source at length.",
        instructions=_BRIEF,
        output=Review,
    )
    for name, lens in _LENSES.items()
]
adjudicator = Agent(
    name="adjudicator",
    does="Compares the reviewers' reports, and gives a verdict.",
    does_not="Claim to know anything about the company that the reports do not say.",
    instructions=_BRIEF,
    output=Verdict,
)


@flow(uses=[*reviewers, adjudicator])
async def review(run: Run, source: Annotated[str, Field(min_length=1)]) -> dict[str, Any]:
    """Review a company from what it says about itself."""
    panel = await run.panel(reviewers, source, adjudicator=adjudicator, rounds=run.params.rounds)
    return {
        "adjudication": panel.output,
        "summary": panel.summary,
        "rounds": panel.rounds,
        "escalated": panel.escalated,
        "reviews": {each.work.agent: each.output for each in panel.reviews},
    }


team = Team(name="company", flows=[review], params=load_params(Params, Path(__file__).with_name("params.yaml")))
