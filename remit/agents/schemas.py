"""A tool's JSON Schema without the parts that tell a model nothing, since every model call pays for them.

The result accepts nothing that the original refuses. Arguments are still checked against the original.
"""

import json
import re
from collections.abc import Iterator

from remit.core.data import Json, JsonObject

_NOTES = {"title", "description", "examples", "deprecated"}
_WHOLE_DEFINITION = re.compile(r"#(/(\$defs|definitions)/[^/]+)?")
_FAR_REACHING = {"$dynamicRef", "unevaluatedProperties"}
_NEGATING = {"not", "if", "oneOf", "maxContains"}
"""Under these, a part that accepts less can make the whole accept more."""


def slimmed(schema: JsonObject) -> JsonObject:
    pairs = list(_pairs(schema))
    keys = {key for key, _ in pairs}
    links = [value for key, value in pairs if key == "$ref" and isinstance(value, str)]
    # A link into the middle of a schema could lose what it points at.
    if keys & _FAR_REACHING or not all(map(_WHOLE_DEFINITION.fullmatch, links)):
        return schema
    result: JsonObject = _slim(schema, may_narrow=not keys & _NEGATING)
    return result


def _slim(schema: Json, name: str = "", *, may_narrow: bool) -> Json:
    """Only keywords are read as keywords: a property, or a key of a default, may be called "title" too."""
    if not isinstance(schema, dict):
        return schema
    slim = {key: value for key, value in schema.items() if not _is_noise(key, schema, name)}
    for key, value in slim.items():
        if key in ("properties", "$defs", "definitions"):
            slim[key] = {each: _slim(rule, each, may_narrow=may_narrow) for each, rule in value.items()}
        elif key in ("anyOf", "allOf", "oneOf", "prefixItems"):
            slim[key] = [_slim(rule, may_narrow=may_narrow) for rule in value]
        elif key in ("items", "additionalProperties"):
            slim[key] = _slim(value, may_narrow=may_narrow)
    for each, rule in slim.get("properties", {}).items() if may_narrow else ():
        if isinstance(rule, dict) and rule.get("default", ...) is None and each not in slim.get("required", ()):
            slim["properties"][each] = _without_null(rule)
    if slim.get("uniqueItems") and isinstance(slim.get("default"), list):
        # A set's order differs between processes, and a provider's cache needs the same bytes from each.
        slim["default"] = sorted(slim["default"], key=json.dumps)
    return slim


def _is_noise(key: str, schema: JsonObject, name: str) -> bool:
    value = schema[key]
    if key == "title":
        return _letters(str(value)) == _letters(name)
    if key == "additionalProperties":
        # Beside listed properties it stays, for a server that takes its absence there to mean false.
        return value in (True, {}) and "properties" not in schema
    return key == "$comment" or (key, value) in (("required", []), ("description", ""))


def _without_null(schema: JsonObject) -> JsonObject:
    """Where null is the default, leaving the field out says the same."""
    beside = {key: value for key, value in schema.items() if key not in ("default", "anyOf")}
    given = schema.get("anyOf", [])
    match [choice for choice in given if choice != {"type": "null"}] or given:
        case []:
            return beside
        case [dict(only)] if beside.keys() <= _NOTES - only.keys():
            return only | beside
        case choices:
            return {"anyOf": choices, **beside}


def _letters(text: str) -> str:
    return re.sub(r"[\s_-]", "", text).casefold()


def _pairs(value: Json) -> Iterator[tuple[str, Json]]:
    """Every key with its value, at any depth."""
    for key, inner in value.items() if isinstance(value, dict) else (("", item) for item in value):
        yield key, inner
        if isinstance(inner, dict | list):
            yield from _pairs(inner)
