"""Reading the ledger."""

from remit.errors import InvalidInput
from remit.ledger.records import Audit, Operation
from remit.ledger.rows import OperationRow
from remit.ledger.store import operations
from remit.postgres.database import Sql

_UNSETTLED = ("proposed", "approved", "started")
FILTERS = {
    **{state: f"state = '{state}' and not settled" for state in _UNSETTLED},
    "awaiting_approval": "state = 'proposed' and not settled",
    "in_progress": "state in ('approved', 'started') and not settled",
    # What a person can resolve. An operation whose undo is in doubt is left out, and the undo is listed.
    "unknown": "(state = 'unknown' and not settled or contradicted)",
    **{status: f"remit.status(o) = '{status}'" for status in ("succeeded", "failed", "rejected")},
    "reconciled_success": "state = 'reconciled_success' and remit.status(o) = 'succeeded'",
    "reconciled_failure": "state = 'reconciled_failure'",
    "cancelled": "cancelled",
    "compensated": "compensated",
}
"""The words to filter by. A status, as a caller is told it, covers every state that is told that way."""


async def listed(
    sql: Sql,
    *,
    key: str | None = None,
    key_prefix: str | None = None,
    state: str | None = None,
    team: str | None = None,
    conversation: str | None = None,
    after: str | None = None,
    newest_first: bool = False,
    limit: int = 1_000,
) -> list[Operation]:
    if state is not None and state not in FILTERS:
        raise InvalidInput(f'"{state}" is not a state. Use one of: {", ".join(FILTERS)}.')
    # Only the conditions that apply are written, so that each combination gets a plan with the right index.
    filters = {
        "key": (key, "key = $key"),
        "prefix": (key_prefix, "key >= $prefix and key < $prefix || chr(1114111)"),
        "team": (team, "team = $team"),
        "conversation": (
            conversation,
            """id in (select operation_id from remit.calls
                      where conversation = $conversation and operation_id is not null)""",
        ),
        "after": (
            after,
            f"number {'<' if newest_first else '>'} (select number from remit.operations where id = $after)",
        ),
    }
    given = {name: value for name, (value, _) in filters.items() if value is not None}
    where = " and ".join([FILTERS[state] if state else "true", *(filters[name][1] for name in given)])
    query = f"select * from remit.operations o where {where} order by number {'desc' * newest_first} limit $limit"
    return [Operation.model_validate(dict(row)) for row in await sql.rows(query, limit=limit, **given)]


async def audit(sql: Sql, operation_id: str) -> Audit:
    # One statement, so that the events and the state are of the same moment.
    row = await sql.row(
        """select o.*, k.frozen, (select id::text from remit.installation) as installation,
               (select id from remit.operations where previous_id = o.id order by number desc limit 1) as next_id,
               (select json_agg(e order by seq) from remit.events e where operation_id = o.id) as events,
               (select json_agg(a order by number) from remit.attempts a where operation_id = o.id) as tried,
               (select json_agg(a order by id) from remit.acts a where operation_id = o.id) as acts
           from remit.operations o join remit.keys k using (key) where o.id = $id""",
        id=operation_id,
    )
    if row is None:
        raise operations.not_found(operation_id)
    op = OperationRow.of(row)
    return Audit(
        operation=op.view(),
        idempotency_key=op.idempotency_key(row["installation"]),
        frozen=row["frozen"],
        events=row["events"],
        attempts=row["tried"] or [],
        acts=row["acts"] or [],
        tickets=[ticket.view() for ticket in await operations.tickets(sql, operation_id)],
        next_id=row["next_id"],
    )


async def visible_to(
    sql: Sql, principal: str | None, conversation: str | None, key_prefix: str, text: str
) -> list[OperationRow]:
    """For `check_ledger`: the principal's own operations, and those that this conversation was allowed to see."""
    rows = await sql.rows(
        """select * from remit.operations where id in (
               (select id from remit.operations
                where principal = $principal and starts_with(key, $prefix) and strpos(key, $text) > 0
                order by number desc limit 20)
               union all select id from remit.operations where key = $prefix || $text and principal = $principal
               union all select unnest(array[c.operation_id, t.operation_id, t.compensation_id])
                         from remit.calls c left join remit.tickets t on t.decision_id = c.operation_id
                         where c.conversation = $conversation and c.operation_id is not null)
             and strpos(key, $text) > 0
           order by number desc limit 20""",
        principal=principal,
        conversation=conversation,
        prefix=key_prefix,
        text=text,
    )
    return [OperationRow.of(row) for row in rows]


async def paused(sql: Sql) -> bool:
    return bool(await sql.value("select paused from remit.installation"))


async def upgraded(sql: Sql) -> bool:
    return bool(await sql.value("select upgraded from remit.installation"))
