"""Each request for an effect, with what its caller was told, so that a retry repeats nothing."""

from dataclasses import dataclass
from datetime import timedelta

from remit.faults import fault_point
from remit.ledger.outcomes import Outcome
from remit.ledger.records import OPEN, Proposal, Verdict
from remit.ledger.store import operations
from remit.postgres.database import Database, Row, Sql, Transaction, transaction


@dataclass(frozen=True, kw_only=True)
class Caller:
    id: str
    name: str
    run_id: str
    conversation: str | None = None
    conversation_id: str | None = None
    agent: str | None = None
    turn: int = 0
    position: int = 0
    wait: timedelta = timedelta(0)

    @property
    def columns(self) -> tuple[object, ...]:
        return self.id, self.conversation, self.run_id, self.turn, self.position, self.name


async def find(sql: Sql, call_id: str) -> Row | None:
    return await sql.row("select * from remit.calls where id = $1", call_id)


async def accept(tx: Transaction, caller: Caller, key: str, verdict: Verdict, operation_id: str) -> Row:
    return await tx.one(
        """insert into remit.calls (
               id, conversation, run_id, turn, position, name, key, verdict, operation_id, waits_until)
           values ($1, $2, $3, $4, $5, $6, $7, $8, $9, clock_timestamp() + $10)
           returning *, exists (select from remit.runs where id = $3 and status = 'cancelled') as cancelled""",
        *(*caller.columns, key, verdict, operation_id, caller.wait),
    )


async def deny(
    sql: Sql, caller: Caller, outcome: Outcome, proposal: Proposal | None = None, operation_id: str | None = None
) -> Row:
    """Record a request that made no operation."""
    return await sql.one(
        """insert into remit.calls (
               id, conversation, run_id, turn, position, name, key, verdict, asked, operation_id, result, told,
               ended_at)
           values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, clock_timestamp())
           on conflict (id) do update set turn = calls.turn returning *""",
        *(*caller.columns, outcome.key, "conflict" if outcome.status == "conflict" else "refused"),
        *(proposal and proposal.payload, operation_id, outcome, outcome.status),
    )


async def current(sql: Sql, call_id: str, *, lock: bool = False) -> Outcome:
    """The outcome of an accepted call as it stands now."""
    query = """select o.*, c.verdict from remit.calls c join remit.operations o on o.id = c.operation_id
               where c.id = $1"""
    row = await sql.one(query, call_id)
    while lock:
        # An edit or a next generation may hand the call over while we wait for the lock.
        held = row["id"]
        await sql.execute("select from remit.operations where id = $1 for share", held)
        row = await sql.one(query, call_id)
        lock = row["id"] != held
    return await operations.outcome(sql, operations.view(row), duplicate=row["verdict"] == "duplicate")


async def tell(db: Database, call_id: str, outcome: Outcome | None = None) -> Outcome:
    """Fix what the caller is told. Whatever happens after this reaches it as a notice."""
    if outcome is None or outcome.status in OPEN:
        return await _tell_unsettled(db, call_id)
    fault_point("tell.before_commit")
    await _save(db, call_id, outcome)
    fault_point("tell.after_commit")
    return outcome


@transaction("tell")
async def _tell_unsettled(tx: Transaction, call_id: str) -> Outcome:
    # Under the lock, or an outcome that lands between the read and the write would be told to nobody.
    outcome = await current(tx, call_id, lock=True)
    await _save(tx, call_id, outcome)
    return outcome


async def _save(sql: Sql, call_id: str, outcome: Outcome) -> None:
    await sql.execute(
        "update remit.calls set result = $2, told = $3, ended_at = clock_timestamp() where id = $1",
        *(call_id, outcome, outcome.status),
    )


async def untold(sql: Sql, run_id: str) -> list[str]:
    rows = await sql.rows("select id from remit.calls where run_id = $1 and result is null", run_id)
    return [row["id"] for row in rows]


async def visible_operations(
    sql: Sql, principal: str | None, conversation: str | None, scope: str, text: str
) -> list[Row]:
    """For `check_ledger`: the principal's own operations, and those that this conversation was allowed to see."""
    return await sql.rows(
        """select * from remit.operations where id in (
               (select id from remit.operations
                where principal = $1 and starts_with(key, $3) and strpos(key, $4) > 0 order by number desc limit 20)
               union all select id from remit.operations where key = $3 || $4 and principal is not distinct from $1
               union all select operation_id from remit.calls
                         where conversation = $2 and operation_id is not null and strpos(key, $4) > 0)
           order by number desc limit 20""",
        *(principal, conversation, scope, text),
    )
