"""The base of every value that crosses a boundary, and the JSON and hashing rules they share."""

import hashlib
import json
from typing import Any, TypeAlias

from pydantic import BaseModel, ConfigDict, ValidationError

from remit.core.converting import DEPTH as DEPTH
from remit.core.converting import Conversion
from remit.core.converting import well_formed as well_formed

Json: TypeAlias = Any
JsonObject: TypeAlias = dict[str, Any]


class Data(BaseModel):
    """Frozen, and tolerant of fields that a later release adds."""

    model_config = ConfigDict(frozen=True)


def pack(value: BaseModel) -> JsonObject:
    """The stored form. Defaults are left out, so a default must never change once released."""
    return value.model_dump(mode="json", exclude_defaults=True)


def well_formed_json(value: Json) -> Json:
    """The same, throughout a value. NaN and the infinities, which JSON cannot spell, become text."""
    return json.loads(well_formed(json.dumps(value, ensure_ascii=False)), parse_constant=str)


def jsonable(value: object) -> Json:
    """Whatever users' code returned, as JSON. It never raises: an effect that happened must be recorded as such."""
    return Conversion(value).data


_sorted_json = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def digest(*parts: Json) -> str:
    return hashlib.sha256(_sorted_json(parts).encode()).hexdigest()


def clip(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def problems(error: ValidationError) -> str:
    """A validation error on one line, without the input, which may be large or private."""
    found = [(".".join(map(str, e["loc"])), e["msg"].removeprefix("Value error, ")) for e in error.errors()[:8]]
    return clip("; ".join(f"{place}: {what}" if place else what for place, what in found), 800)
