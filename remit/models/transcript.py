"""Makes a stored transcript valid for whichever server reads it next."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from remit.agents.messages import Message, Prompt
from remit.core.data import JsonObject, digest
from remit.models.attachments import SentFile, shown
from remit.models.dialect import Dialect

PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")


class SentCall(NamedTuple):
    id: str
    name: str
    arguments: str
    fields: JsonObject


class Sent(NamedTuple):
    role: str
    text: str
    calls: Sequence[SentCall] = ()
    call_id: str = ""
    extra: JsonObject | None = None
    files: Sequence[SentFile] = ()


def outgoing(prompt: Prompt, dialect: Dialect) -> Iterable[Sent]:
    sent = _portable(prompt, dialect)
    return _alternating(sent) if dialect.alternates else sent


def _alternating(messages: Iterable[Sent]) -> list[Sent]:
    turns: list[Sent] = []
    for sent in messages:
        last = turns[-1].role if turns else None
        if sent.role == last != "tool":
            earlier = turns.pop()
            sent = sent._replace(text=f"{earlier.text}\n\n{sent.text}", files=[*earlier.files, *sent.files])
        elif (last, sent.role) == ("tool", "user"):
            turns.append(Sent("assistant", "..."))
        turns.append(sent)
    return turns


def _user(message: Message, before: Message | None, prompt: Prompt) -> Sent:
    text = message.heard
    # Servers join two user messages into one, in which a line of JSON would read as one more of the notice's.
    if before and before.heading and not message.from_runtime and "{" in text:
        text = f"[The user says:]\n{text}"
    if not message.attachments:
        return Sent("user", text)
    labels, files = shown(message.attachments, prompt)
    return Sent("user", f"{text}\n\n{labels}".lstrip(), files=files)


def _portable(prompt: Prompt, dialect: Dialect) -> Iterator[Sent]:
    """Call ids become unique in the request, and stay the same as the transcript grows, for prompt caches."""
    takes_extras = dialect.takes_extras and not dialect.stale_extras
    uses: dict[str, int] = {}
    sent_as: dict[str | None, str] = {}
    for before, message in zip([None, *prompt.messages], prompt.messages, strict=False):
        if message.role == "user":
            yield _user(message, before, prompt)
        elif message.role == "tool":
            yield Sent("tool", message.heard, call_id=sent_as.get(message.call_id, message.call_id or ""))
        # Several servers reject an assistant message with nothing in it.
        elif message.calls or message.text.strip():
            own = takes_extras and message.extra.get("origin") == dialect.origin
            calls = []
            for call in message.calls:
                extra = call.extra if own else {}
                id = extra.get("id", call.id)
                uses[id] = used = uses.get(id, 0) + 1
                fits = (len(id) == 9 and id.isalnum()) if dialect.short_ids else (own or PORTABLE_ID.fullmatch(id))
                if used > 1 or not fits:
                    id = digest(id, used)[:9]
                    uses[id] = 1
                sent_as[call.id] = id
                name = _NOT_IN_A_NAME.sub("_", call.name)[:64] or "unnamed"
                calls.append(SentCall(id, name, call.arguments, extra.get("fields", {})))
            yield Sent("assistant", message.heard, calls, extra=message.extra if own else None)
