"""Search for each planted fault in turn, in a process of its own that runs a copy of the package."""

import asyncio
import json
import shutil
import sys
import tempfile
from collections import Counter
from pathlib import Path

import remit
from benchmarks.simulation import scenario
from benchmarks.simulation.plants import PLANTS, Plant
from benchmarks.simulation.stage import open_stage

PACKAGE = Path(remit.__file__).parent
MUST_FIND = 14


def stale() -> list[str]:
    return [plant.fault for plant in PLANTS if plant.applied(PACKAGE) is None]


async def _search_with(plant: Plant, copy: Path, server_url: str, seeds: range) -> dict | None:
    path = copy / "remit" / plant.file
    original = path.read_text()
    path.write_text(plant.applied(copy / "remit"))
    try:
        pipe = asyncio.subprocess.PIPE
        child = await asyncio.create_subprocess_exec(sys.executable, "-m", __name__, cwd=copy, stdin=pipe, stdout=pipe)
        output, _ = await child.communicate(json.dumps([server_url, seeds.start, seeds.stop]).encode())
    finally:
        path.write_text(original)
    if child.returncode:
        raise RuntimeError(f"The search could not run with this planted: {plant.fault}")
    return json.loads(output.splitlines()[-1])


async def report(server_url: str, seeds: range) -> tuple[int, int]:
    """Prints a table. Returns how many were found, and the most scenarios that it took to find one."""
    found, longest = 0, 0
    print("| Rule | Planted fault | Scenarios | Found as |\n| --- | --- | --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder)
        for package in (PACKAGE, Path(__file__).parents[1]):
            shutil.copytree(package, copy / package.name)
        for plant in PLANTS:
            finding = await _search_with(plant, copy, server_url, seeds)
            count = finding["seed"] - seeds.start + 1 if finding else len(seeds)
            print(
                f"| {plant.rule} | {plant.fault} | {count} | {finding['what'] if finding else 'NOT FOUND'} |",
                flush=True,
            )
            if finding:
                found, longest = found + 1, max(longest, count)
    return found, longest


async def _first_finding(server_url: str, start: int, stop: int) -> dict | None:
    """A crash is not the oracle's finding, so the search goes on past it."""
    async with open_stage(server_url) as stage:
        for seed in range(start, stop):
            failure = await scenario.run(stage, seed, Counter(), [])
            if failure and not failure.crashed:
                return {"seed": seed, "what": failure.what}
    return None


if __name__ == "__main__":
    print(json.dumps(asyncio.run(_first_finding(*json.load(sys.stdin)))))
