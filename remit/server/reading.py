"""The ledger as one token sees it. A record out of reach is answered exactly as one that does not exist."""

from typing import Any

from remit.core.reach import Reach
from remit.ledger.records import Audit, Escalation, Operation
from remit.ledger.store import escalations, queries
from remit.ledger.store.operations import not_found
from remit.postgres.database import Sql
from remit.store import reaching


async def audit(sql: Sql, reach: Reach, operation_id: str) -> Audit:
    found = await queries.audit(sql, operation_id)
    op = found.operation
    if not reach.sees(tenant=op.tenant, team=op.team, effect=op.effect, principal=op.principal):
        raise not_found(operation_id)
    return found


async def whole(sql: Sql, reach: Reach, operation_id: str) -> Operation:
    """The operation or, of a ticket, its decision. An act on a ticket is one on both, so both must be within reach."""
    op = (await audit(sql, reach, operation_id)).operation
    if op.decision_id is None:
        return op
    decision = (await queries.audit(sql, op.decision_id)).operation
    reach.check_team(decision.team)
    reach.check_effect(decision.effect)
    return decision


async def operations(
    sql: Sql, reach: Reach, *, after: str | None, principal: str | None = None, **filters: Any
) -> list[Operation]:
    principal = reach.principal_for(principal)
    if after and not await reaching.operations(sql, reach, [after]):
        return []
    return await queries.listed(
        sql, tenant=reach.tenant, teams=reach.teams, effects=reach.effects, principal=principal, after=after, **filters
    )


async def escalation(sql: Sql, reach: Reach, escalation_id: str) -> Escalation:
    found = await escalations.get(sql, escalation_id)
    if reach.tenant not in (None, found.tenant) or not reach.has_team(found.team):
        raise escalations.not_found(escalation_id)
    return found
