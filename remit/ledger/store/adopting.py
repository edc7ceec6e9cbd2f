"""Giving a tenant the records that were made with none. Their keys and provider keys stay as they are."""

from remit.errors import Conflict
from remit.ledger.store.approvals import note
from remit.ledger.tenancy import scoped
from remit.postgres.database import Transaction, transaction

# Whole keys, with their decisions, tickets and undos: half of one could not be finished or undone by either owner.
_CHOSEN = """
    with recursive chosen as (
        select key from remit.operations
        where tenant is null and ($team::text is null or team = $team)
          and ($principal::text is null or principal = $principal)
          and ($prefix::text is null or starts_with(key, $prefix))
        union select related.key from chosen join links related on related.other = chosen.key
    ), pairs as (
        select key, undoes_key as other from remit.operations where undoes_key is not null and tenant is null
        union select d.key, t.key from remit.tickets join remit.operations d on d.id = tickets.decision_id
              join remit.operations t on t.id = tickets.operation_id where d.tenant is null
    ), links as (select key, other from pairs union select other, key from pairs)
    select array(select key from remit.keys where key in (select key from chosen) order by key for no key update)"""
_CONTESTED = """
    select unowned.key from remit.operations unowned join remit.operations own on own.key = unowned.key || $suffix
    where unowned.key in (select unnest($keys::text[])) and unowned.tenant is null
      and not (unowned.released or own.released or unowned.settled and own.settled) limit 1"""


@transaction("adopt")
async def adopt(
    tx: Transaction,
    tenant: str,
    *,
    team: str | None,
    key_prefix: str | None,
    principal: str | None,
    by: str,
    reason: str,
    dry_run: bool,
) -> int:
    keys = await tx.value(_CHOSEN, team=team, prefix=key_prefix, principal=principal)
    under = "from remit.operations where key in (select unnest($keys::text[]))"
    if other := await tx.value(f"select key {under} and tenant <> $tenant limit 1", keys=keys, tenant=tenant):
        raise Conflict(f'Earlier records of "{other}" belong to another tenant. Choose so that it is left out.')
    if contested := await tx.value(_CONTESTED, keys=keys, suffix=scoped("", tenant)):
        raise Conflict(
            f'"{contested}" is held both by this tenant and with no tenant, and one of the two has not settled. '
            "It could be paid twice: cancel that one, or wait for it."
        )
    ids = await tx.value(f"select array(select id {under} and tenant is null)", keys=keys)
    if dry_run or not ids:
        return len(ids)
    await tx.execute(
        """with adopted as (
               update remit.operations set tenant = $tenant where id in (select unnest($ids::text[]))
               returning id, effect, ref
           ), escalated as (
               update remit.escalations set tenant = $tenant where operation_id in (select id from adopted))
           update remit.settlements s set tenant = $tenant, due_at = case when operation_id is null then now() end
           where tenant is null and (effect, ref) in (select effect, ref from adopted) and not exists (
               select from remit.settlements own
               where (own.ref, own.effect, own.tenant, own.event_id) = (s.ref, s.effect, $tenant, s.event_id))""",
        ids=ids,
        tenant=tenant,
    )
    # Those that the tenant's webhook handler stored while the operation still had no owner.
    await tx.execute(
        "update remit.settlements set due_at = now() where tenant = $tenant and operation_id is null", tenant=tenant
    )
    await _move_cap_uses(tx, ids, scoped("", tenant))
    await note(tx, by, "adopt", None, reason, tenant)
    return len(ids)


async def _move_cap_uses(tx: Transaction, ids: list[str], suffix: str) -> None:
    """What they spent now counts toward the tenant's own caps, whose totals are worked out afresh when next needed."""
    theirs = "operation_id in (select unnest($ids::text[]))"
    names = await tx.value(f"select array(select distinct cap from remit.cap_uses where {theirs})", ids=ids)
    names = sorted([*names, *(name + suffix for name in names)])
    await tx.execute(
        """insert into remit.caps select unnest($names::text[])
           on conflict (name) do update set name = caps.name where false""",
        names=names,
    )
    await tx.execute("delete from remit.cap_totals where cap in (select unnest($names::text[]))", names=names)
    await tx.execute(f"update remit.cap_uses set cap = cap || $suffix where {theirs}", ids=ids, suffix=suffix)
