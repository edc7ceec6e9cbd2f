"""A `Ledger`'s effects as tools for Pydantic AI."""

from collections.abc import Collection
from typing import Any

from pydantic_core import SchemaValidator, core_schema

from remit.adapters.binding import Binding, Identity, not_installed
from remit.core.capability import ToolSpec
from remit.core.data import Json
from remit.embedded import BlockingLedger, Ledger

try:
    from pydantic_ai import ModelResponse, RunContext, Tool
except ModuleNotFoundError:
    raise not_installed("Pydantic AI", "pydantic-ai") from None

__all__ = ["tools"]


def tools(
    ledger: Ledger | BlockingLedger,
    *,
    principal: Identity = None,
    tenant: Identity = None,
    only: Collection[str] | None = None,
) -> list[Tool[Any]]:
    """One tool for each effect and decision. `principal` and `tenant` are text, or functions of the `RunContext`."""
    binding = Binding(ledger, principal, tenant, only)

    def made(spec: ToolSpec) -> Tool[Any]:
        async def run(ctx: RunContext[Any], /, **arguments: Json) -> str:
            return (await binding.call(spec.name, arguments, ctx, _place(ctx))).text

        tool = Tool.from_schema(run, spec.name, spec.description, spec.parameters, takes_ctx=True)
        # Or arguments that are no JSON object would end the run, and not go back to the model.
        tool.function_schema.validator = SchemaValidator(core_schema.dict_schema())
        return tool

    return [made(spec) for spec in binding.specs]


def _place(ctx: RunContext[Any]) -> Json:
    """A deferred call is resumed under a new run id, so this names the response that made the call."""
    for message in reversed(ctx.messages):
        if isinstance(message, ModelResponse) and any(c.tool_call_id == ctx.tool_call_id for c in message.tool_calls):
            # Some providers give every call the same id.
            return [message.run_id, message.timestamp.timestamp(), ctx.tool_call_id]
    return ctx.run_id and [ctx.run_id, ctx.run_step, ctx.tool_call_id]
