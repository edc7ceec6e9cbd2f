"""Measure `Ledger` and `client.request` beside agent-ledger and exactly-once. Exits with 1 if a target is missed."""

import argparse
import asyncio
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from benchmarks.compare.environment import ROOT, install
from remit.local import Services
from remit.postgres.database import Database
from remit.postgres.url import with_database

HERE = Path(__file__).parent
GUARDS = ROOT / ".venv-guards"
RELEASE = "1a381b1"
AT_ONCE = 32
LEDGER, CLIENT, OLD_CLIENT, PEER = "`Ledger`", "`client.request`", "`client.request`, 0.1.0", "agent-ledger"


@dataclass(frozen=True)
class Entry:
    title: str
    function: str
    count: int
    """Effects in a batch, so that each takes a second or two."""
    python: str = sys.executable
    path: str = str(ROOT)


@asynccontextmanager
async def running(entry: Entry, services: Services) -> AsyncIterator[asyncio.subprocess.Process]:
    name = f"bench_{secrets.token_hex(4)}"
    async with Database(services.database_url, pool_size=1) as server:
        await server.administer(f"create database {name}")
    env = {"PATH": os.environ["PATH"], "PYTHONPATH": entry.path, "TEAM": name, "REMIT_LOG_LEVEL": "warning"}
    env |= {"TEMPORAL_ADDRESS": services.temporal_address, "REMIT_POOL_SIZE": "10"}
    command = (entry.python, HERE / "contender.py", entry.function, with_database(services.database_url, name))
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(*command, env=env, stdin=pipe, stdout=pipe, limit=2**24)
    try:
        yield process
    finally:
        if process.returncode is None:
            process.kill()
        await process.wait()


async def batch(process: asyncio.subprocess.Process, orders: list[str], at_once: int, *, sends: int) -> dict:
    """Between batches the process is stopped, so that its pollers cost the others nothing."""
    process.send_signal(signal.SIGCONT)
    process.stdin.write(json.dumps({"orders": orders, "at_once": at_once}).encode() + b"\n")
    if not (line := await process.stdout.readline()):
        raise SystemExit("A contender failed, so nothing was measured.")
    process.send_signal(signal.SIGSTOP)
    if (answer := json.loads(line))["sent"] != sends:
        raise SystemExit(f"A contender sent {answer['sent']} effects in place of {sends}.")
    return answer


async def one_round(process: asyncio.subprocess.Process, count: int) -> dict[str, float]:
    alone, together = ([secrets.token_hex(8) for _ in range(size)] for size in (count // 5, count))
    figures = {}
    for kind, sends in (("new", 1), ("duplicate", 0)):
        timed = await batch(process, alone, 1, sends=sends * len(alone))
        figures[f"{kind} p50"] = median(timed["latencies"]) * 1000
        figures[f"{kind} rate"] = count / (await batch(process, together, AT_ONCE, sends=sends * count))["seconds"]
    return figures


def released(folder: str) -> bool:
    """Unpack release 0.1.0, if this clone has its commit."""
    packed = subprocess.run(["git", "archive", RELEASE, "remit"], cwd=ROOT, capture_output=True)
    return not (packed.returncode or subprocess.run(["tar", "-x", "-C", folder], input=packed.stdout).returncode)


async def measure(entries: list[Entry], rounds: int) -> dict[str, list[dict[str, float]]]:
    figures = defaultdict(list)
    async with Services() as services, AsyncExitStack() as held:
        processes = {entry: await held.enter_async_context(running(entry, services)) for entry in entries}
        for entry, process in processes.items():
            await one_round(process, entry.count // 2)
        for number in range(rounds):
            for entry in entries[:: -1 if number % 2 else 1]:
                figures[entry.title].append(await one_round(processes[entry], entry.count))
    return figures


def report(figures: dict[str, list[dict[str, float]]]) -> bool:
    print(f"| | p50, ms | Effects/s, {AT_ONCE} at a time | Duplicate's p50, ms | Duplicates/s |\n" + "| --- " * 5 + "|")
    for title, rounds in figures.items():
        middle = {name: median(each[name] for each in rounds) for name in rounds[0]}
        print(f"| {title} |", *(f"{value:,.{1 if 'p50' in name else 0}f} |" for name, value in middle.items()))
    met = True
    print("\n| Ratio, within each round | Median | Range | Target | |\n" + "| --- " * 5 + "|")
    for ours, theirs, name, least, most in (
        (LEDGER, PEER, "new rate", 1.0, None),
        (LEDGER, PEER, "new p50", None, 1.0),
        (CLIENT, OLD_CLIENT, "new rate", 1.5, None),
    ):
        if ours in figures and theirs in figures:
            ratios = sorted(a[name] / b[name] for a, b in zip(figures[ours], figures[theirs], strict=True))
            good = median(ratios) >= least if least else median(ratios) <= most
            target = f"at least {least}" if least else f"at most {most}"
            spread = f"{median(ratios):.2f} | {ratios[0]:.2f} to {ratios[-1]:.2f}"
            print(f"| {ours} to {theirs}: {name} | {spread} | {target} | {'met' if good else 'MISSED'} |")
            met &= good
    return met


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.ledger", description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N", help="default: 5")
    parser.add_argument("--no-temporal", action="store_true", help="leave `client.request` out")
    options = parser.parse_args()
    python = str(install(GUARDS, HERE / "requirements.txt"))
    with tempfile.TemporaryDirectory() as old:
        entries = [
            Entry(LEDGER, "ledger", 1_000),
            Entry(PEER, "agent_ledger", 1_000, python),
            Entry("exactly-once", "exactly_once", 1_000, python),
        ]
        if not options.no_temporal:
            entries.append(Entry(CLIENT, "client", 100))
            if released(old):
                entries.append(Entry(OLD_CLIENT, "client", 100, path=old))
            else:
                print(f"Release 0.1.0 is left out: this clone lacks the commit {RELEASE}.", file=sys.stderr)
        return 0 if report(asyncio.run(measure(entries, options.rounds))) else 1


if __name__ == "__main__":
    sys.exit(main())
