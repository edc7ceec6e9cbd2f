"""Recording a request: one transaction writes the operation, its tickets, its first events and the caller's answer."""

from dataclasses import dataclass, replace

from remit.core.data import pack
from remit.errors import Conflict
from remit.ledger import admission, keys
from remit.ledger.admission import Proposal
from remit.ledger.catalog import Catalog
from remit.ledger.outcomes import Denied, conflict, refusal
from remit.ledger.records import Edit
from remit.ledger.rows import OperationRow, RequestRow, Verdict
from remit.ledger.states import SUCCESSES
from remit.ledger.store import approvals, caps, news, operations, requests, spelling, transitions
from remit.ledger.store.requests import Caller
from remit.postgres.database import Database, Transaction, UniqueViolation, transaction


@dataclass(frozen=True, kw_only=True)
class Origin:
    """Where an operation comes from, beyond its proposal."""

    run_id: str | None
    conversation_id: str | None
    agent: str | None
    edit: Edit | None = None
    edited: OperationRow | None = None
    decision: OperationRow | None = None
    """Set on a ticket."""
    undoes: OperationRow | None = None
    """Set on a decision's compensation: the ticket."""
    restored: bool = False
    after_undo_of: frozenset[str] = frozenset()
    """On a ticket: the keys that earlier tickets of its decision are yet to undo."""


async def record(
    db: Database, catalog: Catalog, caller: Caller, proposal: Proposal, edit: Edit | None = None
) -> RequestRow:
    """If the call is already recorded, the first record stands."""
    try:
        return await _record(db, catalog, caller, proposal, edit)
    except Denied as denied:
        if edit:
            raise Conflict(f"The edit was not made, and the original still waits. {denied.outcome.reason}") from None
        return await requests.deny(db, caller, denied.outcome, proposal.payload, denied.operation_id)
    except (UniqueViolation, Conflict):
        if recorded := await requests.find(db, caller.id):
            return recorded
        raise


@transaction("record")
async def _record(
    tx: Transaction, catalog: Catalog, caller: Caller, proposal: Proposal, edit: Edit | None
) -> RequestRow:
    old = None
    if edit:
        # Before the edited operation lets its keys go, since only a key in use keeps its old spelling.
        tickets = proposal.tickets and tuple([await spelling.as_recorded(tx, ticket) for ticket in proposal.tickets])
        proposal = (await spelling.as_recorded(tx, proposal)).model_copy(update={"tickets": tickets})
        old = await approvals.withdraw_for(tx, edit)
    origin = Origin(
        run_id=caller.run_id,
        conversation_id=caller.conversation_id,
        agent=caller.agent,
        edit=edit,
        edited=old,
        restored=bool(old and old.restored),
    )
    if proposal.tickets:
        # Two decisions with the same tickets or caps in another order would otherwise deadlock.
        await operations.lock_keys(
            tx, [proposal.key, *sorted({key for ticket in proposal.tickets for key in _keys_of(ticket)})]
        )
        await caps.lock(tx, (use for each in (proposal, *proposal.tickets) for use in each.caps))
    verdict, op = await enter(tx, catalog, proposal, origin)
    if old:
        if verdict != "new":
            raise Denied(refusal("An operation with that payload already exists."))
        # A decision that shares the old operation was approved with the old payload, so it does not follow.
        await transitions.hand_over(tx, old.id, op.id, decisions_too=False)
        if op.confirming:
            await news.announce(tx, op)
    request, cancelled = await requests.accept(tx, caller, verdict, op)
    if cancelled:
        raise Denied(refusal("The work was cancelled before this was recorded.", op.key))
    return request


