"""Recording what was done outside Remit. It has happened, so it is never refused for a cap, and never sent."""

from collections.abc import Sequence
from datetime import datetime, time, timedelta

from remit.errors import InvalidInput
from remit.ledger import keys
from remit.ledger.admission import Proposal
from remit.ledger.catalog import Catalog
from remit.ledger.outcomes import Denied, Outcome, conflict, outcome_of
from remit.ledger.records import Outside
from remit.ledger.rows import OperationRow
from remit.ledger.states import FAILURES
from remit.ledger.store import (
    caps,
    contradictions,
    escalations,
    news,
    operations,
    provider,
    recording,
    spelling,
    undoing,
)
from remit.ledger.store.transitions import hand_over, withdraw
from remit.ledger.tenancy import plain
from remit.postgres.database import AsJson, Database, Transaction, transaction

_DAY = timedelta(days=1)
_DONE_OUTSIDE = "Not sent: it was done outside Remit."


async def record(db: Database, catalog: Catalog, proposal: Proposal, outside: Outside) -> Outcome:
    try:
        return await _record(db, catalog, proposal, outside)
    except Denied as denied:
        return denied.outcome


@transaction("outside")
async def _record(tx: Transaction, catalog: Catalog, proposal: Proposal, outside: Outside) -> Outcome:
    proposal = await spelling.as_recorded(tx, proposal)
    installation, _ = await operations.lock_keys(tx, sorted(filter(None, (proposal.key, proposal.compensates))))
    rows = await tx.rows(
        """select * from remit.operations
           where key = $key and (not released or ref = $ref or external and happened_at = $at) order by number desc""",
        key=proposal.key,
        ref=outside.ref,
        at=outside.at,
    )
    under = [OperationRow.of(row) for row in rows]
    if any(op.tenant != proposal.tenant for op in under):
        raise Denied(conflict(proposal.key, "This key belongs to a tenant. Name the tenant."))
    if twin := next((op for op in under if _is_twin(catalog, proposal, outside, op)), None):
        if not catalog.same(proposal, twin):
            reason = "This ref is already on record with other arguments. Nothing was changed."
            return conflict(proposal.key, reason, twin)
        return await _again(tx, twin, ruled_on=any(op.overruled and op.ref == twin.ref for op in under))
    if other := await _sent_as(tx, proposal, outside):
        return conflict(proposal.key, f'Remit sent "{plain(other)}" under this ref. Check the arguments and the ref.')

    target = await _target(tx, proposal, outside)
    holders, is_history = await _holders(tx, proposal, outside, [op for op in under if not op.released], target)
    sent = [op for op in holders if _may_have_acted(op)]
    unsent = [op for op in holders if op not in sent]
    same = [op for op in unsent if catalog.same(proposal, op) and op.state != "rejected" and not sent]
    for holder in unsent:
        await _withdraw(tx, holder, outside, same=holder in same)

    op = await _insert(tx, proposal, outside, installation, queued=bool(sent) or is_history, released=is_history)
    if target:
        await undoing.tie(tx, op, target)
        await undoing.follow(tx, op)
    elif not proposal.compensates and await _tie_to_later_undo(tx, op):
        op = await operations.get(tx, op.id)
    if sent:
        return await _clash(tx, op, sent)
    for holder in same:
        await hand_over(tx, holder.id, op.id)
    if await provider.kept_for(tx, op):
        await provider.apply(tx, op.id)
        op = await operations.get(tx, op.id)
    if same:
        await news.announce(tx, op)
    return outcome_of(op)


def _is_twin(catalog: Catalog, proposal: Proposal, outside: Outside, op: OperationRow) -> bool:
    if op.ref and outside.ref:
        return op.ref == outside.ref
    if not (op.external and catalog.same(proposal, op)):
        return False
    if op.released or proposal.repeat_after or proposal.compensates:
        return op.happened_at == outside.at
    # One source may give a date where another gives the time.
    return abs(op.settled_at - outside.at) <= _DAY


