"""One user's program, which must mean the same to release 0.1.0 and to this one. Run, it fills a ledger and exits."""

import asyncio
import json
import os
from datetime import date, datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, SecretStr
from temporalio.client import Client
from temporalio.worker import Worker

import remit
from remit import Agent, Approval, Cap, Delivery, Refused, Run, Team, TryLater, decision, effect, flow, tool
from remit.testing import eventually

Dollars = Annotated[int, AfterValidator(lambda dollars: dollars * 100)]
DAY = timedelta(days=1)


def is_old():
    return "OLD_RELEASE" in os.environ


def send(delivery, what=None):
    with Path(os.environ["PROVIDER_LOG"]).open("a") as log:
        print(json.dumps([delivery.key, delivery.idempotency_key, what]), file=log)


class Line(BaseModel):
    sku: str
    note: str = ""


class Account(BaseModel):
    iban: SecretStr


@effect(key="fee:{day:%Y-%m}", caps=[Cap(per="fees:{day:%Y}", limit=2)])
async def fee(delivery: Delivery, day: date):
    send(delivery)


@effect(key="book:{at}:{size}:{line}")
async def book(delivery: Delivery, at: datetime, size: float, line: Line, price: Decimal, tags: set[int]):
    send(delivery)


@effect(key="unbook:{at}", compensates="book:{at}:{size}:{line}")
async def unbook(delivery: Delivery, at: datetime, size: float, line: Line):
    send(delivery)


@effect(key=lambda args: f"tip:{args.amount}")
async def tip(delivery: Delivery, amount: Dollars):
    send(delivery)


tip.prepare(lambda amount: {})


@effect(key="pay:{name}", approval=Approval(), caps=[Cap(per="paid", amount="amount", limit=10_000, window=DAY)])
async def pay(delivery: Delivery, name: str, amount: Dollars):
    send(delivery, amount)


@effect(key="payout:{name}", approval=Approval(), wait=timedelta(0))
async def payout(delivery: Delivery, name: str, account: Account):
    send(delivery, account.iban.get_secret_value())


@effect(key="step:{name}", idempotent_for=DAY, wait=timedelta(seconds=1))
async def step(delivery: Delivery, name: str):
    if name == "never" or (is_old() and name == "refused"):
        raise Refused("Not today.")
    if is_old() and name == "later":
        raise TryLater(after=timedelta(hours=1))
    send(delivery)
    if is_old() and name == "unanswered":
        raise TimeoutError


@decision(key="trip:{names}", caps=[Cap(per="trips:{names}", limit=1)], wait=DAY)
def trip(names: str):
    return [step.ticket(name) for name in names.split()]


@effect(key="untrip:{names}", compensates="trip:{names}")
async def untrip(delivery: Delivery, names: str):
    send(delivery)


@effect(key="credit:{size}", approval=Approval(unless=lambda args: args.note != "check"), ignore=["note"])
async def credit(delivery: Delivery, size: float, note: str = ""):
    send(delivery)


@decision(key="order:{name}", approval=Approval())
def order(name: str):
    return [step.ticket(name).compensated_by(credit.ticket(20.0)), step.ticket("never")]


@tool(timeout=DAY)
async def stock() -> int:
    """Under the old release it never answers, which leaves its caller's workflow open."""
    if is_old():
        Path(os.environ["PROVIDER_LOG"]).with_name(f"waiting-{id(asyncio.current_task())}").touch()
        await asyncio.Event().wait()
    return 3


@flow(uses=[fee, stock])
async def close_month(run: Run, day: str) -> list:
    """Charge the fee on both sides of the upgrade."""
    before = await run.effect(fee, {"day": day})
    await run.tool(stock)
    after = await run.effect(fee, {"day": day})
    return [before.operation_id == after.operation_id, after.status]


team = Team(
    name="shop",
    orchestrator=Agent(name="desk", does="Helps.", does_not="Guess.", tools=[stock, step]),
    flows=[close_month],
    effects=[fee, book, unbook, tip, pay, payout, trip, untrip, credit, order],
)
BOOKING = {"at": "2026-03-01T11:00:00+01:00", "size": 2.0, "line": {"sku": "A"}}
DONE = [("fee", {"day": "2026-03-01"}), ("book", BOOKING | {"price": "9.50", "tags": [10, 9]}), ("tip", {"amount": 3})]
OPERATOR = {"by": "ann", "reason": "Checked."}


async def fill():
    await remit.migrate()
    temporal = await Client.connect(os.environ["TEMPORAL_ADDRESS"], namespace=os.environ["TEMPORAL_NAMESPACE"])
    worker = Worker(temporal, task_queue=team.task_queue, plugins=[remit.Plugin(team)])
    async with worker, remit.connect(temporal=temporal) as client:
        others = [
            ("pay", {"name": "waiting", "amount": 40}),
            ("payout", {"name": "masked", "account": {"iban": "DE89"}}),
            ("trip", {"names": "a refused"}),
            ("trip", {"names": "b c"}),
            ("untrip", {"names": "b c"}),
            ("credit", {"size": 2.0, "note": "check"}),
            ("order", {"name": "d"}),
        ]
        for name, arguments in [*DONE, *others]:
            await client.request("shop", name, arguments)
        await client.pause(**OPERATOR)
        await client.cancel_operation((await client.request("shop", "step", {"name": "x"})).operation_id, **OPERATOR)
        await client.resume(**OPERATOR)
        await client.request("shop", "step", {"name": "later"})
        first = await client.request("shop", "payout", {"name": "typo", "account": {"iban": "GB29"}})
        payload_hash = (await client.audit(first.operation_id)).operation.payload_hash
        await client.edit(first.operation_id, {"name": "edited"}, payload_hash=payload_hash, **OPERATOR)
        open_work = [
            asyncio.create_task(client.run("shop", "close_month", "2026-03-01", id="march")),
            asyncio.create_task(client.send("shop", "c-1", "Hello", message_id="m-1")),
        ]
        await eventually(lambda: len(list(Path(os.environ["PROVIDER_LOG"]).parent.glob("waiting-*"))) == 2)
        await client.request("shop", "step", {"name": "unanswered"})
        assert not any(work.done() for work in open_work)
        print(remit.__file__, flush=True)
        os._exit(0)


if __name__ == "__main__":
    asyncio.run(fill())
