"""Running `remit` as a user would."""

import asyncio
import json
import os
import socket
import sys
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path

REMIT = str(Path(sys.executable).with_name("remit"))


@dataclass
class Ran:
    code: int
    out: str
    err: str

    @property
    def json(self):
        assert self.code == 0, self.err
        return json.loads(self.out)

    @property
    def complaint(self):
        """The one line of a command that failed."""
        assert self.code == 1
        # A worker in the same process logs to the same stream.
        (line,) = (line for line in self.err.splitlines() if not line.startswith("timestamp="))
        return line


@asynccontextmanager
async def started(*arguments, cwd, env=None, program=REMIT):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
    process = await asyncio.create_subprocess_exec(program, *arguments, cwd=cwd, env=os.environ | (env or {}), **pipes)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
            await process.wait()


async def finished(process, given=""):
    out, err = await process.communicate(given.encode())
    return Ran(process.returncode, out.decode(), err.decode())


async def remit(*arguments, given="", **options):
    async with started(*arguments, **options) as process:
        return await finished(process, given)


@contextmanager
def closed_port():
    """Ours for the length of the block, and refusing every connection."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


def in_process(monkeypatch, capsys, folder, env):
    """The same entry point on a thread, for tests that run many commands."""
    from remit.cli import main

    def run():
        try:
            main()
        except SystemExit as end:
            return end.code
        return 0

    async def call(*arguments):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["remit", *arguments])
        return Ran(await asyncio.to_thread(run), *capsys.readouterr())

    monkeypatch.chdir(folder)
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    return call
