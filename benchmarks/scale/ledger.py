"""The cost of recording an effect as the ledger grows."""

import secrets
import time
from contextlib import AsyncExitStack
from statistics import median

from benchmarks.scale.harness import Finding
from remit.ledger.admission import Proposal
from remit.ledger.catalog import Catalog
from remit.ledger.store import recording
from remit.ledger.store.requests import Caller
from remit.local import Services
from remit.postgres.database import Database
from remit.postgres.schema import scratch_database

# Settled operations with their keys, events, attempts and calls. Triggers are off, or filling would take minutes.
_FILL = """
set local session_replication_role = replica;
set local maintenance_work_mem = '256MB';
create temporary table made on commit drop as
    select 'op_' || left(md5(n::text), 20) collate "C" as id, 'refund:' || md5('k' || n) collate "C" as key, n
    from generate_series(1, {rows}) n;
insert into remit.keys select key from made order by key;
insert into remit.operations
        (id, key, generation, team, effect, kind, payload, payload_hash, sameness, principal, state, seq)
    select id, key, 1, 'scale', 'refund', 'effect', '{{}}', '', '', 'C-' || n % 50000, 'succeeded', 4
    from made order by id;
insert into remit.events (operation_id, seq, type, at, position)
    select id, seq, type, now(), n * 4 + seq
    from made, unnest(array['proposed', 'approved', 'started', 'succeeded']) with ordinality e (type, seq)
    order by id, seq;
insert into remit.calls (id, run_id, turn, position, name, key, verdict, operation_id)
    select id, id, 1, 0, 'refund', key, 'new', id from made order by id;
"""


async def _record(db: Database) -> float:
    name = secrets.token_hex(16)
    proposal = Proposal(
        team="scale", effect="refund", key=f"refund:{name}", payload={}, payload_hash="", sameness="", principal="C-1"
    )
    began = time.perf_counter()
    row = await recording.record(db, Catalog("scale", {}), Caller(id=name, name="refund", run_id=name), proposal)
    if row.verdict != "new":
        raise SystemExit("An effect was not recorded, so nothing was measured.")
    return time.perf_counter() - began


async def ledger(services: Services, size: float) -> Finding:
    sizes = (10_000, max(20_000, round(1_000_000 * size)))
    async with AsyncExitStack() as held:
        databases = []
        for rows in sizes:
            url = await held.enter_async_context(scratch_database(services.database_url))
            databases.append(db := await held.enter_async_context(Database(url, pool_size=1)))
            async with db.patient().transaction() as tx:
                await tx.execute(_FILL.format(rows=rows))
            await db.administer("vacuum analyze")
        await db.administer("checkpoint")
        pairs = [[await _record(db) for db in databases] for _ in range(500)]
    small, large = (median(times) * 1000 for times in zip(*pairs, strict=True))
    result = f"{large / small:.2f} times ({large:.2f} ms against {small:.2f} ms)"
    measure = f"Recording an effect with {sizes[1]:,} ledger rows against {sizes[0]:,}"
    return Finding(measure, result, "at most 1.5", large / small <= 1.5)
