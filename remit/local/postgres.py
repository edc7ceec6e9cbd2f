"""An embedded Postgres."""

import os
import secrets
import shutil
import signal
import sys
from contextlib import ExitStack
from pathlib import Path

from remit.errors import Unavailable
from remit.local.accounts import hand_over, is_root, open_to_all, unprivileged
from remit.local.programs import find_postgres
from remit.local.server import HOST, Command, Server

USER = "remit"
SETTINGS = {
    "listen_addresses": HOST,
    "unix_socket_directories": "",
    "max_connections": "300",
    "timezone": "UTC",
    "lc_messages": "C",
}


class Postgres(Server):
    """Postgres on a loopback port, behind a random password, for the length of an `async with` block.

    Data is kept in `folder`, or else in a temporary folder that is removed on exit.
    """

    _title = "Postgres"
    _ready_line = "database system is ready to accept connections"
    _stop_signal = signal.SIGINT
    # An immediate shutdown: no checkpoint, and crash recovery on the next start. SIGKILL would strand the backends.
    _kill_signal = signal.SIGQUIT

    bin: Path
    """The folder that holds this server's `psql` and `pg_dump`."""

    @property
    def url(self) -> str:
        self._require_entered()
        return f"postgresql://{USER}:{self._password}@{HOST}:{self._port('sql')}/postgres"

    async def _prepare(self) -> None:
        data, secret = self._folder / "data", self._folder / "password"
        self._user = unprivileged(data) if is_root() else None
        if not data.exists():
            self.bin = await find_postgres(None)
            secret.touch(mode=0o600)
            secret.write_text(secrets.token_hex(24))
            await self._create(data, secret)
        else:
            major = (data / "PG_VERSION").read_text(errors="replace").strip()
            if not major.isdecimal():
                raise Unavailable(f"The Postgres data in {data} is damaged. Restore it, or use another folder.")
            self.bin = await find_postgres(int(major))
        self._password = secret.read_text().strip()

    async def _create(self, data: Path, secret: Path) -> None:
        # Built aside and renamed, so that an interrupted first run is never taken for a database.
        draft = self._folder / "draft"
        shutil.rmtree(draft, ignore_errors=True)
        (draft / "data").mkdir(mode=0o700, parents=True)
        shutil.copy(secret, draft)
        with ExitStack() as opened:
            path, descriptors = self._share(draft, opened)
            arguments: list[str | Path] = [
                self.bin / "initdb",
                f"--pgdata={path}/data",
                f"--username={USER}",
                f"--pwfile={path}/password",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                f"--locale={'en_US.UTF-8' if sys.platform == 'darwin' else 'C.UTF-8'}",
                *([] if self._chosen else ["--no-sync"]),
            ]
            # With a zone given, initdb skips its slow search for the system's.
            command = Command(arguments=arguments, environment={"TZ": "UTC"}, descriptors=descriptors, user=self._user)
            created, output = await self._run(command)
        if not created:
            raise self._failure(output)
        (draft / "data").rename(data)
        shutil.rmtree(draft)

    def _command(self, opened: ExitStack) -> Command:
        path, descriptors = self._share(self._folder / "data", opened)
        own = {"port": str(self._port("sql")), "fsync": "on" if self.flushes else "off"}
        settings = [f"--{name}={value}" for name, value in (SETTINGS | own).items()]
        return Command(
            arguments=[self.bin / "postgres", "-D", path, *settings],
            # On macOS, Postgres refuses to start without a locale.
            environment={"LC_ALL": "C"},
            descriptors=descriptors,
            user=self._user,
        )

    def _share(self, folder: Path, opened: ExitStack) -> tuple[Path, list[int]]:
        """Give a folder to the user who runs Postgres. Returns that user's path to it, and descriptors to pass on."""
        if self._user is None:
            return folder, []
        hand_over(folder, self._user)
        if not Path("/proc/self/fd").is_dir():
            self._folder.chmod(0o711)
            if not open_to_all(self._folder):
                raise Unavailable(f"Postgres will not run as root, and no other user can reach {folder}. Drop root.")
            return folder, []
        # An open descriptor reaches the folder even under /root, so the data stays put and no permission is widened.
        descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        opened.callback(os.close, descriptor)
        return Path(f"/proc/self/fd/{descriptor}"), [descriptor]
