"""The help desk's own systems, which stand in for yours: a folder of documents, a backlog and an outbox."""

import asyncio
import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Any

from remit import Approval, Context, Delivery, Refused, effect, tool
from remit.files import read_text
from remit.postgres.database import Database

_TABLES = """
select pg_advisory_xact_lock(hashtext('helpdesk'));
create schema if not exists helpdesk;
create table if not exists helpdesk.gaps (ticket_id text primary key, question text not null);
create table if not exists helpdesk.sent (idempotency_key text primary key, ticket_id text, customer text, text text);
"""
_SEARCH = """
select source, heading, text
from unnest($2::text[], $3::text[], $4::text[]) as section(source, heading, text),
     lateral (select setweight(to_tsvector('english', heading), 'A') || to_tsvector('english', text) as words) w,
     lateral (select replace(plainto_tsquery('english', $1)::text, ' & ', ' | ')::tsquery as any_word) q
where words @@ any_word order by ts_rank(words, any_word) desc, source, heading limit 3
"""
_BACKLOG = """
select min(question) as question, array_agg(ticket_id order by ticket_id) as tickets from helpdesk.gaps
group by strip(to_tsvector('english', question)) order by count(*) desc, 1
"""
_FOR_GOOD = timedelta(days=3650)
"""These tables keep their keys, so a repeated insert never adds a row."""


async def query(sql: str, *arguments: object, database_url: str | None = None) -> list[dict[str, Any]]:
    connection = await Database(database_url or os.environ["DATABASE_URL"]).server.connect()
    try:
        if not await connection.fetchval("select to_regclass('helpdesk.sent') is not null"):
            await connection.execute(_TABLES)
        return [dict(row) for row in await connection.fetch(sql, *arguments)]
    finally:
        await connection.close()


async def backlog(database_url: str | None = None) -> list[dict[str, Any]]:
    """The gaps that most tickets met come first. Questions with the same words in any order count as one."""
    return await query(_BACKLOG, database_url=database_url)


def _sections(folder: Path) -> list[tuple[str, str, str]]:
    sections = []
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() in (".md", ".txt", ".docx", ".pdf") and path.is_file() and path.stat().st_size:
            first, *rest = re.split(r"^#+ +(.*)$", read_text(path), flags=re.MULTILINE)
            parts = zip([path.stem, *rest[::2]], [first, *rest[1::2]], strict=True)
            source = path.relative_to(folder).as_posix()
            sections += [(source, heading, " ".join(text.split())) for heading, text in parts if text.strip()]
    return sections


@tool
async def search_docs(ctx: Context, words: str) -> list[dict[str, Any]]:
    """Full-text search of the product's documentation. Gives the three best sections."""
    folder = ctx.params.docs_folder or Path(__file__).with_name("docs")
    if not (sections := await asyncio.to_thread(_sections, folder)):
        raise Refused(f"There are no documents in {folder}.")
    return await query(_SEARCH, words.replace("\x00", " "), *zip(*sections, strict=True))


@tool
async def known_gaps() -> list[str]:
    """The questions that the documentation is already known not to answer."""
    return [gap["question"] for gap in await backlog()][:50]


@effect(key="docs-gap:{ticket_id}", idempotent_for=_FOR_GOOD, ignore=["question"])
async def record_gap(ticket_id: str, question: str) -> None:
    """Add a question to the documentation backlog."""
    await query("insert into helpdesk.gaps values ($1, $2) on conflict do nothing", ticket_id, question)


@effect(key="reply:{ticket_id}", idempotent_for=_FOR_GOOD, approval=Approval(editable=["text"]), ignore=["confidence"])
async def send_reply(delivery: Delivery, ticket_id: str, customer: str, text: str, confidence: str) -> None:
    """Send a reply to the customer. `confidence` is for the approver, and is not sent."""
    insert = "insert into helpdesk.sent values ($1, $2, $3, $4) on conflict do nothing"
    await query(insert, delivery.idempotency_key, ticket_id, customer, text)
