"""The connection to one MCP server, made again whenever it is lost."""

import asyncio
import logging
import os
import threading
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import httpx2
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types import CallToolResult, RequestParamsMeta, TextContent, Tool

from remit.core.data import JsonObject, clip
from remit.core.logs import describe, log
from remit.errors import InvalidInput, Unavailable
from remit.ledger.answers import TryLater
from remit.mcp.endpoint import Endpoint

MAX_TOOLS = 5_000
_MAX_ANSWER_BYTES = 32 * 2**20

# With no handler at all, Python prints the library's tracebacks to the terminal.
logging.getLogger("mcp").addHandler(logging.NullHandler())


class Lost(Exception):
    """The connection ended with the request unanswered, so the server may have acted on it."""


class _Connection:
    """One session. It lives in a task of its own, because the library must be left by the task that entered it."""

    def __init__(self, endpoint: Endpoint, seconds: float) -> None:
        self._endpoint = endpoint
        self._status: int | None = None
        self._last_words = ""
        self._listener: threading.Thread | None = None
        self.users = 0
        self.retired = False
        self.close = asyncio.Event()
        self.opened: asyncio.Future[Client | str] = asyncio.get_running_loop().create_future()
        """The client, or why there is none."""
        self.task = asyncio.create_task(self._hold(seconds))

    async def _hold(self, seconds: float) -> None:
        why = "was closed"
        try:
            async with asyncio.timeout(seconds) as limit, AsyncExitStack() as held:
                client = await self._connect(held)
                limit.reschedule(None)
                self.opened.set_result(client)
                await self.close.wait()
        except Exception as error:
            if self._listener:
                await asyncio.to_thread(self._listener.join, 1)
            why = f"did not answer within {seconds:g} s" if limit.expired() else self._why(error)
        finally:
            self.retired = True
            if not self.opened.done():
                self.opened.set_result(why)

    async def _connect(self, held: AsyncExitStack) -> Client:
        endpoint = self._endpoint
        if endpoint.url:
            # No read timeout: the tool's own applies, and a late answer to a write is still wanted.
            timeout = httpx2.Timeout(10, read=None)
            http = httpx2.AsyncClient(headers=endpoint.headers, timeout=timeout, event_hooks={"response": [self._note]})
            transport = streamable_http_client(
                endpoint.url,
                http_client=await held.enter_async_context(http),
                max_sse_event_size=_MAX_ANSWER_BYTES,
                keep_open_on_network_error=True,
            )
            return await held.enter_async_context(Client(transport, cache=None, validate_tool_results=False))
        program, *arguments = map(os.fspath, endpoint.command or ())
        cwd = endpoint.cwd and os.fspath(endpoint.cwd)
        process = StdioServerParameters(command=program, args=arguments, env=dict(endpoint.env), cwd=cwd or None)
        reading, writing = os.pipe()
        self._listener = threading.Thread(target=self._listen, args=(reading,), daemon=True)
        self._listener.start()
        with open(writing, "w") as errors:
            transport = stdio_client(process, errlog=errors)
            return await held.enter_async_context(Client(transport, cache=None, validate_tool_results=False))

    async def _note(self, response: httpx2.Response) -> None:
        """The library hides the status, which is what tells a bad token from a bad path."""
        self._status = response.status_code

    def _listen(self, descriptor: int) -> None:
        with open(descriptor, errors="replace") as lines:
            while line := lines.readline(100_000):
                self._last_words = line.strip() or self._last_words

    def _why(self, error: BaseException) -> str:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        if self._status and self._status >= 300:
            return f"answered with HTTP {self._status}"
        if self._endpoint.url:
            return f"cannot be reached ({describe(error.__cause__ or error)})"
        if isinstance(error, OSError):
            return f"cannot be started ({error.strerror}: {error.filename})"
        return f"ended while starting ({self._last_words or describe(error)})"


class Link:
    def __init__(self, endpoint: Endpoint, start_seconds: float) -> None:
        self.endpoint = endpoint
        self._start_seconds = start_seconds
        self._connections: list[_Connection] = []

    async def close(self) -> None:
        for connection in self._connections:
            connection.close.set()
            if not connection.opened.done():
                connection.task.cancel()
        await asyncio.gather(*(connection.task for connection in self._connections), return_exceptions=True)

    def said(self, text: str) -> str:
        return clip(" ".join(self.endpoint.scrubbed(text).split()), 1_500)

    @asynccontextmanager
    async def _using(self) -> AsyncIterator[tuple[_Connection, Client]]:
        if not self._connections or self._connections[-1].retired:
            self._connections = [each for each in self._connections if not each.task.done()]
            self._connections.append(_Connection(self.endpoint, self._start_seconds))
        connection = self._connections[-1]
        client = await asyncio.shield(connection.opened)
        if isinstance(client, str):
            check = "url and headers" if self.endpoint.url else "command and env"
            raise Unavailable(f"{self.endpoint.title} {self.said(client)}. Check its {check}.")
        connection.users += 1
        try:
            yield connection, client
        except (ConnectionClosedError, SessionNotFoundError):
            log.warning("mcp_connection_lost", server=self.endpoint.title)
            connection.retired = True
            raise
        finally:
            connection.users -= 1
            # Not before: closing it under another write would put that one in doubt too.
            if connection.retired and not connection.users:
                connection.close.set()

    async def tools(self) -> list[Tool]:
        found: dict[str, Tool] = {}
        cursors: list[str | None] = [None]
        try:
            async with self._using() as (_, client), asyncio.timeout(self._start_seconds):
                while True:
                    page = await client.list_tools(cursor=cursors[-1])
                    found |= {tool.name: tool for tool in page.tools}
                    if not page.next_cursor:
                        return list(found.values())
                    if page.next_cursor in cursors or max(len(found), len(cursors)) > MAX_TOOLS:
                        raise InvalidInput(
                            f"{self.endpoint.title} lists tools without end, or over {MAX_TOOLS:,}. Fix its paging."
                        )
                    cursors.append(page.next_cursor)
        except (InvalidInput, Unavailable):
            raise
        except Exception as error:
            said = self.said(describe(error))
            raise Unavailable(
                f"{self.endpoint.title} did not list its tools ({said}). Check that it has any."
            ) from None

    async def confirm(self, seconds: float) -> None:
        """Ask something harmless, so that a server which died while idle does not put the next write in doubt."""
        why = f"{self.endpoint.title} did not answer within {seconds:g} s."
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                for _ in range(2):
                    try:
                        async with self._using() as (connection, client):
                            try:
                                await client.list_tools()
                            except MCPError:
                                connection.retired = True
                                raise
                        return
                    except (MCPError, Unavailable, ValueError) as error:
                        why = self.said(str(error))
        raise TryLater(why)

    async def call(self, name: str, arguments: JsonObject, meta: RequestParamsMeta | None = None) -> CallToolResult:
        """Sends once. Raises `TryLater` only when it is certain that the server did not get the call."""
        try:
            async with self._using() as (_, client):
                return await client.call_tool(name, arguments, meta=meta)
        except Unavailable as error:
            raise TryLater(str(error)) from None
        except SessionNotFoundError:
            raise TryLater(f"{self.endpoint.title} has restarted.") from None
        except ConnectionClosedError:
            raise Lost(f"{self.endpoint.title} broke off before answering.") from None
        except MCPError as error:
            return CallToolResult(content=[TextContent(type="text", text=error.message)], is_error=True)
