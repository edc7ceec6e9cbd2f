"""Summaries for Temporal UI, so that an operator can tell who did what without opening a payload."""

import json
from collections.abc import Sequence
from contextlib import suppress

from remit.core.data import clip
from remit.protocol.steps import AgentRun, Call, CallResult

_CHARS = 120
_BYTES = 200


def code(text: str) -> str:
    """The UI renders Markdown. In a code span, text from a customer or a model stays text."""
    plain = " ".join("".join(c if c.isprintable() else " " for c in text[: _CHARS * 2].replace("`", "'")).split())
    return f"`{clip(plain, _CHARS).encode()[:_BYTES].decode(errors='ignore')}`" if plain else ""


def message(text: str) -> str:
    return f"message: {code(text)}"


def call(agent: str, asked: Call) -> str:
    if asked.kind in ("agent", "flow"):
        return f"{agent} → {asked.name}: {code(asked.label)}"
    given = asked.arguments if isinstance(asked.arguments, dict) else {}
    shown = " ".join(f"{name}={clip(v if isinstance(v, str) else json.dumps(v), 60)}" for name, v in given.items())
    return f"{agent}: {asked.name} {code(shown)}".strip()


def turn(run: AgentRun, asked: Sequence[Call] = ()) -> str:
    """A summary is fixed when its step starts, and a refused effect's step ends green. So the next turn tells."""
    results = {result.id: result for result in run.results}
    news = ", ".join(filter(None, (_outcome(each, results[each.id]) for each in asked if each.id in results)))
    return f"{run.scope.agent}: model turn {run.turns + 1}" + (f", after {code(news)}" if news else "")


def _outcome(asked: Call, result: CallResult) -> str:
    if asked.kind != "tool":
        with suppress(ValueError, LookupError, TypeError):
            told = json.loads(result.text or "")
            duplicate = told["status"] != "conflict" and told.get("duplicate")
            return f"{asked.name} {told['status']}" + (" (duplicate)" if duplicate else "")
    return f"{asked.name} failed" if result.failed else ""
