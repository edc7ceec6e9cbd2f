"""The base of every value that crosses a boundary, and the JSON and hashing rules they share."""

import hashlib
import json
import re
from typing import Any, TypeAlias

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_jsonable_python

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]

DEPTH = 190
"""How deep a value may nest. Pydantic reads 200 levels of JSON, and Remit's own records wrap a value in a few more."""

_SURROGATE = re.compile("[\ud800-\udfff]")


class Data(BaseModel):
    """Frozen, and tolerant of fields that a later release adds."""

    model_config = ConfigDict(frozen=True)


def pack(value: BaseModel) -> JsonObject:
    """The stored form. Defaults are left out, so a default must never change once released."""
    return value.model_dump(mode="json", exclude_defaults=True)


def well_formed(text: str) -> str:
    """Replace lone surrogates, which JSON can spell and UTF-8 cannot carry."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def well_formed_json(value: Json) -> Json:
    """The same, throughout a value. NaN and the infinities, which JSON cannot spell, become text."""
    return json.loads(well_formed(json.dumps(value, ensure_ascii=False)), parse_constant=str)


def jsonable(value: object) -> Json:
    """Whatever users' code returned, as JSON. It never raises: an effect that happened must be recorded as such."""
    try:
        return well_formed_json(to_jsonable_python(value, fallback=str, inf_nan_mode="strings", by_alias=True))
    except Exception:
        return well_formed(ascii(value))


def digest(*parts: Json) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, separators=(",", ":")).encode()).hexdigest()


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def problems(error: ValidationError) -> str:
    """A validation error on one line, without the input, which may be large or private."""
    found = [(".".join(map(str, e["loc"])), e["msg"].removeprefix("Value error, ")) for e in error.errors()[:8]]
    return clip("; ".join(f"{place}: {what}" if place else what for place, what in found), 800)
