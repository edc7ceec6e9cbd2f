"""Running the server inside an event loop that belongs to someone else."""

import asyncio
import socket
from collections.abc import AsyncIterator, Collection, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import uvicorn

from remit.client import Client
from remit.client.operator import connections_of
from remit.errors import InvalidInput, Unavailable
from remit.postgres import schema
from remit.server.app import create_app
from remit.server.hub import Hub
from remit.server.rates import PER_MINUTE
from remit.store import tokens

_SHUTDOWN_SECONDS = 5


@dataclass(frozen=True)
class Server:
    url: str
    _hub: Hub = field(repr=False)

    async def sign_in_link(self) -> str:
        """A link that signs one browser in as an admin. Fetching it changes nothing; pressing its button does."""
        return f"{self.url}/sign-in?code={await tokens.new_link(self._hub.db)}"


class _Embedded(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the caller's, who may have a worker to stop as well."""
        yield


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server((address[0], port), family=family, backlog=2048)
    except (OSError, OverflowError, UnicodeError) as error:
        why = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0]
        raise Unavailable(f"Cannot listen on {host}:{port} ({why}). Choose another --host or --port.") from None
    # Connections inherit this. asyncio sets it only on sockets that it made, and without it a reply waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


@asynccontextmanager
async def serving(
    client: Client,
    *,
    host: str = "127.0.0.1",
    port: int = 0,
    temporal_ui: str | None = None,
    teams: Collection[str] = (),
    rate_limit: int = PER_MINUTE,
) -> AsyncIterator[Server]:
    """Serve the API and the console while the block runs. Port 0 takes a free one.

    `teams` are names for the console to offer before any of their work is on record.
    """
    if temporal_ui and urlsplit(temporal_ui).scheme not in ("http", "https"):
        raise InvalidInput("The address of Temporal UI must begin with http:// or https://.")
    await schema.check(connections_of(client).db)
    hub = Hub(client, temporal_ui=temporal_ui, teams=teams, rate_limit=rate_limit)
    config = uvicorn.Config(
        create_app(hub),
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
    )
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        server = _Embedded(config)
        numbering = asyncio.create_task(hub.feed.run())
        running = asyncio.create_task(server.serve([listener]))
        try:
            while not server.started:
                if (await asyncio.wait([running], timeout=0.01))[0]:
                    running.result()
            yield Server(f"http://[{shown}]:{port}" if ":" in shown else f"http://{shown}:{port}", hub)
        finally:
            hub.stopping.set()
            server.should_exit = True
            numbering.cancel()
            await asyncio.wait([running, numbering])
