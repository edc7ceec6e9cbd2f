"""What the agent must speak of unasked, and the replies that therefore go to the application's webhook.

A follow-up, a late outcome and a message that is not yet closed each have a `due_at`. While they do, workers keep
waking their conversation, so none depends on a workflow that may have closed or been terminated.
"""

import secrets
from datetime import timedelta

from remit.core.data import pack
from remit.postgres.database import Row, Sql, Transaction, transaction
from remit.protocol.results import Reply
from remit.protocol.steps import Address
from remit.store import conversations

LEASE = timedelta(seconds=10)
BATCH = 100
ANNOUNCED = """message_id is null and type in ('operation.succeeded', 'operation.failed', 'operation.rejected')
                and o.created_at > now() - interval '3 days'"""
"""Not older ones, or a team that begins to announce would write to every customer that it ever had."""


async def offer(sql: Sql, team: str, *, outcomes: bool) -> list[Address]:
    """The conversations that have something due, which is hidden from other workers for a while."""
    rows = await sql.rows(
        f"""with follow_ups as (
                update remit.follow_ups set due_at = clock_timestamp() + $lease where (conversation, id) in (
                    select conversation, f.id from remit.follow_ups f join remit.conversations c on c.id = conversation
                    where due_at <= now() and team = $team and held_at is null
                    order by due_at limit $batch for update of f skip locked)
                returning conversation
            ), unclosed as (
                update remit.messages set due_at = clock_timestamp() + $lease where (conversation, id) in (
                    select conversation, m.id from remit.messages m join remit.conversations c on c.id = conversation
                    where due_at <= now() and team = $team order by due_at limit $batch for update of m skip locked)
                returning conversation
            ), outcomes as (
                update remit.outbox set due_at = clock_timestamp() + $lease where $outcomes and id = any(array(
                    select o.id from remit.outbox o join remit.conversations c on c.id = conversation
                    where o.team = $team and conversation is not null and {ANNOUNCED}
                      and due_at between now() - interval '3 days' and now() and kind = 'chat' and held_at is null
                    order by due_at limit $batch for update of o skip locked))
                returning conversation
            )
            select team, name as conversation_id, tenant from remit.conversations
            where id = any(array(table follow_ups union table unclosed union table outcomes))""",
        team=team,
        outcomes=outcomes,
        lease=LEASE,
        batch=BATCH,
    )
    return [Address(**row) for row in rows]


async def unclosed(sql: Sql, key: str) -> Row | None:
    return await sql.row(
        """select id, role, content from remit.messages where conversation = $key and due_at is not null
           order by received_at limit 1""",
        key=key,
    )


@transaction("announce")
async def next_outcome(tx: Transaction, address: Address) -> Row | None:
    """Make a message of the oldest late outcome that the model has not been shown."""
    notices = await tx.rows(
        f"""select o.id, data, {ANNOUNCED} as announced
            from remit.outbox o join remit.conversations c on c.id = conversation
            where conversation = $key and message_id is null and held_at is null order by o.id for update of o""",
        key=address.key,
    )
    first = next((notice for notice in notices if notice["announced"]), None)
    if first is None:
        return None
    # With all later news of its key: a success that has since been reversed must not be announced as one.
    taken = [n["id"] for n in notices if n["id"] <= first["id"] or n["data"].get("key") == first["data"].get("key")]
    message_id = f"outcome-{secrets.token_hex(8)}"
    return await tx.one(
        """with taken as (update remit.outbox set message_id = $id, due_at = null where id = any($taken))
           insert into remit.messages (conversation, id, run_id, role, content, due_at)
           values ($key, $id, $run_id, 'ledger', $content, clock_timestamp() + $lease) returning id, role, content""",
        key=address.key,
        id=message_id,
        run_id=conversations.run_of(address, message_id),
        content={"text": ""},
        taken=taken,
        lease=LEASE,
    )


async def release(sql: Sql, key: str, message_id: str) -> None:
    """The outcomes that came with a message which got no answer are announced by themselves after all."""
    await sql.execute(
        """update remit.outbox set message_id = null, due_at = clock_timestamp()
           where conversation = $key and message_id = $id
             and exists (select from remit.messages where conversation = $key and id = $id and role <> 'ledger')""",
        key=key,
        id=message_id,
    )


async def message(sql: Sql, key: str, message_id: str) -> Row:
    query = "select reply, due_at is null as closed from remit.messages where conversation = $key and id = $id"
    return await sql.one(query, key=key, id=message_id)


async def has_run(sql: Sql, run_id: str) -> bool:
    return bool(await sql.value("select true from remit.runs where id = $id", id=run_id))


@transaction("close_message")
async def close(tx: Transaction, key: str, reply: Reply) -> None:
    """Give a message its whole reply and, if nobody was waiting for that, publish it. This happens once."""
    conversation = await conversations.lock(tx, key)
    role = await tx.value(
        """update remit.messages set due_at = null, reply = $reply
           where conversation = $key and id = $id and due_at is not null returning role""",
        key=key,
        id=reply.message_id,
        reply=pack(reply),
    )
    if role and reply.status != "held":
        await publish(tx, conversation, reply, source="outcome" if role == "ledger" else "notify")


async def publish(tx: Transaction, conversation: Row, reply: Reply, *, source: str, by: str | None = None) -> None:
    named = {name: conversation[name] for name in ("team", "tenant", "principal")}
    await tx.execute(
        "insert into remit.outbox (team, type, quotes, data) values ($team, 'conversation.reply', $key, $data)",
        team=conversation["team"],
        key=conversation["id"],
        data=named
        | {"conversation_id": conversation["name"], "source": source, "by": by}
        | reply.model_dump(mode="json"),
    )