async def _again(tx: Transaction, twin: OperationRow, *, ruled_on: bool) -> Outcome:
    if twin.state in FAILURES and not (twin.reversed or twin.contradicted or ruled_on):
        detail = "It was recorded as done outside Remit, under a ref that is on record as having failed."
        await contradictions.raise_one(tx, await operations.lock(tx, twin.id), detail)
    elif not twin.contradicted:
        return outcome_of(twin, duplicate=True)
    return conflict(twin.key, f"This disagrees with the record of {twin.id}. The key is frozen until a person rules.")


async def _sent_as(tx: Transaction, proposal: Proposal, outside: Outside) -> str | None:
    """Under a second key, one refund would count twice, and no settlement could tell which is meant."""
    key: str | None = outside.ref and await tx.value(
        """select key from remit.operations
           where ref = $ref and effect = $effect and tenant is not distinct from $tenant and attempts > 0 limit 1""",
        ref=outside.ref,
        effect=proposal.effect,
        tenant=proposal.tenant,
    )
    return key


def _may_have_acted(op: OperationRow) -> bool:
    return bool(op.attempts or op.succeeded or op.state == "started")


async def _target(tx: Transaction, proposal: Proposal, outside: Outside) -> str | None:
    """What an outside undo undid: what stands under the key, unless that came later."""
    if proposal.compensates is None:
        return None
    if open_one := await tx.value(
        """select id from remit.operations where key = $key
           and (contradicted or not settled and (remit.in_doubt(id) or kind = 'decision' and state = 'started'))
           limit 1""",
        key=proposal.compensates,
    ):
        reason = f"What this undoes, {open_one}, has not settled. Wait for it or resolve it, and record this again."
        raise Denied(conflict(proposal.key, reason))
    # A provider's times are often cut to the second, and a date alone stands for all of its day.
    target: str | None = await tx.value(
        """select id from remit.operations
           where id = remit.standing($key) and date_trunc('second', coalesce(happened_at, created_at)) <= $at""",
        key=proposal.compensates,
        at=outside.at + (_DAY - timedelta.resolution) * (outside.at.time() == time()),
    )
    return target


async def _holders(
    tx: Transaction, proposal: Proposal, outside: Outside, live: Sequence[OperationRow], target: str | None
) -> tuple[list[OperationRow], bool]:
    """Those that compete with the record for its key, and whether it is too old to hold the key itself."""
    holders, is_history = [], False
    for op in live:
        stands = op.status == "succeeded" and op.effect == proposal.effect
        repeat = stands and proposal.repeat_after and abs(outside.at - op.settled_at) >= proposal.repeat_after
        if repeat and op.settled_at > outside.at:
            is_history = True
        elif repeat or (target and await recording.is_spent(tx, op, proposal.compensates or "")):
            await tx.execute("update remit.operations set released = true where id = $id", id=op.id)
        else:
            holders.append(op)
    # An undo of something older is no reason to withdraw the undo that is now waiting.
    if proposal.compensates and not target and await tx.value("select remit.standing($key)", key=proposal.compensates):
        return [], True
    if proposal.repeat_after and not is_history:
        is_history = await tx.value(
            "select clock_timestamp() - $after::interval >= $at", after=proposal.repeat_after, at=outside.at
        )
    return ([op for op in holders if op.succeeded] if is_history else holders), is_history


async def _withdraw(tx: Transaction, holder: OperationRow, outside: Outside, *, same: bool) -> None:
    """Whoever asked for the very same thing follows the record, and hears that it is done."""
    if holder.state == "rejected":
        await tx.execute("update remit.operations set released = true where id = $id", id=holder.id)
    else:
        await withdraw(tx, holder, outside.by, _DONE_OUTSIDE, cancelled=True, replaced=same)
        await operations.nudge(tx, [holder.id])
    if not same:
        what = "had been rejected" if holder.state == "rejected" else "was withdrawn, and asked for something else"
        detail = f"{holder.name} was done outside Remit. This request for it {what}. Check what the customer is owed."
        await escalations.about_operation(tx, holder, "done_outside", detail)


