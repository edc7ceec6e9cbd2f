"""The outbox's rows for the application's webhook."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from uuid import UUID

from remit.core.data import JsonObject
from remit.postgres.database import Sql

GIVE_UP_AFTER = timedelta(days=3)


@dataclass(frozen=True)
class Message:
    id: int
    uid: UUID
    type: str
    data: JsonObject
    created_at: datetime
    attempts: int
    stale: bool


async def take(sql: Sql, team: str, lease: timedelta) -> list[Message]:
    """Rows that are due, hidden from other workers for `lease`."""
    rows = await sql.rows(
        """update remit.outbox set due_at = clock_timestamp() + $lease, attempts = attempts + 1 where id = any(array(
               select id from remit.outbox where team = $team and conversation is null and due_at <= now()
               order by due_at limit 20 for update skip locked))
           returning id, uid, type, data, created_at, attempts, created_at < now() - $age::interval as stale""",
        team=team,
        lease=lease,
        age=GIVE_UP_AFTER,
    )
    return [Message(**row) for row in rows]


async def finish(sql: Sql, message_id: int, outcome: str, retry_in: timedelta | None = None) -> None:
    await sql.execute(
        "update remit.outbox set outcome = $outcome, due_at = clock_timestamp() + $retry_in where id = $id",
        id=message_id,
        outcome=outcome,
        retry_in=retry_in,
    )
