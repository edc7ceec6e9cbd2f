"""What the two servers share: a locked folder, a port, and a process that cannot outlive this one."""

import asyncio
import json
import os
import pwd
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar, Self

from remit.errors import Unavailable
from remit.local.locks import acquire, lock_file

HOST = "127.0.0.1"
START_TIMEOUT = 120
START_ATTEMPTS = 5
# Below the range that systems give to outgoing connections, so that none takes a stopped server's port.
PORTS = range(20000, 32000)


@dataclass(frozen=True, kw_only=True)
class Command:
    arguments: Sequence[str | Path]
    environment: Mapping[str, str] = field(default_factory=dict)
    descriptors: Sequence[int] = ()
    user: pwd.struct_passwd | None = None


class Server(ABC):
    _title: ClassVar[str]
    _ready_line: ClassVar[str]
    _stop_signal: ClassVar[signal.Signals]
    _kill_signal: ClassVar[signal.Signals]

    flushes = True
    """Whether a commit waits for the disk. Without that, data outlives a killed server but not a power cut."""

    def __init__(self, folder: Path | None = None) -> None:
        self._chosen = None if folder is None else Path(folder).absolute()
        self._folder = Path()
        self._ports: dict[str, int] = {}
        self._guard: subprocess.Popen[bytes] | None = None
        self._held: ExitStack | None = None

    async def __aenter__(self) -> Self:
        if self._held is not None:
            raise Unavailable(f"This {self._title} is already in use. Make another, or leave its block first.")
        self._held = ExitStack()
        try:
            await self._claim_folder(self._held)
            await self._prepare()
            await self._start(keep_ports=False)
        except BaseException as error:
            await self.__aexit__()
            if isinstance(error, OSError):
                raise Unavailable(
                    f"{self._title} cannot use {self._folder} ({error}). Choose another folder."
                ) from error
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        held, self._held = self._held, None
        with held or ExitStack():
            await self.stop(kill=self._chosen is None)

    async def start(self) -> None:
        """Start again after `stop`, on the same port and data. Does nothing if the server is running."""
        self._require_entered()
        if not self._running():
            await self._start(keep_ports=True)

    async def stop(self, *, kill: bool = False) -> None:
        """Stop the server and keep its data. With `kill` it gets no chance to tidy up, as in a crash."""
        guard = self._guard
        if guard is None or guard.stdin is None:
            return
        if not guard.stdin.closed:
            with suppress(BrokenPipeError), guard.stdin:
                guard.stdin.write(bytes([self._kill_signal if kill else self._stop_signal]))
        while guard.poll() is None:
            await asyncio.sleep(0.01)
        if guard.returncode < 0:
            # The guard itself was killed, so its program may still be running.
            with suppress(ProcessLookupError):
                os.killpg(guard.pid, self._kill_signal)
        self._guard = None

    @abstractmethod
    async def _prepare(self) -> None:
        """Find the program and make its data."""

    @abstractmethod
    def _command(self, opened: ExitStack) -> Command:
        """How to start the server. Whatever is pushed on `opened` is closed once it has started."""

    def _require_entered(self) -> None:
        if self._held is None:
            raise Unavailable(f"{self._title} is not set up. Use it inside `async with`.")

    def _running(self) -> bool:
        return self._guard is not None and self._guard.poll() is None

    async def _claim_folder(self, held: ExitStack) -> None:
        if self._chosen is None:
            self._folder = Path(tempfile.mkdtemp(prefix=f"remit-{self._title.lower()}-"))
            held.callback(shutil.rmtree, self._folder, ignore_errors=True)
        else:
            self._folder = self._chosen
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not await acquire(held.enter_context(lock_file(self._folder / "owner.lock")), within=0):
            raise Unavailable(f"{self._title} is already running from {self._folder}. Stop it, or use another folder.")

    def _port(self, name: str) -> int:
        """The port of that name: the one this folder had last time if it is free, so that addresses stay good."""
        if name not in self._ports:
            note = self._folder / f"{name}.port"
            last = note.read_text(errors="replace") if note.exists() else ""
            port = int(last) if last.isdecimal() else 0
            while port not in PORTS or port in self._ports.values() or not _is_free(port):
                # Not `random`: processes that seed it alike would all choose the same ports.
                port = secrets.choice(PORTS)
            note.write_text(str(port))
            self._ports[name] = port
        return self._ports[name]

    async def _start(self, *, keep_ports: bool) -> None:
        for _ in range(START_ATTEMPTS):
            if not keep_ports:
                self._ports.clear()
            with ExitStack() as opened:
                started, output = await self._run(self._command(opened), until=self._ready_line)
            if started:
                return
            # A port can be taken between our look at it and the server's bind.
            if "address already in use" not in output.lower():
                break
            await asyncio.sleep(0.2)
        raise self._failure(output)

    async def _run(self, command: Command, *, until: str | None = None) -> tuple[bool, str]:
        """Run a program until it prints `until`, or else to its end. Returns whether it got there, and its output."""
        await self.stop(kill=True)
        log = self._folder / "server.log"
        with lock_file(self._folder / "process.lock") as lock, log.open("ab") as sink, log.open("rb") as source:
            # The program inherits this lock, so we wait here for the last run's processes to finish dying.
            if not await acquire(lock, within=30):
                raise Unavailable(f"An earlier {self._title} still runs from {self._folder}. End it and try again.")
            source.seek(0, os.SEEK_END)
            guard = self._guard = self._spawn(command, lock=lock, log=sink.fileno())
            output = ""
            deadline = time.monotonic() + START_TIMEOUT
            while time.monotonic() < deadline:
                ended = guard.poll() is not None
                output += source.read().decode(errors="replace")
                if ended:
                    return until is None and guard.returncode == 0, output
                if until is not None and until in output:
                    return True, output
                await asyncio.sleep(0.02)
        await self.stop(kill=True)
        return False, f"not ready after {START_TIMEOUT} seconds"

    def _spawn(self, command: Command, *, lock: int, log: int) -> subprocess.Popen[bytes]:
        user = command.user
        descriptors = [lock, *command.descriptors]
        orders = {
            "parent": os.getpid(),
            "kill_signal": self._kill_signal,
            "fds": descriptors,
            "account": {"user": user.pw_uid, "group": user.pw_gid, "extra_groups": []} if user else {},
            "temporary": None if self._chosen else str(self._folder),
        }
        # The rest of the environment holds the user's keys, and PG* or TEMPORAL_* settings meant for other servers.
        kept = {name: os.environ[name] for name in ("PATH", "HOME", "LD_LIBRARY_PATH") if name in os.environ}
        # Not asyncio's subprocess: a closing event loop would kill the guard and leave the server.
        return subprocess.Popen(
            [sys.executable, "-I", "-S", Path(__file__).with_name("guard.py"), json.dumps(orders), *command.arguments],
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            cwd="/",
            env={**kept, **command.environment},
            pass_fds=descriptors,
            start_new_session=True,
        )

    def _failure(self, output: str) -> Unavailable:
        lines = [line.strip() for line in output.splitlines() if line.strip()] or ["it printed nothing"]
        errors = (line for line in lines if any(word in line.lower() for word in ("error", "fatal", "panic", "in use")))
        advice = f"See {self._folder / 'server.log'}." if self._chosen else "Give it a folder to keep the whole log."
        return Unavailable(f"{self._title} did not start ({next(errors, lines[-1])[:300]}). {advice}")


def _is_free(port: int) -> bool:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except OSError:
            return False
    return True
