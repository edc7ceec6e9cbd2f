import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest

from remit import Approval, BlockingLedger, Delivery, Ledger, Team, TryLater, effect
from remit.errors import InvalidInput, NotFound, Unavailable
from remit.ledger.store import queries
from remit.postgres.database import Database
from remit.testing import eventually
from tests.ledger.provider import Provider, approve, reaches

A = {"order_id": "A", "cents": 5}


async def test_work_waits_while_nothing_runs_and_any_ledger_or_worker_takes_it_over(stack):
    provider, url = Provider(TryLater()), stack.database_url
    team = Team(name="shop", effects=[provider.refund(approval=Approval(), wait=timedelta(0))])
    async with Ledger(team, database_url=url) as ledger:
        first, second = [
            await ledger.request("refund", {"order_id": order, "cents": 5}, request_id="r") for order in "AB"
        ]

    await approve(stack.client, first.operation_id)
    async with Database(url) as db:
        await db.execute("update remit.operations set due_at = due_at - interval '1 minute', woken_at = null")
        assert (await queries.overdue(db))["shop"] >= 1 and provider.calls == []
    async with Ledger(team, database_url=url):
        await reaches(stack.client, first.operation_id, "succeeded")
    await approve(stack.client, second.operation_id)
    async with stack.serve(team) as client:
        await reaches(client, second.operation_id, "succeeded")
        again = await client.request("shop", "refund", A, request_id="r")

    assert (again.operation_id, again.duplicate) == (first.operation_id, False) and provider.applied == [
        ("A", 5),
        ("B", 5),
    ]


async def test_a_blocking_ledger_serves_many_threads_inside_its_lifespan(stack):
    story = []

    @asynccontextmanager
    async def lifespan():
        yield story
        story.append("closed")

    @effect(key="pay:{n}")
    def pay(delivery: Delivery, n: int):
        """Pay."""
        delivery.deps.append(n)

    def main():
        team = Team(name="shop", effects=[pay], lifespan=lifespan)
        with BlockingLedger(team, database_url=stack.database_url) as ledger, ThreadPoolExecutor(8) as threads:
            made = list(threads.map(lambda _: ledger.request("pay", {"n": 1}), range(8)))
            assert "n" in ledger.request("pay", {"n": "many"}).reason and len(ledger.operations()) == 1
            with pytest.raises(NotFound, match="It has: pay"):
                ledger.request("refund", {})
        with pytest.raises(InvalidInput, match="not open"):
            ledger.request("pay", {"n": 2})
        with pytest.raises(Unavailable), BlockingLedger(team, database_url="postgresql://nobody@127.0.0.1:1/none"):
            pass
        return made

    made = await asyncio.to_thread(main)

    assert [each.status for each in made] == ["succeeded"] * 8 and story == [1, "closed"]


async def test_closing_a_blocking_ledger_lets_other_threads_hear_of_their_payments(stack):
    sending = threading.Event()

    @effect(key="pay:{n}")
    async def pay(n: int):
        """Pay."""
        sending.set()
        await eventually(lambda: ledger._thread is None)

    def main():
        with ThreadPoolExecutor() as threads, ledger:
            asking = threads.submit(ledger.request, "pay", {"n": 1})
            sending.wait()
        return asking.result().status

    ledger = BlockingLedger(Team(name="shop", effects=[pay]), database_url=stack.database_url)
    assert await asyncio.to_thread(main) == "succeeded"
