"""The drill's worker processes. Run as a program, it imports Remit once and forks a worker for each socket handed in.

A drill starts two workers for every fault point, and importing costs far more than the case does.
"""

import asyncio
import gc
import os
import signal
import socket
import sys
import threading
from collections import Counter
from contextlib import AsyncExitStack, suppress
from typing import NoReturn

import structlog
from temporalio.client import Client
from temporalio.worker import Worker

from remit import faults
from remit.agents.mounting import mounted
from remit.agents.rebuild import with_agents
from remit.agents.team import Roster
from remit.apps import load_teams
from remit.core.logs import describe
from remit.core.settings import MODEL_SETTINGS, Settings, environment
from remit.drill.answers import remember
from remit.drill.orders import News, Orders
from remit.errors import RemitError
from remit.ledger.effects import Effect
from remit.models import Endpoints
from remit.testing.stack import on_scripted_model
from remit.worker import HarnessPlugin

_WITHHELD = ("TEMPORAL_", "REMIT_WEBHOOK_", "REMIT_ENCRYPTION_", "OTEL_")


def _die() -> NoReturn:
    """SIGKILL, to the whole group so that nothing that the team started is left behind."""
    os.killpg(0, signal.SIGKILL)
    raise SystemExit


class _Line:
    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._passed: Counter[str] = Counter()
        with connection.makefile("rb") as incoming:
            self.orders = Orders.model_validate_json(incoming.readline())
        threading.Thread(target=self._die_on_hangup, daemon=True).start()

    def _die_on_hangup(self) -> None:
        with suppress(OSError):
            self._connection.recv(1)
        _die()

    def tell(self, news: News) -> None:
        self._connection.sendall(news.model_dump_json().encode() + b"\n")

    def passing(self, name: str) -> None:
        self._passed[name] += 1
        point = f"{name}#{self._passed[name]}"
        if point == self.orders.kill_at:
            self.tell(News(kind="killed", text=point))
            _die()
        about = structlog.contextvars.get_contextvars()
        self.tell(
            News(kind="point", text=point, operation=about.get("operation"), conversation=about.get("conversation"))
        )


def _isolate(orders: Orders) -> Settings:
    """Of the user's settings for Remit, only the model's get through: never a ledger, a Temporal or a webhook."""
    given = environment() | orders.env
    os.environ.update(orders.env)
    # Blank and not deleted, or `.env` would bring them back.
    os.environ.update({name: "" for name in given if name.startswith(_WITHHELD)})
    os.environ.update(
        DATABASE_URL=orders.database_url, TEMPORAL_ADDRESS=orders.temporal_address, TEMPORAL_NAMESPACE=orders.namespace
    )
    own = {"DATABASE_URL": orders.database_url, "REMIT_POOL_SIZE": str(orders.pool_size), "REMIT_LOG_LEVEL": "warning"}
    return Settings.load({name: given[name] for name in MODEL_SETTINGS if name in given} | own)


async def _serve(line: _Line) -> None:
    orders = line.orders
    settings = _isolate(orders)
    sys.path.extend(orders.path)
    faults.observers.append(line.passing)
    if orders.answers:
        remember(orders.answers, lambda: line.tell(News(kind="model_call")))
    temporal = await Client.connect(orders.temporal_address, namespace=orders.namespace)
    async with AsyncExitStack() as held:
        workers = []
        for declared in load_teams(orders.app):
            team = await mounted(with_agents(declared, on_scripted_model) if orders.scripted else declared, held)
            for write in Roster.of(team).writes.values():
                if isinstance(write, Effect) and orders.settles_after is not None:
                    write.settles_after = min(write.settles_after, orders.settles_after)
            workers.append(Worker(temporal, task_queue=team.task_queue, plugins=[HarnessPlugin(team, settings)]))
        line.tell(News(kind="ready"))
        await asyncio.gather(*(worker.run() for worker in workers))


def _work(descriptor: int) -> NoReturn:
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.set_inheritable(descriptor, False)
    try:
        line = _Line(socket.socket(fileno=descriptor))
        try:
            asyncio.run(_serve(line))
        except BaseException as error:
            line.tell(News(kind="failed", text=str(error) if isinstance(error, RemitError) else describe(error)))
    finally:
        _die()


def main() -> None:
    # No thread may outlive this, and Temporal's runtime must not start here: neither survives a fork.
    asyncio.run(Endpoints().warm())
    # Or each worker's first collection would walk, and so copy, every page that it shares with this process.
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    door = socket.socket(fileno=int(sys.argv[1]))
    while descriptors := socket.recv_fds(door, 1, 1)[1]:
        if os.fork() == 0:
            door.close()
            _work(descriptors[0])
        os.close(descriptors[0])


if __name__ == "__main__":
    main()
