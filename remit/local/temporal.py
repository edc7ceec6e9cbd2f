"""An embedded Temporal: the development server, on SQLite."""

import signal
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from remit.errors import Conflict
from remit.local.programs import NO_UPDATE_CHECK, find_temporal
from remit.local.server import HOST, Command, Server

SETTINGS = (
    # The default rate stalls every hop for 50 ms. Raising it only helps together with the write-ahead log.
    "--dynamic-config-value=history.transferProcessorMaxPollRPS=10000",
    "--sqlite-pragma=journal_mode=WAL",
    "--dynamic-config-value=system.enableActivityEagerExecution=true",
    "--dynamic-config-value=frontend.enableServerVersionCheck=false",
)
_FEWER_COLLECTIONS = {"GOGC": "400", "GOMEMLIMIT": "1GiB"}


class Temporal(Server):
    """Temporal on a loopback port, with the namespace `default`, for the length of an `async with` block.

    Data is kept in `folder`, or else in a temporary folder that is removed on exit.
    """

    _title = "Temporal"
    _ready_line = "Metrics:"
    _stop_signal = signal.SIGINT
    _kill_signal = signal.SIGKILL

    program: Path
    """The `temporal` command-line program."""

    dynamic_config: Mapping[str, int] = {}

    def __init__(self, folder: Path | None = None, *, ui: bool = False) -> None:
        super().__init__(folder)
        self._ui = ui

    @property
    def address(self) -> str:
        self._require_entered()
        return f"{HOST}:{self._port('grpc')}"

    @property
    def ui_url(self) -> str | None:
        self._require_entered()
        return f"http://{HOST}:{self._port('ui')}" if self._ui else None

    async def wipe(self) -> None:
        """Delete every workflow and its history, as if Temporal had lost its disk. Stop the server first."""
        self._require_entered()
        if self._running():
            raise Conflict("Temporal is running. Call stop() before wipe().")
        self._delete_data()

    async def _prepare(self) -> None:
        self.program = await find_temporal()

    async def _start(self, *, keep_ports: bool) -> None:
        # The server makes its tables only when the file is missing, so it never recovers from a first start cut short.
        unfinished = self._folder / "first-start"
        if unfinished.exists() or not (self._folder / "temporal.db").exists():
            self._delete_data()
            unfinished.touch()
        await super()._start(keep_ports=keep_ports)
        unfinished.unlink(missing_ok=True)

    def _delete_data(self) -> None:
        for path in self._folder.glob("temporal.db*"):
            path.unlink()

    def _command(self, opened: ExitStack) -> Command:
        return Command(
            arguments=[
                self.program,
                "server",
                "start-dev",
                f"--ip={HOST}",
                f"--port={self._port('grpc')}",
                f"--ui-port={self._port('ui')}" if self._ui else "--headless",
                f"--db-filename={self._folder / 'temporal.db'}",
                f"--sqlite-pragma=synchronous={'FULL' if self.flushes else 'OFF'}",
                *SETTINGS,
                *(f"--dynamic-config-value={name}={value}" for name, value in self.dynamic_config.items()),
            ],
            environment=NO_UPDATE_CHECK | _FEWER_COLLECTIONS,
        )
