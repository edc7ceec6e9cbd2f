"""From a caller's arguments to a proposal: validate, `prepare`, build the key, and weigh approval and caps."""

from decimal import Decimal

from remit.activities.runtime import Runtime
from remit.core import limits
from remit.core.context import Context
from remit.core.data import Json, digest, well_formed_json
from remit.core.signature import Arguments, payload_of, takes_first
from remit.errors import InvalidInput
from remit.ledger.effects import Cap, Decision, Effect, Ticket, Write
from remit.ledger.keys import Key, normalised
from remit.ledger.records import CapUse, Gate, Proposal
from remit.protocol.steps import Scope


async def propose(rt: Runtime, scope: Scope, write: Write, given: Json) -> Proposal:
    """Runs users' code, and raises whatever that raises. Nothing has been recorded or sent."""
    context, prefix = rt.context(scope), rt.key_prefix(scope)
    arguments = await _prepared(rt, context, write, write.signature.parse(given))
    key, payload = write.key.build(arguments), well_formed_json(payload_of(arguments))
    tickets = await _tickets(rt, scope, write, arguments) if isinstance(write, Decision) else None
    approval = write.approval
    gate = None
    if approval and not (approval.unless and await rt.invoke(approval.unless, arguments)):
        editable = approval.editable if isinstance(approval.editable, bool) else tuple(approval.editable)
        groups = (approval.group,) if approval.group else ()
        gate = Gate(groups=groups, quorum=approval.quorum, expires=approval.expires, editable=editable)
    if gates := [each for each in (gate, *(ticket.gate for ticket in tickets or ())) if each]:
        gate = Gate.strictest(gates, editable=gate.editable if gate else False)
    if any(ticket.key == prefix + key for ticket in tickets or ()):
        raise InvalidInput(f'{write.title} and one of its tickets both have the key "{key}". Give each its own.')
    effect = write if isinstance(write, Effect) else None
    return Proposal(
        team=rt.team.name,
        effect=write.name,
        key=prefix + key,
        payload=payload,
        payload_hash=digest(write.name, payload, [ticket.payload_hash for ticket in tickets or ()]),
        sameness=digest(write.name, {name: normalised(v) for name, v in payload.items() if name not in write.ignore}),
        principal=scope.principal,
        prepared=write.preparer is not None,
        supersedes=effect is not None and effect.on_change == "supersede",
        gate=gate,
        cleared=approval is not None and gate is None,
        caps=tuple([await _cap_use(rt, context, prefix, cap, name, arguments) for cap, name in write.caps]),
        compensates=prefix + effect.compensates.build(arguments) if effect and effect.compensates else None,
        tickets=tickets,
    )


async def _prepared(rt: Runtime, context: Context, write: Write, arguments: Arguments) -> Arguments:
    if write.preparer is None:
        return arguments
    first = [context] * takes_first(write.preparer, Context)
    canonical = await rt.invoke(write.preparer, *first, **vars(arguments))
    if canonical is None:
        return arguments
    if not isinstance(canonical, dict):
        raise InvalidInput(f"The prepare function of {write.title} must return a dict of arguments, or None.")
    return write.signature.parse(vars(arguments) | canonical)


async def _cap_use(rt: Runtime, context: Context, prefix: str, cap: Cap, name: Key, arguments: Arguments) -> CapUse:
    amount = (
        1 if cap.amount is None else arguments[cap.amount] if isinstance(cap.amount, str) else cap.amount(arguments)
    )
    limit = await rt.invoke(cap.limit, context, arguments) if callable(cap.limit) else cap.limit
    if not Decimal(str(amount)) >= 0:
        raise InvalidInput(f"The amount is {amount}. It counts towards a cap, so it cannot be negative.")
    # The principal comes last, so that an argument of that name cannot stand in for it.
    named = name.build(Arguments(**vars(arguments) | {"principal": context.principal}))
    return CapUse(name=prefix + named, amount=Decimal(str(amount)), limit=Decimal(str(limit)), window=cap.window)


async def _tickets(rt: Runtime, scope: Scope, decision: Decision, arguments: Arguments) -> tuple[Proposal, ...]:
    first = [rt.context(scope)] * decision.takes_first
    tickets = await rt.invoke(decision.function, *first, **vars(arguments))
    if not isinstance(tickets, list | tuple) or not all(isinstance(ticket, Ticket) for ticket in tickets):
        raise InvalidInput(f"{decision.title} must return a list of tickets, as in [restock.ticket(...)].")
    if len(tickets) > limits.TICKETS:
        raise InvalidInput(f"{decision.title} made {len(tickets):,} tickets. The limit is {limits.TICKETS}.")
    proposals = tuple([await _ticket(rt, scope, ticket) for ticket in tickets])
    keys = [proposal.key for proposal in proposals]
    if repeated := next((key for key in keys if keys.count(key) > 1), None):
        raise InvalidInput(
            f'{decision.title} made two tickets with the key "{repeated}". Merge them, or widen the key.'
        )
    return proposals


async def _ticket(rt: Runtime, scope: Scope, ticket: Ticket) -> Proposal:
    effect = rt.roster.writes.get(ticket.effect.name)
    if not isinstance(effect, Effect):
        raise InvalidInput(f"{ticket.effect.title} is not on the team, so no worker could send it. Add it to effects=.")
    proposal = await propose(rt, scope, effect, vars(ticket.arguments))
    if ticket.compensation is None:
        return proposal
    return proposal.model_copy(update={"compensation": await _ticket(rt, scope, ticket.compensation)})
