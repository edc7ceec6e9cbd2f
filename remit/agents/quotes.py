"""Keeping a source from an agent that must not see it, even when others quote it."""

import re
from collections.abc import Callable, Iterator

from remit.core.data import Json

LONGEST = 50
"""A passage of this many letters and digits, about ten words, is a quotation. A name or a figure is not."""
REMOVED = "[quotation removed]"

_LETTER = re.compile(r"[^\W_]")
_OTHER = re.compile(r"[\W_]+")


def without_quotes(told: Json, source: Json) -> Json:
    """`told`, less each passage that `source` holds too, whatever its case, spacing and punctuation."""
    said = {passage for text in texts_in(told) for passage in _passages(_letters(text))}
    quoted = said.intersection(_passages("".join(map(_letters, texts_in(source)))))
    return _rewritten(told, lambda text: _cut(text, quoted)) if quoted else told


def _letters(text: str) -> str:
    # "İ" is the one letter whose lower case is longer, which would shift every position after it.
    return _OTHER.sub("", text).replace("İ", "i").lower().replace("ς", "σ")  # noqa: RUF001


def _passages(letters: str) -> Iterator[str]:
    return (letters[start : start + LONGEST] for start in range(len(letters) - LONGEST + 1))


def _cut(text: str, quoted: set[str]) -> str:
    places = [letter.start() for letter in _LETTER.finditer(text)]
    kept, resume = [], 0
    for start, passage in enumerate(_passages(_letters(text))):
        if passage in quoted:
            if places[start] >= resume:
                kept += [text[resume : places[start]], REMOVED]
            resume = places[start + LONGEST - 1] + 1
    return "".join(kept) + text[resume:]


def texts_in(value: Json) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.items() if isinstance(value, dict) else zip(value):
            for inner in part:
                yield from texts_in(inner)
    elif value is not None:
        yield str(value)


def _rewritten(value: Json, change: Callable[[str], str]) -> Json:
    if isinstance(value, dict):
        return {change(name): _rewritten(inner, change) for name, inner in value.items()}
    if isinstance(value, list):
        return [_rewritten(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value
