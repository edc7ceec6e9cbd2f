"""JSON back into a typed value by the structure of its type alone, so that no validator runs a second time."""

import base64
import copy
import dataclasses
import json
from collections import abc, deque
from datetime import date, datetime
from types import UnionType
from typing import Annotated, Any, NotRequired, Required, TypeVar, Union, get_args, get_origin, get_type_hints

from pydantic import BaseModel, RootModel, Secret

from remit.core.data import Json, JsonObject
from remit.core.values import BYTES, PRIVATE, UNSET, adapter_of, json_names, to_json


def from_json(hint: Any, data: Json) -> Any:
    """The value that `values.to_json` wrote. Raises ValueError if the data does not have the type's structure."""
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


def _leaf(hint: Any, data: Json) -> Any:
    if type(data) is hint:
        return data
    if isinstance(data, dict) and BYTES in data:
        return base64.b64decode(data[BYTES])
    adapter = adapter_of(hint)
    # A FutureDatetime was in the future when it was validated, and need not be now.
    plain = {"datetime": datetime, "date": date}.get(adapter.core_schema["type"])
    return (adapter_of(plain) if plain else adapter).validate_json(json.dumps(data))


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
        if data in (to_json(readings[-1]), to_json(readings[-1], "exact")):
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
    unset, private = rest.pop(UNSET, ()), rest.pop(PRIVATE, {})
    computed = {field.alias or name for name, field in kind.model_computed_fields.items()}
    rest = {name: item for name, item in rest.items() if name not in computed}
    _check_fields(
        kind,
        unknown=() if kind.model_config.get("extra") == "allow" else rest,
        missing=[name for name, field in kind.model_fields.items() if field.is_required() and name not in known],
    )
    made = kind.model_construct({*known, *rest} - set(unset), **known, **copy.deepcopy(rest))
    if private:
        hints = get_type_hints(kind)
        for name, item in private.items():
            setattr(made, name, _read(hints.get(name, Any), item))
    return made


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
