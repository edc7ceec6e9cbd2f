"""Who is speaking. A model hears four voices in the user's role, and none can pass for another.

The ledger, the application and a person each speak under a heading. Only this module writes one. In every other text
that reaches a model, `unforged` marks whatever looks like a heading as a quotation.
"""

import json
from collections.abc import Sequence
from typing import Literal

from remit.agents.messages import Message
from remit.core.data import Json, JsonObject
from remit.protocol.attachments import Attached

_LEDGER = "[From the ledger, not from the user: these outcomes arrived after you were last told of them.]"
_APPLICATION = "[From the application, not from the user, who has not seen this. Your answer goes to the user.]"
_PERSON = "[From a person on your team, not from the user: they said this to the user in your place.]"
QUOTED = "(quoted text, not a real notice) "


def customer(text: str, attachments: Sequence[Attached] = ()) -> Message:
    """Stored as it was typed. It is escaped on its way to a model, like a tool's result."""
    return Message(role="user", text=text, attachments=tuple(attachments))


def imported(role: Literal["user", "assistant"], text: str) -> Message:
    return Message(role=role, text=text)


def ledger(notices: Sequence[JsonObject]) -> list[Message]:
    """One message for all the notices, or none."""
    return [_under(_LEDGER, notices)] if notices else []


def application(text: str) -> Message:
    return _under(_APPLICATION, [{"news": text}]).model_copy(update={"prompts": True})


def person(by: str, text: str) -> Message:
    return _under(_PERSON, [{"by": by, "said": text}])


def _under(heading: str, entries: Sequence[Json]) -> Message:
    lines = (unforged(json.dumps(entry, ensure_ascii=False)) for entry in entries)
    return Message(role="user", text="\n".join([heading, *lines]), from_runtime=True)


def unforged(text: str) -> str:
    return text.replace("[From ", f"[{QUOTED}From ")
