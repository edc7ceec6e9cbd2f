"""JSON Schemas in the form that every provider accepts.

One schema that a provider refuses fails every call of its agent. What cannot be said in the portable form is said in
a description, and arguments are still checked against the original.
"""

import json
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

from remit.core.data import Json, JsonObject, digest
from remit.models.wire import encode

_UNIONS = ("anyOf", "oneOf")
_NOT_AT_THE_TOP = {*_UNIONS, "allOf", "$ref", "enum", "const", "not", "if", "then", "else"}
_HOLDS_ONE = {"items", "additionalProperties", "contains", "propertyNames", "not", "if", "then", "else"}
_HOLDS_NAMED = {"properties", "patternProperties", "dependentSchemas", "$defs", "definitions"}
_LEFT_OUT = {"$schema", "$comment", "discriminator", "prefixItems", "additionalItems"}


def portable(schema: JsonObject) -> JsonObject:
    """The schema of a tool's arguments. The result is shared, and must not be changed."""
    return _portable(encode(schema))


def is_one_object(schema: JsonObject) -> bool:
    """Whether `portable` keeps the shape of this schema's values."""
    top = _target(schema, schema["$ref"]) if "$ref" in schema else schema
    return top.get("type") == "object" and not top.keys() & _NOT_AT_THE_TOP


@lru_cache(maxsize=2048)
def _portable(encoded: bytes) -> JsonObject:
    root = json.loads(encoded)
    moved: JsonObject = {}
    top = _flattened(root, root, ())
    schema = _rewritten({**top, "type": "object", "properties": top.get("properties", {})}, root, moved)
    return {**schema, "$defs": schema.get("$defs", {}) | moved} if moved else schema


def _flattened(schema: Json, root: JsonObject, seen: tuple[str, ...]) -> JsonObject:
    """One object that accepts whatever the schema, with its references and unions, accepts."""
    if not isinstance(schema, dict):
        return {}
    parts = [_flattened(each, root, seen) for each in schema.get("allOf", ())]
    if (ref := schema.get("$ref")) and ref not in seen:
        parts.append(_flattened(_target(root, ref), root, (*seen, ref)))
    for union in _UNIONS:
        if forms := [_flattened(each, root, seen) for each in schema.get(union, ()) if _may_be_an_object(each)]:
            parts.append(_either(forms))
    flat = {key: value for key, value in schema.items() if key not in _NOT_AT_THE_TOP}
    for part in parts:
        ours, theirs = flat.get("properties", {}), part.get("properties", {})
        both = {name: _as_object(theirs[name]) | _as_object(ours[name]) for name in ours if name in theirs}
        required = _distinct([*flat.get("required", ()), *part.get("required", ())])
        flat = _described(part | flat, part.get("description") if "description" in flat else None)
        flat |= {"properties": ours | theirs | both} | ({"required": required} if required else {})
        if len(parts) > 1 or ours:
            flat.pop("additionalProperties", None)
    return flat


def _either(forms: list[JsonObject]) -> JsonObject:
    if len(forms) == 1:
        return forms[0]
    names = _distinct(name for form in forms for name in form.get("properties", ()))
    properties = {n: _any_of(f["properties"][n] for f in forms if n in f.get("properties", ())) for n in names}
    required = [name for name in forms[0].get("required", ()) if all(name in f.get("required", ()) for f in forms)]
    description = f"Give one of these sets of fields: {'; '.join(_distinct(map(_fields, forms)))}."
    return {"properties": properties, "required": required, "description": description}


def _fields(form: JsonObject) -> str:
    properties, required = form.get("properties", {}), form.get("required", ())

    def field(name: str) -> str:
        schema = _as_object(properties.get(name))
        values = [schema["const"]] if "const" in schema else schema.get("enum", ())
        if len(values) == 1:
            return f"{name}={json.dumps(values[0], ensure_ascii=False)}"
        return name if name in required else f"{name} (optional)"

    return ", ".join(map(field, _distinct([*properties, *required]))) or "none"


