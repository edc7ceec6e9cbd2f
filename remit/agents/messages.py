"""What goes to a model and what comes back, in no provider's wire format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from remit.agents.headings import HEADINGS, unforged
from remit.core.capability import ToolSpec
from remit.core.data import Data, JsonObject
from remit.core.usage import Usage
from remit.protocol.attachments import IMAGES, PDF, Attached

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

    @property
    def heading(self) -> str:
        """Only a message that Remit wrote can have one."""
        ours = self.from_runtime and self.role == "user"
        return next((each for each in HEADINGS if self.text.startswith(each)), "") if ours else ""

    @cached_property
    def heard(self) -> str:
        """The text that a model is sent: its own heading, if it has one, and nothing else that looks like one."""
        return self.heading + unforged(self.text.removeprefix(self.heading))

    @cached_property
    def tokens(self) -> int:
        """An estimate, for fitting the context window and for servers that report no usage."""
        size = len(self.text.encode()) + sum(len(c.name) + len(c.arguments) + 20 for c in self.calls)
        files = sum(map(_tokens_of, self.attachments))
        return 4 + files + (size + (len(str(self.extra)) if self.extra else 0)) // CHARS_PER_TOKEN


def _tokens_of(attached: Attached) -> int:
    """Providers scale an image down, and charge for a PDF by its pages, of which its size says little."""
    if attached.media_type in IMAGES:
        return 2_000
    if attached.media_type == PDF:
        return min(max(attached.size // 30, 3_000), 30_000)
    return 30 + attached.size // CHARS_PER_TOKEN


@dataclass(frozen=True, kw_only=True)
class Prompt:
    system: str
    messages: Sequence[Message]
    tools: Sequence[ToolSpec] = ()
    output_schema: JsonObject | None = None
    """When set, a text answer should be JSON of this shape."""
    instructions: str = ""
    """What differs between conversations. It follows all that does not, so that the rest is cached once for all."""
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    """The data of the messages' attachments, by id. The model is told of any that is not here."""
    delegates: bool = False
    """Whether this agent has specialists to show an attachment to."""


class Answer(Data):
    message: Message
    ending: Literal["complete", "cut_off", "refused"] = "complete"
    """With "refused" (a refusal or a content filter), the message's text says why."""
    usage: Usage = Usage()
