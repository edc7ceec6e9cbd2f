"""`@flow`: plain Python that arranges agents, tools and effects."""

import inspect
import json
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import TypeAdapter, ValidationError

from remit.agents.agent import Agent
from remit.core.capability import Capability, ToolSpec
from remit.core.data import Json, JsonObject, problems
from remit.core.signature import Function, check_name, hints_of
from remit.errors import InvalidInput


class Flow:
    def __init__(self, function: Function, uses: Sequence[Agent | Capability], name: str | None) -> None:
        self.function = function
        self.name = check_name("a flow", name or function.__name__)
        self.description = inspect.getdoc(function) or ""
        self.uses = tuple(uses)
        parameters = list(inspect.signature(function).parameters)
        if not inspect.iscoroutinefunction(function) or len(parameters) != 2:
            raise InvalidInput(f'Flow "{self.name}" must be: async def {self.name}(run: Run, input: T).')
        for used in self.uses:
            if not isinstance(used, Agent | Capability):
                raise InvalidInput(f'Flow "{self.name}" uses {used!r}. List only agents, tools, effects and decisions.')
        self.input_type = hints_of(function).get(parameters[1], Any)
        self._input: TypeAdapter[Any] = TypeAdapter(self.input_type)
        self.schema = self._input.json_schema()
        # A tool's schema must be an object, so any other input is wrapped in one.
        self._wrapper = None if self.schema.get("type") == "object" else parameters[1]

    @property
    def spec(self) -> ToolSpec:
        schema = dict(self.schema)
        if self._wrapper:
            shared = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
            schema = {"type": "object", "properties": {self._wrapper: schema}, "required": [self._wrapper], **shared}
        return ToolSpec(name=self.name, description=self.description, parameters=schema)

    def input_from(self, arguments: JsonObject) -> Json:
        return arguments.get(self._wrapper) if self._wrapper else arguments

    def parse(self, given: Json) -> Any:
        try:
            return self._input.validate_json(json.dumps(given))
        except ValidationError as error:
            raise InvalidInput(f'Invalid input for flow "{self.name}". {problems(error)}') from None


def flow(
    _bare: None = None, /, *, uses: Sequence[Agent | Capability] = (), name: str | None = None
) -> Callable[[Function], Flow]:
    """Declare a flow. It runs as a Temporal workflow, so it must be deterministic: all I/O goes through `run`."""
    if _bare is not None:
        raise InvalidInput("Write @flow(uses=[...]), listing the flow's agents, tools and effects.")
    return lambda function: Flow(function, uses, name)
