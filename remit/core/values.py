"""Typed values as JSON and back, without running anyone's validators or serializers.

A validator may convert (dollars to cents) and a serializer may hide or round, so Pydantic's own round trip can give
back another value than it was given. This one follows only the structure of the types.
"""

import copy
import dataclasses
import functools
import json
import math
from collections import abc, deque
from enum import Enum
from types import UnionType
from typing import Annotated, Any, NotRequired, Required, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, RootModel, Secret, SecretBytes, SecretStr, TypeAdapter
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from remit.core.data import Json, JsonObject

MASK = "**********"
SECRETS = (Secret, SecretStr, SecretBytes)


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


def to_json(value: Any, *, reveal: bool = True) -> Json:
    """Every field of the value. Secrets are masked unless `reveal`. Raises ValueError for what JSON cannot carry."""
    if isinstance(value, Enum):
        return to_json(value.value, reveal=reveal)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError(f"JSON has no number {value}")
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, SECRETS):
        return to_json(value.get_secret_value()) if reveal else MASK
    if isinstance(value, RootModel):
        return to_json(value.root, reveal=reveal)
    if is_record(value):
        value = members(value)
    if isinstance(value, abc.Mapping):
        return {_as_key(name): to_json(item, reveal=reveal) for name, item in value.items()}
    if isinstance(value, abc.Set):
        return sorted((to_json(item, reveal=reveal) for item in value), key=str)
    if isinstance(value, list | tuple | deque):
        return [to_json(item, reveal=reveal) for item in value]
    if isinstance(value, abc.Iterator):
        raise ValueError("an iterator can be read only once")
    try:
        return to_jsonable_python(value)
    except Exception:
        try:
            return adapter_of(value.__class__).dump_python(value, mode="json")
        except Exception:
            raise ValueError(f"JSON cannot carry this {type(value).__name__}") from None


def _as_key(name: object) -> str:
    written = to_json(name)
    return written if isinstance(written, str) else json.dumps(written)


def from_json(hint: Any, data: Json) -> Any:
    """The value that `to_json` wrote. Raises ValueError if the data does not have the type's structure."""
    try:
        return _read(hint, data)
    except ValueError:
        raise
    except Exception as error:
        # A constructor of the user's own may raise anything.
        raise ValueError(f"{type(error).__name__} while reading it") from error


def _read(hint: Any, data: Json) -> Any:
    kind, inner = get_origin(hint) or hint, get_args(hint)
    if data is None or hint in (Any, object) or isinstance(hint, TypeVar):
        return copy.deepcopy(data)
    if kind in (Annotated, Required, NotRequired):
        return _read(inner[0], data)
    if named := getattr(hint, "__supertype__", None) or getattr(hint, "__value__", None):
        return _read(named, data)
    if kind in (Union, UnionType):
        return _one_of(inner, data)
    if not isinstance(kind, type):
        return _leaf(hint, data)
    if issubclass(kind, RootModel):
        return kind.model_construct(_read(kind.model_fields["root"].annotation, data))
    if issubclass(kind, BaseModel):
        return _model(kind, _expect(dict, data))
    if dataclasses.is_dataclass(kind):
        return _dataclass(kind, _expect(dict, data))
    if kind is Secret:
        return Secret(_read(inner[0], data))
    if issubclass(kind, abc.Mapping):
        return _mapping(kind, inner, _expect(dict, data))
    if issubclass(kind, tuple):
        return _tuple(kind, inner, _expect(list, data))
    if made := _COLLECTIONS.get(kind):
        return made(_read(inner[0] if inner else Any, item) for item in _expect(list, data))
    return _leaf(hint, data)


_COLLECTIONS: dict[object, Any] = {
    **{kind: kind for kind in (list, set, frozenset, deque)},
    **dict.fromkeys((abc.Sequence, abc.MutableSequence, abc.Iterable), list),
    abc.Set: frozenset,
    abc.MutableSet: set,
}


_adapters = functools.cache(TypeAdapter)


def adapter_of(hint: Any) -> TypeAdapter[Any]:
    try:
        return _adapters(hint)
    except TypeError:
        # An annotation may hold something that has no hash.
        return TypeAdapter(hint)


def _leaf(hint: Any, data: Json) -> Any:
    if type(data) is hint:
        return data
    return adapter_of(hint).validate_json(json.dumps(data))


def _expect(kind: type, data: Json) -> Any:
    if not isinstance(data, kind):
        raise ValueError(f"it is not a {kind.__name__}")
    return data


