"""Imports N refunds twice, then compares them with a provider's records that differ in 40 planted ways.

The worker and each command are processes of their own. The provider's statement reads a local file.
"""

import argparse
import asyncio
import csv
import json
import os
import random
import sys
import tempfile
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil

from remit import Delivery, Entry, Team, effect
from remit.testing import Stack, open_stack

PLANTED = 40
KINDS = ("not_at_provider", "not_in_ledger", "differs", "twice_at_provider")
SINCE, UNTIL = datetime(2025, 1, 1, tzinfo=UTC), datetime(2026, 1, 1, tzinfo=UTC)
MOST_RATIO, MOST_MEGABYTES, MOST_IMPORT_SECONDS = 1.2, 500, 300
"""The ratio is of time for each operation: ten times as many may take twelve times as long."""
REMIT = str(Path(sys.executable).with_name("remit"))
ROOT = Path(__file__).parent.parent

Line = tuple[str, str, int, str]


@effect(key="refund:{order_id}")
async def refund(delivery: Delivery, order_id: str, cents: int) -> None:
    """Refund an order."""
    raise AssertionError("Nothing is sent here.")


@refund.statement
async def refunds(since: datetime, until: datetime) -> AsyncIterator[Entry]:
    with open(os.environ["PROVIDER_FILE"], newline="") as file:
        for row in csv.DictReader(file):
            arguments = {"order_id": row["order_id"], "cents": int(row["cents"])}
            yield Entry(ref=row["ref"], arguments=arguments, at=datetime.fromisoformat(row["at"]))


team = Team(name="books", effects=[refund])


def planted(count: int) -> tuple[list[Line], list[Line], set[tuple[str, str]]]:
    """The ledger's rows, the provider's, and the findings that they should give."""
    chance = random.Random(count)
    step = (UNTIL - SINCE - timedelta(days=2)) / count
    ours = [
        (f"re_{n}", f"ORD-{n}", chance.randrange(100, 90_000), (SINCE + timedelta(days=1) + n * step).isoformat())
        for n in range(count)
    ]
    theirs, expected = {line[0]: line for line in ours}, set()
    for number, (ref, order, cents, at) in enumerate(chance.sample(ours, PLANTED)):
        kind = KINDS[number % len(KINDS)]
        if kind == "not_at_provider":
            del theirs[ref]
        elif kind == "differs":
            theirs[ref] = (ref, order, cents + 1, at)
        else:
            ref += "_again"
            theirs[ref] = (ref, f"{order}-B" if kind == "not_in_ledger" else order, cents, at)
        expected.add((kind, ref))
    return ours, chance.sample(list(theirs.values()), len(theirs)), expected


def save(path: Path, lines: list[Line]) -> str:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([("ref", "order_id", "cents", "at"), *lines])
    return str(path)


@dataclass(frozen=True)
class Ran:
    said: dict
    seconds: float
    megabytes: float
    """The most that the worker and the command held together."""


async def command(env: dict[str, str], worker: int, *arguments: str) -> Ran:
    began, peak = time.perf_counter(), 0
    process = await asyncio.create_subprocess_exec(REMIT, "ops", *arguments, "--json", env=env, stdout=-1)
    output = asyncio.create_task(process.communicate())
    while not (await asyncio.wait([output], timeout=0.1))[0]:
        try:
            peak = max(peak, sum(psutil.Process(pid).memory_info().rss for pid in (worker, process.pid)))
        except psutil.NoSuchProcess:
            continue
    return Ran(json.loads(output.result()[0]), time.perf_counter() - began, peak / 1e6)


async def measure(stack: Stack, count: int, folder: Path) -> dict:
    ours, theirs, expected = planted(count)
    history, export = save(folder / "history.csv", ours), save(folder / "export.csv", theirs)
    env = os.environ | stack.env | {"PROVIDER_FILE": export, "REMIT_LOG_LEVEL": "warning"}
    worker = await asyncio.create_subprocess_exec(REMIT, "worker", "benchmarks.books:team", env=env, cwd=ROOT, stdout=2)
    try:
        # It returns once the worker is up, so that its start is in no figure.
        await stack.client.compare("books", "refund", since=UNTIL, until=UNTIL + timedelta(days=1))
        first, second = [await command(env, worker.pid, "import", "books", "refund", history) for _ in range(2)]
        # Timed through the client: a command's own start would flatter the ratio.
        began = time.perf_counter()
        await stack.client.compare("books", "refund", since=SINCE, until=UNTIL)
        seconds = time.perf_counter() - began
        compare = ("compare", "books", "refund", "--since", SINCE.isoformat(), "--until", UNTIL.isoformat())
        by_statement, by_file = [await command(env, worker.pid, *compare, *more) for more in ((), ("--file", export))]
    finally:
        worker.terminate()
        await worker.wait()
    found = [[(each["kind"], each["ref"]) for each in ran.said["findings"]] for ran in (by_statement, by_file)]
    return {
        "operations": count,
        "import_seconds": round(first.seconds, 1),
        "imported": first.said["recorded"],
        "second_import_seconds": round(second.seconds, 1),
        "second_import_added": count - second.said["duplicate"],
        "compare_seconds": round(seconds, 2),
        "compare_megabytes": round(by_statement.megabytes),
        "compare_file_seconds": round(by_file.seconds, 1),
        "compare_file_megabytes": round(by_file.megabytes),
        "found": min(len(expected.intersection(each)) for each in found),
        "other_findings": max(len(each) - len(expected.intersection(each)) for each in found),
    }


def passed(size: dict) -> bool:
    exact = (size["imported"], size["second_import_added"], size["found"], size["other_findings"])
    return (
        exact == (size["operations"], 0, PLANTED, 0)
        and size["import_seconds"] < MOST_IMPORT_SECONDS
        and max(size["compare_megabytes"], size["compare_file_megabytes"]) < MOST_MEGABYTES
    )


async def main(counts: list[int]) -> bool:
    sizes = []
    for count in counts:
        with tempfile.TemporaryDirectory() as folder:
            async with open_stack() as stack:
                sizes.append(await measure(stack, count, Path(folder)))
        print(json.dumps(sizes[-1]), flush=True)
    ratio = sizes[-1]["compare_seconds"] / sizes[0]["compare_seconds"]
    good = all(map(passed, sizes)) and ratio <= MOST_RATIO * counts[-1] / counts[0]
    print(json.dumps({"compare_ratio": round(ratio, 1), "passed": good}))
    return good


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("operations", nargs="*", type=int, default=[10_000, 100_000], help="the sizes to run")
    wanted = sorted(parser.parse_args().operations)
    if wanted[0] < PLANTED:
        parser.error(f"Give at least {PLANTED} operations.")
    sys.exit(not asyncio.run(main(wanted)))
