"""One run: the orders in rounds, a blow in the middle of each, and then the count."""

import asyncio
import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import temporalio.client

from benchmarks.chaos.crew import Crew
from benchmarks.chaos.ledgers import Ledgers
from benchmarks.chaos.load import Callers, Order, plan
from benchmarks.chaos.team import NEEDS_APPROVAL, script
from remit import Client, Operation, connect, migrate
from remit.drill.orders import Orders
from remit.drill.processes import open_processes
from remit.errors import Unavailable
from remit.examples.shop.gateway import Gateway
from remit.local import Services
from remit.testing import ScriptedModel

BLOWS = ("kill",) * 4 + ("postgres",) * 2 + ("temporal", "wipe")
LEDGER_BLOWS = ("kill ledger",) * 6
_AT_ONCE, _AT_ONCE_A_LEDGER = 24, 32
_RATES = {"applied_then_dropped": 0.05, "dropped_before_applied": 0.005, "slow_answer": 0.2}


@dataclass(frozen=True, kw_only=True)
class Tally:
    orders: int
    through_conversations: int
    through_ledgers: int
    asked_twice: int
    behind_approvals: int
    blows: dict[str, int]
    posts: int
    dropped_replies: int
    dropped_requests: int
    asked_again: int
    refunds: int
    duplicated: list[str]
    lost: list[str]
    misrecorded: list[str]
    """Refunded, but not the amount asked for, or not on the ledger as exactly one success."""
    unanswered: list[str]
    states: dict[str, int]
    pickups: list[float]
    finished: bool
    seconds: float

    @property
    def ok(self) -> bool:
        return self.finished and not (self.duplicated or self.lost or self.misrecorded or self.unanswered)


