"""One contender, in a process of its own. It reads batches as lines of JSON, and answers with their times.

It runs as a plain file, because the guard libraries' environment has no Remit, and release 0.1.0's has an old one.
"""

import asyncio
import json
import os
import sys
import time
from contextlib import asynccontextmanager

POOL = 10
sent = []


def pay(order_id: str, cents: int) -> dict:
    sent.append(order_id)
    return {"refunded": cents}


def remit_team():
    from remit import Team, effect

    @effect(key="refund:{order_id}")
    async def refund(order_id: str, cents: int) -> dict:
        """Refund an order."""
        return pay(order_id, cents)

    return Team(name=os.environ["TEAM"], effects=[refund])


@asynccontextmanager
async def ledger(url):
    from remit import Ledger

    async with Ledger(remit_team(), database_url=url) as opened:

        async def ask(arguments):
            return (await opened.request("refund", arguments, principal="C-1")).result

        yield ask


@asynccontextmanager
async def client(url):
    from temporalio.client import Client
    from temporalio.worker import Worker

    from remit import Plugin, connect

    team, temporal = remit_team(), await Client.connect(os.environ["TEMPORAL_ADDRESS"])
    worker = Worker(temporal, task_queue=team.task_queue, plugins=[Plugin(team, database_url=url)])
    async with worker, connect(temporal=temporal, database_url=url) as opened:

        async def ask(arguments):
            return (await opened.request(team.name, "refund", arguments, principal="C-1")).result

        yield ask


@asynccontextmanager
async def agent_ledger(url):
    from agent_ledger import EffectLedger, EffectLedgerOptions, ToolCall
    from agent_ledger.stores.postgres import SCHEMA_SQL, PostgresStore
    from psycopg_pool import AsyncConnectionPool

    async with AsyncConnectionPool(url, min_size=POOL, max_size=POOL, open=False) as pool:
        async with pool.connection() as connection:
            await connection.execute(SCHEMA_SQL)
        guard = EffectLedger(EffectLedgerOptions(store=PostgresStore(pool=pool)))

        async def ask(arguments):
            async def handler(_):
                return pay(**arguments)

            return await guard.run(ToolCall(workflow_id="shop", tool="refund", args=arguments), handler=handler)

        yield ask


@asynccontextmanager
async def exactly_once(url):
    """Its blocking form, and so one at a time: its async Postgres store fails under concurrent calls."""
    from exactly_once import Store, once

    guarded = once(Store.postgres(url), key=lambda order_id, cents: f"refund:{order_id}")(pay)

    async def ask(arguments):
        return guarded(**arguments)

    yield ask


async def batch(ask, orders: list[str], at_once: int) -> dict:
    waiting, latencies = iter(orders), []

    async def lane():
        for order in waiting:
            began = time.perf_counter()
            result = await ask({"order_id": order, "cents": 900})
            latencies.append(time.perf_counter() - began)
            if result != {"refunded": 900}:
                raise SystemExit(f"{order} was answered with {result!r}.")

    sent.clear()
    began = time.perf_counter()
    await asyncio.gather(*(lane() for _ in range(at_once)))
    return {"seconds": time.perf_counter() - began, "latencies": latencies, "sent": len(sent)}


async def main(name: str, url: str) -> None:
    # Temporal's native core writes its warnings to descriptor 1.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    if name in ("ledger", "client"):
        from remit import migrate

        await migrate(url)
    async with {each.__name__: each for each in (ledger, client, agent_ledger, exactly_once)}[name](url) as ask:
        while line := await asyncio.to_thread(sys.stdin.readline):
            print(json.dumps(await batch(ask, **json.loads(line))), file=answers)


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
