"""Search for a scenario in which the ledger tells someone something untrue. Exits with 1 if there is one."""

import argparse
import asyncio
import sys
from collections import Counter

from benchmarks.simulation import planting, scenario
from benchmarks.simulation.plants import PLANTS
from benchmarks.simulation.stage import open_stage
from remit.local.postgres import Postgres


async def _is_clean(server_url: str, seeds: range) -> bool:
    seen = Counter()
    async with open_stage(server_url) as stage:
        failure = await scenario.search(stage, seeds, seen)
    if failure:
        print(*failure.trace, failure.what, sep="\n")
        print(f"Replay it with: python -m benchmarks.simulation --seed {failure.seed}")
    else:
        print("Reached: " + ", ".join(f"{name} {count:,}" for name, count in sorted(seen.items())))
        print(f"{len(seeds):,} scenarios from seed {seeds.start}: every rule held.", flush=True)
    return failure is None


async def _replay(server_url: str, seed: int) -> bool:
    trace = []
    async with open_stage(server_url) as stage:
        failure = await scenario.run(stage, seed, Counter(), trace)
    print(*(failure.trace if failure else trace), failure.what if failure else "Every rule held.", sep="\n")
    return failure is None


async def _has_teeth(server_url: str, seeds: range) -> bool:
    if stale := planting.stale():
        print("These plants no longer apply. Update benchmarks/simulation/plants.py.", *stale, sep="\n  ")
        return False
    # On the same seeds, or a real fault could pass for a planted one.
    if not await _is_clean(server_url, seeds):
        return False
    found, longest = await planting.report(server_url, seeds)
    print(f"Random search found {found} of {len(PLANTS)} planted faults, each within {longest} scenarios.")
    return found >= planting.MUST_FIND


async def _run(options: argparse.Namespace) -> bool:
    async with Postgres() as server:
        if options.seed is not None:
            return await _replay(server.url, options.seed)
        seeds = range(options.start, options.start + options.scenarios)
        return await (_has_teeth if options.planted else _is_clean)(server.url, seeds)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.simulation", description=__doc__)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--seed", type=int, help="replay one scenario, and print its steps")
    mode.add_argument("--planted", action="store_true", help="plant faults one at a time, and search for each")
    parser.add_argument("--scenarios", type=int, help="how many seeds to try (200)")
    parser.add_argument("--start", type=int, help="the first of them (0)")
    options = parser.parse_args()
    if options.seed is not None and (options.scenarios, options.start) != (None, None):
        parser.error("--seed replays one scenario. Leave out --scenarios and --start.")
    if options.scenarios is not None and options.scenarios < 1:
        parser.error("--scenarios must be 1 or more.")
    options.scenarios, options.start = options.scenarios or 200, options.start or 0
    return 0 if asyncio.run(_run(options)) else 1


if __name__ == "__main__":
    sys.exit(main())