async def storm(
    *,
    operations: int,
    gateway: str,
    local: bool,
    seed: int,
    seconds: float,
    blows: Sequence[str] = BLOWS,
    ledgers: int = 0,
    log: Path | None = None,
    say: Callable[[str], None] = lambda _: None,
) -> Tally:
    """The seed fixes the orders, the blows and the gateway's faults. What each meets depends on timing."""
    chance, started = random.Random(seed), time.monotonic()
    orders, struck = plan(operations, chance, ledgers=bool(ledgers)), Counter[str]()
    async with AsyncExitStack() as held:
        folder = Path(held.enter_context(tempfile.TemporaryDirectory(prefix="remit-chaos-")))
        processes = await held.enter_async_context(open_processes(log or folder / "workers.log"))
        services = await held.enter_async_context(Services())
        provider = await held.enter_async_context(Gateway(honours_keys=gateway == "keys", delay=0.3))
        provider.fail_at_rates(_RATES, seed=seed)
        model = await held.enter_async_context(ScriptedModel(script, keep_requests=False))
        await migrate(services.database_url)
        temporal = await temporalio.client.Client.connect(services.temporal_address)
        client = await held.enter_async_context(connect(temporal=temporal, database_url=services.database_url))
        env = {"CHAOS_GATEWAY": gateway, "CHAOS_URL": provider.url, "CHAOS_LOCAL": str(local)}
        env |= {"OPENAI_BASE_URL": model.base_url, "OPENAI_API_KEY": "scripted", "REMIT_MODEL": "scripted"}
        crew = Crew(
            processes,
            Orders(
                app="benchmarks.chaos.team:team",
                database_url=services.database_url,
                temporal_address=services.temporal_address,
                namespace="default",
                env=env,
                path=[str(Path(__file__).parents[2])],
                pool_size=10,
            ),
        )
        held.push_async_callback(crew.stop)
        embedded = Ledgers(ledgers, env | {"DATABASE_URL": services.database_url}, log or folder / "workers.log")
        held.push_async_callback(embedded.stop)
        await asyncio.gather(crew.start(0), crew.start(1), *map(embedded.start, range(ledgers)))
        callers, finished = Callers(client, embedded, crew.answered), False
        at_once = _AT_ONCE + _AT_ONCE_A_LEDGER * ledgers

        with suppress(TimeoutError):
            async with asyncio.timeout(seconds), asyncio.TaskGroup() as group:
                chores = [group.create_task(callers.approve_all()), group.create_task(crew.watch())]
                for number, blow in enumerate(chance.sample(blows, len(blows))):
                    batch = orders[number :: len(blows)]
                    due = asyncio.Event()
                    strike_at = int(len(batch) * chance.uniform(0.3, 0.6))
                    asking = group.create_task(_ask(callers, batch, at_once, strike_at, due))
                    await due.wait()
                    await _strike(blow, services, crew, embedded, chance)
                    struck[blow] += 1
                    await asking
                    say(f"{time.monotonic() - started:4.0f} s  {blow:9} {len(provider.refunds):,} refunds so far")
                while await _unsettled(client):
                    await asyncio.sleep(0.5)
                for chore in chores:
                    chore.cancel()
                finished = True

        await services.postgres.start()
        ledger = await _ledger(client)
        paid = Counter(refund.order_id for refund in provider.refunds)
        amounts = {refund.order_id: refund.cents for refund in provider.refunds}
        done = Counter(op.payload["order_id"] for op in ledger if op.status == "succeeded")
        return Tally(
            orders=len(orders),
            through_conversations=sum("conversation" in order.routes for order in orders),
            through_ledgers=sum("ledger" in order.routes for order in orders),
            asked_twice=sum(len(order.routes) > 1 for order in orders),
            behind_approvals=sum(order.cents >= NEEDS_APPROVAL for order in orders),
            blows=dict(struck),
            posts=provider.posts,
            dropped_replies=provider.faults["applied_then_dropped"],
            dropped_requests=provider.faults["dropped_before_applied"],
            asked_again=callers.asked_again,
            refunds=paid.total(),
            duplicated=[order_id for order_id, times in paid.items() if times > 1],
            lost=[order.id for order in orders if not paid[order.id]],
            misrecorded=[o.id for o in orders if paid[o.id] and (amounts[o.id], done[o.id]) != (o.cents, 1)],
            unanswered=callers.unanswered,
            states=dict(Counter(op.state for op in ledger)),
            pickups=sorted(crew.pickups),
            finished=finished,
            seconds=time.monotonic() - started,
        )


async def _ask(callers: Callers, batch: list[Order], at_once: int, strike_at: int, due: asyncio.Event) -> None:
    waiting = iter(enumerate(batch))

    async def caller() -> None:
        for number, order in waiting:
            if number >= strike_at:
                due.set()
            await callers.ask(order)

    # Few enough that some of even a small batch are in the middle of their work when the blow falls.
    await asyncio.gather(*(caller() for _ in range(max(min(at_once, strike_at // 2), 1))))


async def _strike(blow: str, services: Services, crew: Crew, ledgers: Ledgers, chance: random.Random) -> None:
    if blow == "kill ledger":
        await ledgers.kill(seat := chance.randrange(len(ledgers)))
        return await ledgers.start(seat)
    if blow == "kill":
        return await crew.kill(chance.randrange(2))
    server = services.postgres if blow == "postgres" else services.temporal
    await server.stop(kill=True)
    if blow == "wipe":
        await services.temporal.wipe()
    await asyncio.sleep(chance.uniform(0.5, 2))
    return await server.start()


async def _unsettled(client: Client) -> bool:
    try:
        # Not by state: an operation could move between two such reads, and be missed by both.
        return any(op.status in ("awaiting_approval", "in_progress", "unknown") for op in await _ledger(client))
    except Unavailable:
        return True


async def _ledger(client: Client) -> list[Operation]:
    found = page = await client.operations(limit=10_000)
    while len(page) == 10_000:
        page = await client.operations(limit=10_000, after=page[-1].id)
        found = found + page
    return found
