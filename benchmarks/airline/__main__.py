"""Play every recording, check it against the airline's own count and the cost sheet, and print the counts."""

import argparse
import asyncio
import sys
from collections import Counter
from pathlib import Path

from rich.console import Console
from rich.progress import Progress

from benchmarks.airline import recordings
from benchmarks.airline.playback import api_of, play
from benchmarks.airline.team import WRITES
from remit.core.apis import APIS
from remit.postgres.database import Database
from remit.reports import cost_sheet
from remit.testing import open_stack


async def main(chosen: list[recordings.Recording], sheet_file: Path | None, api: str) -> list[str]:
    async with open_stack() as stack, Database(stack.database_url) as db:
        with Progress(console=Console(stderr=True), transient=True) as progress:
            bar = progress.add_task("Playing", total=len(chosen))
            played = await play(stack, chosen, api=api, done=lambda: progress.advance(bar))
        sheet, server, rejected = await cost_sheet(db), stack.model.usage, stack.model.rejected
        through_the_api = sum(api_of(request) == api for request in stack.model.requests)
    each, totals = list(played.values()), sheet.totals
    turns, unfinished = sum(len(r.turns) for r in chosen), sum(r.unfinished for r in chosen)
    replies = sum(reply is not None for r in chosen for _, reply in r.exchanges)
    writes = sum(call["function"]["name"] in WRITES for r in chosen for call in r.calls)
    told = Counter(status for p in each for status in p.told.values())
    checks = [
        ("Conversations on the sheet", totals.conversations, len(chosen)),
        ("Replies equal to the recording", sum(p.replies for p in each), replies),
        ("Recorded model turns served", sum(p.turns for p in each), turns),
        ("Scripted closing turns", sum(p.closings for p in each), unfinished),
        ("Model calls on the sheet", totals.model_calls, turns + unfinished),
        (f"Requests through the {api} API", through_the_api, turns + unfinished),
        ("Input tokens, against the server's count", totals.input_tokens, server.input_tokens),
        ("Output tokens, against the server's count", totals.output_tokens, server.output_tokens),
        ("Requests that the server rejected", rejected, 0),
        ("Calls to a writing tool", told.total(), writes),
    ]
    if thrice := played.get("task0-trial3"):
        checks.append(("Task 0 trial 3: bookings", thrice.count("book_reservation"), 1))
    if twice := played.get("task4-trial3"):
        checks.append(("Task 4 trial 3: changes of flights", twice.count("update_reservation_flights"), 2))
        checks.append(("Task 4 trial 3: changes of baggage", twice.count("update_reservation_baggages"), 2))
    for name, found, wanted in checks:
        print(f"{name:<44}{found:>12,}" + ("" if found == wanted else f"   expected {wanted:,}"))
    print("Writes, as the model was told:", ", ".join(f"{count} {status}" for status, count in told.most_common()))
    stopped = {p.recording.name: n for p in each if (n := len(p.told) - len(p.carried_out) - p.refused)}
    print("Stopped by the ledger:", ", ".join(f"{count} in {name}" for name, count in stopped.items()) or "none")
    if calls := sheet.per_conversation.model_calls:
        print(f"Model calls per conversation: typical {calls.typical:g}, p90 {calls.p90:g}, worst {calls.worst:g}")
    print("Tokens are the scripted server's estimate, not those that GPT-4o was billed for.")
    if sheet_file:
        sheet_file.write_text(sheet.model_dump_json(indent=2), "utf-8")
    problems = [f"{p.recording.name}: {problem}" for p in each for problem in dict.fromkeys(p.problems)]
    return problems + [f"{name}: {found:,}, not {wanted:,}" for name, found, wanted in checks if found != wanted]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.airline", description=__doc__)
    parser.add_argument("--recordings", type=Path, default=recordings.DEFAULT, help="a JSON Lines file")
    parser.add_argument("--conversations", type=int, help="play only the first so many")
    parser.add_argument("--api", choices=APIS, default="chat", help="the API through which the model is asked")
    parser.add_argument("--sheet", type=Path, help="save the cost sheet here, as JSON")
    options = parser.parse_args()
    if not options.recordings.is_file():
        sys.exit(f"There is no file {options.recordings}. Name the recordings with --recordings; see docs/costs.md.")
    if options.conversations is not None and options.conversations < 1:
        parser.error("--conversations must be 1 or more")
    chosen = recordings.read(options.recordings)[: options.conversations]
    sys.exit("\n".join(asyncio.run(main(chosen, options.sheet, options.api))) or 0)
