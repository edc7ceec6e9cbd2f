"""The words that a customer is asked to agree to. Code writes them, from the canonical arguments."""

import unicodedata
from collections.abc import Collection, Sequence
from datetime import timedelta
from string import Formatter
from typing import Any

from remit.core.data import Data, well_formed
from remit.core.signature import Arguments
from remit.errors import InvalidInput

MOST_CHARS = 4_000
_REORDERING = {"LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI"}


class Question(Data):
    text: str
    expires: timedelta


class _OneLine(Formatter):
    """An argument is a model's text. It may not add lines to the question, or reorder what is around it."""

    def format_field(self, value: Any, format_spec: str) -> str:
        shown = (c for c in format(value, format_spec) if unicodedata.bidirectional(c) not in _REORDERING)
        return "".join(" " if unicodedata.category(c) in ("Cc", "Zl", "Zp") else c for c in shown)


def check_template(owner: str, template: str, names: Collection[str]) -> None:
    try:
        fields = [field for _, field, _, _ in Formatter().parse(template) if field is not None]
    except ValueError as error:
        raise InvalidInput(f"The Confirm text of {owner} is not a valid template: {error}.") from None
    for field in fields:
        if field.split(".")[0].split("[")[0] not in names:
            raise InvalidInput(f'The Confirm text of {owner} names "{field}". It has: {", ".join(names)}.')


def filled(template: str, arguments: Arguments) -> str:
    return _OneLine().vformat(template, (), vars(arguments))


def question(text: object, expires: timedelta) -> Question:
    if not isinstance(text, str) or not text.strip():
        raise InvalidInput("The function given to Confirm must return the text of the question.")
    # Cut short, it might leave out the amount.
    if len(text) > MOST_CHARS:
        raise InvalidInput(f"The question for the customer has {len(text):,} characters. The limit is {MOST_CHARS:,}.")
    return Question(text=well_formed(text).replace("\x00", " "), expires=expires)


def together(questions: Sequence[Question]) -> Question | None:
    """A decision and its tickets are agreed to at once."""
    if not questions:
        return None
    return Question(text="\n".join(each.text for each in questions), expires=min(each.expires for each in questions))
