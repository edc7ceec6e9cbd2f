"""Processes that each hold an open `Ledger`. Run as a program, this is one of them: it takes orders as lines."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from pathlib import Path

from remit import Ledger
from remit.errors import Unavailable


class Ledgers:
    def __init__(self, count: int, env: dict[str, str], log: Path) -> None:
        self._env, self._log = {"PATH": os.environ["PATH"], "REMIT_LOG_LEVEL": "warning", **env}, log
        self._seats: list[asyncio.subprocess.Process | None] = [None] * count
        self._readers: set[asyncio.Task[None]] = set()
        self._waiting: list[dict[str, asyncio.Future[bool]]] = [{} for _ in range(count)]
        self._turn = 0

    def __len__(self) -> int:
        return len(self._seats)

    async def start(self, seat: int) -> None:
        pipe = asyncio.subprocess.PIPE
        with self._log.open("ab") as log:
            process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-m", __name__),
                cwd=Path(__file__).parents[2],
                env=self._env,
                stdin=pipe,
                stdout=pipe,
                stderr=log,
            )
        if not await process.stdout.readline():
            raise RuntimeError(f"A Ledger process did not start. {self._log.read_text()[-2_000:]}")
        self._seats[seat], self._waiting[seat] = process, {}
        self._readers.add(asyncio.create_task(_hear(process, self._waiting[seat])))

    async def kill(self, seat: int) -> None:
        process, self._seats[seat] = self._seats[seat], None
        if process:
            process.kill()
            await process.wait()

    async def stop(self) -> None:
        await asyncio.gather(*map(self.kill, range(len(self))))
        await asyncio.gather(*self._readers)

    async def request(self, name: str, order_id: str, cents: int) -> None:
        """Through each process in turn, so that the two askers of one order meet in different ones."""
        self._turn = seat = (self._turn + 1) % len(self)
        if process := self._seats[seat]:
            answer = self._waiting[seat][name] = asyncio.get_running_loop().create_future()
            process.stdin.write(json.dumps([name, order_id, cents]).encode() + b"\n")
            if await answer:
                return
        raise Unavailable("The process died, or could not reach Postgres.")


async def _hear(process: asyncio.subprocess.Process, waiting: dict[str, asyncio.Future[bool]]) -> None:
    async for line in process.stdout:
        name, answered = json.loads(line)
        with suppress(asyncio.InvalidStateError):
            waiting.pop(name).set_result(answered)
    for answer in waiting.values():
        with suppress(asyncio.InvalidStateError):
            answer.set_result(False)


async def _serve() -> None:
    from benchmarks.chaos.team import team

    async def ask(name: str, order_id: str, cents: int) -> None:
        answered = False
        with suppress(Unavailable):
            answered = bool(await ledger.request("refund", {"order_id": order_id, "cents": cents}, request_id=name))
        print(json.dumps([name, answered]), flush=True)

    orders = asyncio.StreamReader()
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(orders), sys.stdin)
    async with Ledger(team) as ledger, asyncio.TaskGroup() as group:
        print("ready", flush=True)
        async for line in orders:
            group.create_task(ask(*json.loads(line)))


if __name__ == "__main__":
    asyncio.run(_serve())
