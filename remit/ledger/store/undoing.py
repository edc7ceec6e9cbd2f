"""Undos: tying one to what it undoes, and keeping that operation and its decisions true to the world.

`compensated` and `undoing` are always worked out afresh from those ties, so they cannot drift from them.
"""

from collections.abc import Sequence

from remit.ledger.rows import OperationRow
from remit.ledger.store import news, operations
from remit.postgres.database import Transaction

_REFRESH = """
    with tied as (
        select o.id, coalesce(bool_or(undo.state in ('succeeded', 'reconciled_success')
                                      and not undo.contradicted and not undo.overruled
                                      and not undo.reversed), false) as done,
               coalesce(bool_or(undo.contradicted or not undo.settled and remit.in_doubt(undo.id)), false) as maybe
        from remit.operations o left join remit.undone u on u.operation_id = o.id
        left join remit.operations undo on undo.id = u.undo_id
        where o.id = any($ids) and o.state in ('succeeded', 'reconciled_success') group by o.id
    ), judged as (
        select id, done or coalesce(lost, false) as compensated, maybe or coalesce(doubted, false) as undoing
        from tied, lateral (
            select bool_or(remit.status(t) <> 'unknown') as lost, bool_or(remit.status(t) = 'unknown') as doubted
            from remit.tickets join remit.operations t on t.id = tickets.operation_id
            where tickets.decision_id = tied.id and not remit.fulfilled(t, tied.id)) lacking
    )
    update remit.operations o
    set compensated = j.compensated, undoing = j.undoing and not j.compensated, released = released or j.compensated
    from judged j
    where o.id = j.id and (o.compensated, o.undoing) <> (j.compensated, j.undoing and not j.compensated)
    returning o.*"""


async def tie(tx: Transaction, undo: OperationRow, target: str | None) -> None:
    """The undo is about to be sent, and nothing of it has happened yet. To undo a decision is to undo its tickets."""
    await tx.execute("delete from remit.undone where undo_id = $id", id=undo.id)
    await tx.execute(
        """insert into remit.undone
           select $id, id from remit.operations where id = $target
           union select $id, t.id from remit.tickets join remit.operations t on t.id = tickets.operation_id
                 where tickets.decision_id = $target and (t.restored or t.settled and remit.status(t) <> 'failed')""",
        id=undo.id,
        target=target,
    )


async def follow(tx: Transaction, undo: OperationRow, *, corrects: bool = False) -> None:
    """Bring what an undo is tied to into line with how the undo stands."""
    rows = await tx.rows(
        """select o.id from remit.undone u join remit.operations o on o.id = u.operation_id
           join remit.keys k using (key) where u.undo_id = $id order by k.key for no key update of k""",
        id=undo.id,
    )
    await refresh(tx, [row["id"] for row in rows], corrects=corrects)


async def refresh(tx: Transaction, operation_ids: Sequence[str], *, corrects: bool = False) -> None:
    """These operations, and then the decisions that count on them.

    With `corrects`, what callers were told was not true, so they are told again.
    """
    if not operation_ids:
        return
    await _refresh(tx, operation_ids, corrects)
    # Locked first: a decision that is just now succeeding has either seen the change, or is seen to have succeeded.
    decisions = await tx.rows(
        """select id, settled from remit.operations
           where id in (select decision_id from remit.tickets where operation_id = any($ids))
           order by id for no key update""",
        ids=operation_ids,
    )
    if settled := [row["id"] for row in decisions if row["settled"]]:
        await _refresh(tx, settled, corrects)
    if running := [row["id"] for row in decisions if not row["settled"]]:
        await operations.nudge(tx, running)


async def _refresh(tx: Transaction, operation_ids: Sequence[str], corrects: bool) -> None:
    for op in map(OperationRow.of, await tx.rows(_REFRESH, ids=operation_ids)):
        if corrects or not op.undoing:
            await news.announce(tx, op, only_to_waiting=not corrects)
