"""The one form in which equal values are equal JSON, in any process. Keys, sameness and hashes all use it."""

import json
import unicodedata
from collections import abc, deque
from datetime import MAXYEAR, MINYEAR, UTC, date, datetime, time
from decimal import Decimal
from enum import Enum
from typing import Any

from pydantic import RootModel

from remit.core import values
from remit.core.data import Json, digest

_PLAIN_DIGITS = 200
"""A number that would take more digits than this is left in scientific notation."""


def tidy(text: str) -> str:
    return unicodedata.normalize("NFKC", text).strip()


def in_utc(value: Any) -> Any:
    """An instant or a time of day in UTC. Anything else as it is."""
    if isinstance(value, datetime) and value.utcoffset() is not None and MINYEAR < value.year < MAXYEAR:
        return value.astimezone(UTC)
    if isinstance(value, time) and value.utcoffset() is not None:
        return datetime.combine(date(2000, 1, 2), value).astimezone(UTC).timetz()
    return value


def is_number(value: object) -> bool:
    return isinstance(value, int | float | Decimal) and not isinstance(value, bool | Enum)


def numeral(value: int | float | Decimal) -> str:
    """10, 10.0 and Decimal("1E+1") are all "10". Decimal.normalize would round to 28 digits."""
    if type(value) is int and value.bit_length() < 64:
        return str(value)
    number = Decimal(repr(float(value))) if isinstance(value, float) else Decimal(value)
    sign, digits, exponent = number.as_tuple()
    if not isinstance(exponent, int) or not number:
        return str(number) if number else "0"
    kept = len(bytes(digits).rstrip(b"\0"))
    number = Decimal((sign, digits[:kept], exponent + len(digits) - kept))
    return format(number, "f" if abs(number.adjusted()) <= _PLAIN_DIGITS else "E")


def canonical(value: Any, *, secrets: bool = True) -> Json:
    """A secret counts by its hash or, without `secrets`, not at all."""
    if isinstance(value, Enum):
        return canonical(value.value)
    if isinstance(value, str):
        return tidy(value)
    if is_number(value):
        return _number(numeral(value))
    if isinstance(value, values.SECRETS):
        return digest(canonical(value.get_secret_value()))[:32] if secrets else values.MASK
    if isinstance(value, RootModel):
        return canonical(value.root, secrets=secrets)
    if values.is_record(value):
        value = values.members(value)
    if isinstance(value, abc.Mapping):
        return {_name(name): canonical(item, secrets=secrets) for name, item in value.items()}
    if isinstance(value, abc.Set):
        return sorted(
            {_text(each): each for each in (canonical(i, secrets=secrets) for i in value)}.values(), key=_text
        )
    if isinstance(value, list | tuple | deque):
        return [canonical(item, secrets=secrets) for item in value]
    written = values.to_json(in_utc(value), "exact" if secrets else "shown")
    return tidy(written) if isinstance(written, str) else written


def _number(text: str) -> Json:
    if text.lstrip("-").isdigit():
        return int(text)
    return float(text) if numeral(float(text)) == text and "N" not in text and "I" not in text else text


def _text(form: Json) -> str:
    return form if isinstance(form, str) else json.dumps(form, sort_keys=True)


def _name(name: object) -> str:
    """Text is not tidied here, or two keys of one mapping could fall together."""
    return name if type(name) is str else _text(canonical(name))
