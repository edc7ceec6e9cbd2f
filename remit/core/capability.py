"""What tools, effects and decisions share: a name, a description and a signature."""

import inspect

from remit.core.context import Context
from remit.core.data import Data, JsonObject
from remit.core.signature import Function, Signature, check_name, takes_first
from remit.errors import InvalidInput


class ToolSpec(Data):
    name: str
    description: str
    parameters: JsonObject


class Capability:
    """Something that a model can call: a tool, an effect or a decision."""

    kind: str
    first: type = Context
    """What the function's optional first parameter receives."""

    def __init__(
        self, function: Function, *, name: str | None, description: str | None, signature: Signature | None = None
    ) -> None:
        if not callable(function) or isinstance(function, Capability):
            raise InvalidInput(f"@{self.kind} goes on a plain function, once. Options are given by keyword.")
        self.function = function
        self.name = check_name(f"this {self.kind}", name or getattr(function, "__name__", None))
        self.title = f'{self.kind.capitalize()} "{self.name}"'
        self.description = description or inspect.getdoc(function) or ""
        self.takes_first = takes_first(function, self.first)
        self.signature = signature or Signature(self.title, function, self.first)

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(name=self.name, description=self.description, parameters=self.signature.schema)

    def __repr__(self) -> str:
        return f"<{self.title}>"
