"""Conversations and their messages: who they belong to, which have been answered, and what the model has seen."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from remit.core import ids
from remit.core.data import JsonObject, digest, pack
from remit.errors import Conflict, NotAllowed, NotFound
from remit.faults import fault_point
from remit.postgres.database import Row, Sql, Transaction, transaction
from remit.protocol.results import Reply
from remit.protocol.steps import Address, ImportStep, Incoming, PastMessage

_ASIDE = "status in ('held', 'imported') and role <> 'ledger' and content is not null"
"""The messages that no model has answered, and that it is shown with the next one that it does."""
FOLLOW_UPS_END = """(select extract(epoch from max(fires_at) - clock_timestamp())::float8
                     from remit.follow_ups where conversation = $key and not cancelled)"""


@dataclass(frozen=True, kw_only=True)
class Said:
    """One thing that the model is shown at the start of a message."""

    role: Literal["user", "application", "person", "assistant", "ledger"]
    text: str = ""
    author: str | None = None
    attachments: Sequence[JsonObject] = ()
    notices: Sequence[JsonObject] = ()


def held(message_id: str) -> Reply:
    return Reply(status="held", text="", message_id=message_id, stopping_reason="held")


def run_of(address: Address, message_id: str) -> str:
    return ids.message_run(address.team, address.conversation_id, message_id, address.tenant)


def content_of(message: Incoming) -> JsonObject:
    return {"text": message.text} | message.model_dump(include={"metadata", "attachments"}, exclude_defaults=True)


async def receive(sql: Sql, message: Incoming, agent: str, kind: str, instead: Reply | None = None) -> Row:
    """Store a message once, with the run that answers it. Returns the conversation's head and any reply that it has.

    It gets a reply at once, and no run, if `instead` is one or a person has the conversation.
    Messages are answered one at a time, so the run of any other that is unanswered is `lost`: it was terminated.
    """
    fault_point("message.before_commit")
    row = await sql.one(
        f"""with conversation as (
               insert into remit.conversations (id, team, name, tenant, kind, principal)
               values ($key, $team, $name, $tenant, $kind, $started_by)
               on conflict (id) do update set updated_at = clock_timestamp() returning *
           ), message as (
               insert into remit.messages (conversation, id, run_id, role, content, status, reply, replied_at, due_at)
               select id, $id, $run_id, $role::text, $content,
                      case when at_once then $status end, case when at_once then $reply::json end,
                      case when at_once then clock_timestamp() end,
                      case when not at_once and $role <> 'user' then clock_timestamp() + interval '10 s' end
               from conversation, lateral (select $instead or held_at is not null) given (at_once)
               where kind = $kind and principal is not distinct from $principal
               on conflict (conversation, id) do update set run_id = messages.run_id returning *
           ), run as (
               insert into remit.runs (id, conversation, message_id, agent, kind)
               select run_id, conversation, id, $agent, case $kind when 'flow' then 'flow' else 'orchestrator' end
               from message where status is null on conflict do nothing returning id
           ), notices as (
               update remit.outbox set message_id = $id, due_at = null
               where conversation = $key and message_id is null and $role <> 'ledger' and exists (select from run)
           ), aside as (
               update remit.messages set shown_with = $id
               where conversation = $key and {_ASIDE} and shown_with is null and exists (select from run)
           )
           select c.kind, c.head, m.id, m.role, m.content, m.reply, {FOLLOW_UPS_END} as follow_ups_end, array(
               select r.id from remit.messages earlier join remit.runs r on r.id = earlier.run_id
               where earlier.conversation = $key and earlier.status is null and earlier.id <> $id and r.status is null
           ) as lost from conversation c left join message m on true""",
        **_columns(message),
        kind=kind,
        started_by=message.started_by,
        principal=message.principal,
        id=message.message_id,
        run_id=run_of(message, message.message_id),
        role=message.role,
        content=content_of(message),
        agent=agent,
        instead=instead is not None,
        status=instead.status if instead else "held",
        reply=pack(instead or held(message.message_id)),
    )
    fault_point("message.after_commit")
    _check_kind(message.key, row, kind)
    if row["id"] is None:
        raise _not_theirs(message.key)
    if row["role"] != message.role:
        raise id_in_use(message.message_id)
    return row


def _columns(address: Address) -> dict[str, object]:
    return {"key": address.key, "team": address.team, "name": address.conversation_id, "tenant": address.tenant}


def _check_kind(key: str, conversation: Row, kind: str) -> None:
    if conversation["kind"] != kind:
        raise Conflict(f'"{key}" is already the id of a {conversation["kind"]}. Use another id.')


def _not_theirs(key: str) -> NotAllowed:
    return NotAllowed(f'"{key}" belongs to another principal. Send the principal that it began with.')


def check_owner(conversation: Row, principal: str | None) -> None:
    if conversation["principal"] != principal:
        raise _not_theirs(conversation["id"])


def id_in_use(message_id: str) -> Conflict:
    return Conflict(f'The message_id "{message_id}" is that of another kind of message here. Use another.')


def other_text(message_id: str) -> Conflict:
    return Conflict(f'The message_id "{message_id}" has been used for other text. Use a new one.')


def missing(key: str) -> NotFound:
    return NotFound(f'There is no conversation "{key}". Check the team, the tenant and the id.')


async def find(sql: Sql, key: str, message_id: str) -> Row | None:
    """A chat, with whether it `has_message`."""
    row = await sql.row(
        """select *, exists (select from remit.messages where conversation = $key and id = $id) as has_message
           from remit.conversations where id = $key""",
        key=key,
        id=message_id,
    )
    if row:
        _check_kind(key, row, "chat")
    return row


async def lock(tx: Transaction, key: str) -> Row:
    """A chat, which no message can enter until the transaction ends."""
    row = await tx.row(
        "update remit.conversations set updated_at = clock_timestamp() where id = $key returning *", key=key
    )
    if row is None:
        raise missing(key)
    _check_kind(key, row, "chat")
    return row


async def begin(tx: Transaction, address: Address, principal: str | None) -> Row:
    """Like `lock`, for a chat of this principal's that may be new."""
    await tx.execute(
        """insert into remit.conversations (id, team, name, tenant, kind, principal)
           values ($key, $team, $name, $tenant, 'chat', $principal) on conflict do nothing""",
        **_columns(address),
        principal=principal,
    )
    conversation = await lock(tx, address.key)
    check_owner(conversation, principal)
    return conversation


