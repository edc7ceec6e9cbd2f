"""Drive refunds through two workers while killing them, crashing Postgres and Temporal, and dropping replies."""

import argparse
import asyncio
import statistics
import sys
from pathlib import Path

from benchmarks.chaos.storm import BLOWS, LEDGER_BLOWS, Tally, storm

PICKUP_SECONDS = 15


def show(tally: Tally) -> None:
    print(
        f"{tally.orders:,} orders: {tally.through_conversations:,} through conversations (scripted model), "
        f"{tally.through_ledgers:,} through Ledgers, "
        f"{tally.asked_twice:,} asked for twice, {tally.behind_approvals:,} behind approvals\n"
        f"blows: {tally.blows}; calls made again after an error: {tally.asked_again:,}\n"
        f"gateway: {tally.posts:,} requests, {tally.dropped_replies:,} replies and {tally.dropped_requests:,} "
        f"requests dropped, {tally.refunds:,} refunds\n"
        f"ledger: {tally.states}"
    )
    for name in ("duplicated", "lost", "misrecorded", "unanswered"):
        found = getattr(tally, name)
        print(f"{name}: {len(found):,}", *found[:10])
    if tally.pickups:
        print(
            f"picked up after a kill: {len(tally.pickups):,} sends and conversations, median "
            f"{statistics.median(tally.pickups):.1f} s, longest {tally.pickups[-1]:.1f} s (limit {PICKUP_SECONDS} s)"
        )
    print(f"{'finished in' if tally.finished else 'NOT FINISHED after'} {tally.seconds:.0f} s")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chaos", description=__doc__)
    parser.add_argument("--operations", type=int, default=2_000, help="default: %(default)s")
    parser.add_argument(
        "--gateway",
        choices=["keys", "ask", "both"],
        default="both",
        help="one that honours idempotency keys, one that can only be asked, or (default) each in turn",
    )
    parser.add_argument("--local", action="store_true", help="use local activities")
    parser.add_argument(
        "--ledgers", type=int, default=0, choices=range(9), metavar="N", help="processes with a Ledger, to take most"
    )
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    parser.add_argument("--seconds", type=float, default=1_800, help="the limit for each gateway; default: %(default)s")
    parser.add_argument("--log", type=Path, help="keep what the workers print in this file")
    options = parser.parse_args()
    blows = BLOWS + LEDGER_BLOWS * bool(options.ledgers)
    if options.operations < len(blows):
        parser.error(f"--operations must be at least {len(blows)}, one for each blow")

    passed = True
    for gateway in ["keys", "ask"] if options.gateway == "both" else [options.gateway]:
        print(f"gateway={gateway} local={options.local} seed={options.seed}", flush=True)
        tally = asyncio.run(
            storm(
                operations=options.operations,
                gateway=gateway,
                local=options.local,
                seed=options.seed,
                seconds=options.seconds,
                blows=blows,
                ledgers=options.ledgers,
                log=options.log,
                say=lambda line: print(line, file=sys.stderr),
            )
        )
        show(tally)
        passed &= tally.ok and max(tally.pickups, default=0) <= PICKUP_SECONDS
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