async def enter(tx: Transaction, catalog: Catalog, proposal: Proposal, origin: Origin) -> tuple[Verdict, OperationRow]:
    """Admit a proposal under its key, or raise Denied."""
    proposal = await spelling.as_recorded(tx, proposal)
    installation, frozen = await operations.lock_keys(tx, sorted(_keys_of(proposal)))
    if proposal.key in frozen:
        raise Denied(conflict(proposal.key, "This key is frozen until a person has reviewed its record."))
    if proposal.repeat_after:
        await tx.execute(
            """update remit.operations o set released = true
               where key = $key and not released and effect = $effect and remit.status(o) = 'succeeded'
                 and coalesce(happened_at, updated_at) <= clock_timestamp() - $after::interval""",
            key=proposal.key,
            effect=proposal.effect,
            after=proposal.repeat_after,
        )
    newest = await _newest(tx, proposal.key)
    undoes_key = _undoes_key(proposal, origin, newest)
    if newest and undoes_key and (proposal.compensates or newest.undoes_key) and await is_spent(tx, newest, undoes_key):
        # Booked, cancelled, booked again: the first cancellation must not make the second a duplicate.
        await tx.execute("update remit.operations set released = true where id = $id", id=newest.id)
        newest = await _newest(tx, proposal.key)
    if (
        newest
        and newest.confirming
        and not (newest.decision_id or origin.edited)
        and (admission.admit(proposal, newest, same=catalog.same(proposal, newest)) == "queue")
    ):
        # The customer has changed their mind, and would never answer the question that this would wait behind.
        await transitions.withdraw(tx, newest, "policy", "The customer asked for something else before answering.")
        newest = await _newest(tx, proposal.key)

    old = origin.edited
    if newest and old and old.key == proposal.key and newest.line > old.line:
        # An edit keeps its place, or it would overwrite the newer requests that are queued behind it.
        queued = old.queued
    elif newest and newest.state != "rejected" and not newest.queued and proposal.key in origin.after_undo_of:
        # Void and issue again: what holds the key will be gone by this ticket's turn, so it is not shared.
        queued = True
    else:
        same = newest is not None and catalog.same(proposal, newest)
        verdict = admission.admit(proposal, newest, same=same)
        if newest and verdict != "queue":
            return "duplicate", await _shared(tx, proposal, newest, same=same)
        queued = verdict == "queue"

    proposal = await _as_retry(tx, catalog, proposal)
    op = await _insert(tx, proposal, origin, installation, queued=queued, undoes_key=undoes_key)
    await caps.lock(tx, proposal.caps)
    if exceeded := await caps.spend(tx, op, proposal.caps):
        raise Denied(refusal(exceeded, proposal.key))
    await _enter_tickets(tx, catalog, proposal, replace(origin, edit=None, edited=None, decision=op))
    if not ((origin.decision or op).gate or op.confirming):
        why = admission.CLEARED if proposal.cleared else None
        due_in = None if origin.decision else operations.GRACE
        op = await transitions.move(tx, op.id, "approved", by="policy", reason=why, due_in=due_in)
    elif not (origin.decision or (origin.edit and op.confirming)):
        await news.tell(tx, op, ())
    return "new", op


async def _enter_tickets(tx: Transaction, catalog: Catalog, decision: Proposal, origin: Origin) -> None:
    for position, ticket in enumerate(decision.tickets or ()):
        _, entered = await enter(tx, catalog, ticket, origin)
        if entered.undoes_key and not entered.settled:
            origin = replace(origin, after_undo_of=origin.after_undo_of | {entered.undoes_key})
        await tx.execute(
            "insert into remit.tickets values ($decision, $position, $ticket, $compensation)",
            decision=origin.decision and origin.decision.id,
            position=position,
            ticket=entered.id,
            compensation=ticket.compensation and pack(ticket.compensation),
        )


def _keys_of(proposal: Proposal) -> set[str]:
    return {key for key in (proposal.key, proposal.compensates) if key}


async def _newest(tx: Transaction, key: str) -> OperationRow | None:
    row = await tx.row(
        """select * from remit.operations where key = $key and not released
           order by coalesce(place, number) desc limit 1""",
        key=key,
    )
    return OperationRow.of(row) if row else None


def _undoes_key(proposal: Proposal, origin: Origin, newest: OperationRow | None) -> str | None:
    """An effect that a decision has used as a compensation is known as an undo from then on."""
    if origin.undoes:
        return origin.undoes.key
    edited = origin.edited if origin.edited and origin.edited.key == proposal.key else None
    known = (each.undoes_key for each in (edited, newest) if each and each.effect == proposal.effect)
    return proposal.compensates or next(filter(None, known), None)


async def is_spent(tx: Transaction, undo: OperationRow, undoes_key: str) -> bool:
    """Whether a finished undo is out of date, because there is something new to undo."""
    if undo.state not in SUCCESSES:
        return False
    # Release 0.1.0 left some undos untied. What came before such an undo may be what it undid.
    since = undo.number if undo.sources is None and undo.undoes_key is None else 0
    return bool(
        await tx.value(
            """select true from remit.operations where key = $key and number > $since and id <> $id
               and (id = remit.standing($key) or not released and not settled) limit 1""",
            key=undoes_key,
            since=since,
            id=undo.id,
        )
    )


