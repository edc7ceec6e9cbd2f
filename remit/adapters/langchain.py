"""A `Ledger`'s effects as tools for LangChain and LangGraph."""

from collections.abc import Collection
from typing import Any

from remit.adapters.binding import Binding, Identity, not_installed
from remit.core.capability import ToolSpec
from remit.core.data import Json, JsonObject
from remit.embedded import BlockingLedger, Ledger
from remit.errors import InvalidInput

try:
    from langchain_core.tools import BaseTool, StructuredTool
    from langgraph.prebuilt import ToolRuntime
except ModuleNotFoundError:
    raise not_installed("LangChain and LangGraph", "langchain") from None

__all__ = ["tools"]


class _Tool(StructuredTool):
    """`StructuredTool` keeps arguments named "config" or "run_manager" for itself, and an effect may have one."""

    def _run(self, /, **arguments: Any) -> Any:  # type: ignore[override]
        assert self.func is not None
        return self.func(**arguments)

    async def _arun(self, /, **arguments: Any) -> Any:  # type: ignore[override]
        assert self.coroutine is not None
        return await self.coroutine(**arguments)


def tools(
    ledger: Ledger | BlockingLedger,
    *,
    principal: Identity = None,
    tenant: Identity = None,
    only: Collection[str] | None = None,
) -> list[BaseTool]:
    """One tool for each effect and decision. `principal` and `tenant` are text, or functions of the `ToolRuntime`."""
    binding = Binding(ledger, principal, tenant, only)

    def asked(arguments: JsonObject, runtime: object) -> tuple[JsonObject, object, Json]:
        if isinstance(runtime, ToolRuntime):
            # A node that runs again keeps its task id, which derives from the run's own checkpoint.
            info = runtime.execution_info
            return arguments, runtime, info and [info.task_id, runtime.tool_call_id]
        if binding.needs_context:
            raise InvalidInput(
                "This tool was called with no ToolRuntime, so it cannot tell for whom. "
                "Run it in an agent or a ToolNode, or give tools() text for principal= and tenant=."
            )
        return arguments, None, None

    def made(spec: ToolSpec) -> BaseTool:
        # LangGraph finds `remit_runtime` by its annotation, and drops any value that a model gave for it.
        def run(remit_runtime: ToolRuntime = None, **arguments: Json) -> str:  # type: ignore[assignment]
            return binding.call_blocking(spec.name, *asked(arguments, remit_runtime)).text

        async def run_async(remit_runtime: ToolRuntime = None, **arguments: Json) -> str:  # type: ignore[assignment]
            return (await binding.call(spec.name, *asked(arguments, remit_runtime))).text

        blocking = run if isinstance(ledger, BlockingLedger) else _never_blocks
        return _Tool(
            name=spec.name,
            description=spec.description,
            args_schema=spec.parameters,
            func=blocking,
            coroutine=run_async,
        )

    return [made(spec) for spec in binding.specs]


def _never_blocks(remit_runtime: ToolRuntime = None, **arguments: Json) -> str:  # type: ignore[assignment]
    """`invoke` waits in the thread that an async ledger's loop may need, and nothing would ever answer."""
    raise InvalidInput("These tools come from an async Ledger. Use ainvoke, or make them from a BlockingLedger.")
