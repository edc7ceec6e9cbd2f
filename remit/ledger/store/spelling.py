"""Finding the name under which a key is already in use: as release 0.1.0 spelled it, or from before it had a tenant."""

from remit.ledger.admission import Proposal
from remit.ledger.outcomes import Denied, conflict
from remit.ledger.tenancy import plain
from remit.postgres.database import Row, Transaction

_UNOWNED = "This key was taken by a request that named no tenant. An operator can give it one with `remit ops adopt`."


async def as_recorded(tx: Transaction, proposal: Proposal) -> Proposal:
    """No record is ever re-keyed, so a request goes under the name that is in use. It may raise Denied."""
    for field, old in (("key", proposal.old_key), ("compensates", proposal.old_compensates)):
        key = getattr(proposal, field)
        if key and proposal.tenant is not None:
            key = await _of_tenant(tx, proposal, key, old, to_undo=field == "compensates")
        elif old and (use := await _use_of(tx, proposal, old)) and use["old"] and (use["held"] or use["stands"]):
            key = old
        if key != getattr(proposal, field):
            proposal = proposal.model_copy(update={field: key})
    return proposal


async def _of_tenant(tx: Transaction, proposal: Proposal, key: str, old: str | None, *, to_undo: bool) -> str:
    if key == plain(key):
        return key
    for name in filter(None, (old, plain(key))):
        use = await _use_of(tx, proposal, name)
        if use is None or (name == old and not use["old"]):
            continue
        counts = use["held"] or (to_undo and use["stands"])
        adopted = use["tenant"] == proposal.tenant and (counts or name != old)
        if not (adopted or (use["tenant"] is None and counts)):
            continue
        if (own := await _use_of(tx, proposal, key)) and own["held"]:
            break
        if adopted:
            return name
        raise Denied(conflict(proposal.key, _UNOWNED))
    return key


async def _use_of(tx: Transaction, proposal: Proposal, key: str) -> Row | None:
    frozen = await tx.value("select frozen from remit.keys where key = $key for no key update", key=key)
    if frozen is None:
        return None
    return await tx.row(
        """select bool_or(sources is null) as old, remit.standing($key) is not null as stands,
               (array_agg(tenant order by number desc))[1] as tenant,
               $frozen or bool_or(not released and not coalesce(remit.status(o) = 'succeeded'
                   and coalesce(happened_at, updated_at) <= clock_timestamp() - $repeat_after::interval, false)) as held
           from remit.operations o where key = $key having count(*) > 0""",
        key=key,
        frozen=frozen,
        repeat_after=proposal.repeat_after,
    )
