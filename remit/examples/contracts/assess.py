"""One agent judges one clause at a time. Adding up and deciding are left to code."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field

from remit import Agent, Report, Run, Team, flow, load_params
from remit.errors import InvalidInput
from remit.examples.contracts.clauses import split


class Points(BaseModel):
    standard: int
    not_covered: int
    negotiable: int
    unacceptable: int


class Params(BaseModel):
    our_side: str
    playbook: dict[str, str]
    hard_limits: dict[str, str]
    points: Points
    reject_at: int = Field(gt=0)


class Assessment(BaseModel):
    position: Literal["standard", "negotiable", "unacceptable", "not_covered"] = Field(
        description="Against the playbook. Use not_covered where the playbook is silent."
    )
    hard_limits_broken: list[str] = Field(description="By name. Empty if none.")
    reason: str
    could_not_assess: list[str] = Field(description="Whatever the clause depends on that you were not shown.")


assessor = Agent(
    name="assessor",
    does="Assesses one clause of a contract, on behalf of {our_side}.",
    does_not="Judge the contract as a whole, or guess what other clauses say.",
    instructions="Playbook:\n{playbook}\n\nHard limits:\n{hard_limits}",
    output=Assessment,
    max_iterations=3,
)


def concern(report: Report) -> str | None:
    """Why a person must see a clause. It clears only on a finished assessment with no doubt in it."""
    if report.status != "done":
        return f"Not assessed. {report.summary}"
    found: Assessment = report.output
    if found.hard_limits_broken:
        return f"Breaks a hard limit ({', '.join(found.hard_limits_broken)}). {found.reason}"
    if found.position != "standard":
        return f"{found.position.replace('_', ' ').capitalize()}. {found.reason}"
    doubts = [*found.could_not_assess, *report.unknowns]
    return f"In doubt: {'; '.join(doubts)}" if doubts else None


@flow(uses=[assessor])
async def review(run: Run, contract: str) -> dict[str, Any]:
    """Review a contract clause by clause, and pass to a person only the clauses that need one."""
    if not (clauses := split(contract)):
        raise InvalidInput("The contract has no text.")
    reports = await run.each(assessor, clauses)
    assessed = [report.output for report in reports if report.status == "done"]
    points = sum(getattr(run.params.points, each.position) for each in assessed)
    concerns = list(zip(clauses, map(concern, reports), strict=True))
    flagged = [{**clause.model_dump(), "concern": why} for clause, why in concerns if why]
    for each in flagged:
        await run.escalate(f"Clause {each['number']}: {each['concern']}", evidence=each)
    rejected = points >= run.params.reject_at or any(each.hard_limits_broken for each in assessed)
    return {
        "decision": "reject" if rejected else "needs_review" if flagged else "clear",
        "points": points,
        "cleared": [clause.number for clause, why in concerns if not why],
        "for_a_person": flagged,
    }


team = Team(name="contracts", flows=[review], params=load_params(Params, Path(__file__).with_name("params.toml")))
