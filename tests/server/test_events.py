import asyncio
from collections import defaultdict

from remit import Reducer
from remit.ledger.store import feed, transitions
from remit.testing import eventually
from tests.server.shop import frames, site_of


async def take(response, count):
    stream = frames(response)
    return [await anext(stream) for _ in range(count)]


async def numbered(site):
    await eventually(lambda: site.db.value("select count(position) = count(*) from remit.events"))
    return await feed.head(site.db)


async def test_a_reader_resumes_where_it_left_off_even_on_another_server(site):
    op = await site.requested(cents=900)
    await site.reaches(op, "succeeded")
    async with site.open("GET", "/v1/events", "viewer") as response:
        first = await take(response, 2)
    resume = {"Last-Event-ID": first[-1]["id"]}
    async with site_of(site.stack) as other, other.open("GET", "/v1/events?after=0", "viewer", resume) as response:
        rest = await take(response, await numbered(site) - 2)
    assert [int(frame["id"]) for frame in first + rest] == list(range(1, await numbered(site) + 1))
    reducer = Reducer()
    for frame in first + rest:
        reducer.apply(frame["data"])
    assert reducer.view(op.id).state == "succeeded"


async def test_an_event_that_commits_after_a_later_one_is_not_skipped(site):
    early, late = await site.requested(), await site.requested()
    cursor = await numbered(site)
    async with site.db.transaction() as tx:
        await transitions.move(tx, early.id, "rejected", by="slow")
        await site.client.reject(late.id, by="quick")
        async with site.open("GET", f"/v1/events?after={cursor}", "viewer") as response:
            (seen,) = await take(response, 1)
    async with site.open("GET", "/v1/events", "viewer", {"Last-Event-ID": seen["id"]}) as response:
        (then,) = await take(response, 1)
    assert [(int(f["id"]) - cursor, f["data"]["actor"]) for f in (seen, then)] == [(1, "quick"), (2, "slow")]
    assert then["data"]["at"] < seen["data"]["at"]


async def test_racing_numberers_leave_no_gap_and_keep_each_operations_order(site, monkeypatch):
    monkeypatch.setattr(feed, "BATCH", 3)
    working = asyncio.gather(*(site.requested(cents=900) for _ in range(8)))

    async def race():
        while not working.done():
            await feed.number(site.db)
            await asyncio.sleep(0.005)

    await asyncio.gather(working, race(), race(), race())
    for op in working.result():
        await site.reaches(op, "succeeded")
    head = await numbered(site)
    async with site.open("GET", "/v1/events", "viewer") as response:
        seen = await take(response, head)
    assert [int(frame["id"]) for frame in seen] == list(range(1, head + 1))
    orders = defaultdict(list)
    for frame in seen:
        orders[frame["data"]["operation_id"]].append(frame["data"]["seq"])
    assert all(order == list(range(1, len(order) + 1)) for order in orders.values())


async def test_a_cursor_that_the_feed_never_gave_is_refused(site):
    for cursor, status in (("999999", 409), ("-1", 422), ("abc", 422), ("9" * 30, 422)):
        assert (await site.get("/v1/events", headers={"Last-Event-ID": cursor})).status == status
