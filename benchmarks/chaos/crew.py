"""Two worker processes, and how long the work of a killed one lies untouched."""

import asyncio
import time
from contextlib import suppress

from remit.drill.orders import News, Orders
from remit.drill.processes import Process, Processes


class Crew:
    def __init__(self, processes: Processes, orders: Orders) -> None:
        self._processes, self._orders = processes, orders
        self._workers: dict[int, Process] = {}
        self._holder: dict[str, int] = {}
        """The worker that last moved each send in flight and each unanswered conversation."""
        self._answered: set[str] = set()
        self._orphans: dict[str, float] = {}
        self._sending = [asyncio.Event(), asyncio.Event()]
        self.pickups: list[float] = []

    async def start(self, seat: int) -> None:
        self._workers[seat] = await self._processes.start(self._orders, lambda news: self._hear(seat, news))
        await self._workers[seat].ready()

    async def watch(self) -> None:
        """Raises if a worker dies by itself, which would otherwise pass for a slow recovery."""
        while True:
            for worker in list(self._workers.values()):
                worker.check()
            await asyncio.sleep(0.5)

    async def stop(self) -> None:
        for worker in self._workers.values():
            await worker.kill()

    async def kill(self, seat: int) -> None:
        """Kill it as it sends, start another, and return once all that it held has moved on."""
        self._sending[seat].clear()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._sending[seat].wait(), 2)
        died = time.monotonic()
        await self._workers[seat].kill()
        self._orphans = {work: died for work, holder in self._holder.items() if holder == seat}
        await self.start(seat)
        while self._orphans:
            await asyncio.sleep(0.1)

    def answered(self, conversation: str) -> None:
        self._answered.add(conversation)
        self._moved(conversation, None)

    def _hear(self, seat: int, news: News) -> None:
        if news.point_name == "send.before":
            self._sending[seat].set()
        if news.operation:
            self._moved(news.operation, seat if news.point_name.startswith("send.") else None)
        if news.conversation and news.conversation not in self._answered:
            self._moved(news.conversation, seat)

    def _moved(self, work: str, holder: int | None) -> None:
        if (died := self._orphans.pop(work, None)) is not None:
            self.pickups.append(time.monotonic() - died)
        if holder is None:
            self._holder.pop(work, None)
        else:
            self._holder[work] = holder
