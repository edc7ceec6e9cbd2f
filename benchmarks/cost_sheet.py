"""Time a cost sheet over 100,000 conversations against one over 10,000, in one run. The records are synthetic."""

import argparse
import asyncio
import statistics
import sys
import time

from remit.local import Services
from remit.postgres.database import Database
from remit.postgres.schema import scratch_database
from remit.reports import cost_sheet

_MOST = 13
"""Ten times the rows, with room for sorting's logarithm and for noise."""

# One message each: an orchestrator's two turns around a specialist's two to five. Every tenth asks for an approval.
_FILL = """
    set local session_replication_role = replica;
    create temporary table made on commit drop as
        select n, 'team' || n % 3 as team, 'team' || n % 3 || '/c' || n as id, 2 + n % 4 as turns,
               'specialist' || n % 5 as agent, now() - ({size} - n) * interval '10 seconds' as at
        from generate_series(1, {size}) n;
    insert into remit.conversations (id, team, name, kind, created_at) select id, team, 'c' || n, 'chat', at from made;
    insert into remit.messages (conversation, id, run_id, status, received_at, replied_at)
        select id, 'm', id || '/m', 'answered', at, at + (turns + n % 97 / 10.0) * interval '1 second' from made;
    insert into remit.runs (
            id, conversation, message_id, parent, call_id, agent, kind, briefing, turns, max_iterations, status,
            started_at)
        select r.id, m.id, 'm', r.parent, r.call_id, r.agent, r.kind, r.briefing, r.turns, 10, 'done', at
        from made m, lateral (values
            (id || '/m', null, null, 'triage', 'orchestrator', null, 2),
            (id || '/m/s', id || '/m', md5(id), agent, 'specialist',
             json_build_object('text', repeat('x', 200 + n % 300)), turns)
        ) r (id, parent, call_id, agent, kind, briefing, turns);
    insert into remit.model_calls (
            conversation, run_id, turn, agent, model, input_tokens, cached_tokens, output_tokens, usd, estimated,
            seconds, at)
        select conversation, id, turn, agent, 'gpt-4o', tokens, 0, 60, tokens * 2.5e-6 + 6e-4, false, 1, started_at
        from remit.runs, generate_series(1, turns) turn,
             lateral (select 500 + 200 * turn + (hashtext(id) & 511) as tokens) t;
    insert into remit.calls (id, conversation, run_id, turn, position, name, started_at)
        select md5(id || turn), id, id || '/m/s', turn, 0, 'tool' || (n + turn) % 4, at
        from made, generate_series(1, turns - 1) turn;
    insert into remit.operations (
            id, key, generation, team, effect, kind, payload, payload_hash, sameness, conversation_id, gate, state,
            created_at)
        select 'op' || n, 'refund:' || n, 1, team, 'refund', 'effect', json_build_object(), '', '', 'c' || n,
               json_build_object(), 'approved', at
        from made where n % 10 = 0;
    insert into remit.events (operation_id, seq, type, actor, at)
        select id, n, (array['proposed', 'approved'])[n], 'approver', created_at + (n - 1) * interval '5 minutes'
        from remit.operations, generate_series(1, 2) n;
"""


async def fill(db: Database, size: int) -> None:
    async with db.patient().transaction() as tx:
        await tx.execute(_FILL.format(size=size))
    await db.administer("vacuum analyze")


async def timed(db: Database, size: int) -> float:
    started = time.perf_counter()
    sheet = await cost_sheet(db)
    seconds = time.perf_counter() - started
    found = (sheet.totals.conversations, sheet.totals.model_calls, sum(gate.approved for gate in sheet.gates))
    if found != (wanted := (size, sum(4 + n % 4 for n in range(1, size + 1)), size // 10)):
        raise AssertionError(f"The sheet has {found} conversations, model calls and approvals, not {wanted}.")
    return seconds


async def main(large: int, rounds: int) -> bool:
    sizes = (large // 10, large)
    async with (
        Services() as services,
        scratch_database(services.database_url) as first,
        scratch_database(services.database_url) as second,
        Database(first) as few,
        Database(second) as many,
    ):
        pairs = list(zip((few, many), sizes, strict=True))
        for db, size in pairs:
            print(f"Writing {size:,} conversations", file=sys.stderr)
            await fill(db, size)
            await timed(db, size)
        # The sizes take turns, so that whatever else loads the machine falls on both.
        times = [[await timed(db, size) for db, size in pairs] for _ in range(rounds)]
    medians = [statistics.median(column) for column in zip(*times, strict=True)]
    for size, seconds in zip(sizes, medians, strict=True):
        print(f"{size:>9,} conversations: {seconds:.2f} s (median of {rounds})")
    print(f"Ratio: {medians[1] / medians[0]:.1f} (a miss above {_MOST})")
    return medians[1] / medians[0] <= _MOST


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.cost_sheet", description=__doc__)
    parser.add_argument("--conversations", type=int, default=100_000, help="the larger size; the other is a tenth")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if options.conversations < 10 or options.rounds < 1:
        parser.error("use at least 10 conversations and 1 round")
    sys.exit(not asyncio.run(main(options.conversations, options.rounds)))
