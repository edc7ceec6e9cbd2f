"""The one briefing builder: a specialist's first message, as XML in which every value is escaped."""

import json
import re
from collections.abc import Iterable
from xml.sax.saxutils import escape, quoteattr

from remit.core.data import Json
from remit.protocol.assignments import Assignment, Attempt, Situation

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def briefing(assignment: Assignment, situation: Situation) -> str:
    needs = assignment.requirements or []
    sections = [
        _leaf("task", assignment.task),
        _branch("conversation_context", [_leaf("latest_message", situation.said)]),
        _branch("artifacts", (_leaf("artifact", _text(v), name=n) for n, v in (assignment.artifacts or {}).items())),
        _leaf("additional_context", assignment.context or ""),
        _branch("requirements", (_leaf("requirement", r) for r in ([needs] if isinstance(needs, str) else needs))),
        _branch("thread_state", (_leaf("running", s.task, agent=s.agent) for s in situation.running)),
        _branch("previous_attempts", map(_attempt, situation.attempts)),
    ]
    return _branch("briefing", sections)


def _attempt(attempt: Attempt) -> str:
    parts = [
        _leaf("asked", attempt.task),
        _leaf("summary", attempt.summary),
        *(_leaf("note", n) for n in attempt.notes),
    ]
    return _branch("attempt", parts, agent=attempt.agent, status=attempt.status)


def _text(value: Json) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, sort_keys=True)


def _open(tag: str, attributes: dict[str, str]) -> str:
    pairs = "".join(f" {name}={quoteattr(_legal(value))}" for name, value in attributes.items())
    return f"<{tag}{pairs}>"


def _legal(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


def _leaf(tag: str, text: str, **attributes: str) -> str:
    return f"{_open(tag, attributes)}{escape(_legal(text))}</{tag}>" if text.strip() else ""


def _branch(tag: str, children: Iterable[str], **attributes: str) -> str:
    inside = "\n".join(filter(None, children))
    return f"{_open(tag, attributes)}\n{inside}\n</{tag}>" if inside else ""
