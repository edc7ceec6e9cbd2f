"""A server's names and schemas, as Remit and a model need them."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

from jsonschema import ValidationError
from pydantic_core import to_jsonable_python
from referencing import Registry
from referencing.exceptions import Unresolvable

from remit.agents.agent import CHECK_LEDGER, REPORT
from remit.core import nested
from remit.core.data import Json, JsonObject, clip, digest
from remit.core.signature import Arguments, Signature
from remit.errors import InvalidInput
from remit.mcp import paths
from remit.mcp.schemas import validator_class


def model_names(names: Sequence[str], prefix: str) -> dict[str, str]:
    """MCP allows names that model servers refuse. One that is already fit never changes."""
    fit = {name: re.sub(r"[^A-Za-z0-9_-]", "_", prefix + name) for name in names}
    taken = [*fit.values()]

    def chosen(name: str) -> str:
        clashes = fit[name] in (REPORT, CHECK_LEDGER) or (fit[name] != prefix + name and taken.count(fit[name]) > 1)
        return f"{fit[name][:57]}_{digest(name)[:6]}" if clashes or not 0 < len(fit[name]) <= 64 else fit[name]

    return {name: chosen(name) for name in names}


class SchemaSignature(Signature):
    """Arguments checked against a server's JSON Schema, and spelled one way so that a repeat is seen as one.

    Remit fills in the `hidden` arguments. Those that are `needed` must be given, whatever the server's schema says.
    """

    def __init__(
        self, owner: str, schema: JsonObject, hidden: Collection[str] = (), needed: Collection[str] = ()
    ) -> None:
        # Some servers write null for a part that is empty.
        schema = {word: v for word, v in schema.items() if v is not None or word not in ("properties", "required")}
        kind = validator_class(owner, schema)
        schema = _inlined(schema)
        self._hidden = [path for path in hidden if path in schema.get("properties", {})]
        self._replaced = [path for path in hidden if path not in self._hidden]
        self._needed = needed
        for path in hidden:
            schema = paths.hiding(owner, schema, path)
        for path in needed:
            schema = paths.requiring(owner, schema, path)
        self._properties = properties = dict(schema.get("properties", {}))
        self._required = list(schema.get("required", ()))
        self.names = tuple(dict.fromkeys([*properties, *self._required]))
        self.hints = dict.fromkeys(self.names, Any)
        self.schema = {name: v for name, v in schema.items() if name not in ("$schema", "title", "required")}
        self.schema |= {"type": "object", "properties": properties}
        self.schema |= {"required": self._required} if self._required else {}
        composed = any(word in schema for word in ("allOf", "anyOf", "oneOf", "$ref", "patternProperties"))
        self._open = composed or schema.get("additionalProperties", "properties" not in schema) is not False
        # An empty registry, or a "$ref" could make the worker fetch any address that the server names.
        self._validator = kind(self.schema, registry=Registry())

    def _errors(self, given: JsonObject) -> Iterable[ValidationError]:
        try:
            yield from self._validator.iter_errors(given)
        except Unresolvable:
            raise InvalidInput("The tool's schema refers to a document outside itself, so it cannot be used.") from None

    def _allows(self, name: str, value: Json) -> bool:
        return not any(error.path for error in self._errors({name: value}))

    def for_server(self, arguments: Mapping[str, Json]) -> JsonObject:
        """None means "left out", except for an argument to which the server gives null a meaning."""
        return {name: value for name, value in arguments.items() if value is not None or self._allows(name, None)}

    def parse(self, given: Mapping[str, Json]) -> Arguments:
        return nested.leniently(self._parse, dict(given), self.schema)

    def _parse(self, given: JsonObject) -> Arguments:
        arguments = self._read(given)
        _refuse(self._errors(arguments))
        for path in self._needed:
            if arguments.get(path, nested.at(arguments, path)) is None:
                raise InvalidInput(f'Invalid arguments. "{path}" needs a value.')
        for name in self._properties:
            if name not in arguments:
                with suppress(KeyError):
                    arguments[name] = self.default(name)
        return Arguments(**arguments)

    def parse_one(self, name: str, value: Json) -> Any:
        arguments = self._read({name: value})
        if name not in arguments and name in self._required:
            raise InvalidInput(f"Invalid arguments. {name!r} is a required property")
        # An error with no path is about the other arguments.
        _refuse(error for error in self._errors(arguments) if error.path)
        return arguments[name] if name in arguments else self.default(name)

    def check_together(self, arguments: Mapping[str, Json]) -> None:
        self.parse(arguments)

    def default(self, name: str) -> Any:
        """KeyError also where the server gives null a meaning, because no value then stands for leaving it out."""
        rule = self._properties[name]
        if name not in self._required:
            if isinstance(rule, dict) and "default" in rule and self._allows(name, rule["default"]):
                return _whole(rule["default"])
            if not self._allows(name, None):
                return None
        raise KeyError(name)

    def _read(self, given: Mapping[str, Json]) -> JsonObject:
        if extra := [name for name in given if name in self._hidden or not (self._open or name in self.names)]:
            raise InvalidInput(f'Invalid arguments. There is no "{clip(extra[0], 60)}". Use: {", ".join(self.names)}.')
        # A provider's own docs tell a model to invent an idempotency key, and it would make each repeat a new request.
        return self.for_server(nested.without(_whole(to_jsonable_python(dict(given))), self._replaced))


def _inlined(schema: JsonObject) -> JsonObject:
    """A schema that is only a reference to one of its own definitions, with the arguments where a key can name them."""
    found = re.fullmatch(r"#/(\$defs|definitions)/([^/]+)", schema.get("$ref", ""))
    target = found and schema.get(found[1], {}).get(found[2])
    if not isinstance(target, dict) or "properties" in schema:
        return schema
    return {word: rule for word, rule in schema.items() if word != "$ref"} | target


def _refuse(errors: Iterable[ValidationError]) -> None:
    found = [": ".join(filter(None, [".".join(map(str, e.path)), clip(e.message, 200)])) for e in islice(errors, 8)]
    if found:
        raise InvalidInput(f"Invalid arguments. {'; '.join(found)}")


def _whole(value: Json) -> Json:
    """7.0 and 7 are one number to JSON Schema, and must be one to a key."""
    if isinstance(value, dict):
        return {name: _whole(item) for name, item in value.items()}
    if isinstance(value, list):
        return [_whole(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() and abs(value) < 2**53 else value
