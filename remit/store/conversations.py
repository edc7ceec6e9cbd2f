"""Conversations and their messages: who they belong to, and which have been answered."""

from remit.core import ids
from remit.core.data import JsonObject
from remit.errors import Conflict, NotAllowed
from remit.faults import fault_point
from remit.postgres.database import Row, Sql
from remit.protocol.steps import Incoming


async def receive(sql: Sql, message: Incoming, run_id: str, agent: str, kind: str) -> Row:
    """Store a message once, with the run that answers it. Returns the conversation's head and any earlier reply.

    Messages are answered one at a time, so the run of any other that is unanswered is `lost`: it was terminated.
    """
    key = ids.conversation_key(message.team, message.conversation_id)
    fault_point("message.before_commit")
    row = await sql.one(
        """with conversation as (
               insert into remit.conversations (id, team, name, kind, principal) values ($1, $2, $3, $4, $5)
               on conflict (id) do update set updated_at = clock_timestamp() returning *
           ), message as (
               insert into remit.messages (conversation, id, run_id, content)
               select id, $7, $8, $9 from conversation where kind = $4 and principal is not distinct from $6
               on conflict (conversation, id) do update set run_id = messages.run_id returning *
           ), run as (
               insert into remit.runs (id, conversation, message_id, agent, kind)
               select run_id, conversation, id, $10, case $4 when 'flow' then 'flow' else 'orchestrator' end
               from message on conflict do nothing
           ), notices as (
               update remit.outbox set message_id = $7, due_at = null
               where conversation = $1 and message_id is null
                 and exists (select from message) and not exists (select from remit.runs where id = $8)
           )
           select c.kind, c.head, m.id, m.content, m.reply, array(
               select r.id from remit.messages earlier join remit.runs r on r.id = earlier.run_id
               where earlier.conversation = $1 and earlier.status is null and earlier.id <> $7 and r.status is null
           ) as lost from conversation c left join message m on true""",
        *(key, message.team, message.conversation_id, kind, message.started_by, message.principal),
        *(message.message_id, run_id, {"text": message.text}, agent),
    )
    fault_point("message.after_commit")
    if row["kind"] != kind:
        raise Conflict(f'"{key}" is already the id of a {row["kind"]}. Use another id.')
    if row["id"] is None:
        raise NotAllowed(f'"{key}" belongs to another principal. Send the principal that it began with.')
    return row


async def take_notices(sql: Sql, conversation: str, message_id: str) -> None:
    await sql.execute(
        "update remit.outbox set message_id = $id, due_at = null where conversation = $key and message_id is null",
        key=conversation,
        id=message_id,
    )


async def opening(sql: Sql, conversation: str, message_id: str) -> tuple[str, list[JsonObject]]:
    """A message's text, and the late outcomes that the model is shown before it."""
    row = await sql.one(
        """select content, array(
               select data from remit.outbox where conversation = $1 and message_id = $2 order by id) as notices
           from remit.messages where conversation = $1 and id = $2""",
        *(conversation, message_id),
    )
    return (row["content"] or {"text": ""})["text"], row["notices"]


async def reply_to(sql: Sql, conversation: str, message_id: str) -> JsonObject | None:
    query = "select reply from remit.messages where conversation = $1 and id = $2"
    reply: JsonObject | None = await sql.value(query, conversation, message_id)
    return reply