async def _tie_to_later_undo(tx: Transaction, op: OperationRow) -> bool:
    """Files are imported in any order, so its undo may be on record already."""
    row = await tx.row(
        """select * from remit.operations o where external and undoes_key = $key and happened_at >= $at
           and not exists (select from remit.undone where undo_id = o.id) order by happened_at limit 1""",
        key=op.key,
        at=op.happened_at,
    )
    if row:
        await undoing.tie(tx, OperationRow.of(row), op.id)
        await undoing.follow(tx, OperationRow.of(row))
    return row is not None


async def _clash(tx: Transaction, op: OperationRow, sent: Sequence[OperationRow]) -> Outcome:
    """It may be the very thing that Remit sent, or a second one. Only a person can tell."""
    detail = (
        f"It was recorded as done outside Remit, but {sent[0].id} has the same key and may have been carried out too. "
        "Resolve this as happened if it is a separate one, and as not happened if it is the same."
    )
    await contradictions.raise_one(tx, await operations.lock(tx, op.id), detail)
    await operations.nudge(tx, [each.id for each in sent if not each.settled])
    reason = f"It was recorded and counted, but {sent[0].id} has the same key. The key is frozen until a person rules."
    return Outcome(conflict(op.key, reason, sent[0]), operation_id=op.id, external=True)


def check_past(at: datetime, now: datetime) -> None:
    if at > now + _DAY:
        raise InvalidInput(f"The time {at.isoformat()} is in the future. Give the time at which it was done.")


async def _insert(
    tx: Transaction, proposal: Proposal, outside: Outside, installation: str, *, queued: bool, released: bool
) -> OperationRow:
    last = await tx.one(
        """select coalesce(max(generation), 0) as generation, min(coalesce(place, number)) as line,
               clock_timestamp() as now
           from remit.operations where key = $key""",
        key=proposal.key,
    )
    check_past(outside.at, last["now"])
    await caps.lock(tx, proposal.caps)
    uses = {use.name: use.amount for use in proposal.caps}
    row = await tx.one(
        """with made as (
               insert into remit.operations (
                   id, key, generation, provider_key, team, effect, kind, payload, sources, payload_hash, sameness,
                   principal, tenant, state, seq, actor, reason, result, ref, external, happened_at, queued, released,
                   place, undoes_key)
               values (
                   $id, $key, $generation, $provider_key, $team, $effect, 'effect', $payload, $sources, $hash,
                   $sameness, $principal, $tenant, 'succeeded', 4, $by, $reason, $result, $ref, true, $at, $queued,
                   $released, $place, $undoes_key)
               returning *
           ), noted as (
               insert into remit.acts (by, act, operation_id, reason) values ($by, 'record', $id, $reason)
           ), spent as (
               insert into remit.cap_uses
               select cap, $id, amount, $at from unnest($caps::text[], $amounts::numeric[]) u (cap, amount)
           )
           select *, case when ref is not null then remit.lock_ref(ref)::text end from made""",
        id=operations.new_id(),
        key=proposal.key,
        generation=last["generation"] + 1,
        provider_key=keys.provider_key(installation, proposal.key, last["generation"] + 1),
        team=proposal.team,
        effect=proposal.effect,
        payload=proposal.payload,
        sources=proposal.sources,
        hash=proposal.payload_hash,
        sameness=proposal.sameness,
        principal=proposal.principal,
        tenant=proposal.tenant,
        by=outside.by,
        reason=outside.reason,
        result=None if outside.result is None else AsJson(outside.result),
        ref=outside.ref,
        at=outside.at,
        queued=queued,
        released=released,
        # Ahead of all the rest, so that an undo never takes it for the newest.
        place=-abs(last["line"]) if released and last["line"] else None,
        undoes_key=proposal.compensates,
        caps=list(uses),
        amounts=list(uses.values()),
    )
    return OperationRow.of(row)
