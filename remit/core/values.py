"""Typed values as JSON, without running anyone's serializers, and what it means for two of them to be the same.

A validator may convert (dollars to cents) and a serializer may hide or round, so Pydantic's own round trip can give
back another value than it was given. `structure.from_json` reads what is written here.
"""

import base64
import copy
import dataclasses
import functools
import json
import math
from collections import abc, deque
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from enum import Enum
from typing import Any, Literal, TypeVar

from pydantic import AliasChoices, BaseModel, RootModel, Secret, SecretBytes, SecretStr, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from remit.core.data import Json, JsonObject

T = TypeVar("T")

MASK = "**********"
SECRETS = (Secret, SecretStr, SecretBytes)
BYTES, PRIVATE, UNSET = "__bytes__", "__private__", "__unset__"
Form = Literal["plain", "shown", "exact", "input"]
"""`shown` masks secrets. `exact` adds a model's private attributes and unset fields. `input` is for a validator.

`shown` and `exact` also write what JSON has no form for. The other two refuse it.
"""

_adapters = functools.cache(TypeAdapter)


def adapter_of(hint: Any) -> TypeAdapter[Any]:
    try:
        return _adapters(hint)
    except TypeError:
        # An annotation may hold something that has no hash.
        return TypeAdapter(hint)


def is_record(value: object) -> bool:
    return isinstance(value, BaseModel) or (dataclasses.is_dataclass(value) and not isinstance(value, type))


def members(record: Any) -> dict[str, Any]:
    """A model's or a dataclass's values, under the names that they have in JSON."""
    fields = {spelled: getattr(record, name) for spelled, name in json_names(record.__class__).items()}
    return fields | (getattr(record, "model_extra", None) or {})


@functools.cache
def json_names(kind: Any) -> dict[str, str]:
    """Each field's name in JSON, with its name in Python."""
    infos: dict[str, FieldInfo] = getattr(kind, "__pydantic_fields__", {})
    names = infos if issubclass(kind, BaseModel) else [field.name for field in dataclasses.fields(kind)]
    return {(infos[name].serialization_alias if name in infos else None) or name: name for name in names}


def to_json(value: Any, form: Form = "plain") -> Json:
    """Every field of the value. Raises ValueError for what this form cannot carry."""
    if isinstance(value, Enum):
        return to_json(value.value, form)
    if value is None or type(value) in (str, int, bool) or (type(value) is float and math.isfinite(value)):
        return value
    if isinstance(value, SECRETS):
        return MASK if form == "shown" else to_json(value.get_secret_value(), form)
    if isinstance(value, RootModel):
        return to_json(value.root, form)
    if is_record(value):
        return _record(value, form)
    if isinstance(value, abc.Mapping):
        return {_as_key(name): to_json(item, form) for name, item in value.items()}
    if isinstance(value, abc.Set):
        return sorted((to_json(item, form) for item in value), key=str)
    if isinstance(value, list | tuple | deque):
        return [to_json(item, form) for item in value]
    if isinstance(value, abc.Iterator):
        raise ValueError("an iterator can be read only once")
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else json.dumps(value)
    with suppress(Exception):
        return to_jsonable_python(value)
    with suppress(Exception):
        return adapter_of(value.__class__).dump_python(value, mode="json")
    if form in ("shown", "exact") and isinstance(value, bytes):
        return {BYTES: base64.b64encode(value).decode()} if form == "exact" else base64.b64encode(value).decode()
    if form in ("shown", "exact") and (state := _attributes(value)):
        return to_json({n: item for n, item in state.items() if form == "exact" or not n.startswith("_")}, form)
    raise ValueError(f"JSON cannot carry this {type(value).__name__}")


def _attributes(value: object) -> JsonObject:
    slots = (name for kind in type(value).__mro__ for name in vars(kind).get("__slots__", ()) if name[:2] != "__")
    return getattr(value, "__dict__", {}) | {name: getattr(value, name, None) for name in slots}


