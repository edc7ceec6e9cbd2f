"""A real MCP server: `bank.py BOOK` on stdio, or `bank.py BOOK SOCKET_FD` over HTTP. It writes each refund to BOOK."""

import json
import os
import socket
import sys
from pathlib import Path

import uvicorn
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

book = Path(sys.argv[1])
server = MCPServer("bank", log_level="CRITICAL")
READ = ToolAnnotations(read_only_hint=True)


def entries():
    return [json.loads(line) for line in book.read_text().splitlines()] if book.exists() else []


@server.tool(name="orders.get", annotations=READ)
def get_order(order_id: str) -> dict[str, object]:
    """Look up an order."""
    if order_id == "missing":
        raise ToolError(f"No such order for token {os.environ.get('BANK_TOKEN')}")
    return {"id": order_id, "pid": os.getpid(), "leaked": os.environ.get("OPENAI_API_KEY")}


@server.tool(annotations=READ, structured_output=False)
def receipt() -> list[object]:
    return ["Your receipt:", Image(data=b"x" * 3000, format="png")]


@server.tool()
def find_refund(order_id: str) -> dict[str, bool]:
    return {"found": any(entry["order_id"] == order_id for entry in entries())}


@server.tool()
def refund(order_id: str, cents: int, currency: str = "usd", request_key: str | None = None) -> dict[str, int]:
    """Refund an order."""
    if order_id == "closed":
        raise ToolError("Card closed")
    if request_key is None or all(entry["key"] != request_key for entry in entries()):
        with book.open("a") as file:
            print(json.dumps({"order_id": order_id, "cents": cents, "key": request_key}), file=file)
        if order_id == "die":
            os._exit(1)
        if order_id == "raise":
            raise ToolError("The receipt could not be sent")
    return {"refunded": cents}


async def guarded(scope, receive, send):
    if scope["type"] == "http" and (b"authorization", b"Bearer bank-token-123") not in scope["headers"]:
        await send({"type": "http.response.start", "status": 401})
        await send({"type": "http.response.body"})
    else:
        await app(scope, receive, send)


if len(sys.argv) > 2:
    app = server.streamable_http_app()
    uvicorn.Server(uvicorn.Config(guarded, log_level="critical")).run([socket.socket(fileno=int(sys.argv[2]))])
else:
    server.run()