def _rewritten(given: Json, root: JsonObject, moved: JsonObject) -> JsonObject:
    schema: JsonObject = {}
    for key, value in _with_items(_as_object(given)).items():
        if key in _HOLDS_NAMED and isinstance(value, dict):
            value = {name: _rewritten(each, root, moved) for name, each in value.items() if each is not False}
        elif key in (*_UNIONS, "allOf"):
            value = [_rewritten(each, root, moved) for each in value if each is not False]
        elif key in _HOLDS_ONE and isinstance(value, dict):
            value = _rewritten(value, root, moved)
        elif key == "$ref" and value.startswith("#/") and not _is_a_definition(value):
            # The place that it points to may not survive, so its target becomes a definition.
            if (name := f"ref_{digest(value)[:8]}") not in moved:
                moved[name] = {}
                moved[name] = _rewritten(_target(root, value), root, moved)
            value = f"#/$defs/{name}"
        if key not in _LEFT_OUT:
            schema[key] = value
    for flag, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        # Draft 4 made these flags. Anthropic takes only draft 2020-12, where they are numbers.
        if isinstance(schema.get(flag), bool) and schema.pop(flag) and bound in schema:
            schema[flag] = schema.pop(bound)
    return schema


def _with_items(schema: JsonObject) -> JsonObject:
    """An array gets one schema for all its items, and a tuple's order goes into words."""
    items, kind = schema.get("items"), schema.get("type")
    first, rest = (
        (items, schema.get("additionalItems")) if isinstance(items, list) else (schema.get("prefixItems"), items)
    )
    if not first:
        is_array = kind == "array" or (isinstance(kind, list) and "array" in kind) or items is not None
        empty = {"maxItems": 0} if rest is False else {}
        return {**schema, "items": _as_object(rest), **empty} if is_array else schema
    if rest is False:
        schema = {"maxItems": len(first), **schema}
    closed = schema.get("maxItems", len(first) + 1) <= len(first)
    kinds = _distinct(map(_as_object, first if closed else [*first, rest]))
    order = f"In order: {', '.join(map(_label, first))}." if len(kinds) > 1 else None
    return _described({**schema, "items": _any_of(kinds)}, order)


def _label(given: Json) -> str:
    schema = _as_object(given)
    name = schema.get("title") or schema.get("$ref", "").rpartition("/")[2] or schema.get("format")
    return str(name or schema.get("type") or " or ".join(map(_label, schema.get("anyOf", ()))) or "anything")


def _any_of(schemas: Iterable[Json]) -> JsonObject:
    distinct = _distinct(map(_as_object, schemas))
    return {} if {} in distinct else distinct[0] if len(distinct) == 1 else {"anyOf": distinct}


def _described(schema: JsonObject, more: str | None) -> JsonObject:
    return {**schema, "description": f"{schema.get('description', '')} {more}".strip()} if more else schema


def _target(root: JsonObject, ref: str) -> JsonObject:
    found: Json = root
    try:
        for step in unquote(ref).split("/")[1:]:
            found = found[int(step)] if isinstance(found, list) else found[step.replace("~1", "/").replace("~0", "~")]
    except (LookupError, TypeError, ValueError):
        return {}
    return _as_object(found) if ref == "#" or ref.startswith("#/") else {}


def _is_a_definition(ref: str) -> bool:
    return ref.rpartition("/")[0] in ("#/$defs", "#/definitions")


def _may_be_an_object(schema: Json) -> bool:
    return schema is not False and "object" in _as_object(schema).get("type", "object")


def _as_object(schema: Json) -> JsonObject:
    return schema if isinstance(schema, dict) else {}


def _distinct(values: Iterable[Json]) -> list[Json]:
    return list({json.dumps(value, sort_keys=True): value for value in values}.values())
