"""The provider's word as its webhooks bring it: repeated, early, or out of order."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import timedelta

from remit.ledger.records import Operation, Settlement
from remit.ledger.retries import PENDING_FOR
from remit.ledger.store import escalations, operations, provider
from remit.postgres.database import AsJson, Database, Sql, Transaction, transaction


@dataclass(frozen=True, kw_only=True)
class Subject:
    """What a settlement is about."""

    effect: str
    ref: str
    tenant: str | None


async def settle(db: Database, about: Subject, word: Settlement) -> Operation | None:
    """None if no one operation has the ref yet.

    Storing it holds no key's lock, since whoever learns the ref holds one while it waits for the ref's.
    """
    await _hear(db, about, word)
    return await _apply(db, about)


@transaction("hear")
async def _hear(tx: Transaction, about: Subject, word: Settlement) -> None:
    await tx.execute("select remit.lock_ref($ref)", ref=about.ref)
    await tx.execute(
        """insert into remit.settlements (tenant, effect, ref, event_id, happened, at, by, reason, result, due_at)
           values ($tenant, $effect, $ref, $event_id, $happened, $at, $by, $reason, $result, clock_timestamp() + $grace)
           on conflict do nothing""",
        **vars(about),
        **vars(word) | {"result": None if word.result is None else AsJson(word.result)},
        grace=operations.GRACE,
    )


async def _holders(sql: Sql, about: Subject) -> list[str]:
    """For each key, the newest operation with this ref."""
    rows = await sql.rows(
        """select distinct on (key) id from remit.operations
           where ref = $ref and effect = $effect and tenant is not distinct from $tenant and not overruled
           order by key, number desc""",
        **vars(about),
    )
    return [row["id"] for row in rows]


@transaction("apply")
async def _apply(tx: Transaction, about: Subject) -> Operation | None:
    while len(holders := await _holders(tx, about)) == 1:
        # A person's ruling may have passed the ref to a correction while we waited for the lock.
        if not (await operations.lock(tx, holders[0])).overruled:
            await provider.apply(tx, holders[0])
            return (await operations.get(tx, holders[0])).view()
    return None


async def follow_up(db: Database, team: str, pending_for: Mapping[str, timedelta]) -> None:
    """Apply what a crash left unapplied, and escalate what has waited in vain. A settlement names no team."""
    rows = await db.rows(
        """select number, effect, ref, tenant from remit.settlements
           where due_at <= now() and (effect = any($mine) or due_at <= now() - $long::interval)
           order by due_at limit 50""",
        mine=list(pending_for),
        long=PENDING_FOR,
    )
    for row in rows:
        about = Subject(effect=row["effect"], ref=row["ref"], tenant=row["tenant"])
        if await _apply(db, about) is None:
            await _wait_or_escalate(db, team, about, row["number"], pending_for.get(about.effect, timedelta(0)))


@transaction("unmatched")
async def _wait_or_escalate(tx: Transaction, team: str, about: Subject, number: int, patience: timedelta) -> None:
    holders = await _holders(tx, about)
    if len(holders) == 1:
        return
    owned = about.tenant is None and await tx.value(
        "select true from remit.operations where ref = $ref and effect = $effect and tenant is not null limit 1",
        ref=about.ref,
        effect=about.effect,
    )
    row = await tx.row(
        """update remit.settlements
           set due_at = case when received_at + $patience > clock_timestamp() then received_at + $patience end
           where number = $number and due_at is not null returning *""",
        number=number,
        patience=timedelta(0) if holders or owned else patience,
    )
    if row is None or row["due_at"]:
        return
    said = f'The provider said that {about.ref} ("{about.effect}") {"happened" if row["happened"] else "failed"}'
    if holders:
        detail = f"{said}, but {len(holders):,} operations have that ref, so none was changed. Check each of them."
    elif owned:
        detail = f"{said}, but named no tenant, and that ref is a tenant's. Settle it again with the tenant."
    else:
        detail = f"{said}, but no operation has that ref. If it was done outside Remit, record it."
    await escalations.open_one(
        tx,
        about=f"settlement {number}",
        team=team,
        tenant=about.tenant,
        conversation_id=None,
        reason="unmatched_settlement",
        detail=detail,
        evidence={**vars(about), "event_id": row["event_id"], "operations": holders[:20]},
    )
