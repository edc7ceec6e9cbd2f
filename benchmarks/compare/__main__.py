"""Run the overcharge workload on Remit and its peers. Prints Markdown tables, then one line of JSON."""

import argparse
import asyncio
import json
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from benchmarks.compare import environment, report
from benchmarks.compare.roster import ROSTER, Entry
from benchmarks.compare.schedule import FULL, QUICK, Plan, Result, Schedule
from benchmarks.compare.stage import open_stage
from remit.errors import RemitError


def _named(names: str) -> list[Entry]:
    wanted = {name.strip() for name in names.split(",")}
    known = [entry.name for entry in ROSTER]
    if unknown := sorted(wanted.difference(known)):
        raise argparse.ArgumentTypeError(f"there is no contender {unknown[0]!r}; choose from {', '.join(known)}")
    return [entry for entry in ROSTER if entry.name in wanted]


async def _measure(entries: Sequence[Entry], plan: Plan, logs: Path, began: float, *, whole: bool) -> list[Result]:
    async with open_stage(logs) as stage:
        schedule = Schedule(stage, entries, plan, began)
        return await (schedule.run() if whole else schedule.start())


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.compare", description=__doc__)
    parser.add_argument("--quick", action="store_true", help="shorter rounds, fewer variants, and no 200-turn run")
    parser.add_argument("--characters", action="store_true", help="only count the characters sent to the model")
    parser.add_argument("--only", type=_named, metavar="A,B", help=f"some of: {', '.join(e.name for e in ROSTER)}")
    options = parser.parse_args()
    entries = options.only or [entry for entry in ROSTER if entry.quick or not options.quick]
    plan = QUICK if options.quick else FULL

    began = time.monotonic()
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))
    logs = Path(tempfile.mkdtemp(prefix="remit-compare-"))
    try:
        if any(entry.peer for entry in entries):
            environment.install()
        results = asyncio.run(_measure(entries, plan, logs, began, whole=not options.characters))
    except subprocess.CalledProcessError:
        sys.exit(f"The peers could not be installed. Fix the error above, or change {environment.REQUIREMENTS}.")
    except RemitError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(f"Interrupted. The contenders' logs are in {logs}.")

    failed = any(result.failed for result in results)
    if failed:
        print(f"The contenders' logs are in {logs}.", file=sys.stderr)
    else:
        shutil.rmtree(logs)
    tables = report.characters(results) if options.characters else report.markdown(results, plan)
    print(tables, json.dumps(report.summary(results)), sep="\n\n")
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
