"""Nested arguments: paths such as "request.amount", and objects or lists that a model wrote as strings of JSON."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import NoReturn, TypeVar

from remit.core.data import DEPTH, Json, JsonObject

T = TypeVar("T")

_ANYTHING: JsonObject = {}
_KINDS: dict[type, str] = {dict: "object", list: "array"}


def at(value: Json, path: str) -> Json:
    """What is at a path, or None."""
    for step in path.split("."):
        value = value.get(step) if isinstance(value, dict) else None
    return value


def placed(value: JsonObject | None, path: str, member: Json) -> JsonObject:
    """A copy with `member` at the path."""
    step, _, rest = path.partition(".")
    value = value or {}
    return value | {step: placed(value.get(step), rest, member) if rest else member}


def without(value: Mapping[str, Json], paths: Collection[str]) -> JsonObject:
    """A copy with nothing at these paths. A name that itself has a dot in it is taken whole."""
    kept = {name: member for name, member in value.items() if name not in paths}
    for path in paths:
        step, _, rest = path.partition(".")
        if rest and path not in value and isinstance(kept.get(step), dict):
            kept[step] = without(kept[step], [rest])
    return kept


def leniently(validate: Callable[[Json], T], given: Json, schema: JsonObject) -> T:
    """Validate what was given or, only if that fails, the same with its strings of JSON read.

    Both tries start from the raw JSON, so a validator never gets its own output.
    """
    try:
        return validate(given)
    except Exception:
        # Any exception: a validator that expects a mapping fails on a string with AttributeError.
        if (mended := unquoted(given, schema)) == given:
            raise
    return validate(mended)


def unquoted(given: Json, schema: JsonObject) -> Json:
    """The value, with a string read as JSON wherever the schema wants an object or a list and allows no string."""

    def read(value: Json, rules: list[Json], depth: int) -> Json:
        # By identity, or the members of a recursive union would multiply at every level.
        options = {id(option): option for rule in rules for option in _options(rule, schema, ())}.values()
        if not options or depth > DEPTH:
            return value
        if isinstance(value, str) and not any(_allows(option, "string") for option in options):
            inner = _loaded(value)
            if type(inner) in _KINDS and any(_allows(option, _KINDS[type(inner)]) for option in options):
                value = inner
        if isinstance(value, dict):
            objects = [option for option in options if _allows(option, "object")]
            return {name: read(v, [_property(o, name) for o in objects], depth + 1) for name, v in value.items()}
        if isinstance(value, list):
            arrays = [option for option in options if _allows(option, "array")]
            return [read(v, [_item(a, position) for a in arrays], depth + 1) for position, v in enumerate(value)]
        return value

    return read(given, [schema], 0)


def _options(rule: Json, root: JsonObject, followed: tuple[str, ...]) -> Iterator[JsonObject]:
    """The alternatives that a rule allows. One that is not understood allows anything, so nothing is read."""
    if not isinstance(rule, dict):
        yield from [_ANYTHING] if rule else []
    elif "type" in rule:
        yield rule
    elif isinstance(target := rule.get("$ref"), str) and target.startswith("#") and target not in followed:
        found: Json = root
        for step in target.split("/")[1:]:
            found = found.get(step, True) if isinstance(found, dict) else True
        yield from _options(found, root, (*followed, target))
    elif members := rule.get("anyOf") or rule.get("oneOf") or rule.get("allOf"):
        for member in members:
            yield from _options(member, root, followed)
    else:
        yield _ANYTHING


def _allows(option: JsonObject, kind: str) -> bool:
    allowed = option.get("type", kind)
    return kind in allowed if isinstance(allowed, list) else kind == allowed


def _property(option: JsonObject, name: str) -> Json:
    return option.get("properties", {}).get(name, option.get("additionalProperties", True))


def _item(option: JsonObject, position: int) -> Json:
    leading = option.get("prefixItems", ())
    return leading[position] if position < len(leading) else option.get("items", True)


def _loaded(text: str) -> Json:
    try:
        return json.loads(text, parse_constant=_refuse, object_pairs_hook=_no_repeats)
    except (ValueError, RecursionError):
        return None


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _no_repeats(pairs: list[tuple[str, Json]]) -> JsonObject:
    """Which of two amounts was meant is never guessed."""
    value = dict(pairs)
    if any(value[name] != member for name, member in pairs):
        raise ValueError("a key has two values")
    return value
