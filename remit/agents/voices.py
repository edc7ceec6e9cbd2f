"""Who is speaking. A model hears four voices in the user's role, and none can pass for another.

The ledger, the application and a person each speak under a heading. Every message is stored as it was said, and
escaped on its way to a model: see `Message.heard`.
"""

import json
from collections.abc import Sequence
from typing import Literal

from remit.agents import headings
from remit.agents.messages import Message
from remit.core.data import Json, JsonObject
from remit.protocol.attachments import Attached


def customer(text: str, attachments: Sequence[Attached] = ()) -> Message:
    return Message(role="user", text=text, attachments=tuple(attachments))


def imported(role: Literal["user", "assistant"], text: str) -> Message:
    return Message(role=role, text=text)


def ledger(notices: Sequence[JsonObject]) -> list[Message]:
    """One message for all the notices, or none."""
    return [_under(headings.LEDGER, notices)] if notices else []


def application(text: str) -> Message:
    return _under(headings.APPLICATION, [{"news": text}]).model_copy(update={"prompts": True})


def person(by: str, text: str) -> Message:
    return _under(headings.PERSON, [{"by": by, "said": text}])


def _under(heading: str, entries: Sequence[Json]) -> Message:
    lines = (json.dumps(entry, ensure_ascii=False) for entry in entries)
    return Message(role="user", text="\n".join([heading, *lines]), from_runtime=True)
