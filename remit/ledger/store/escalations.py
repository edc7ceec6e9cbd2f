"""Escalation records: what a person must look at."""

from collections.abc import Sequence

from remit.core.data import Json, digest
from remit.errors import Conflict, NotFound
from remit.ledger.records import Escalation
from remit.ledger.rows import OperationRow
from remit.ledger.store import news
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
    tenant: str | None = None,
) -> str:
    """Once for each `about` and `reason`, however often it is asked."""
    escalation_id = "esc_" + digest(about, reason)[:20]
    row = await tx.row(
        """insert into remit.escalations (id, team, tenant, conversation_id, operation_id, reason, detail, evidence)
           values ($id, $team, $tenant, $conversation_id, $operation_id, $reason, $detail, $evidence)
           on conflict do nothing returning *""",
        id=escalation_id,
        team=team,
        tenant=tenant,
        conversation_id=conversation_id,
        operation_id=operation_id,
        reason=reason,
        detail=detail,
        evidence=AsJson(evidence),
    )
    if row:
        await news.webhook(tx, team, "escalation.opened", _view(row).model_dump(mode="json"))
    return escalation_id


open_alone = transaction("escalate")(open_one)


async def about_operation(tx: Transaction, op: OperationRow, reason: str, detail: str) -> None:
    """One that was closed opens again if the trouble is still there, or comes back."""
    closed = await tx.value(
        "select count(closed_at) from remit.escalations where operation_id = $id and reason = $reason",
        id=op.id,
        reason=reason,
    )
    await open_one(
        tx,
        about=f"{op.id}#{closed}" if closed else op.id,
        team=op.team,
        tenant=op.tenant,
        conversation_id=op.conversation_id,
        operation_id=op.id,
        reason=reason,
        detail=detail,
        evidence={"key": op.name, "effect": op.effect, "payload": op.payload},
    )


async def add_to(tx: Transaction, op: OperationRow, reason: str, more: str) -> None:
    await tx.execute(
        """update remit.escalations set detail = detail || ' ' || $more
           where operation_id = $id and reason = $reason and closed_at is null""",
        id=op.id,
        reason=reason,
        more=more,
    )


def _view(row: Row) -> Escalation:
    return Escalation.model_validate(dict(row))


async def listed(
    sql: Sql,
    *,
    team: str | None,
    conversation_id: str | None,
    closed: bool | None,
    after: str | None,
    limit: int,
    tenant: str | None = None,
    teams: Sequence[str] = (),
) -> list[Escalation]:
    rows = await sql.rows(
        """select * from remit.escalations
           where ($team::text is null or team = $team)
             and (cardinality($teams::text[]) = 0 or team = any($teams))
             and ($tenant::text is null or tenant = $tenant)
             and ($conversation_id::text is null or conversation_id = $conversation_id)
             and ($closed::boolean is null or (closed_at is not null) = $closed)
             and ($after::text is null or number > (select number from remit.escalations where id = $after))
           order by number limit $limit""",
        team=team,
        conversation_id=conversation_id,
        tenant=tenant,
        teams=list(teams),
        closed=closed,
        after=after,
        limit=limit,
    )
    return [_view(row) for row in rows]


async def get(sql: Sql, escalation_id: str) -> Escalation:
    row = await sql.row("select * from remit.escalations where id = $id", id=escalation_id)
    if row is None:
        raise not_found(escalation_id)
    return _view(row)


def not_found(escalation_id: str) -> NotFound:
    return NotFound(f'There is no escalation "{escalation_id}". List them with `remit ops escalations`.')


@transaction("close_escalation")
async def close(tx: Transaction, escalation_id: str, *, by: str, reason: str) -> Escalation:
    row = await tx.row("select * from remit.escalations where id = $id for update", id=escalation_id)
    if row is None:
        raise not_found(escalation_id)
    if row["closed_at"]:
        raise Conflict(f"Escalation {escalation_id} was already closed by {row['closed_by']}.")
    await note(tx, by, "close_escalation", row["operation_id"], reason)
    closing = "update remit.escalations set closed_at = now(), closed_by = $by, note = $note where id = $id returning *"
    return _view(await tx.one(closing, id=escalation_id, by=by, note=reason))
