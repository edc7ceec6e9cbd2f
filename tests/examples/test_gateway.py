import asyncio
import sys

import aiohttp
import pytest

from remit.errors import InvalidInput
from remit.examples.shop.gateway import Gateway


@pytest.fixture
async def gateway():
    async with Gateway(delay=60) as running:
        yield running


async def call(method, url, **options):
    async with aiohttp.request(method, url, **options) as response:
        return response.status, await response.json(content_type=None), response.headers


async def post(url, key="k", **body):
    body = {"order_id": "ORD-1", "cents": 500, **body}
    return await call("POST", f"{url}/refunds", json=body, headers={"Idempotency-Key": key})


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.005)


async def test_the_first_result_is_replayed(gateway):
    first, second = await post(gateway.url), await post(gateway.url)
    assert first[:2] == second[:2]
    assert "Idempotent-Replayed" in second[2] and "Idempotent-Replayed" not in first[2]
    assert [(r.order_id, r.cents, r.key) for r in gateway.refunds] == [("ORD-1", 500, "k")]


async def test_changed_parameters_are_an_idempotency_error(gateway):
    await post(gateway.url)
    status, body, _ = await post(gateway.url, cents=501)
    assert (status, body["error"]["type"], len(gateway.refunds)) == (400, "idempotency_error", 1)


async def test_a_key_in_use_gives_409_and_the_abandoned_request_still_lands(gateway):
    gateway.fail_next("slow_to_apply")
    first = asyncio.create_task(post(gateway.url))
    await until(lambda: gateway.posts)
    first.cancel()
    assert (await post(gateway.url))[0] == 409
    assert not gateway.refunds
    await gateway.release()
    await until(lambda: gateway.refunds)
    assert (await post(gateway.url))[1]["id"] == "re_1"


async def test_a_slow_answer_comes_after_the_refund(gateway):
    gateway.fail_next("slow_answer")
    first = asyncio.create_task(post(gateway.url))
    await until(lambda: gateway.refunds)
    assert not first.done()
    await gateway.release()
    assert (await first)[0] == 200


@pytest.mark.parametrize(("fault", "applied"), [("applied_then_dropped", 1), ("dropped_before_applied", 0)])
async def test_a_dropped_request_can_be_repeated_safely(gateway, fault, applied):
    gateway.fail_next(fault)
    with pytest.raises(aiohttp.ClientConnectionError):
        await post(gateway.url)
    assert len(gateway.refunds) == applied
    assert ((await post(gateway.url))[0], len(gateway.refunds)) == (200, 1)


@pytest.mark.parametrize(
    ("fault", "statuses", "applied"),
    [
        ("applied_then_500", [500, 500], 1),
        ("500_before_applied", [500, 500], 0),
        ("declined", [402, 402], 0),
        ("rate_limited", [429, 200], 1),
    ],
)
async def test_errors_are_replayed_except_a_rate_limit(gateway, fault, statuses, applied):
    gateway.fail_next(fault)
    assert [(await post(gateway.url))[0] for _ in range(2)] == statuses
    assert len(gateway.refunds) == applied


async def test_a_forgotten_key_refunds_twice(gateway):
    await post(gateway.url)
    gateway.fail_next("forgotten_key")
    await post(gateway.url)
    assert [refund.key for refund in gateway.refunds] == ["k", "k"]


@pytest.mark.parametrize(("fault", "end"), [("pending_then_succeeds", "succeeded"), ("pending_then_fails", "failed")])
async def test_a_pending_refund_settles_but_its_replay_stays_pending(gateway, fault, end):
    gateway.fail_next(fault)
    await post(gateway.url)
    await call("POST", f"{gateway.url}/release")
    assert (await post(gateway.url))[1]["status"] == "pending"
    assert (await call("GET", f"{gateway.url}/refunds"))[1]["data"][0]["status"] == end
    assert len(gateway.refunds) == (end == "succeeded")


async def test_refunds_are_found_by_order_and_reference(gateway):
    for key, order, reference in [("a", "ORD-1", "x"), ("b", "ORD-1", "y"), ("c", "ORD-2", "y")]:
        await post(gateway.url, key, order_id=order, reference=reference)
    _, found, _ = await call("GET", f"{gateway.url}/refunds?order_id=ORD-1&reference=y")
    assert [refund["key"] for refund in found["data"]] == ["b"]


async def test_a_seed_gives_the_same_faults_in_python_and_over_http(gateway):
    gateway.fail_at_rates({"declined": 0.5}, seed=7)
    first = [(await post(gateway.url, f"a{n}"))[0] for n in range(12)]
    await call("POST", f"{gateway.url}/faults", json={"rates": {"declined": 0.5}, "seed": 7})
    assert [(await post(gateway.url, f"b{n}"))[0] for n in range(12)] == first
    assert set(first) == {200, 402}
    await call("POST", f"{gateway.url}/faults", json={"next": ["declined"]})
    await call("DELETE", f"{gateway.url}/faults")
    assert (await post(gateway.url))[0] == 200


async def test_bad_requests_and_switches_are_refused(gateway):
    assert (await post(gateway.url, cents=-1))[0] == 400
    assert (await call("POST", f"{gateway.url}/faults", data="{"))[0] == 400
    with pytest.raises(InvalidInput, match="applied_then_dropped"):
        gateway.fail_next("explode")
    with pytest.raises(InvalidInput, match="add up"):
        gateway.fail_at_rates({"declined": 0.6, "rate_limited": 0.6})


async def test_the_command_listens_on_loopback_and_can_ignore_keys():
    command = [sys.executable, "-m", "remit.examples.shop.gateway", "--ignore-keys"]
    process = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    try:
        url = (await process.stdout.readline()).decode().split()[-1]
        assert url.startswith("http://127.0.0.1:")
        assert [(await post(url))[1]["id"] for _ in range(2)] == ["re_1", "re_2"]
    finally:
        process.terminate()
        await process.wait()
