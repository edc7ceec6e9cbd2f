"""`McpServer`: which of a server's tools are reads, and which are effects."""

import os
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import asynccontextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any

from remit.agents.tools import Tool, Toolbox
from remit.core.capability import Capability
from remit.core.data import Json, clip
from remit.core.signature import check_duration
from remit.errors import InvalidInput, NotAllowed
from remit.mcp.endpoint import Endpoint
from remit.mcp.options import McpEffect

if TYPE_CHECKING:
    from remit.mcp.link import Link


class McpServer(Toolbox):
    """List this among an agent's tools. Give `command` for a server on stdio, or `url` for streamable HTTP.

    Each tool must be in `reads`, be marked read-only by the server, have a key in `effects`, or be left out by `only`
    or `exclude`. Those options use the server's names, and a model sees them after `prefix`.
    """

    def __init__(
        self,
        *,
        command: Sequence[str] | None = None,
        env: Mapping[str, str] | None = None,
        cwd: str | os.PathLike[str] | None = None,
        url: str | None = None,
        headers: Mapping[str, str] | None = None,
        name: str | None = None,
        reads: Collection[str] = (),
        effects: Mapping[str, str | McpEffect] | None = None,
        only: Collection[str] | None = None,
        exclude: Collection[str] = (),
        trust_hints: bool = True,
        prefix: str = "",
        timeout: timedelta = Tool.timeout,
        start_timeout: timedelta = timedelta(seconds=60),
    ) -> None:
        self._endpoint = Endpoint(command=command, env=env or {}, cwd=cwd, url=url, headers=headers or {}, name=name)
        title = self._endpoint.title
        if any(isinstance(names, str) for names in (reads, only, exclude)) or not isinstance(effects, Mapping | None):
            raise InvalidInput(f'{title} needs lists for reads=, only= and exclude=, and effects={{"tool": KEY}}.')
        check_duration(title, "timeout", timeout)
        check_duration(title, "start_timeout", start_timeout)
        self._effects = {n: e if isinstance(e, McpEffect) else McpEffect(key=e) for n, e in (effects or {}).items()}
        if both := sorted(set(reads) & set(self._effects)):
            raise InvalidInput(f'{title} has "{both[0]}" under both reads= and effects=. Keep one.')
        self._reads, self._only, self._exclude = tuple(reads), only, tuple(exclude)
        self._trust_hints, self._prefix = trust_hints, prefix
        self._timeout, self._start_timeout = timeout, start_timeout
        self._open: dict[Link, set[str]] = {}

    def __repr__(self) -> str:
        return f"<{self._endpoint.title}>"

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Sequence[Capability]]:
        """Connect, and give the server's tools. A worker does this when it starts."""
        # Imported here, so that a command which only reads the team does not wait for the library.
        from remit.mcp import calling, link, translating

        opened = link.Link(self._endpoint, self._start_timeout.total_seconds())
        try:
            listed = {tool.name: tool for tool in await opened.tools()}
            marked = {n for n, tool in listed.items() if tool.annotations and tool.annotations.read_only_hint is True}
            reads = {*self._reads, *(marked if self._trust_hints else ())} - set(self._effects)
            names = translating.model_names(self._kept(list(listed), reads), self._prefix)
            tools = [
                calling.as_read(opened, listed[own], name, self._timeout)
                if own in reads
                else calling.as_effect(opened, listed[own], name, self._timeout, self._effects[own])
                for own, name in names.items()
            ]
            self._open[opened] = reads
            yield tools
        finally:
            self._open.pop(opened, None)
            await opened.close()

    def _kept(self, listed: list[str], reads: set[str]) -> list[str]:
        title = self._endpoint.title
        for name in (*self._reads, *self._effects, *(self._only or ()), *self._exclude):
            if name not in listed:
                raise InvalidInput(f'{title} has no tool "{name}". It has: {_listing(listed)}.')
        kept = [name for name in listed if name not in self._exclude and (self._only is None or name in self._only)]
        if keyless := [name for name in kept if name not in reads and name not in self._effects]:
            raise InvalidInput(
                f"{title} has tools that may write and have no business key: {_listing(keyless)}. "
                "Give each a key under effects=, list it under reads= if it changes nothing, or exclude= it."
            )
        return kept

    async def read(self, tool: str, arguments: Mapping[str, Any] | None = None) -> Json:
        """Call one of the server's reads from your own `prepare`, `reconcile` or tool, even one that is excluded."""
        from remit.mcp import calling

        if not self._open:
            raise InvalidInput(f"{self._endpoint.title} is not open. It can be read only while a worker serves it.")
        opened, reads = next(iter(self._open.items()))
        if tool not in reads:
            raise NotAllowed(
                f'"{tool}" is not a read of {self._endpoint.title}. If it changes nothing, add it to reads=.'
            )
        return await calling.read_within(opened, tool, dict(arguments or {}), self._timeout)


def _listing(names: Sequence[str]) -> str:
    return clip(", ".join(name if name.isprintable() else ascii(name) for name in names), 1_000) or "none"
