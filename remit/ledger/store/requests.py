"""Each request for an effect, with what its caller was told, so that a retry repeats nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from remit.core.data import JsonObject
from remit.faults import fault_point
from remit.ledger.outcomes import Outcome
from remit.ledger.rows import OperationRow, RequestRow, Verdict
from remit.ledger.states import OPEN
from remit.ledger.store import news, operations
from remit.postgres.database import Database, Sql, Transaction, transaction

COLUMNS = "id, conversation, thread, run_id, turn, position, name"
VALUES = "$id, $conversation, $thread, $run_id, $turn, $position, $name"


@dataclass(frozen=True, kw_only=True)
class Caller:
    id: str
    name: str
    run_id: str
    conversation: str | None = None
    thread: str | None = None
    """In place of `conversation`, for one that the application runs itself."""
    conversation_id: str | None = None
    tenant: str | None = None
    agent: str | None = None
    turn: int = 0
    position: int = 0
    wait: timedelta = timedelta(0)

    @property
    def columns(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in COLUMNS.split(", ")}


async def find(sql: Sql, call_id: str) -> RequestRow | None:
    row = await sql.row("select * from remit.calls where id = $id", id=call_id)
    return RequestRow.of(row) if row else None


async def accept(tx: Transaction, caller: Caller, verdict: Verdict, op: OperationRow) -> tuple[RequestRow, bool]:
    """The request's row, and whether its run has been cancelled. Nobody is waiting in a run that was lost."""
    row = await tx.one(
        f"""insert into remit.calls ({COLUMNS}, key, verdict, operation_id, waits_until, told)
            values ({VALUES}, $key, $verdict, $operation_id, clock_timestamp() + $wait,
                    (select 'nothing' from remit.runs where id = $run_id and stopping_reason = 'lost'))
            returning *, exists (select from remit.runs where id = $run_id and status = 'cancelled') as cancelled""",
        **caller.columns,
        key=op.name,
        verdict=verdict,
        operation_id=op.id,
        wait=caller.wait,
    )
    return RequestRow.of(row), row["cancelled"]


async def deny(
    sql: Sql, caller: Caller, outcome: Outcome, asked: JsonObject | None = None, operation_id: str | None = None
) -> RequestRow:
    """Record a request that made no operation."""
    row = await sql.one(
        f"""insert into remit.calls ({COLUMNS}, key, verdict, asked, operation_id, result, told, ended_at)
            values ({VALUES}, $key, $verdict, $asked, $operation_id, $outcome, $status, clock_timestamp())
            on conflict (id) do update set turn = calls.turn returning *""",
        **caller.columns,
        key=outcome.key,
        verdict="conflict" if outcome.status == "conflict" else "refused",
        asked=asked,
        operation_id=operation_id,
        outcome=outcome,
        status=outcome.status,
    )
    return RequestRow.of(row)


async def _followed(sql: Sql, call_id: str, *, lock: bool) -> tuple[OperationRow, Verdict]:
    query = """select o.*, c.verdict from remit.calls c join remit.operations o on o.id = c.operation_id
               where c.id = $id"""
    row = await sql.one(query, id=call_id)
    while lock:
        # An edit or a next generation may hand the call over while we wait for the lock.
        held = row["id"]
        await sql.execute("select from remit.operations where id = $id for share", id=held)
        row = await sql.one(query, id=call_id)
        lock = row["id"] != held
    return OperationRow.of(row), row["verdict"]


async def current(sql: Sql, call_id: str, *, lock: bool = False) -> Outcome:
    """The outcome of an accepted request as it stands now."""
    op, verdict = await _followed(sql, call_id, lock=lock)
    return await operations.outcome(sql, op, duplicate=verdict == "duplicate")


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
        "update remit.calls set result = $outcome, told = $status, ended_at = clock_timestamp() where id = $id",
        id=call_id,
        outcome=outcome,
        status=outcome.status,
    )


@transaction("abandon")
async def abandon(tx: Transaction, call_ids: Sequence[str], *, even_if_told: bool = False) -> None:
    """Nobody will hear the answer to these requests, so each outcome goes out as a notice, now or when it comes."""
    for call_id in call_ids:
        op, _ = await _followed(tx, call_id, lock=True)
        row = await tx.row(
            """update remit.calls set told = $told
               where id = $id and (told is null or $even_if_told and result is not null) returning conversation""",
            id=call_id,
            told=op.status if op.settled else "nothing",
            even_if_told=even_if_told,
        )
        if row and op.settled:
            await news.tell(tx, op, [row["conversation"]])


async def untold(sql: Sql, run_id: str) -> list[str]:
    rows = await sql.rows("select id from remit.calls where run_id = $run_id and result is null", run_id=run_id)
    return [row["id"] for row in rows]
