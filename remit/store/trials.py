"""What one trial of an evaluation left on record."""

from remit.core.data import JsonObject
from remit.core.usage import Usage
from remit.postgres.database import Sql
from remit.store.news import ANNOUNCED


async def usage(sql: Sql, conversation: str) -> tuple[Usage, list[str]]:
    """Every model call of a conversation, and the models that answered."""
    row = await sql.row(
        """select count(*) as model_calls, coalesce(sum(input_tokens), 0) as input_tokens,
               coalesce(sum(cached_tokens), 0) as cached_tokens, coalesce(sum(output_tokens), 0) as output_tokens,
               case when count(usd) = count(*) then coalesce(sum(usd), 0) end as usd,
               coalesce(bool_or(estimated), false) as estimated, array_agg(distinct model) as models
           from remit.model_calls where conversation = $1""",
        conversation,
    )
    assert row is not None
    return Usage.model_validate(dict(row)), row["models"] or []


async def routing(sql: Sql, conversation: str) -> list[str]:
    """Whom the orchestrator or the flow handed work to, in order of first use."""
    rows = await sql.rows(
        """select r.agent from remit.runs r
           join remit.messages m on m.conversation = r.conversation and m.run_id = r.parent
           where r.conversation = $1 group by r.agent order by min(r.started_at)""",
        conversation,
    )
    return [row["agent"] for row in rows]


async def outage(sql: Sql, conversation: str) -> str | None:
    """Why a model server gave no answer, if that stopped an agent at any level."""
    said: str | None = await sql.value(
        """select coalesce(report->>'summary', 'A model server failed.') from remit.runs
           where conversation = $1 and stopping_reason = 'model_error' order by ended_at limit 1""",
        conversation,
    )
    return said


async def announcing(sql: Sql, conversation: str) -> bool:
    """For a team that announces outcomes: whether the agent has yet to speak of one."""
    found = await sql.value(
        f"""select exists (select from remit.outbox o join remit.conversations c on c.id = conversation
                           where conversation = $conversation and held_at is null and {ANNOUNCED})
                or exists (select from remit.messages where conversation = $conversation and due_at is not null)""",
        conversation=conversation,
    )
    return bool(found)


async def announced(sql: Sql, conversation: str) -> list[JsonObject]:
    """The replies in which it did, oldest first."""
    rows = await sql.rows(
        """select reply from remit.messages where conversation = $conversation and role = 'ledger' and reply is not null
           order by received_at""",
        conversation=conversation,
    )
    return [row["reply"] for row in rows]
