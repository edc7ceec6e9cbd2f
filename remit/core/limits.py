"""Every stated limit, in one place. `docs/conversations.md` and `docs/flows.md` say what happens past each."""

import dataclasses
import json
from collections import deque
from collections.abc import Iterator, Mapping
from itertools import chain

from pydantic import BaseModel

from remit.core.converting import Conversion
from remit.core.data import DEPTH, Json, well_formed
from remit.errors import InvalidInput

MESSAGE_CHARS = 100_000
RESULT_CHARS = 64_000
ARGUMENT_CHARS = 64_000
ATTACHMENTS = 10
"""In one message."""
ATTACHMENTS_IN_REQUEST = 20
ATTACHMENT_BYTES = 20 * 2**20
"""Of one message's attachments together, and the most that one request to a model carries."""
CALLS_PER_TURN = 32
TICKETS = 500
QUEUED_MESSAGES = 10
ID_CHARS = 200
TENANT_BYTES = 64
KEY_CHARS = 500
INLINE_CHARS = 1_000
"""Anything longer travels through Temporal's history by reference."""
REPAIRS = 2
HOOK_SECONDS = 30
"""For `on_output`, and for instructions that are a function."""
MODEL_ROUNDS = 4
ITEMS = 20_000
CONCURRENCY = 500
FLOW_VALUE_CHARS = 8_000_000
FLOW_STEP_CHARS = 400_000
"""One agent's input or one tool's result in a flow, and the size of the pieces that larger values travel in."""


def check_id(what: str, value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InvalidInput(f"The {what} must be text that is not blank.")
    if len(value) > ID_CHARS:
        raise InvalidInput(f"The {what} has {len(value):,} characters. The limit is {ID_CHARS}.")
    if well_formed(value) != value or any(c < " " or c == "\x7f" for c in value):
        raise InvalidInput(f"The {what} holds a control character or broken Unicode. Use printable text.")
    return value


def check_principal(value: object) -> str | None:
    return None if value is None else check_id("principal", value)


def check_tenant(value: object) -> str | None:
    if value is None:
        return None
    tenant = check_id("tenant", value)
    if tenant != tenant.strip() or len(tenant.encode()) > TENANT_BYTES:
        raise InvalidInput(f"A tenant has no space at either end, and at most {TENANT_BYTES} bytes. Use a short id.")
    return tenant


def check_text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InvalidInput("The message has no text. Send some.")
    if len(value) > MESSAGE_CHARS:
        raise InvalidInput(f"The message has {len(value):,} characters. The limit is {MESSAGE_CHARS:,}: shorten it.")
    return well_formed(value)


def check_size(what: str, value: object, chars: int) -> None:
    """Refuse a value that is too deep, cyclic, or over `chars` characters as JSON. It stops as soon as it knows.

    The count is exact for plain JSON. A date or the like counts as one character, and an iterator is left unread.
    """
    left = chars
    unread: list[Iterator[object]] = [iter((value,))]
    while unread:
        for item in unread[-1]:
            size, members = _measured(item, left)
            if (left := left - size) < 0:
                raise too_large(what, chars)
            if members is not None:
                if len(unread) > DEPTH:
                    raise too_deep(what)
                unread.append(members)
                break
        else:
            unread.pop()


def too_large(what: str, chars: int) -> InvalidInput:
    return InvalidInput(f"As JSON, the {what} would be over the limit. The limit is {chars:,} characters: send less.")


def too_deep(what: str) -> InvalidInput:
    return InvalidInput(f"The {what} must not nest over {DEPTH} levels deep, or in a cycle. Flatten it.")


def fitting_json(what: str, value: object, chars: int, *, exact: bool = False) -> Json:
    """A value as JSON, or InvalidInput if it is too large or deep. It stops converting at the limit.

    With `exact`, it is also refused if a part could only be described.
    """
    made = Conversion(value, members=chars // 3, chars=chars)
    if made.too_deep:
        raise too_deep(what)
    if made.cut or len(json.dumps(made.data, ensure_ascii=False)) > chars:
        raise too_large(what, chars)
    if exact and made.missing:
        raise InvalidInput(f"JSON cannot carry part of the {what}: {made.missing}. Use plain data or Pydantic models.")
    return made.data


_quoted = json.JSONEncoder(ensure_ascii=False).encode


def _measured(value: object, most: int) -> tuple[int, Iterator[object] | None]:
    """The characters that a value adds by itself, and its members if it is a container."""
    if isinstance(value, str):
        return len(value if len(value) > most else _quoted(value)), None
    if isinstance(value, (list, tuple, set, frozenset, deque)):
        return 2 * len(value) or 2, iter(value)
    if isinstance(value, int) and value.bit_length() > 10_000:
        # Python refuses to write out a number this long.
        return value.bit_length() * 3 // 10, None
    if value is None or type(value) in (int, float, bool):
        return len(repr(value)), None
    if isinstance(value, BaseModel):
        left_out = {name for name, field in type(value).model_fields.items() if field.exclude}
        value = {name: member for name, member in value.__dict__.items() if name not in left_out} | (
            value.model_extra or {}
        )
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        value = {field.name: getattr(value, field.name, None) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        return max(2, 4 * len(value)), chain.from_iterable(value.items())
    return len(value) if isinstance(value, bytes | bytearray) else 1, None


def bounded(text: str, limit: int = RESULT_CHARS, *, partial: bool = False) -> str:
    """A tool result that fits, and says so when it was cut. A `partial` text is itself only the start of one."""
    if len(text) <= limit:
        return text
    had = f"over {limit:,}" if partial else f"{len(text):,}"
    note = f"\n[This result was cut: it had {had} characters and the limit is {limit:,}. Ask for less.]"
    return text[: limit - len(note)] + note
