"""The files of a conversation. Everywhere, `conversation` is its key: `ids.conversation_key`."""

from collections.abc import Sequence

from remit.core.data import clip
from remit.errors import NotFound
from remit.postgres.database import Sql
from remit.protocol.attachments import Attached, Attachment, check_sizes, described

_DESCRIBED = "id, name, media_type, length(data) as size"


async def put(sql: Sql, conversation: str, attachments: Sequence[Attachment]) -> list[Attached]:
    """Store files for a message that is about to be sent. Safe to repeat."""
    stored = [described(attachment) for attachment in attachments]
    for attached, attachment in zip(stored, attachments, strict=True):
        await sql.execute(
            """insert into remit.attachments (conversation, id, name, media_type, data)
               values ($conversation, $id, $name, $media_type, $data)
               on conflict (conversation, id) do update set stored_at = clock_timestamp()
               where attachments.message_id is null""",
            conversation=conversation,
            id=attached.id,
            name=attached.name,
            media_type=attached.media_type,
            data=attachment.data,
        )
    if stored:
        await sql.execute(
            """delete from remit.attachments where (conversation, id) in (
                   select conversation, id from remit.attachments
                   where message_id is null and stored_at < now() - interval '1 day' limit 20 for update skip locked)"""
        )
    return stored


async def find(sql: Sql, conversation: str, ids: Sequence[str]) -> list[Attached]:
    """The stored files that a message names, in its order and within its limits."""
    if not ids:
        return []
    query = f"select {_DESCRIBED} from remit.attachments where conversation = $conversation and id = any($ids)"
    found = {row["id"]: Attached(**row) for row in await sql.rows(query, conversation=conversation, ids=list(ids))}
    if missing := [each for each in ids if each not in found]:
        raise NotFound(
            f'This conversation has no attachment "{clip(missing[0], 40)}". Upload it, and send within a day.'
        )
    named = [found[each] for each in dict.fromkeys(ids)]
    check_sizes([each.size for each in named])
    return named


async def keep(sql: Sql, conversation: str, message_id: str, ids: Sequence[str]) -> None:
    """Mark files as a message's, once the message is accepted. Until then no agent or approver is shown them."""
    if ids:
        await sql.execute(
            """update remit.attachments set message_id = $message, stored_at = clock_timestamp()
               where conversation = $conversation and id = any($ids) and message_id is distinct from $message""",
            conversation=conversation,
            message=message_id,
            ids=list(ids),
        )


async def listed(sql: Sql, conversation: str, message_id: str | None = None) -> list[Attached]:
    """The newest 200 files that came with the conversation's messages, or with one of them. Oldest first."""
    rows = await sql.rows(
        f"""select {_DESCRIBED} from remit.attachments
            where conversation = $conversation and message_id = coalesce($message, message_id)
            order by stored_at desc, id limit 200""",
        conversation=conversation,
        message=message_id,
    )
    return [Attached(**row) for row in reversed(rows)]


async def read(sql: Sql, conversation: str, attachment_id: str) -> bytes | None:
    query = "select data from remit.attachments where conversation = $conversation and id = $id"
    data: bytes | None = await sql.value(query, conversation=conversation, id=attachment_id)
    return data


async def data_of(sql: Sql, conversation: str, attachments: Sequence[Attached]) -> dict[str, bytes]:
    if not attachments:
        return {}
    query = "select id, data from remit.attachments where conversation = $conversation and id = any($ids)"
    rows = await sql.rows(query, conversation=conversation, ids=[each.id for each in attachments])
    return {row["id"]: row["data"] for row in rows}


async def erase(sql: Sql, conversation: str) -> None:
    await sql.execute("delete from remit.attachments where conversation = $conversation", conversation=conversation)
