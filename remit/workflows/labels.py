"""Summaries for Temporal UI, so that an operator can tell who did what without opening a payload."""

import json

from remit.agents.data import clip
from remit.agents.steps import Call

_CHARS = 120


def code(text: str) -> str:
    """The UI renders Markdown. In a code span, text from a customer or a model stays text."""
    plain = " ".join("".join(c if c.isprintable() else " " for c in text[: _CHARS * 2].replace("`", "'")).split())
    return f"`{clip(plain, _CHARS)}`" if plain else ""


def call(agent: str, asked: Call) -> str:
    if asked.kind in ("agent", "flow"):
        return f"{agent} → {asked.name}: {code(asked.label)}"
    given = asked.arguments if isinstance(asked.arguments, dict) else {}
    shown = ", ".join(v[:_CHARS] if isinstance(v, str) else json.dumps(v)[:_CHARS] for v in given.values())
    return f"{agent}: {asked.name} {code(shown)}".strip()
