"""Running a web server inside an event loop that belongs to someone else."""

import asyncio
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager

import uvicorn
from starlette.types import ASGIApp

from remit.errors import Unavailable

_SHUTDOWN_SECONDS = 5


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
async def hosting(app: ASGIApp, *, host: str, port: int) -> AsyncIterator[str]:
    """Serve the app while the block runs, and give its address. Port 0 takes a free one."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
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
        running = asyncio.create_task(server.serve([listener]))
        try:
            while not server.started:
                if (await asyncio.wait([running], timeout=0.01))[0]:
                    running.result()
            yield f"http://[{shown}]:{port}" if ":" in shown else f"http://{shown}:{port}"
        finally:
            server.should_exit = True
            await asyncio.wait([running])
