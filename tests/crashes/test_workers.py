"""Real worker processes. The scenes are mostly waiting, so they all play at once, each on its own stack."""

import asyncio
import os
import signal
import sys
from collections import Counter
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import temporalio.client

from benchmarks.chaos.storm import storm
from remit import connect, migrate
from remit.examples.shop.gateway import Gateway
from remit.local import Services
from remit.testing import ScriptedModel, eventually, open_stack
from tests.crashes.team import script

# One fixture plays every scene, which takes minutes on a busy machine.
pytestmark = pytest.mark.timeout(900)


@asynccontextmanager
async def worker(env, gateway):
    process = await asyncio.create_subprocess_exec(
        *(Path(sys.executable).with_name("remit"), "worker", "tests.crashes.team:team"),
        cwd=Path(__file__).parents[2],
        env=os.environ | env | {"GATEWAY_URL": gateway.url, "REMIT_POOL_SIZE": "4", "REMIT_SHUTDOWN_SECONDS": "60"},
        stderr=asyncio.subprocess.PIPE,
    )
    log = []

    async def follow():
        async for line in process.stderr:
            log.append(line.decode())

    following = asyncio.create_task(follow())
    try:
        with suppress(AssertionError):
            await eventually(lambda: following.done() or "worker_started" in "".join(log), seconds=120)
        assert "worker_started" in "".join(log), "".join(log)
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()
        await following


async def killed_before_the_provider_answered(services):
    """The gateway keeps no keys for `asked` and `blind`, so a second send would be a second refund."""

    async def scene(honours_keys, ways):
        async with open_stack(services) as stack, Gateway(honours_keys=honours_keys, delay=600) as gateway:
            stack.model.script = script
            gateway.fail_next("slow_answer", times=len(ways))
            async with worker(stack.env, gateway) as first:
                sending = [asyncio.create_task(stack.client.send("support", way, f"{way} {way}")) for way in ways]
                await eventually(lambda: len(gateway.refunds) == len(ways))
                first.kill()
            async with worker(stack.env, gateway):
                replies = await asyncio.gather(*sending)
            return {
                way: SimpleNamespace(
                    reply=reply,
                    refunds=sum(refund.order_id == way for refund in gateway.refunds),
                    states=[op.state for op in await stack.client.operations(key=f"refund:{way}")],
                )
                for way, reply in zip(ways, replies, strict=True)
            }

    with_keys, without = await asyncio.gather(scene(True, ["keyed"]), scene(False, ["asked", "blind"]))
    return with_keys | without


async def everything_restarts(_):
    async with Services() as services, Gateway(honours_keys=False) as gateway, ScriptedModel(script) as model:
        await migrate(services.database_url)
        env = {"DATABASE_URL": services.database_url, "TEMPORAL_ADDRESS": services.temporal_address}
        env |= {"OPENAI_BASE_URL": model.base_url, "OPENAI_API_KEY": "scripted", "REMIT_MODEL": "scripted"}

        @asynccontextmanager
        async def application():
            temporal = await temporalio.client.Client.connect(services.temporal_address)
            async with worker(env, gateway), connect(temporal=temporal, database_url=services.database_url) as client:
                yield client

        async with application() as client:
            first = await client.send("support", "c", "gated A")
        for server in (services.postgres, services.temporal):
            await server.stop(kill=True)
        await asyncio.gather(services.postgres.start(), services.temporal.start())
        async with application() as client:
            (waiting,) = await client.operations()
            early = gateway.posts
            await client.approve(waiting.id, by="finance", payload_hash=waiting.payload_hash)
            await eventually(lambda: client.operations(state="succeeded"))
            later = await client.send("support", "c", "Any news?")
            events = [event.type for event in (await client.audit(waiting.id)).events]
        shown = str(model.requests[-1].messages)
        return SimpleNamespace(first=first, early=early, posts=gateway.posts, later=later, events=events, shown=shown)


