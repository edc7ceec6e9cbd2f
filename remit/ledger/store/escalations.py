"""Escalation records: what a person must look at."""

from remit.core.data import Json, digest
from remit.errors import Conflict, NotFound
from remit.ledger.records import Escalation
from remit.ledger.store import operations
from remit.ledger.store.approvals import note
from remit.postgres.database import AsJson, Row, Sql, Transaction, transaction


async def open_one(
    tx: Transaction,
    *,
    about: str,
    team: str,
    conversation_id: str | None,
    reason: str,
    detail: str,
    evidence: Json = None,
    operation_id: str | None = None,
) -> str:
    """Once for each `about` and `reason`, however often it is asked."""
    escalation_id = "esc_" + digest(about, reason)[:20]
    row = await tx.row(
        """insert into remit.escalations (id, team, conversation_id, operation_id, reason, detail, evidence)
           values ($1, $2, $3, $4, $5, $6, $7) on conflict do nothing returning *""",
        *(escalation_id, team, conversation_id, operation_id, reason, detail, AsJson(evidence)),
    )
    if row:
        await operations.webhook(tx, team, "escalation.opened", _view(row).model_dump(mode="json"))
    return escalation_id


open_alone = transaction("escalate")(open_one)


async def about_operation(tx: Transaction, op: Row, reason: str, detail: str) -> None:
    await open_one(
        tx,
        about=op["id"],
        team=op["team"],
        conversation_id=op["conversation_id"],
        operation_id=op["id"],
        reason=reason,
        detail=detail,
        evidence={"key": op["key"], "effect": op["effect"], "payload": op["payload"]},
    )


def _view(row: Row) -> Escalation:
    return Escalation.model_validate(dict(row))


async def listed(
    sql: Sql, *, team: str | None, conversation_id: str | None, closed: bool | None, after: str | None, limit: int
) -> list[Escalation]:
    rows = await sql.rows(
        """select * from remit.escalations
           where ($1::text is null or team = $1) and ($2::text is null or conversation_id = $2)
             and ($3::boolean is null or (closed_at is not null) = $3)
             and ($4::text is null or number > (select number from remit.escalations where id = $4))
           order by number limit $5""",
        *(team, conversation_id, closed, after, limit),
    )
    return [_view(row) for row in rows]


@transaction("close_escalation")
async def close(tx: Transaction, escalation_id: str, *, by: str, reason: str) -> Escalation:
    row = await tx.row("select * from remit.escalations where id = $1 for update", escalation_id)
    if row is None:
        raise NotFound(f'There is no escalation "{escalation_id}". List them with `remit ops escalations`.')
    if row["closed_at"]:
        raise Conflict(f"Escalation {escalation_id} was already closed by {row['closed_by']}.")
    await note(tx, by, "close_escalation", row["operation_id"], reason)
    closing = "update remit.escalations set closed_at = now(), closed_by = $2, note = $3 where id = $1 returning *"
    return _view(await tx.one(closing, escalation_id, by, reason))
