"""Every stated limit, in one place. `docs/conversations.md` and `docs/flows.md` say what happens past each."""

from remit.core.data import well_formed
from remit.errors import InvalidInput

MESSAGE_CHARS = 100_000
RESULT_CHARS = 64_000
ARGUMENT_CHARS = 64_000
CALLS_PER_TURN = 32
TICKETS = 500
QUEUED_MESSAGES = 10
ID_CHARS = 200
KEY_CHARS = 500
INLINE_CHARS = 1_000
"""Anything longer travels through Temporal's history by reference."""
REPAIRS = 2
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


def check_text(value: object) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InvalidInput("The message has no text. Send some.")
    if len(value) > MESSAGE_CHARS:
        raise InvalidInput(f"The message has {len(value):,} characters. The limit is {MESSAGE_CHARS:,}: shorten it.")
    return well_formed(value)


def bounded(text: str, limit: int = RESULT_CHARS) -> str:
    """A tool result that fits, and says so when it was cut."""
    if len(text) <= limit:
        return text
    note = f"\n[This result was cut: it had {len(text):,} characters and the limit is {limit:,}. Ask for less.]"
    return text[: limit - len(note)] + note
