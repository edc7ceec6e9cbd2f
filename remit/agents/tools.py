"""Reads: `@tool`, and toolboxes whose tools are known only once a worker runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from datetime import timedelta
from typing import Any, overload

from remit.core.capability import Capability
from remit.core.signature import Function, check_duration


class Tool(Capability):
    kind = "tool"
    timeout = timedelta(seconds=30)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.declared(*args, **kwargs)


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
