"""Three agents, each with one job, and the flow that passes a ticket from one to the next."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, DirectoryPath, Field

from remit import Agent, Run, Team, flow, load_params
from remit.examples.tickets.desk import known_gaps, record_gap, search_docs, send_reply


class Params(BaseModel):
    product: str
    severities: dict[str, str] = Field(min_length=1)
    tone: str
    docs_folder: DirectoryPath | None = None


class Ticket(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, str_strip_whitespace=True)

    id: str = Field(min_length=1)
    customer: str = ""
    subject: str = ""
    body: str = Field(min_length=1)


class Triage(BaseModel):
    severity: str = Field(description="The name of one of the severities.")
    reason: str
    unclear: list[str] = Field(description="What the ticket leaves unsaid that could change the severity.")


class Research(BaseModel):
    facts: list[str]
    sources: list[str]
    docs_gap: str | None = Field(description="The question that the documentation does not answer, or null.")


class Draft(BaseModel):
    text: str
    confidence: Literal["high", "medium", "low"]
    confidence_reason: str


triage = Agent(
    name="triage",
    does="Classifies one support ticket about {product}.",
    does_not="Answer the ticket.",
    instructions="Go by these severities alone, even where you would judge otherwise:\n{severities}",
    output=Triage,
)
researcher = Agent(
    name="researcher",
    does="Finds what the documentation says about one ticket.",
    does_not="Write to the customer, or state anything that a search did not return.",
    instructions="Word a gap as a short, general question. If known_gaps has it already, use that wording.",
    tools=[search_docs, known_gaps],
    output=Research,
    max_iterations=6,
)
drafter = Agent(
    name="drafter",
    does="Words a reply from the research that it is given.",
    does_not="Investigate, or add facts of its own.",
    instructions="Tone: {tone}",
    output=Draft,
)


@flow(uses=[triage, researcher, drafter, record_gap, send_reply])
async def reply(run: Run, ticket: Ticket) -> dict[str, Any]:
    """Draft the reply to a support ticket, and ask for approval to send it."""
    found: dict[str, Any] = {"ticket": ticket}

    async def to_a_person(why: str) -> dict[str, Any]:
        await run.escalate(f"Ticket {ticket.id} has no draft. {why}", evidence=found)
        return found | {"status": "escalated", "reason": why}

    for step, agent in (("triage", triage), ("research", researcher), ("draft", drafter)):
        report = await run.agent(agent, found)
        if report.status != "done":
            return await to_a_person(f"{agent.name}: {report.summary}")
        found[step] = report.output
        if step == "triage" and report.output.severity.lower() not in map(str.lower, run.params.severities):
            return await to_a_person(f'"{report.output.severity}" is not one of the severities.')
        if step == "research" and report.output.docs_gap:
            await run.effect(record_gap, {"ticket_id": ticket.id, "question": report.output.docs_gap})

    draft = found["draft"]
    confidence = f"{draft.confidence}: {draft.confidence_reason}"
    sending = await run.effect(
        send_reply, {"ticket_id": ticket.id, "customer": ticket.customer, "text": draft.text, "confidence": confidence}
    )
    return found | {"status": sending.status, "reason": sending.reason}


team = Team(name="tickets", flows=[reply], params=load_params(Params, Path(__file__).with_name("params.toml")))
