"""The record of a conversation or flow run, as a tree. Long text is clipped, and erased text is None."""

from datetime import datetime
from typing import Literal

from remit.core.data import Data, JsonObject
from remit.core.usage import Usage
from remit.ledger.records import Escalation, Operation
from remit.ledger.rows import Verdict
from remit.ledger.states import Status
from remit.protocol.attachments import Attached
from remit.protocol.results import Reply, Report


class Heading(Data):
    id: str
    """`<team>/<conversation_id>` or `<team>@<tenant>/<conversation_id>`, which is its workflow id too."""
    team: str
    tenant: str | None = None
    conversation_id: str
    kind: Literal["chat", "flow"]
    principal: str | None
    messages: int
    status: str | None
    """Of the newest message: "running", or its reply's status."""
    usage: Usage
    created_at: datetime
    updated_at: datetime
    erased_at: datetime | None
    held_at: datetime | None = None
    """Since when a person, and no model, answers."""
    held_by: str | None = None
    """None while held: the agent has asked for a person, and nobody has come."""


class CallStory(Data):
    id: str
    name: str
    kind: Literal["tool", "effect", "delegation"] = "tool"
    """A call that never ran, or has not yet, counts as a tool."""
    arguments: str | None = None
    result: str | None = None
    """What the caller was told at the time."""
    failed: bool = False
    key: str | None = None
    verdict: Verdict | None = None
    status: Status | None = None
    """An effect's status now."""
    reason: str | None = None
    operation: Operation | None = None
    """For a duplicate or a conflict, the operation that already held the key."""
    tickets: list[Operation] = []
    """A decision's effects in order, then their compensations."""
    run: "RunStory | None" = None


class TurnStory(Data):
    number: int
    model: str | None
    text: str
    from_runtime: bool
    """Written by Remit when it stopped the run, not by a model."""
    calls: list[CallStory]
    usage: Usage
    at: datetime


class RunStory(Data):
    id: str
    workflow_id: str
    agent: str
    kind: Literal["orchestrator", "specialist", "flow"]
    status: str
    """Its report's status, or "running"."""
    stopping_reason: str | None
    briefing: str | None
    report: Report | None
    usage: Usage
    """Over every level below it too."""
    started_at: datetime
    ended_at: datetime | None
    turns: list[TurnStory]
    calls: list[CallStory]
    """A flow's steps. An agent's calls are in its turns."""
    more: int | None
    """When steps were left out: the `start` from which to read this run again."""


class Exchange(Data):
    """A message and all that came of it. A flow's run has one, whose text is its input."""

    id: str
    role: Literal["user", "application", "ledger", "person", "assistant"] = "user"
    """`ledger` is an announced outcome, and `assistant` an imported reply."""
    author: str | None = None
    """Of a person's words."""
    text: str | None
    attachments: list[Attached] = []
    status: str
    reply: Reply | None
    received_at: datetime
    replied_at: datetime | None
    run: RunStory | None


class Notice(Data):
    """An outcome that arrived after the model was last told of it."""

    type: str
    data: JsonObject
    created_at: datetime
    message_id: str | None
    """The message with which the model was shown it, if it has been."""


class FollowUp(Data):
    """News from the application whose time has not come."""

    id: str
    text: str | None
    fires_at: datetime


class Story(Data):
    conversation: Heading
    messages: list[Exchange]
    earlier: str | None
    """When there are older messages: pass this as `before`."""
    notices: list[Notice]
    escalations: list[Escalation]
    follow_ups: list[FollowUp] = []


CallStory.model_rebuild()
