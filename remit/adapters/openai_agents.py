"""A `Ledger`'s effects as tools for the OpenAI Agents SDK."""

import json
import secrets
import weakref
from collections.abc import Collection
from typing import Any

from remit.adapters.binding import Binding, Identity, not_installed
from remit.core.capability import ToolSpec
from remit.core.data import Json
from remit.embedded import BlockingLedger, Ledger

try:
    from agents import FunctionTool, Tool
    from agents.tool_context import ToolContext
except ModuleNotFoundError:
    raise not_installed("the OpenAI Agents SDK", "openai-agents") from None

__all__ = ["tools"]

_runs: dict[int, str] = {}


def tools(
    ledger: Ledger | BlockingLedger,
    *,
    principal: Identity = None,
    tenant: Identity = None,
    only: Collection[str] | None = None,
) -> list[Tool]:
    """One tool for each effect and decision. `principal` and `tenant` are text, or functions of the `ToolContext`."""
    binding = Binding(ledger, principal, tenant, only)

    def made(spec: ToolSpec) -> FunctionTool:
        async def run(ctx: ToolContext[Any], text: str) -> str:
            return (await binding.call(spec.name, _loaded(text), ctx, _place(ctx))).text

        # A strict schema makes every argument required, and cannot hold an open object.
        return FunctionTool(spec.name, spec.description, spec.parameters, run, strict_json_schema=False)

    return [made(spec) for spec in binding.specs]


def _loaded(text: str) -> Json:
    try:
        return json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        return None


def _place(ctx: ToolContext[Any]) -> Json:
    """A run has no id here, and some providers give every call the same one."""
    call = ctx.tool_call
    if call and ctx.is_tool_approved(ctx.tool_name, ctx.tool_call_id):
        # Only a call that waited for approval is ever resumed, and a `RunState` keeps the ids of the model's response.
        return [call.id, getattr(call, "provider_data", None), ctx.tool_call_id]
    # Every call of one run shares its `usage`.
    if (run := id(ctx.usage)) not in _runs:
        _runs[run] = secrets.token_hex(12)
        weakref.finalize(ctx.usage, _runs.pop, run, None)
    return [_runs[run], ctx.usage.requests, ctx.tool_call_id]
