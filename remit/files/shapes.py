"""What a JSON schema asks of a file's cells."""

import json
from contextlib import suppress

from remit.core.data import Json, JsonObject
from remit.files.cells import Kind


class Shape:
    def __init__(self, schema: Json, shared: JsonObject) -> None:
        options = schema.get("anyOf", [schema]) if isinstance(schema, dict) else [{}]
        real = [option for option in options if option.get("type") != "null"]
        self.nullable = len(real) < len(options) or options == [{}]
        own = real[0] if len(real) == 1 else {}
        self._own: JsonObject = shared.get(own.get("$ref", "").rpartition("/")[2], own)
        self._shared = shared
        self._options = [shared.get(option.get("$ref", "").rpartition("/")[2], option) for option in real]
        self.kind: str | None = self._own.get("type")
        self.required: list[str] = self._own.get("required", [])
        self.names: list[str] = list(self._own.get("properties", ()))
        self.keeps_others = not self.names or "additionalProperties" in self._own

    @property
    def item(self) -> "Shape":
        return Shape(self._own.get("items"), self._shared)

    def field(self, name: str) -> "Shape":
        return Shape(self._own.get("properties", {}).get(name), self._shared)

    @property
    def free_text(self) -> bool:
        return self.kind == "string" and not {"enum", "format"} & self._own.keys()

    @property
    def cell_kind(self) -> Kind | None:
        kinds = {option.get("format") or option.get("type") for option in self._options}
        if kinds and kinds <= {"date", "date-time"}:
            return "date"
        if kinds == {"integer"}:
            return "integer"
        # Pydantic describes a Decimal as a number or a string.
        return "number" if kinds in ({"number"}, {"number", "integer"}, {"number", "string"}) else None

    def value(self, cell: Json) -> Json:
        """Converts only what validation would not."""
        if cell == "" and self.nullable and (self.kind or self.cell_kind):
            return None
        if self.kind == "string" and type(cell) is int:
            return str(cell)
        if self.kind in ("array", "object") and isinstance(cell, str):
            with suppress(ValueError, RecursionError):
                return json.loads(cell)
        return cell
