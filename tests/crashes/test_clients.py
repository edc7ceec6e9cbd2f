"""The commits that a client makes, which a drill's worker never reaches. Each order is named for its fault point."""

import json
import signal
import sys
from collections import Counter
from pathlib import Path

from remit import Ledger
from remit.local.scratch import new_ledger
from remit.testing import eventually
from tests.cli.commands import remit
from tests.crashes.client import act, sent, team

VERBS = {"confirm": "confirm", "hear": "settle", "apply": "settle", "outside": "record"}
POINTS = {f"{name}.{side}_commit": verb for name, verb in VERBS.items() for side in ("before", "after")}
SETTLED = [point for point, verb in POINTS.items() if verb == "settle"]


async def standing(ledger):
    found = await ledger.operations()
    assert len({op.key for op in found}) == len(found)
    return {op.payload["order_id"]: "pending" if op.pending else op.status for op in found}


async def reaches(ledger, wanted):
    async def there():
        return (await standing(ledger)).items() >= wanted.items()

    await eventually(there)


async def test_a_client_killed_at_any_commit_loses_nothing_committed_and_may_ask_again(remit_services):
    async with new_ledger(remit_services) as url:
        async with Ledger(team, database_url=url) as ledger:
            for point, verb in POINTS.items():
                if verb != "record":
                    await ledger.request("refund", {"order_id": point}, principal="C-1")
                if verb == "settle":
                    await act(ledger, "confirm", point)
            await reaches(ledger, dict.fromkeys(SETTLED, "pending"))

        lines = "".join(f"{json.dumps([point, url, verb, point])}\n" for point, verb in POINTS.items())
        root = Path(__file__).parents[2]
        ran = await remit("-m", "tests.crashes.client", program=sys.executable, given=lines, cwd=root)
        assert ran.out.split() == [str(-signal.SIGKILL)] * len(POINTS), ran.err

        async with Ledger(team, database_url=url) as ledger:
            # With nobody asking again, what was committed is carried through, and the rest has left no trace.
            unaided = dict.fromkeys([*SETTLED, "outside.after_commit"], "succeeded") | {
                "confirm.before_commit": "awaiting_confirmation",
                "confirm.after_commit": "pending",
                "hear.before_commit": "pending",
            }
            await reaches(ledger, unaided)
            assert await standing(ledger) == unaided

            again = {point: await act(ledger, verb, point) for point, verb in POINTS.items()}
            await reaches(ledger, {p: "pending" if verb == "confirm" else "succeeded" for p, verb in POINTS.items()})
            assert [again[f"outside.{side}_commit"].duplicate for side in ("before", "after")] == [False, True]
            assert not any(op.contradicted for op in await ledger.operations())
    assert Counter(sent) == Counter(point for point, verb in POINTS.items() if verb != "record")