async def _shared(tx: Transaction, proposal: Proposal, holder: OperationRow, *, same: bool) -> OperationRow:
    """The operation that a duplicate shares, or raise Denied."""
    if not admission.may_see(proposal, holder, same=same):
        raise Denied(conflict(proposal.key, "This key is already taken. Nothing new was done."))
    if not same:
        reason = "This key is already taken by a request with other arguments. Nothing new was done."
        raise Denied(conflict(proposal.key, reason, holder), holder.id)
    if holder.state in SUCCESSES and (holder.undoing or await _awaits_compensation(tx, holder.id)):
        raise Denied(conflict(proposal.key, "It is being undone, or is in doubt. Ask again once that has settled."))
    return holder


async def _awaits_compensation(tx: Transaction, operation_id: str) -> bool:
    return bool(
        await tx.value(
            """select true from remit.tickets t join remit.operations undo on undo.id = t.compensation_id
               where t.operation_id = $id and not undo.settled limit 1""",
            id=operation_id,
        )
    )


async def _as_retry(tx: Transaction, catalog: Catalog, proposal: Proposal) -> Proposal:
    """Caps know a partial decision's retry by its sameness, which a deploy may have changed since."""
    if proposal.tickets is None or not proposal.caps:
        return proposal
    query = "select * from remit.operations where key = $key order by generation desc limit 1"
    row = await tx.row(query, key=proposal.key)
    if row and catalog.same(proposal, last := OperationRow.of(row)):
        return proposal.model_copy(update={"sameness": last.sameness})
    return proposal


async def _insert(
    tx: Transaction, proposal: Proposal, origin: Origin, installation: str, *, queued: bool, undoes_key: str | None
) -> OperationRow:
    gate = None if origin.decision else proposal.gate
    generation = await tx.value(
        "select coalesce(max(generation), 0) + 1 from remit.operations where key = $key", key=proposal.key
    )
    edit, old = origin.edit, origin.edited
    question = None if origin.decision else proposal.question
    confirmation = origin.decision.confirmation if origin.decision else question and question.text
    row = await tx.one(
        """insert into remit.operations (
               id, key, generation, provider_key, team, effect, kind, payload, sources, payload_hash, sameness,
               principal, conversation_id, agent, run_id, gate, expires_at, queued, place, restored,
               previous_id, edited, edited_by, edit_reason, actor, reason, decision_id, blocked,
               undoes_key, compensates, due_at, tenant, confirmation, confirming)
           values (
               $id, $key, $generation, $provider_key, $team, $effect, $kind, $payload, $sources, $hash, $sameness,
               $principal, $conversation_id, $agent, $run_id, $gate, clock_timestamp() + $expires, $queued, $place,
               $restored, $edited::text, $edited is not null, $by::text, $why::text, $by, $why,
               $decision::text, $decision is not null, $undoes_key::text,
               case when $undoes_key is not null then coalesce(
                   (select id from remit.operations where key = $undoes_key and not released and not settled limit 1),
                   remit.standing($undoes_key)) end,
               clock_timestamp() + $due_in, $tenant, $confirmation::text, $confirmation is not null)
           returning *""",
        id=operations.new_id(),
        key=proposal.key,
        generation=generation,
        provider_key=keys.provider_key(installation, proposal.key, generation),
        team=proposal.team,
        effect=proposal.effect,
        kind="effect" if proposal.tickets is None else "decision",
        payload=proposal.payload,
        sources=proposal.sources,
        hash=proposal.payload_hash,
        sameness=proposal.sameness,
        principal=proposal.principal,
        conversation_id=origin.conversation_id,
        agent=origin.agent,
        run_id=origin.run_id,
        gate=gate and gate.model_dump(mode="json"),
        expires=question.expires if question else gate and gate.expires,
        tenant=proposal.tenant,
        confirmation=confirmation,
        queued=queued,
        place=old.line if old and old.key == proposal.key else None,
        restored=origin.restored,
        edited=old and old.id,
        by=edit and edit.by,
        why=edit and edit.reason,
        decision=origin.decision and origin.decision.id,
        undoes_key=undoes_key,
        due_in=None if origin.decision else operations.GRACE,
    )
    return OperationRow.of(row)
