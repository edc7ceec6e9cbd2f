"""A short run of `benchmarks.simulation`. Replay a failure with `python -m benchmarks.simulation --seed N`."""

from collections import Counter

from benchmarks.simulation import people, planting, scenario, workers
from benchmarks.simulation.plants import PLANTS
from benchmarks.simulation.stage import open_stage
from remit.ledger.states import TRANSITIONS

CLAIMED = {
    *filter(None, TRANSITIONS),
    *workers.FATES,
    *people.DEPLOYS,
    *("duplicate", "conflict", "refused", "queued", "old record", "backlog", "notice", "webhook"),
    *("approve", "reject", "edit", "expired", "cancel", "reopen", "careful ruling", "hasty ruling"),
    *("compensation", "compensated", "undoing", "shared ticket", "partial_decision"),
    *("inquiry", "replay", "sent afresh", "late done", "contradicted", "held", "restore"),
}


async def test_nobody_is_told_an_untruth_in_any_order_of_events(remit_services):
    seen = Counter()
    async with open_stage(remit_services.database_url) as stage:
        failure = await scenario.search(stage, range(60), seen)
    assert failure is None, "\n".join([f"Seed {failure.seed}", *failure.trace, failure.what])
    assert not CLAIMED - set(seen), "the search no longer reaches everything that it is meant to test"


async def test_a_seed_replays_exactly(remit_services):
    first, other, again = [], [], []
    async with open_stage(remit_services.database_url) as stage:
        for seed, trace in ((1, first), (2, other), (1, again)):
            await scenario.run(stage, seed, Counter(), trace)
    assert first == again != other


def test_every_plant_still_applies_and_every_rule_has_one():
    assert planting.stale() == []
    assert {plant.rule for plant in PLANTS} == set(range(1, 11))
