"""Starting and killing worker processes. Each dies when its socket closes, so none can outlive the drill."""

import asyncio
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from remit.core.data import clip
from remit.drill.orders import News, Orders
from remit.errors import Unavailable


class Process:
    def __init__(
        self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, hear: Callable[[News], None], log: Path
    ) -> None:
        self._writer, self._log = writer, log
        self._meant = False
        self._failure: str | None = None
        self._ready = asyncio.Event()
        self._listening = asyncio.create_task(self._listen(reader, hear))

    async def _listen(self, reader: asyncio.StreamReader, hear: Callable[[News], None]) -> None:
        with suppress(ConnectionError):
            while (line := await reader.readline()).endswith(b"\n"):
                news = News.model_validate_json(line)
                self._meant |= news.kind == "killed"
                if news.kind == "failed":
                    self._failure = news.text
                if news.kind == "ready":
                    self._ready.set()
                hear(news)
        self._writer.close()
        self._ready.set()

    async def ready(self) -> None:
        await self._ready.wait()
        self.check()

    async def ended(self) -> None:
        await asyncio.shield(self._listening)
        self.check()

    def check(self) -> None:
        """Raise if it has died, and not by the drill's doing."""
        if self._listening.done() and not self._meant:
            printed = self._log.read_text(errors="replace").strip().rpartition("\n")[2]
            cause = self._failure or clip(printed, 300) or "it printed nothing"
            raise Unavailable(f"A worker stopped by itself ({cause}). Check that `remit worker` can run this app.")

    async def kill(self) -> None:
        self._meant = True
        with suppress(OSError):
            if not self._writer.is_closing():
                self._writer.write_eof()
        await asyncio.shield(self._listening)


class Processes:
    def __init__(self, door: socket.socket, log: Path) -> None:
        self._door, self._log = door, log

    async def start(self, orders: Orders, hear: Callable[[News], None]) -> Process:
        ours, theirs = socket.socketpair()
        # A parent that has died shows as this worker's death, with the reason from the log.
        with theirs, suppress(ConnectionError):
            socket.send_fds(self._door, [b"+"], [theirs.fileno()])
        reader, writer = await asyncio.open_connection(sock=ours)
        writer.write(orders.model_dump_json().encode() + b"\n")
        return Process(reader, writer, hear, self._log)


@asynccontextmanager
async def open_processes(log: Path) -> AsyncIterator[Processes]:
    """Whatever the workers print goes to `log`."""
    ours, theirs = socket.socketpair()
    with theirs, log.open("ab") as sink:
        parent = subprocess.Popen(
            [sys.executable, "-P", "-m", "remit.drill.worker", str(theirs.fileno())],
            stdin=subprocess.DEVNULL,
            stdout=sink,
            stderr=sink,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
    try:
        with ours:
            yield Processes(ours, log)
    finally:
        parent.kill()
        parent.wait()
