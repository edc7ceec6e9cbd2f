import asyncio

from benchmarks.chaos.storm import storm


async def test_a_short_storm_duplicates_and_loses_nothing():
    blows = ("kill", "postgres", "wipe")
    tallies = await asyncio.gather(
        storm(operations=45, gateway="keys", local=True, seed=1, seconds=200, blows=blows),
        storm(operations=45, gateway="ask", local=False, seed=2, seconds=200, blows=blows),
    )
    for tally in tallies:
        assert tally.ok, tally
        assert tally.refunds == 45
        assert tally.blows == dict.fromkeys(blows, 1)
        assert min(tally.through_conversations, tally.asked_twice, tally.behind_approvals, tally.dropped_replies) > 0
