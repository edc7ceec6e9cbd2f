"""What a model is sent of a stored transcript: the newest trim, and every message since."""

from remit.agents.messages import Message
from remit.agents.transcript import GAP, Trim, Window, opens
from remit.core.data import JsonObject, pack
from remit.errors import NotFound
from remit.postgres.database import Row, Sql

# `wanted` is null until the walk meets a trim. From there it counts the kept messages that lie in older turns.
_CHAIN = """
    with recursive chain as (
        select id, parent, tokens, 0::bigint as newer, kept - json_array_length(inputs) as wanted, 1 as depth
        from remit.turns where id = $1
        union all
        select t.id, t.parent, t.tokens, c.newer + c.tokens,
               coalesce(c.wanted - 1, t.kept) - json_array_length(t.inputs), c.depth + 1
        from chain c, lateral (select * from remit.turns where id = c.parent limit 1) t
        where coalesce(c.wanted > 0, c.newer <= $2))
    select t.* from chain c, lateral (select * from remit.turns where id = c.id limit 1) t order by depth desc"""


async def load(sql: Sql, head: str, room: int) -> Window:
    """The window that ends at `head`. Where no trim is near, it holds just more than `room` tokens."""
    rows = await sql.rows(_CHAIN, head.partition(".")[0], room)
    if not rows:
        raise NotFound("This conversation's transcript is gone: it was erased, or the database was restored.")
    messages: list[Message] = []
    newest: tuple[Row, int] | None = None
    for row in rows:
        messages += _messages(row["inputs"])
        if row["kept"] is not None:
            newest = row, len(messages)
        messages.append(Message.model_validate(row["answer"]["message"]))
    if newest:
        row, sent = newest
        return Window((), messages[:sent]).after(_trim(row)).plus(messages[sent:])
    if rows[0]["parent"] is None:
        return Window((), messages)
    # The oldest turn read begins with results whose calls were not read.
    messages = messages[next(n for n, message in enumerate(messages) if message.role != "tool") :]
    if any(map(opens, messages)):
        return Window([GAP], messages)
    first = "select inputs from remit.turns where run_id = $1 and number = 1 order by created_at desc limit 1"
    return Window([GAP, *_messages(await sql.value(first, rows[-1]["run_id"]) or [])], messages)


async def record_trim(sql: Sql, turn_id: str, trim: Trim | None) -> Trim | None:
    """Returns the trim that stands. As with a turn's answer, the first one wins."""
    row = await sql.row(
        """update remit.turns set opening = coalesce(opening, $2), kept = coalesce(kept, $3)
           where id = $1 returning opening, kept""",
        *(turn_id, trim and [pack(message) for message in trim.opening], trim and trim.kept),
    )
    return _trim(row) if row else None


async def copy_trim(sql: Sql, source: str, turn_id: str) -> None:
    """For a turn that stands in for another, with the same request and other words."""
    await sql.execute(
        """update remit.turns t set opening = s.opening, kept = s.kept
           from remit.turns s where s.id = $source and t.id = $id and s.kept is not null""",
        source=source,
        id=turn_id,
    )


def _trim(row: Row) -> Trim | None:
    return None if row["kept"] is None else Trim(_messages(row["opening"]), row["kept"])


def _messages(stored: list[JsonObject]) -> list[Message]:
    return [Message.model_validate(message) for message in stored]
