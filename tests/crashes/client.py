"""A client that is killed at a commit of its own. As a program, it forks one for each line of JSON that it reads."""

import asyncio
import json
import os
import signal
import sys
from datetime import UTC, datetime

from remit import Confirm, Ledger, Pending, Team, effect, faults

AT = datetime(2026, 1, 1, tzinfo=UTC)
sent = []


@effect(key="refund:{order_id}", confirm=Confirm("Refund {order_id}?"))
async def refund(order_id: str):
    sent.append(order_id)
    return Pending(ref=f"re_{order_id}")


team = Team(name="shop", effects=[refund])


async def act(ledger, verb, order_id):
    if verb == "confirm":
        (op,) = await ledger.operations(key=f"refund:{order_id}")
        return await ledger.confirm(op.id, payload_hash=op.payload_hash, principal="C-1", agreed=True)
    if verb == "settle":
        return await ledger.settle(effect="refund", ref=f"re_{order_id}", happened=True, at=AT, event_id="evt_1")
    return await ledger.record("refund", {"order_id": order_id}, at=AT, by="ann", reason="By hand.", ref=order_id)


async def die_at(point, database_url, verb, order_id):
    async with Ledger(team, database_url=database_url, advance=False) as ledger:
        faults.observers.append(lambda name: name == point and os.kill(os.getpid(), signal.SIGKILL))
        await act(ledger, verb, order_id)


if __name__ == "__main__":
    for line in sys.stdin.readlines():
        if os.fork() == 0:
            asyncio.run(die_at(*json.loads(line)))
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