def _one_of(choices: tuple[Any, ...], data: Json) -> Any:
    if type(data) in choices and not isinstance(data, list | dict):
        return data
    readings = []
    for choice in choices:
        try:
            readings.append(from_json(choice, data))
        except ValueError:
            continue
        if to_json(readings[-1]) == data:
            return readings[-1]
    if not readings:
        raise ValueError("it is none of the types that are allowed")
    return readings[0]


def _by_name(kind: type, hints: abc.Mapping[str, Any], data: JsonObject) -> tuple[JsonObject, JsonObject]:
    """The fields that were read, and the data that no field takes."""
    names = json_names(kind)
    known = {names[name]: _read(hints[names[name]], item) for name, item in data.items() if name in names}
    return known, {name: item for name, item in data.items() if name not in names}


def _model(kind: type[BaseModel], data: JsonObject) -> BaseModel:
    known, rest = _by_name(kind, {name: field.annotation for name, field in kind.model_fields.items()}, data)
    computed = {field.alias or name for name, field in kind.model_computed_fields.items()}
    rest = {name: item for name, item in rest.items() if name not in computed}
    _check_fields(
        kind,
        unknown=() if kind.model_config.get("extra") == "allow" else rest,
        missing=[name for name, field in kind.model_fields.items() if field.is_required() and name not in known],
    )
    return kind.model_construct(**known, **copy.deepcopy(rest))


def _dataclass(kind: Any, data: JsonObject) -> object:
    known, rest = _by_name(kind, get_type_hints(kind), data)
    for field in dataclasses.fields(kind):
        if field.name not in known and field.default_factory is not dataclasses.MISSING:
            known[field.name] = field.default_factory()
        elif field.name not in known and field.default is not dataclasses.MISSING:
            known[field.name] = field.default
    _check_fields(kind, unknown=rest, missing=[name for name in json_names(kind).values() if name not in known])
    # Not the constructor, which would run __post_init__ again.
    made = object.__new__(kind)
    for name, item in known.items():
        object.__setattr__(made, name, item)
    return made


def _check_fields(kind: type, *, unknown: abc.Iterable[str], missing: abc.Iterable[str]) -> None:
    for name in unknown:
        raise ValueError(f'{kind.__name__} has no field "{name}"')
    for name in missing:
        raise ValueError(f'{kind.__name__} needs the field "{name}"')


def _mapping(kind: Any, inner: tuple[Any, ...], data: JsonObject) -> JsonObject:
    if hasattr(kind, "__required_keys__"):
        hints = get_type_hints(kind)
        _check_fields(kind, unknown=(), missing=kind.__required_keys__ - data.keys())
        return {name: _read(hints.get(name, Any), item) for name, item in data.items()}
    keys, items = (*inner, Any, Any)[:2]
    return {_read(keys, name): _read(items, item) for name, item in data.items()}


def _tuple(kind: Any, inner: tuple[Any, ...], data: list[Json]) -> tuple[Any, ...]:
    if hasattr(kind, "_fields"):
        hints = get_type_hints(kind)
        named: tuple[Any, ...] = kind._make(
            _read(hints.get(n, Any), v) for n, v in zip(kind._fields, data, strict=True)
        )
        return named
    each = inner if inner and inner[-1] is not ... else (inner[0] if inner else Any,) * len(data)
    return tuple(_read(hint, item) for hint, item in zip(each, data, strict=True))


def same(one: Any, other: Any, *, exactly: bool = True) -> bool:
    """Equal throughout, private attributes included. Unless `exactly`, 0 may stand for 0.0, and () for []."""
    if exactly and type(one) is not type(other):
        return False
    if isinstance(one, abc.Mapping) and isinstance(other, abc.Mapping):
        return one.keys() == other.keys() and all(same(one[name], other[name], exactly=exactly) for name in one)
    if isinstance(one, list | tuple | deque) and isinstance(other, list | tuple | deque):
        return len(one) == len(other) and all(same(a, b, exactly=exactly) for a, b in zip(one, other, strict=True))
    if type(one) is type(other) and (is_record(one) or (one.__class__.__eq__ is object.__eq__ and _state(one))):
        return one is other or same(_state(one), _state(other), exactly=exactly)
    return bool(one == other)


def _state(value: Any) -> JsonObject:
    if isinstance(value, BaseModel):
        return members(value) | (value.__pydantic_private__ or {})
    return (
        {}
        if isinstance(value, Enum)
        else getattr(value, "__dict__", None) or (members(value) if is_record(value) else {})
    )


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
        return all(name in now and holds(now[name], item) for name, item in recorded.items())
    if isinstance(now, list) and isinstance(recorded, list):
        return len(now) == len(recorded) and all(map(holds, now, recorded))
    return bool(now == recorded)