@transaction("import_messages")
async def add_history(tx: Transaction, history: ImportStep, kept: Sequence[PastMessage | None]) -> None:
    """`kept` is the history as it is to be stored, with None for a message that was refused."""
    await begin(tx, history, history.principal)
    # Only the same history has the same ids. They sort in its order.
    stem = digest([pack(each) for each in history.messages])[:12]
    names = [f"imported-{stem}-{number:04}" for number in range(len(kept))]
    query = "select bool_or(id = $id) from remit.messages where conversation = $key"
    if (is_repeat := await tx.value(query, key=history.key, id=names[0])) is not None:
        if is_repeat:
            return
        raise Conflict(f'"{history.key}" has messages already. History can only be imported into a new conversation.')
    await tx.execute(
        """insert into remit.messages (conversation, id, run_id, role, content, status, reply, received_at, replied_at)
           select $key, id, run_id, role, content, status, reply, statement_timestamp(), statement_timestamp()
           from unnest($ids::text[], $runs::text[], $roles::text[], $contents::json[], $statuses::text[],
                       $replies::json[]) given (id, run_id, role, content, status, reply)""",
        key=history.key,
        ids=names,
        runs=[run_of(history, name) for name in names],
        roles=[each.role for each in history.messages],
        contents=[{"text": each.text if each else ""} for each in kept],
        statuses=["imported" if each else "blocked" for each in kept],
        replies=[pack(held(name)) for name in names],
    )


async def inherit(sql: Sql, conversation: str, message_id: str, lost_run: str) -> None:
    """Show with this message the news that a lost run left behind, and what that run was to be shown."""
    await sql.execute(
        f"""with notices as (
                update remit.outbox set message_id = $id, due_at = null
                where conversation = $key and message_id is null)
            update remit.messages set shown_with = $id
            where conversation = $key and {_ASIDE}
              and shown_with = (select message_id from remit.runs where id = $run)""",
        key=conversation,
        id=message_id,
        run=lost_run,
    )


async def shown(sql: Sql, conversation: str, message_id: str) -> list[Said]:
    """What the model has not seen: messages that it did not answer, then late outcomes, then this message."""
    *earlier, message = await sql.rows(
        f"""select * from (
                select role, author, content, null::json[] as notices, received_at, id from remit.messages
                where conversation = $key and {_ASIDE} and shown_with = $id
                union all
                select role, author, content, array(
                    select data from remit.outbox where conversation = $key and message_id = $id order by id),
                    'infinity', id
                from remit.messages where conversation = $key and id = $id) said
            order by received_at, id""",
        key=conversation,
        id=message_id,
    )
    news = [Said(role="ledger", notices=message["notices"])] if message["notices"] else []
    return [*map(_said, earlier), *news, *([] if message["role"] == "ledger" else [_said(message)])]


def _said(row: Row) -> Said:
    content = row["content"] or {"text": ""}
    return Said(
        role=row["role"], text=content["text"], author=row["author"], attachments=content.get("attachments", ())
    )


async def text_of(sql: Sql, conversation: str, message_id: str) -> str:
    query = "select content from remit.messages where conversation = $key and id = $id"
    text: str = (await sql.value(query, key=conversation, id=message_id) or {"text": ""})["text"]
    return text


async def last_metadata(sql: Sql, conversation: str) -> JsonObject:
    """Of the customer's newest message."""
    content = await sql.value(
        """select content from remit.messages where conversation = $key and role = 'user'
           order by received_at desc limit 1""",
        key=conversation,
    )
    metadata: JsonObject = (content or {}).get("metadata", {})
    return metadata


async def reply_to(sql: Sql, conversation: str, message_id: str) -> JsonObject | None:
    query = "select reply from remit.messages where conversation = $1 and id = $2"
    reply: JsonObject | None = await sql.value(query, conversation, message_id)
    return reply
