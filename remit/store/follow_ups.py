"""Messages from the application that wait for their time."""

from datetime import timedelta

from remit.errors import Conflict, InvalidInput, NotFound
from remit.postgres.database import Row, Sql, Transaction, transaction
from remit.protocol.steps import FollowUp
from remit.store import conversations

PENDING = 100


@transaction("follow_up")
async def add(tx: Transaction, message: FollowUp) -> None:
    """Once for each message id, whether that one is waiting, has fired or was cancelled."""
    await conversations.begin(tx, message, message.principal)
    known = await tx.one(
        """select (select role from remit.messages where conversation = $key and id = $id) as role,
                  coalesce((select content->>'text' from remit.messages where conversation = $key and id = $id),
                           min(content->>'text') filter (where id = $id)) as text,
                  coalesce(bool_or(id = $id), false) as is_set, count(*) filter (where not cancelled) as pending
           from remit.follow_ups where conversation = $key""",
        key=message.key,
        id=message.message_id,
    )
    if known["role"] not in (None, message.role):
        raise conversations.id_in_use(message.message_id)
    if known["text"] not in (None, message.text):
        raise conversations.other_text(message.message_id)
    if known["role"] or known["is_set"]:
        return
    if known["pending"] >= PENDING:
        raise InvalidInput(f'"{message.key}" has {PENDING} follow-ups waiting, which is the limit. Cancel some.')
    await tx.execute(
        """insert into remit.follow_ups (conversation, id, content, fires_at, due_at)
           select $key, $id, $content, at, at from (select clock_timestamp() + $after::interval) fires (at)""",
        key=message.key,
        id=message.message_id,
        content=conversations.content_of(message),
        after=timedelta(seconds=message.after_seconds),
    )


async def cancel(sql: Sql, key: str, message_id: str | None) -> None:
    """That one, or all."""
    found = await sql.one(
        """with dropped as (
               update remit.follow_ups set cancelled = true, due_at = null
               where conversation = $key and ($id::text is null or id = $id) returning id)
           select exists (select from dropped) as dropped, exists (
               select from remit.messages where conversation = $key and id = $id and role = 'application') as fired""",
        key=key,
        id=message_id,
    )
    if found["fired"]:
        raise Conflict(f'The follow-up "{message_id}" has reached the agent already, so it cannot be cancelled.')
    if message_id is not None and not found["dropped"]:
        raise NotFound(f'"{key}" has no follow-up "{message_id}". Give the message_id that `notify` was given.')


async def next_due(sql: Sql, key: str) -> Row | None:
    return await sql.row(
        """select id, 'application' as role, content from remit.follow_ups
           where conversation = $key and not cancelled and fires_at <= clock_timestamp()
             and (select held_at is null from remit.conversations where id = $key)
           order by fires_at limit 1""",
        key=key,
    )


async def fired(sql: Sql, key: str, message_id: str) -> None:
    await sql.execute("delete from remit.follow_ups where conversation = $key and id = $id", key=key, id=message_id)


async def seconds_to_last(sql: Sql, key: str) -> float | None:
    seconds: float | None = await sql.value(f"select {conversations.FOLLOW_UPS_END}", key=key)
    return seconds
