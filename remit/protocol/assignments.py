"""What a specialist is given: its task, and what the runtime knows about it."""

from pydantic import BaseModel, Field
from pydantic.json_schema import SkipJsonSchema

from remit.core.data import Data, JsonObject, clip
from remit.protocol.results import Report


class Assignment(BaseModel):
    # This schema is sent once for each specialist, so how to write a task is in the orchestrator's prompt instead.
    task: str = Field(min_length=1)
    context: str | None = Field(default=None, description="Other facts you have.")
    artifacts: JsonObject | None = Field(default=None, description="Records to work on, by name.")
    requirements: list[str] | SkipJsonSchema[str] | None = Field(default=None, description="What the result must meet.")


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
