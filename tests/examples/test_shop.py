import asyncio

import pytest

from remit.examples.shop import team_for
from remit.examples.shop.gateway import Gateway
from remit.testing import eventually

OWNER = "C-9931"


@pytest.fixture
async def gateway():
    async with Gateway() as served:
        yield served


@pytest.fixture
def team(stack, gateway):
    return team_for(database_url=stack.database_url, gateway_url=gateway.url)


@pytest.fixture
async def ask(stack, team):
    async with stack.serve(team) as client:
        yield lambda effect, principal=OWNER, **given: client.request("support", effect, given, principal=principal)


async def status_of(stack, key):
    return (await stack.client.operations(key=key))[-1].status


async def becomes(stack, key, status):
    async def reached():
        return await stack.client.operations(key=key) and await status_of(stack, key) == status

    await eventually(reached)


async def stock(team):
    return dict(await team.params.query("select sku, sum(change) from shop.stock_moves group by sku"))


async def test_only_the_owner_can_refund_and_any_spelling_is_the_same_refund(ask, gateway):
    stranger = await ask("refund", principal="C-1207", order_id="ORD-2041", cents=4200)
    missing = await ask("refund", order_id="ORD-404", cents=4200)
    assert (stranger.status, stranger.reason) == ("failed", missing.reason)
    assert "not signed in" in (await ask("refund", principal=None, order_id="ORD-2041", cents=4200)).reason

    first = await ask("refund", order_id="ORD-2041", cents=4200)
    again = await ask("refund", order_id=" #ord-2041", cents=4200)
    assert (first.status, first.duplicate, again.duplicate) == ("succeeded", False, True)
    assert gateway.posts == 1


async def test_refunds_racing_under_different_keys_never_exceed_what_was_paid(ask, gateway):
    outcomes = await asyncio.gather(
        ask("refund", order_id="ORD-2041", cents=2000),
        *(ask("refund_return", order_id="ORD-2041", return_id=f"R-{n}", cents=2000) for n in range(11)),
    )
    await eventually(lambda: len(gateway.refunds) >= 4)
    assert sum("cap" in (outcome.reason or "") for outcome in outcomes) == 8
    assert sum(refund.cents for refund in gateway.refunds) == 8000


async def test_a_large_refund_waits_for_a_person(stack, ask, gateway):
    assert (await ask("refund", order_id="ORD-2045", cents=24900)).status == "awaiting_approval"
    assert not gateway.posts
    (waiting,) = await stack.client.operations()
    await stack.client.approve(waiting.id, by="finance", payload_hash=waiting.payload_hash)
    await becomes(stack, "refund:ORD-2045", "succeeded")
    assert [refund.cents for refund in gateway.refunds] == [24900]


async def test_a_refund_hidden_behind_a_500_is_found_by_asking_the_gateway(stack, ask, gateway):
    gateway.fail_next("applied_then_500")
    await ask("refund", order_id="ORD-2041", cents=4200)
    await becomes(stack, "refund:ORD-2041", "succeeded")
    assert [op.state for op in await stack.client.operations()] == ["reconciled_success"]
    assert len(gateway.refunds) == 1


async def test_cancelling_twice_restocks_each_line_once(stack, ask, team):
    await ask("cancel_order", order_id="ORD-2044")
    await becomes(stack, "cancel:ORD-2044", "succeeded")
    assert (await ask("cancel_order", order_id="ord-2044")).duplicate
    assert await stock(team) == {"MUG": 2, "TEAPOT": 1}
    assert (await team.params.order(OWNER, "ORD-2044")).status == "cancelled"
    assert "shipped" in (await ask("cancel_order", order_id="ORD-2041")).reason


async def test_restocks_are_undone_when_the_parcel_leaves_first(stack, ask, team):
    await stack.client.pause(by="test", reason="so that the parcel leaves between the decision and its effects")
    asking = asyncio.create_task(ask("cancel_order", order_id="ORD-2044"))
    await becomes(stack, "cancel:ORD-2044", "in_progress")
    await team.params.query("update shop.orders set status = 'shipped' where id = 'ORD-2044'")
    await stack.client.resume(by="test", reason="it has left")
    await asking
    for key, status in [
        ("cancel:ORD-2044", "failed"),
        ("unstock:ORD-2044:MUG", "succeeded"),
        ("unstock:ORD-2044:TEAPOT", "succeeded"),
    ]:
        await becomes(stack, key, status)
    assert await stock(team) == {"MUG": 0, "TEAPOT": 0}
