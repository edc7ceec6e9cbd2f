"""An MCP server's tools, for an agent to hold. Its writes go through the ledger."""

import importlib.util

from remit.errors import InvalidInput

if not all(map(importlib.util.find_spec, ("mcp", "jsonschema", "regress"))):
    raise InvalidInput('MCP servers need the mcp extra. In Remit\'s folder, run: pip install ".[mcp]"')

from remit.mcp.options import McpEffect, McpRead
from remit.mcp.server import McpServer

__all__ = ["McpEffect", "McpRead", "McpServer"]
