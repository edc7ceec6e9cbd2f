"""What goes to a model and what comes back, in no provider's wire format."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from remit.core.capability import ToolSpec
from remit.core.data import Data, JsonObject
from remit.core.usage import Usage
from remit.protocol.attachments import Attached

CHARS_PER_TOKEN = 3
"""Low on purpose: JSON and code take more tokens than prose, and an estimate should err high."""


class ToolCall(Data):
    id: str
    """The provider's id. Unique within one answer, and nowhere else."""
    name: str
    arguments: str = "{}"
    """Always the text of a valid JSON object, so that it can be sent back."""
    problem: str | None = None
    """Set when the model's arguments were unreadable. Such a call never runs."""
    extra: JsonObject = {}
    """Provider fields that are sent back unchanged."""


class Message(Data):
    role: Literal["user", "assistant", "tool"]
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    call_id: str | None = None
    """On a tool message: the call that it answers."""
    extra: JsonObject = {}
    """On an assistant message: provider fields and reasoning items that are sent back unchanged."""
    from_runtime: bool = False
    """Written by Remit (a notice, a repair request, a brake's reply), not by a person or a model."""
    prompts: bool = False
    """From the runtime, and yet the thing being answered: the application's news."""
    attachments: tuple[Attached, ...] = ()

    @cached_property
    def tokens(self) -> int:
        """An estimate, for fitting the context window and for servers that report no usage."""
        size = len(self.text.encode()) + sum(len(c.name) + len(c.arguments) + 20 for c in self.calls)
        return 4 + (size + (len(str(self.extra)) if self.extra else 0)) // CHARS_PER_TOKEN


@dataclass(frozen=True, kw_only=True)
class Prompt:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    output_schema: JsonObject | None = None
    """When set, a text answer should be JSON of this shape."""


class Answer(Data):
    message: Message
    ending: Literal["complete", "cut_off", "refused"] = "complete"
    """With "refused" (a refusal or a content filter), the message's text says why."""
    usage: Usage = Usage()