async def terminated_during_a_send(services):
    async with open_stack(services) as stack, Gateway(honours_keys=False, delay=600) as gateway:
        gateway.fail_next("slow_answer")
        async with worker(stack.env, gateway) as process:
            # Answered only when its `wait` is over, so from here on no activity holds the worker open.
            told = await stack.client.request("support", "blind", {"order_id": "A"})
            process.send_signal(signal.SIGTERM)
            leaving = asyncio.create_task(process.wait())
            left_early, _ = await asyncio.wait([leaving], timeout=3)
            await gateway.release()
            code = await leaving
        audit = await stack.client.audit(told.operation_id)
        return SimpleNamespace(told=told, left_early=left_early, code=code, audit=audit, posts=gateway.posts)


async def two_workers(services):
    async with open_stack(services) as stack, Gateway(honours_keys=False) as gateway:
        async with worker(stack.env, gateway) as one, worker(stack.env, gateway) as other:
            outcomes, orders = [], []

            async def both_have_sent():
                batch = [f"ORD-{len(orders) + n}" for n in range(5)]
                orders.extend(batch)
                asking = (stack.client.request("support", "blind", {"order_id": order}) for order in batch * 3)
                outcomes.extend(await asyncio.gather(*asking))
                return {outcome.result["pid"] for outcome in outcomes if outcome.result} == {one.pid, other.pid}

            await eventually(both_have_sent)

            async def all_done():
                return len(await stack.client.operations(state="succeeded")) == len(orders)

            await eventually(all_done)
        return SimpleNamespace(orders=orders, outcomes=outcomes, refunds=gateway.refunds)


BLOWS = ("kill", "postgres", "wipe")


async def short_storms(_):
    return await asyncio.gather(
        storm(operations=45, gateway="keys", local=True, seed=1, seconds=200, blows=(*BLOWS, "kill ledger"), ledgers=2),
        storm(operations=45, gateway="ask", local=False, seed=2, seconds=200, blows=BLOWS),
    )


@pytest.fixture(scope="module")
async def played(remit_services):
    scenes = (killed_before_the_provider_answered, everything_restarts, terminated_during_a_send, two_workers)
    tasks = {scene: asyncio.create_task(scene(remit_services)) for scene in (*scenes, short_storms)}
    await asyncio.wait(tasks.values())
    return lambda scene: tasks[scene].result()


@pytest.mark.parametrize(
    ("way", "state", "told"),
    [
        ("keyed", "succeeded", "succeeded"),
        ("asked", "reconciled_success", "succeeded"),
        ("blind", "unknown", "unknown"),
    ],
)
def test_a_worker_killed_after_the_provider_applied_leaves_one_refund(played, way, state, told):
    seen = played(killed_before_the_provider_answered)[way]
    assert (seen.refunds, seen.states) == (1, [state])
    assert (seen.reply.status, seen.reply.text) == ("answered", told)


def test_an_effect_that_waits_through_a_restart_of_everything_runs_once_when_approved(played):
    seen = played(everything_restarts)
    assert (seen.first.text, seen.early, seen.posts) == ("awaiting_approval", 0, 1)
    assert seen.events == ["proposed", "approved", "started", "succeeded"]
    assert seen.later.status == "answered"
    assert "succeeded" in seen.shown


def test_sigterm_during_a_send_lets_it_finish_and_record(played):
    seen = played(terminated_during_a_send)
    assert (seen.told.status, seen.left_early, seen.code) == ("in_progress", set(), 0)
    assert (seen.audit.operation.state, seen.posts) == ("succeeded", 1)
    assert [attempt.outcome for attempt in seen.audit.attempts] == ["succeeded"]


def test_two_workers_on_one_queue_share_the_work_and_send_each_refund_once(played):
    seen = played(two_workers)
    assert Counter(refund.order_id for refund in seen.refunds) == Counter(seen.orders)
    assert sum(not outcome.duplicate for outcome in seen.outcomes) == len(seen.orders)


def test_a_short_storm_duplicates_and_loses_nothing(played):
    for tally in played(short_storms):
        assert tally.ok, str(tally)
        blows = [*BLOWS, *["kill ledger"] * bool(tally.through_ledgers)]
        assert (tally.refunds, tally.blows) == (45, dict.fromkeys(blows, 1))
        assert min(tally.through_conversations, tally.asked_twice, tally.behind_approvals, tally.dropped_replies) > 0
