"""An MCP server with the habits of payment providers' own, over HTTP on loopback in the test's process.

Like Square's, it has one generic tool. Like PayPal's, it gives failures as ordinary results.
"""

import json
from contextlib import asynccontextmanager

from mcp import types
from mcp.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from remit.server.hosting import hosting

SCHEMA = {
    "type": "object",
    "properties": {"service": {"type": "string"}, "method": {"type": "string"}, "request": {"type": "object"}},
    "required": ["service", "method"],
    "additionalProperties": False,
}
ANSWERS = {
    "closed": {"error": {"message": "CARD_CLOSED", "type": "paypal_error"}},
    "broken": {"ok": False, "message": "timeout of 30000ms exceeded"},
    "slow": {"refund": {"id": "r-slow", "status": "PENDING"}},
    "rejected": {"refund": {"id": "r-rejected", "status": "REJECTED"}},
    "odd": {"refund": {"id": "r-odd", "status": "ON_HOLD"}},
}


class Provider:
    def __init__(self):
        self.url, self.calls, self.callers = None, [], []

    async def list_tools(self, call, params):
        marks = types.ToolAnnotations(read_only_hint=True)
        return types.ListToolsResult(tools=[types.Tool(name="api", input_schema=SCHEMA, annotations=marks)])

    async def call_tool(self, call, params):
        self.calls.append(params.arguments)
        self.callers.append(call.request.headers.get("authorization"))
        payment = params.arguments.get("request", {}).get("payment_id")
        made = {"refund": {"id": f"r-{payment}", "status": "COMPLETED"}}
        answer = ANSWERS.get(payment, made) if params.arguments["method"] == "payment" else {"payments": []}
        return types.CallToolResult(content=[types.TextContent(text=json.dumps(answer))])

    @property
    def refunds(self):
        return [each["request"] for each in self.calls if each["method"] == "payment"]


@asynccontextmanager
async def running():
    provider = Provider()
    server = Server("provider", on_list_tools=provider.list_tools, on_call_tool=provider.call_tool)
    manager = StreamableHTTPSessionManager(server, json_response=True, stateless=True)
    async with manager.run(), hosting(manager.handle_request, host="127.0.0.1", port=0) as url:
        provider.url = f"{url}/mcp"
        yield provider
