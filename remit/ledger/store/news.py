"""Who hears of a change: the conversations and the application that asked, and the operations that wait for it."""

from collections.abc import Sequence

from remit.core.data import JsonObject
from remit.ledger.rows import OperationRow
from remit.ledger.store import operations
from remit.postgres.database import Sql, Transaction


async def announce(
    tx: Transaction, op: OperationRow, *, replaced: bool = False, only_to_waiting: bool = False, doubted: bool = False
) -> None:
    """Tell the callers who have stopped waiting, and wake the operations that wait for this one.

    `replaced` tells nobody, because another operation takes the request over. `only_to_waiting` spares those who have
    had a final answer that was true when they had it. `doubted` says that the webhook last heard it was unknown.
    """
    news = await tx.one(
        """with late as (
               update remit.calls set told = case when told is not null then $status end
               where not $replaced and operation_id = $id and verdict <> 'conflict'
                 and (told <> $status and not ($only_to_waiting and told = 'succeeded')
                      or told is null and waits_until < now())
               returning conversation
           ), woken as (
               update remit.operations set due_at = clock_timestamp()
               where $settled and not settled and not sending and id = any(array(
                   select id from remit.operations where key in ($key, $undoes_key) and not released
                   union all select id from remit.operations
                             where undoes_key = $key and (contradicted or not settled)
                   union all select decision_id from remit.tickets where operation_id = $id or compensation_id = $id))
               returning id
           )
           select array(select distinct conversation from late) as late,
                  (select pg_notify($channel, '') from woken limit 1) as woke""",
        id=op.id,
        key=op.key,
        undoes_key=op.undoes_key,
        status=op.status,
        settled=op.settled,
        replaced=replaced,
        only_to_waiting=only_to_waiting,
        channel=operations.DUE_CHANNEL,
    )
    # An application that heard of a wait or a doubt must hear how it ended, even if the caller was still listening.
    waited = doubted or op.gate or op.confirmation or op.pending_until or op.previous_id
    followed = waited or op.reversed or op.state.startswith("reconciled") or op.status == "unknown"
    if news["late"] or (followed and not replaced and not only_to_waiting):
        await tell(tx, op, news["late"])


async def tell(tx: Transaction, op: OperationRow, conversations: Sequence[str | None]) -> None:
    """A notice for each conversation, and one webhook."""
    kind = "operation.pending" if op.pending and op.status == "in_progress" else f"operation.{op.status}"
    if named := [conversation for conversation in conversations if conversation]:
        await tx.execute(
            """insert into remit.outbox (team, conversation, type, data)
               select $team, unnest($conversations::text[]), $type, $data""",
            team=op.team,
            conversations=named,
            type=kind,
            data={"effect": op.effect, **await operations.outcome(tx, op)},
        )
    await webhook(tx, op.team, kind, op.view().model_dump(mode="json"))


async def webhook(sql: Sql, team: str, kind: str, data: JsonObject) -> None:
    await sql.execute(
        "insert into remit.outbox (team, type, data) values ($team, $type, $data)", team=team, type=kind, data=data
    )
