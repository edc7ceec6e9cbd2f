"""Splitting a contract into clauses. Whatever its layout, all of its text ends up in one clause or another."""

import re
from dataclasses import dataclass, field

from pydantic import BaseModel

_NUMBERED = re.compile(
    r"(?P<word>(?:section|article|clause|§) ?)?(?P<number>\d{1,5}(?:\.\d{1,3})*|(?<=[ §])[IVXL]+)"
    r"(?P<mark>[.):]?)(?: (?P<rest>.*))?",
    re.IGNORECASE,
)
_HEADING_CHARS = 80


class Clause(BaseModel):
    number: str
    text: str


@dataclass
class _Part:
    number: str
    lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join(filter(None, self.lines))


def split(contract: str) -> list[Clause]:
    """By clause numbers and headings, or by paragraphs where there are none."""
    parts = [part for part in _parts(contract) if part.text]
    if len(parts) <= 1:
        parts = [_Part("", paragraph.split()) for paragraph in re.split(r"\n\s*\n", contract) if paragraph.strip()]
    clauses: list[Clause] = []
    headings: list[_Part] = []
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        headings = [heading for heading in headings if _leads(heading, part)]
        if following and len(part.text) <= _HEADING_CHARS and _leads(part, following):
            headings.append(part)
        else:
            text = ": ".join(each.text.removesuffix(":") for each in (*headings, part))
            clauses.append(Clause(number=part.number or f"¶{len(clauses) + 1}", text=text))
    return clauses


def _leads(heading: _Part, part: _Part) -> bool:
    return bool(heading.number) and part.number.startswith(f"{heading.number}.")


def _parts(contract: str) -> list[_Part]:
    parts, last, sentence_open = [_Part("")], "", False
    for raw in contract.splitlines():
        is_heading = bool(re.match(r"\s*#+\s", raw))
        line = " ".join(re.sub(r"^\s*#+\s|\*\*|\\(?=\.)", "", raw).split())
        found = _NUMBERED.fullmatch(line)
        if found and (is_heading or _opens_clause(found, last, sentence_open)):
            last = found["number"]
            parts.append(_Part(last, [found["rest"] or ""]))
        elif is_heading:
            parts.append(_Part("", [line]))
        else:
            parts[-1].lines.append(line)
        if is_heading and (title := parts[-1].lines[0]) and title[-1].isalnum():
            parts[-1].lines[0] += ":"
        sentence_open = bool(line) and not is_heading and line[-1] not in ".:;"
    return parts


def _opens_clause(found: re.Match[str], last: str, sentence_open: bool) -> bool:
    """A wrapped line may begin with a number too, as in "60 days" or "4.2 of this agreement"."""
    steps = [int(step) for step in last.split(".") if step.isdigit()]
    expected = [[*steps, 1], *([*steps[:n], step + 1, *first] for n, step in enumerate(steps) for first in ([], [1]))]
    is_next = found["number"] in (".".join(map(str, number)) for number in expected)
    marked = bool(found["word"] or found["mark"] or "." in found["number"])
    capital = bool(found["rest"]) and not found["rest"][0].islower()
    return sum((is_next, marked, capital, not sentence_open)) >= 3
