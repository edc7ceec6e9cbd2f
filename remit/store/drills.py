"""What a drill reads from a run's own ledger."""

from remit.core.data import Data
from remit.ledger.states import State
from remit.ledger.tenancy import plain
from remit.postgres.database import Sql


class Entry(Data):
    """An operation, with what tells "at rest" from "still moving"."""

    id: str
    key: str
    effect: str
    kind: str = "effect"
    state: State
    previous_id: str | None = None
    due: bool = False
    """A worker still has something to do about it."""
    held: bool = False
    """It waits behind another operation."""
    harmless: int = 0
    """Attempts that the effect's code said did nothing."""
    accepted: bool = False
    """The provider gave it a ref."""
    pending: bool = False
    reversed: bool = False
    external: bool = False


async def entries(sql: Sql) -> list[Entry]:
    rows = await sql.rows(
        """select id, key, effect, kind, state, previous_id, due_at is not null and not settled as due,
               blocked or queued as held, ref is not null as accepted, pending, reversed, external,
               (select count(*) from remit.attempts
                where operation_id = o.id and outcome in ('refused', 'try_later')) as harmless
           from remit.operations o order by number"""
    )
    return [Entry.model_validate(dict(row) | {"key": plain(row["key"])}) for row in rows]


async def failed_calls(sql: Sql) -> list[str]:
    """Each tool or effect that gave its caller an error, with what it said."""
    rows = await sql.rows("select name, result from remit.calls where result is not null order by started_at")
    return [
        f"{row['name']}: {row['result'].get('reason') or row['result'].get('text')}"
        for row in rows
        if row["result"].get("failed") or row["result"].get("status") == "failed"
    ]
