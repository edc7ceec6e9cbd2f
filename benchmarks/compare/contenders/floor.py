"""The least that this workload can cost on Temporal: no framework, no ledger, and no `openai` client."""

import json
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

from temporalio import activity, workflow

from benchmarks.compare import workload
from benchmarks.compare.contenders import NAME, Runtime, on_temporal, shop

_PARAMETERS = {
    "billing": {"task": "string"},
    "get_order": {"order_id": "string"},
    "refund": {"order_id": "string", "cents": "integer"},
}


def _schema(tool: str) -> dict[str, object]:
    properties = {name: {"type": kind} for name, kind in _PARAMETERS[tool].items()}
    parameters = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": tool, "parameters": parameters}}


@activity.defn
async def ask_model(messages: list[Any], tools: list[str]) -> Any:
    request = {"model": workload.MODEL, "messages": messages, "tools": [_schema(tool) for tool in tools]}
    async with shop.http.post("/v1/chat/completions", json=request) as response:
        return (await response.json())["choices"][0]["message"]


@activity.defn
async def run_tool(name: str, arguments: dict[str, Any]) -> Any:
    return await (shop.get_order(**arguments) if name == "get_order" else shop.refund(**arguments))


async def _step(function: Callable[..., Awaitable[Any]], *args: object) -> Any:
    if NAME == "floor-local":
        return await workflow.execute_local_activity(
            function, args=args, start_to_close_timeout=on_temporal.TOOL_TIMEOUT
        )
    return await workflow.execute_activity(function, args=args, start_to_close_timeout=on_temporal.TOOL_TIMEOUT)


async def _loop(instructions: str, text: str, tools: list[str]) -> str:
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
    while True:
        message = await _step(ask_model, messages, tools)
        if not message.get("tool_calls"):
            return str(message["content"])
        messages.append(message)
        for call in message["tool_calls"]:
            name, arguments = call["function"]["name"], json.loads(call["function"]["arguments"])
            if name == "billing":
                result = await workflow.execute_child_workflow(Billing.run, arguments["task"])
            else:
                result = json.dumps(await _step(run_tool, name, arguments))
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result})


@workflow.defn
class Billing:
    @workflow.run
    async def run(self, task: str) -> str:
        return await _loop(workload.BILLING, task, ["get_order", "refund"])


@workflow.defn
class Triage:
    @workflow.run
    async def run(self, text: str) -> str:
        return await _loop(workload.TRIAGE, text, ["billing"])


def start() -> AbstractAsyncContextManager[Runtime]:
    return on_temporal.serve([Triage, Billing], [ask_model, run_tool])
