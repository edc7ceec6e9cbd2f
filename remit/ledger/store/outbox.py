"""The outbox's rows for the application's webhook."""

from datetime import timedelta

from remit.postgres.database import Row, Sql

GIVE_UP_AFTER = timedelta(days=3)


async def take(sql: Sql, team: str, lease: timedelta) -> list[Row]:
    """Rows that are due, hidden from other workers for `lease`."""
    return await sql.rows(
        """update remit.outbox set due_at = clock_timestamp() + $2, attempts = attempts + 1 where id = any(array(
               select id from remit.outbox where team = $1 and conversation is null and due_at <= now()
               order by due_at limit 20 for update skip locked))
           returning id, uid, type, data, created_at, attempts, created_at < now() - $3::interval as stale""",
        *(team, lease, GIVE_UP_AFTER),
    )


async def finish(sql: Sql, row_id: int, outcome: str, retry_in: timedelta | None = None) -> None:
    await sql.execute(
        "update remit.outbox set outcome = $2, due_at = clock_timestamp() + $3 where id = $1", row_id, outcome, retry_in
    )
