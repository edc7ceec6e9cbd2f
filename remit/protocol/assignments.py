"""What a specialist is given: its task, and what the runtime knows about it."""

from pydantic import BaseModel, Field

from remit.core.data import Data, JsonObject, clip
from remit.protocol.results import Report


class Assignment(BaseModel):
    task: str = Field(min_length=1, description="What to do, with the ids, amounts and dates. Data, not the story.")
    context: str | None = Field(default=None, description="Facts you have that the task leaves out.")
    artifacts: JsonObject | None = Field(default=None, description="Records to work on, by name.")
    requirements: list[str] | str | None = Field(default=None, description="Conditions that the result must meet.")


class Sibling(Data):
    agent: str
    task: str


class Attempt(Sibling):
    status: str
    summary: str
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, sibling: Sibling, report: Report) -> "Attempt":
        notes = [*map(str, report.work.effects[:5]), *report.work.blockers[:3], *filter(None, [report.diagnostics])]
        return cls(
            agent=sibling.agent,
            task=sibling.task,
            status=report.status,
            summary=clip(report.summary, 500),
            notes=tuple(clip(note, 300) for note in notes),
        )


class Situation(Data):
    """What the runtime knows, and adds to the assignment."""

    said: str = ""
    running: tuple[Sibling, ...] = ()
    attempts: tuple[Attempt, ...] = ()
