"""Stand-ins for argument names that Anthropic refuses, such as `größe` or `filter[status]`."""

import json
import re
from collections.abc import Sequence

from remit.core.capability import ToolSpec
from remit.core.data import JsonObject, digest
from remit.models.draft import read_arguments
from remit.models.schemas import portable

_ACCEPTED = re.compile(r"[A-Za-z0-9_.-]{1,64}")


class Aliases:
    def __init__(self, tools: Sequence[ToolSpec]) -> None:
        self._schemas = {tool.name: portable(tool.parameters) for tool in tools}
        self._of = {
            tool: {name: _alias(name) for name in schema["properties"] if not _ACCEPTED.fullmatch(name)}
            for tool, schema in self._schemas.items()
        }

    def schema(self, tool: str) -> JsonObject:
        schema, aliases = self._schemas[tool], self._of[tool]
        if not aliases:
            return schema
        titled = {n: {**each, "title": n} if n in aliases else each for n, each in schema["properties"].items()}
        required = [aliases.get(name, name) for name in schema.get("required", ())]
        return {**schema, "properties": _renamed(titled, aliases), "required": required}

    def sent(self, tool: str, arguments: str) -> JsonObject:
        return _renamed(json.loads(arguments), self._of.get(tool, {}))

    def received(self, tool: str, arguments: str) -> str:
        """Unreadable arguments, and those that give one name twice, stay as they are, to be refused as usual."""
        if not (aliases := self._of.get(tool)):
            return arguments
        text, problem = read_arguments(arguments)
        given = json.loads(text)
        restored = _renamed(given, {alias: name for name, alias in aliases.items()})
        return arguments if problem or len(restored) < len(given) else json.dumps(restored, ensure_ascii=False)


def _alias(name: str) -> str:
    return "_".join([*_ACCEPTED.findall(name), digest(name)[:8]])[-64:]


def _renamed(fields: JsonObject, names: dict[str, str]) -> JsonObject:
    return {names.get(name, name): value for name, value in fields.items()}
