"""Serving one local client on standard input and output."""

import asyncio
import os
import threading
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import chain
from typing import Any, TextIO, cast

import anyio
from mcp.server.stdio import stdio_server

from remit.embedded.toolset import Asker, Toolset
from remit.mcp.offering import server_of


async def serve(toolset: Toolset, asker: Asker, wire: TextIO) -> None:
    """Until the client closes its end. `wire` is what was standard output, which nothing else may print to."""
    server = server_of(toolset, lambda _: asker)
    async with stdio_server(cast(Any, _lines()), anyio.wrap_file(wire)) as (reading, writing):
        await server.run(reading, writing, server.create_initialization_options())


async def _lines() -> AsyncIterator[str]:
    """The library's own reader cannot be cancelled, so a signal would wait for the client's next line."""
    loop, lines = asyncio.get_running_loop(), asyncio.Queue[str]()

    def read() -> None:
        with suppress(RuntimeError), os.fdopen(os.dup(0), encoding="utf-8", errors="replace") as source:
            for line in chain(source, [""]):
                loop.call_soon_threadsafe(lines.put_nowait, line)

    threading.Thread(target=read, daemon=True).start()
    while line := await lines.get():
        yield line
