"""Spending from caps. Triggers keep each cap's running totals as its operations settle or are undone."""

from collections.abc import Iterable
from decimal import Decimal

from remit.ledger.admission import CapUse
from remit.ledger.rows import OperationRow
from remit.ledger.tenancy import plain
from remit.postgres.database import Transaction


def _names(use: CapUse) -> list[str]:
    return [name for name in (use.name, use.old_name) if name]


async def lock(tx: Transaction, uses: Iterable[CapUse]) -> None:
    """In one order, or two requests with the same caps could deadlock."""
    if names := [name for use in uses for name in _names(use)]:
        await tx.execute(
            """insert into remit.caps
               select unnest($names::text[]) collate "C" union select name from remit.caps where name = any($unowned)
               order by 1 on conflict (name) do update set name = caps.name where false""",
            names=names,
            unowned=list(map(plain, names)),
        )


async def spend(tx: Transaction, op: OperationRow, uses: Iterable[CapUse]) -> str | None:
    """Count the operation towards each of its locked caps. Returns the reason if it would exceed one."""
    for use in uses:
        # Two caps may share a total and differ in their window.
        await tx.execute(
            """insert into remit.cap_uses values ($cap, $id, $amount, 'infinity')
               on conflict (cap, operation_id) do update set amount = greatest(cap_uses.amount, $amount)""",
            cap=use.name,
            id=op.id,
            amount=use.amount,
        )
        if op.kind == "decision":
            await tx.execute("select remit.recount(o) from remit.operations o where id = $id", id=op.id)
        # What was spent with no tenant counts for every tenant until it is adopted, as its keys are held against them.
        over: Decimal = await tx.value(
            "select sum(remit.cap_total(name, $window)) - $limit from remit.caps where name = any($names)",
            names=[*_names(use), *map(plain, _names(use))],
            window=use.window,
            limit=use.limit,
        )
        if over > 0:
            left = max(use.amount - over, Decimal(0))
            name = plain(use.name)
            return f'This would exceed the cap "{name}" of {use.limit:f}: {use.amount:f} asked, {left:f} left.'
    return None
