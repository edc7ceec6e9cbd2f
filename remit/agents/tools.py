"""Reads: `@tool`, and toolboxes whose tools are known only once a worker runs."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from datetime import timedelta
from typing import Any, overload

from remit.agents.messages import ToolSpec
from remit.agents.outcomes import Context
from remit.agents.signature import Function, Signature, check_duration, check_name, takes_first
from remit.errors import InvalidInput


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


class Tool(Capability):
    kind = "tool"
    timeout = timedelta(seconds=30)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)


class Toolbox(ABC):
    """A source of tools and effects, such as an MCP server. A worker keeps it open while it runs."""

    @abstractmethod
    def open(self) -> AbstractAsyncContextManager[Sequence[Capability]]: ...


@overload
def tool(function: Function, /) -> Tool: ...
@overload
def tool(
    *, name: str | None = None, description: str | None = None, timeout: timedelta = Tool.timeout
) -> Callable[[Function], Tool]: ...
def tool(
    function: Function | None = None,
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    timeout: timedelta = Tool.timeout,
) -> Tool | Callable[[Function], Tool]:
    """Declare a read: a function that is safe to run again. Anything that writes is an `@effect`."""

    def declare(function: Function) -> Tool:
        declared = Tool(function, name=name, description=description)
        check_duration(declared.title, "timeout", timeout)
        declared.timeout = timeout
        return declared

    return declare if function is None else declare(function)
