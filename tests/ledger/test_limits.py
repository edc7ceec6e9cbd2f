import asyncio
from datetime import timedelta

import pytest

from remit import Rate, effect
from remit.errors import InvalidInput
from remit.testing import eventually
from tests.ledger.provider import DAY, MOMENT, Provider


async def test_concurrency_holds_across_processes_and_waiting_for_a_slot_is_no_attempt(open_ledger, ops):
    inside, seen, full = set(), [], asyncio.Event()

    @effect(key="pay:{n}", concurrency=3, wait=timedelta(0))
    async def pay(n: int):
        """Pay."""
        inside.add(n)
        seen.append(len(inside))
        await full.wait()
        await asyncio.sleep(0)
        inside.discard(n)

    ledgers = [await open_ledger(pay, Provider().refund()) for _ in range(2)]
    await asyncio.gather(*(ledgers[n % 2].request("pay", {"n": n}) for n in range(20)))
    await eventually(lambda: len(inside) == 3)
    assert (await ledgers[0].request("refund", {"order_id": "A", "cents": 1})).status == "succeeded"
    full.set()

    async def all_done():
        return len(found := await ops.operations(effect="pay", state="succeeded")) == 20 and found

    assert {len((await ops.audit(op.id)).attempts) for op in await eventually(all_done)} == {1}
    assert max(seen) == 3


async def test_a_call_that_has_timed_out_keeps_its_slot_until_it_ends(open_ledger, ops):
    provider = Provider(slow := asyncio.Event())
    ledger = await open_ledger(provider.refund(concurrency=1, timeout=MOMENT * 5, wait=MOMENT * 15))

    first = await ledger.request("refund", {"order_id": "A", "cents": 1})
    second = await ledger.request("refund", {"order_id": "B", "cents": 1})
    assert (first.status, second.status, len(provider.calls)) == ("unknown", "in_progress", 1)
    slow.set()

    await eventually(lambda: len(provider.applied) == 2)


async def test_a_rate_spaces_the_attempts_on_record(open_ledger, ops):
    per = MOMENT * 3
    ledgers = [await open_ledger(Provider().refund(rate=Rate(2, per=per), wait=DAY)) for _ in range(2)]

    made = await asyncio.gather(*(ledgers[n % 2].request("refund", {"order_id": str(n), "cents": 1}) for n in range(6)))

    # An attempt's start is read before its slot is taken, and its end after.
    attempts = sorted([(await ops.audit(each.operation_id)).attempts[0] for each in made], key=lambda a: a.ended_at)
    for n in (2, 4):
        assert attempts[n].ended_at - min(each.started_at for each in attempts) >= per * n / 2


async def test_a_rate_counts_from_the_send_however_long_before_send_took(open_ledger, ops):
    per, looking, go = MOMENT * 3, [], asyncio.Event()
    refund = Provider().refund(rate=Rate(1, per=per), wait=DAY)

    @refund.before_send
    async def stalls(order_id: str, cents: int, note: str):
        looking.append(order_id)
        await go.wait()

    ledger = await open_ledger(refund)
    asking = asyncio.gather(*(ledger.request("refund", {"order_id": order, "cents": 1}) for order in "ABC"))
    await eventually(lambda: len(looking) == 3)
    go.set()

    attempts = [(await ops.audit(each.operation_id)).attempts[0] for each in await asking]
    assert max(each.ended_at for each in attempts) - min(each.started_at for each in attempts) >= 2 * per


@pytest.mark.parametrize("option", [{"concurrency": 0}, {"rate": 25}, {"repeat_after": 60}, {"pending_for": None}])
def test_a_wrong_limit_is_refused_at_declaration(option):
    with pytest.raises(InvalidInput, match=next(iter(option))):
        Provider().refund(**option)
