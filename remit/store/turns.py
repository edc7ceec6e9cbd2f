"""Transcripts and model calls: one recorded answer for each request, and what every call cost."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from remit.agents import transcript
from remit.agents.brakes import Spend, budget_verdict
from remit.agents.messages import Answer, Message
from remit.agents.team import Budget
from remit.core.data import digest, pack
from remit.core.usage import Usage
from remit.errors import NotFound
from remit.faults import fault_point
from remit.postgres.database import Sql, Transaction, transaction
from remit.protocol.steps import Stop


@dataclass(frozen=True, kw_only=True)
class Request:
    id: str
    parent: str | None
    conversation: str
    run_id: str
    agent: str
    number: int
    inputs: Sequence[Message]


@dataclass(frozen=True)
class Bill:
    model: str
    usage: Usage
    seconds: float


def head_of(request_id: str, answer: Answer) -> str:
    """A turn's name in history. It covers the answer too, so a transcript cached under it can never be stale."""
    return f"{request_id}.{digest(pack(answer.message))[:6]}"


def _row_id(head: str | None) -> str | None:
    return head and head.partition(".")[0]


_BILL = """with billed as (
               insert into remit.model_calls (
                   conversation, run_id, turn, agent, model, input_tokens, cached_tokens, output_tokens, usd,
                   estimated, seconds)
               values ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)
           ), totalled as (
               update remit.conversations
               set model_calls = model_calls + 1, tokens = tokens + $6 + $8, usd = usd + coalesce($9, 0),
                   largest_call = greatest(largest_call, $6 + $8)
               where id = $1
           )"""


def _billed(request: Request, bill: Bill) -> tuple[object, ...]:
    usage = bill.usage
    place = (request.conversation, request.run_id, request.number, request.agent, bill.model)
    return (
        *place,
        usage.input_tokens,
        usage.cached_tokens,
        usage.output_tokens,
        usage.usd,
        usage.estimated,
        bill.seconds,
    )


async def recorded(sql: Sql, request: Request) -> Answer | Literal["cancelled"] | None:
    row = await sql.one(
        """select (select answer from remit.turns where id = $1) as answer,
                  (select status = 'cancelled' from remit.runs where id = $2) as cancelled""",
        *(request.id, request.run_id),
    )
    if row["answer"]:
        return Answer.model_validate(row["answer"])
    return "cancelled" if row["cancelled"] else None


async def record(sql: Sql, request: Request, answer: Answer, bill: Bill | None) -> Answer:
    """The first answer to a request wins. A later one is still billed."""
    inputs = [pack(message) for message in request.inputs]
    turn = (
        request.id,
        _row_id(request.parent),
        inputs,
        pack(answer),
        transcript.size([*request.inputs, answer.message]),
    )
    insert = """insert into remit.turns (conversation, run_id, number, id, parent, inputs, answer, tokens)
                values ($1, $2, $3, ${}, ${}, ${}, ${}, ${})
                on conflict (id) do update set number = turns.number returning answer"""
    fault_point("turn.before_commit")
    if bill:
        freed = ", freed as (delete from remit.reservations where conversation = $1 and request = $12)"
        stored = await sql.value(f"{_BILL}{freed} {insert.format(*range(12, 17))}", *_billed(request, bill), *turn)
    else:
        place = (request.conversation, request.run_id, request.number)
        stored = await sql.value(insert.format(*range(4, 9)), *place, *turn)
    fault_point("turn.after_commit")
    return Answer.model_validate(stored)


async def bill_only(sql: Sql, request: Request, bill: Bill) -> None:
    await sql.execute(f"{_BILL} select", *_billed(request, bill))


async def answer_at(sql: Sql, head: str) -> Message:
    stored = await sql.value("select answer from remit.turns where id = $1", _row_id(head))
    if stored is None:
        raise NotFound("This conversation's transcript is gone: it was erased, or the database was restored.")
    return Answer.model_validate(stored).message


@transaction("reserve")
async def reserve(
    tx: Transaction, request: Request, budget: Budget, most: Spend, lease: timedelta
) -> Stop | Literal["go", "wait"]:
    """Hold room in the budget for one call, under the conversation's lock so that parallel agents take turns."""
    totals = await tx.one("select * from remit.conversations where id = $1 for no key update", request.conversation)
    held = await tx.one(
        """select count(*), coalesce(sum(tokens), 0)::bigint, coalesce(sum(usd), 0) from remit.reservations
           where conversation = $1 and request <> $2 and expires_at > clock_timestamp()""",
        *(request.conversation, request.id),
    )
    verdict = budget_verdict(
        budget, Spend(totals["model_calls"], totals["tokens"], totals["usd"]), Spend(*held.values())
    )
    if verdict == "go":
        tokens = max(most.tokens, totals["largest_call"])
        await tx.execute(
            """insert into remit.reservations values ($1, $2, $3, $4, clock_timestamp() + $5)
               on conflict (conversation, request) do update set expires_at = excluded.expires_at""",
            *(request.conversation, request.id, tokens, most.usd * tokens / most.tokens, lease),
        )
    return verdict


async def unreserve(sql: Sql, request: Request) -> None:
    query = "delete from remit.reservations where conversation = $1 and request = $2"
    await sql.execute(query, request.conversation, request.id)