def _record(record: Any, form: Form) -> JsonObject:
    written = {name: to_json(item, form) for name, item in members(record).items()}
    if form == "input":
        infos = getattr(record.__class__, "__pydantic_fields__", {})
        taken_as = {
            spelled: _input_name(name, infos.get(name)) for spelled, name in json_names(record.__class__).items()
        }
        return {taken_as.get(name, name): item for name, item in written.items()}
    if form == "exact" and isinstance(record, BaseModel):
        unset = [name for name in type(record).model_fields if name not in record.model_fields_set]
        private = {name: to_json(item, form) for name, item in _private(record).items()}
        return written | {mark: held for mark, held in ((UNSET, unset), (PRIVATE, private)) if held}
    return written


def _input_name(name: str, field: FieldInfo | None) -> str:
    alias = field.validation_alias if field else None
    choices = alias.choices if isinstance(alias, AliasChoices) else [alias]
    return next((choice for choice in choices if isinstance(choice, str)), name)


def _private(model: BaseModel) -> JsonObject:
    """The private attributes that are data. A lock or a client is the model's own to make again."""
    found = {}
    for name, item in (model.__pydantic_private__ or {}).items():
        with suppress(ValueError):
            to_json(item)
            found[name] = item
    return found


def _as_key(name: object) -> str:
    written = to_json(name)
    return written if isinstance(written, str) else json.dumps(written)


def same(one: Any, other: Any, *, exactly: bool = True, defaults: bool = True) -> bool:
    """Equal throughout, private attributes included. With `exactly`, so are types, time zones and digits.

    Without `defaults`, a field that both leave unset need only be there.
    """
    alike = functools.partial(same, exactly=exactly, defaults=defaults)
    if exactly and (type(one) is not type(other) or (isinstance(one, datetime | Decimal) and str(one) != str(other))):
        return False
    if isinstance(one, abc.Mapping) and isinstance(other, abc.Mapping):
        return one.keys() == other.keys() and all(alike(one[name], other[name]) for name in one)
    if isinstance(one, list | tuple | deque) and isinstance(other, list | tuple | deque):
        return len(one) == len(other) and all(map(alike, one, other))
    if type(one) is not type(other) or one is other or isinstance(one, Enum):
        return bool(one == other)
    if isinstance(one, BaseModel):
        unset = () if defaults else one.__class__.model_fields.keys() - one.model_fields_set - other.model_fields_set
        return alike(*(_fields(m) | _private(m) | dict.fromkeys((*_machinery(m), *unset)) for m in (one, other)))
    if is_record(one) or (one.__class__.__eq__ is object.__eq__ and _attributes(one)):
        return alike(_attributes(one), _attributes(other))
    return bool(one == other)


def _fields(model: BaseModel) -> JsonObject:
    return {name: getattr(model, name) for name in type(model).model_fields} | (model.model_extra or {})


def _machinery(model: BaseModel) -> abc.Set[str]:
    return (model.__pydantic_private__ or {}).keys() - _private(model).keys()


def copied(value: T) -> T:
    """So that one function cannot change what the next sees. What holds a lock or a connection has to be shared."""
    try:
        return copy.deepcopy(value)
    except TypeError:
        return value


def parts(value: Any) -> abc.Iterator[Any]:
    """The value, and everything inside it."""
    yield value
    inside = members(value) if is_record(value) else value
    if isinstance(inside, abc.Mapping | list | tuple | deque | abc.Set):
        for item in inside.values() if isinstance(inside, abc.Mapping) else inside:
            yield from parts(item)


def dumped(value: Any) -> Json:
    """Pydantic's own dump, which runs serializers and masks secrets."""
    written = to_jsonable_python(value)
    return sorted(written, key=str) if isinstance(value, set | frozenset) else written


def holds(now: Json, recorded: Json) -> bool:
    """Equal, but for fields that a deploy has added."""
    if isinstance(now, dict) and isinstance(recorded, dict):
        return all(name == UNSET or (name in now and holds(now[name], item)) for name, item in recorded.items())
    if isinstance(now, list) and isinstance(recorded, list):
        return len(now) == len(recorded) and all(map(holds, now, recorded))
    return bool(now == recorded)
