"""Erasing what was said in conversations. The ledger, the message ids and the costs stay."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from remit.core.data import JsonObject, pack
from remit.ledger.records import Escalation
from remit.postgres.database import Database, Row, Sql, Transaction, transaction
from remit.protocol.results import Reply

ERASED = "[erased]"


@dataclass(frozen=True, kw_only=True)
class Choice:
    """Every condition that is given must hold."""

    team: str | None
    key: str | None
    principal: str | None
    before: datetime | None
    histories: bool
    force: bool
    tenant: str | None = None
    """With none, an age covers every tenant, but a principal covers none: two tenants' "C-1" are two people."""

    @property
    def columns(self) -> tuple[object, ...]:
        return self.team, self.key, self.principal, self.before, self.histories, self.tenant


_CHOSEN = """($1::text is null or team = $1) and ($2::text is null or id = $2) and ($3::text is null or principal = $3)
             and ($4::timestamptz is null or updated_at < $4)
             and (tenant is not distinct from $6::text or $6 is null and $3 is null)
             and not exists (select from remit.erasures e
                             where conversation = c.id and e.at >= c.updated_at and (e.histories or not $5))"""


async def ago(sql: Sql, age: timedelta) -> datetime:
    """By the database's clock, which stamped the conversations."""
    moment: datetime = await sql.value("select clock_timestamp() - $1::interval", age)
    return moment


async def exists(sql: Sql, key: str) -> bool:
    return bool(await sql.value("select true from remit.conversations where id = $1", key))


async def only_with_tenants(sql: Sql, team: str | None, principal: str) -> bool:
    query = """select bool_and(tenant is not null) from remit.conversations
               where principal = $principal and team = coalesce($team, team)"""
    return bool(await sql.value(query, team=team, principal=principal))


async def chosen(db: Database, choice: Choice, after: str, limit: int) -> list[str]:
    """The next conversations that have something to erase."""
    query = f"select id from remit.conversations c where {_CHOSEN} and id > $7 order by id limit $8"
    return [row["id"] for row in await db.patient().rows(query, *choice.columns, after, limit)]


async def in_progress(sql: Sql, keys: Sequence[str]) -> set[str]:
    """Those with a message to answer, or with an operation on which a person may yet have to rule."""
    rows = await sql.rows(
        """select conversation from remit.messages where conversation = any($1) and reply is null
           union select c.conversation from remit.calls c join remit.operations o on o.id = c.operation_id
                 where c.conversation = any($1) and c.verdict <> 'conflict' and not o.settled""",
        keys,
    )
    return {row["conversation"] for row in rows}


async def erase(
    db: Database, choice: Choice, keys: Sequence[str], *, by: str, reason: str
) -> tuple[list[Row], set[str]]:
    """Returns the conversations erased, and the ids of those left because they are in progress."""
    return await _erase(db.patient(), choice, keys, by=by, reason=reason)


@transaction("erase")
async def _erase(
    tx: Transaction, choice: Choice, keys: Sequence[str], *, by: str, reason: str
) -> tuple[list[Row], set[str]]:
    # A new message takes this lock too: it is either seen below as in progress, or begins after the erasure.
    locking = f"select id from remit.conversations c where {_CHOSEN} and id = any($7) order by id for no key update"
    locked = [row["id"] for row in await tx.rows(locking, *choice.columns, keys)]
    busy = set() if choice.force else await in_progress(tx, locked)
    keys = [key for key in locked if key not in busy]
    await _erase_messages(tx, keys)
    await _erase_work(tx, keys)
    await _erase_escalations(tx, keys)
    erased = await tx.rows(
        """with erased as (
               update remit.conversations set head = null, erased_at = clock_timestamp() where id = any($1)
               returning id, team, name, tenant, erased_at
           ), noted as (insert into remit.erasures select id, erased_at, $2, $3 from erased)
           select *, array(select id from remit.runs where conversation = e.id and parent is not null) as children
           from erased e order by id""",
        *(keys, by, reason),
    )
    return erased, busy


async def _erase_messages(tx: Transaction, keys: Sequence[str]) -> None:
    rows = await tx.rows(
        "select conversation, id, reply from remit.messages where conversation = any($1) and content is not null", keys
    )
    await tx.execute(
        """update remit.messages m
           set content = null, due_at = null, reply = given.reply, status = coalesce(status, 'cancelled'),
               replied_at = coalesce(replied_at, clock_timestamp())
           from unnest($1::text[], $2::text[], $3::json[]) given (conversation, id, reply)
           where (m.conversation, m.id) = (given.conversation, given.id)""",
        *([row["conversation"] for row in rows], [row["id"] for row in rows], [_wordless(row) for row in rows]),
    )


def _wordless(message: Row) -> JsonObject:
    """A message that has a reply is never answered again, so one must stay."""
    if message["reply"] is None:
        return pack(Reply(status="cancelled", text=ERASED, message_id=message["id"], stopping_reason="cancelled"))
    reply = Reply.model_validate(message["reply"])
    work = [summary.model_copy(update={"blockers": []}) for summary in reply.work]
    return pack(reply.model_copy(update={"text": ERASED, "output": None, "work": work}))


async def _erase_work(tx: Transaction, keys: Sequence[str]) -> None:
    # Calls are found through their runs, which is the index that reads have.
    await tx.execute(
        """with turns as (delete from remit.turns where conversation = any($1)),
                pieces as (delete from remit.pieces where conversation = any($1)),
                notices as (delete from remit.outbox where conversation = any($1) or quotes = any($1)),
                attachments as (delete from remit.attachments where conversation = any($1)),
                follow_ups as (
                    update remit.follow_ups set cancelled = true, content = null, due_at = null
                    where conversation = any($1)),
                runs as (
                    update remit.runs
                    set briefing = null, report = null, head = null, status = coalesce(status, 'cancelled'),
                        ended_at = coalesce(ended_at, clock_timestamp())
                    where conversation = any($1) returning id)
           update remit.calls
           set asked = null, result = case
               when result is null then null
               when verdict is not null then json_build_object('status', told, 'reason', $2::text)
               else json_build_object('id', id, 'text', $2::text, 'failed', result::text ~ '"failed" ?: ?true') end
           where run_id = any(array(select id from runs))""",
        *(keys, ERASED),
    )


async def _erase_escalations(tx: Transaction, keys: Sequence[str]) -> None:
    """One about an operation holds only what the ledger does, and stays whole."""
    rows = await tx.rows(
        """update remit.escalations e set detail = $2, evidence = null from remit.conversations c
           where c.id = any($1) and (e.team, e.conversation_id) = (c.team, c.name)
             and e.tenant is not distinct from c.tenant and operation_id is null
           returning e.*""",
        *(keys, ERASED),
    )
    for row in rows:
        await tx.execute(
            """update remit.outbox set data = $2
               where type = 'escalation.opened' and substring(data::text from 'esc_[0-9a-f]+') = $1""",
            *(row["id"], Escalation.model_validate(dict(row)).model_dump(mode="json")),
        )


async def histories_deleted(sql: Sql, erased: Row) -> None:
    query = "update remit.erasures set histories = true where conversation = $1 and at = $2"
    await sql.execute(query, erased["id"], erased["erased_at"])
