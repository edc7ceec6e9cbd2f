"""Storing a message's reply."""

from remit.core.data import pack
from remit.faults import fault_point
from remit.postgres.database import Sql
from remit.protocol.results import Reply
from remit.store import conversations
from remit.store.runs import END, End


async def reply(sql: Sql, conversation: str, ending: End, made: Reply) -> Reply:
    """End a message's run. The first reply stands, and only that one moves the conversation's head."""
    fault_point("reply.before_commit")
    first = await sql.value(
        f"""with message as (
                update remit.messages set status = $10, reply = $11, replied_at = clock_timestamp()
                where conversation = $8 and id = $9 and reply is null returning id
            ), ended as ({END} and exists (select from message))
            update remit.conversations set head = coalesce($2, head), updated_at = clock_timestamp()
            where id = $8 and exists (select from message) returning true""",
        *(*ending.columns, conversation, made.message_id, made.status, pack(made)),
    )
    fault_point("reply.after_commit")
    if first:
        return made
    return Reply.model_validate(await conversations.reply_to(sql, conversation, made.message_id))
