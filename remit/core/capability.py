"""What tools, effects and decisions share: a name, a description and a signature."""

from remit.core import callables
from remit.core.context import Context, Delivery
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
        self.name = check_name(f"this {self.kind}", name or callables.name_of(function, f"this {self.kind}"))
        self.title = f'{self.kind.capitalize()} "{self.name}"'
        self.description = description or callables.description_of(function)
        self.declared = function
        if signature is None:
            function = self._plain(function)
        self.function = function
        """Takes its Context or Delivery, if `takes_first`, and then the arguments by keyword."""
        self.takes_first = takes_first(function, self.first)
        self.signature = signature or Signature(self.title, function, self.first)

    def _plain(self, function: Function) -> Function:
        # A cache would answer a second send with the first one's result, and send nothing.
        function = callables.checked(self.title, function, may_cache=self.kind == "tool")
        if callables.is_generator(function) and self.first is Delivery:
            raise InvalidInput(
                f"{self.title} is a generator, so calling it would send nothing. Replace yield with return."
            )
        return callables.plain(self.title, function, self.first, listed=self.kind == "decision")

    @property
    def spec(self) -> ToolSpec:
        return ToolSpec(name=self.name, description=self.description, parameters=self.signature.schema)

    def __repr__(self) -> str:
        return f"<{self.title}>"
