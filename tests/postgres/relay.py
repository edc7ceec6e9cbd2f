"""A loopback relay in front of Postgres, which can offer TLS, count round trips, and fail over without a word."""

import asyncio
from contextlib import asynccontextmanager, suppress
from urllib.parse import urlsplit


class Relay:
    def __init__(self, url, tls):
        self._parts, self._tls = urlsplit(url), tls
        self._era = 0
        self._upstream, self._clients = [], []
        self.sent = 0
        self.port = None

    def url(self, host="127.0.0.1"):
        return f"postgresql://{self._parts.username}:{self._parts.password}@{host}:{self.port}{self._parts.path}"

    def fail_over(self):
        """Open connections stay open and hear nothing more. New ones work."""
        self._era += 1
        for writer in self._upstream:
            writer.close()

    def close(self):
        for writer in self._upstream + self._clients:
            writer.transport.abort()

    async def serve(self, reader, writer):
        era = self._era
        self._clients.append(writer)
        with suppress(OSError, EOFError):
            if self._tls:
                await reader.readexactly(8)
                writer.write(b"S")
                await writer.start_tls(self._tls)
            answers, upstream = await asyncio.open_connection(self._parts.hostname, self._parts.port)
            self._upstream.append(upstream)
            await asyncio.gather(self._pipe(reader, upstream, era, 1), self._pipe(answers, writer, era, 0))

    async def _pipe(self, source, sink, era, counts):
        with suppress(OSError):
            while data := await source.read(65_536):
                if era == self._era:
                    self.sent += counts
                    sink.write(data)
        if era == self._era:
            sink.close()


@asynccontextmanager
async def relayed(url, *, tls=None, socket=None):
    relay = Relay(url, tls)
    if socket:
        server = await asyncio.start_unix_server(relay.serve, socket)
    else:
        server = await asyncio.start_server(relay.serve, "127.0.0.1", 0)
        relay.port = server.sockets[0].getsockname()[1]
    try:
        yield relay
    finally:
        server.close()
        relay.close()
