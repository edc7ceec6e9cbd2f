"""Reading the ledger."""

from remit.errors import InvalidInput, NotFound
from remit.ledger.keys import idempotency_key
from remit.ledger.records import Audit, Operation
from remit.ledger.store import operations
from remit.postgres.database import Sql

STATES: dict[str, list[str]] = {
    "proposed": ["proposed"],
    "awaiting_approval": ["proposed"],
    "approved": ["approved"],
    "started": ["started"],
    "in_progress": ["approved", "started"],
    "rejected": ["rejected"],
    "succeeded": ["succeeded", "reconciled_success"],
    "failed": ["failed", "reconciled_failure"],
    "unknown": ["unknown"],
    "reconciled_success": ["reconciled_success"],
    "reconciled_failure": ["reconciled_failure"],
}
"""The words to filter by. A status, as a model is told it, covers every state that is told that way."""


def _in_states(word: str | None) -> str:
    """A contradicted operation counts as unknown, whatever its state."""
    if word == "unknown":
        return "(state = any({}) and not settled or contradicted)"
    if word in ("succeeded", "failed"):
        return "state = any({}) and not contradicted"
    unsettled = word in ("proposed", "awaiting_approval", "approved", "started", "in_progress")
    return "state = any({})" + " and not settled" * unsettled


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
    if state is not None and state not in STATES:
        raise InvalidInput(f'"{state}" is not a state. Use one of: {", ".join(STATES)}.')
    # Only the conditions that apply are written, so that each combination gets a plan with the right index.
    filters = [
        ("key = {}", key),
        ("key >= {0} and key < {0} || chr(1114111)", key_prefix),
        (_in_states(state), state and STATES[state]),
        ("team = {}", team),
        (
            "id in (select operation_id from remit.calls where conversation = {} and operation_id is not null)",
            conversation,
        ),
        (f"number {'<' if newest_first else '>'} (select number from remit.operations where id = {{}})", after),
    ]
    given = [(condition, value) for condition, value in filters if value is not None]
    where = " and ".join(condition.format(f"${n}") for n, (condition, _) in enumerate(given, 2)) or "true"
    query = f"select * from remit.operations where {where} order by number {'desc' * newest_first} limit $1"
    return [operations.view(row) for row in await sql.rows(query, limit, *(value for _, value in given))]


async def audit(sql: Sql, operation_id: str) -> Audit:
    # One statement, so that the events and the state are of the same moment.
    row = await sql.row(
        """select o.*, k.frozen, (select id::text from remit.installation) as installation,
               (select id from remit.operations where previous_id = o.id order by number desc limit 1) as next_id,
               (select json_agg(e order by seq) from remit.events e where operation_id = o.id) as events,
               (select json_agg(a order by number) from remit.attempts a where operation_id = o.id) as tried,
               (select json_agg(a order by id) from remit.acts a where operation_id = o.id) as acts
           from remit.operations o join remit.keys k using (key) where o.id = $1""",
        operation_id,
    )
    if row is None:
        raise NotFound(f'There is no operation "{operation_id}". List them with `remit ops list`.')
    return Audit(
        operation=operations.view(row),
        idempotency_key=idempotency_key(row["installation"], row["key"], row["generation"]),
        frozen=row["frozen"],
        events=row["events"],
        attempts=row["tried"] or [],
        acts=row["acts"] or [],
        tickets=[operations.view(ticket) for ticket in await operations.tickets(sql, operation_id)],
        next_id=row["next_id"],
    )


async def paused(sql: Sql) -> bool:
    return bool(await sql.value("select paused from remit.installation"))
