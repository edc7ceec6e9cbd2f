"""What waits for a person, and the context in which to judge it."""

from typing import Literal

from remit.core.data import Data
from remit.postgres.database import Sql

Queue = Literal["approvals", "unknown"]

# A ticket is approved with its decision, so it is not listed beside it.
_MEMBERS: dict[Queue, str] = {
    "approvals": """select id, number from remit.operations
                    where state = 'proposed' and not settled and not (blocked and decision_id is not null)""",
    "unknown": "select id, number from remit.operations where state = 'unknown' and not settled",
}


class Counts(Data):
    approvals: int
    unknown: int
    escalations: int
    paused: bool


class Why(Data):
    """What led to an operation."""

    message: str | None = None
    briefing: str | None = None


async def waiting(sql: Sql, queue: Queue, *, after: str | None, limit: int) -> list[str]:
    rows = await sql.rows(
        f"""select id from ({_MEMBERS[queue]}) members
            where number > coalesce((select number from remit.operations where id = $1), 0) order by number limit $2""",
        *(after, limit),
    )
    return [row["id"] for row in rows]


async def counts(sql: Sql) -> Counts:
    row = await sql.one(
        f"""select (select count(*) from ({_MEMBERS["approvals"]}) a) as approvals,
                   (select count(*) from ({_MEMBERS["unknown"]}) u) as unknown,
                   (select count(*) from remit.escalations where closed_at is null) as escalations, paused
            from remit.installation"""
    )
    return Counts.model_validate(dict(row))


async def why(sql: Sql, operation_id: str) -> Why:
    """From the run that asked, which for an edit is the run that asked for the original."""
    row = await sql.row(
        """with recursive line as (
               select previous_id, run_id from remit.operations where id = $1
               union all select o.previous_id, o.run_id from remit.operations o join line on o.id = line.previous_id
           )
           select m.content, r.briefing from line join remit.runs r on r.id = line.run_id
           join remit.messages m on (m.conversation, m.id) = (r.conversation, r.message_id) limit 1""",
        operation_id,
    )
    if row is None:
        return Why()
    return Why(message=(row["content"] or {}).get("text"), briefing=(row["briefing"] or {}).get("text"))


async def teams(sql: Sql) -> list[str]:
    """The teams with recent work on record."""
    rows = await sql.rows(
        """(select team from remit.conversations order by created_at desc limit 5000)
           union (select team from remit.operations order by number desc limit 5000) order by team"""
    )
    return [row["team"] for row in rows]


async def owners(sql: Sql, conversation: str) -> list[str | None]:
    """A conversation's principal, in a list that is empty if there is no such conversation."""
    return [row[0] for row in await sql.rows("select principal from remit.conversations where id = $1", conversation)]
