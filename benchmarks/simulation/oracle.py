"""What must be true. Every status that is stored, returned or announced is held to the provider's world."""

import itertools
import json
from collections import Counter
from decimal import Decimal

from benchmarks.simulation import shop
from benchmarks.simulation.state import Ask, Op, State, require
from benchmarks.simulation.world import Call
from remit import Reducer
from remit.ledger.outcomes import Outcome
from remit.ledger.store.attempts import Send

# As release 0.1.0 has them, and so not imported.
RELEASED_MOVES = {
    None: {"proposed"},
    "proposed": {"approved", "rejected"},
    "approved": {"started"},
    "started": {"succeeded", "failed", "unknown"},
    "unknown": {"reconciled_success", "reconciled_failure"},
}
RELEASED_MESSAGES = {
    "escalation.opened",
    *(f"operation.{status}" for status in ("awaiting_approval", "unknown", "succeeded", "failed", "rejected")),
}
ENDED = ("failed", "rejected")

_OPERATIONS = """
    select o.*, remit.status(o) as sql_status, frozen,
        array(select type from remit.events where operation_id = o.id order by seq) as events,
        array(select operation_id from remit.tickets where decision_id = o.id order by position) as tickets,
        (select min(decision_id) from remit.tickets where compensation_id = o.id) as compensation_of,
        (select max(id) from remit.outbox) as last_message
    from remit.operations o join remit.keys using (key) order by number"""
MISCOUNTED = """
    select cap from remit.cap_totals t
    where total <> (select coalesce(sum(amount), 0) from remit.cap_uses u join remit.operations o on o.id = operation_id
                    where u.cap = t.cap and remit.counts_at(o) > t.since)"""


async def look(s: State) -> None:
    """Read the ledger and its new messages, and judge them. The world changes only just after a look."""
    rows, before = await s.db.rows(_OPERATIONS), s.ops
    s.ops = {row["id"]: Op.of(row) for row in rows}
    for op in s.ops.values():
        if op.id in s.unchecked and op.settled and not op.attempts:
            s.forgotten.add(op.order)
    for op in s.ops.values():
        if op != before.get(op.id):
            _check_record(s, op)
        check_status(s, op, op.status, "the record", compensated=op.compensated)
    live = Counter(op.key for op in s.ops.values() if _holds_alone(s, op))
    require(max(live.values(), default=0) <= 1, 4, "two operations are live under one key")
    if rows and (rows[0]["last_message"] or 0) > s.last_message:
        for message in await s.db.rows("select * from remit.outbox where id > $id order by id", id=s.last_message):
            _check_message(s, message["conversation"], message["type"], message["data"])
            s.last_message = message["id"]
    if s.design.cap and s.ops != before:
        require(not await s.db.value(MISCOUNTED), 8, "a cap's running total differs from a recount")
        if all(map(s.clear, s.orders)):
            # A late answer can bring back what was given up. That counts from then on, but was not promised.
            revived = sum(op.amount for op in s.ops.values() if op.effect == "pay" and op.contradicted)
            require(spent(s) - revived <= shop.CAP, 1, "more than the cap is promised")


def _holds_alone(s: State, op: Op) -> bool:
    """A newer request takes the key from a finished undo, or from a value that it supersedes. Doubt freezes it."""
    gives_way = op.effect == "limit" or (op.settled and op.effect in (*shop.UNDOES, "void"))
    return op.status not in ENDED and not (gives_way or op.contradicted) and s.clear(op.order)


def spent(s: State) -> Decimal:
    """What counts towards the cap on payments, by the manual's rule."""
    return sum(
        op.amount
        for op in s.ops.values()
        if op.effect == "pay" and op.status not in ENDED
        if not op.settled or op.contradicted or s.design.cap != "window" or op.updated_at > s.now - shop.WINDOW
    )


def _check_record(s: State, op: Op) -> None:
    flags = ("contradicted", "overruled", "compensated", "undoing", "cancelled", "queued", "edited", "held")
    s.seen.update([op.state, *(flag for flag in flags if getattr(op, flag))])
    s.seen.update(["sent afresh"] * (op.sendings > 1 and op.attempts > 0) + ["compensation"] * bool(op.compensation_of))
    s.seen.update(["expired"] * (op.reason == "The approval expired."))
    s.seen.update("shared ticket" for ticket in op.tickets if s.ops[ticket].decision_id != op.id)
    require(op.sql_status == op.status, 9, f"{op} is {op.status} in Python and {op.sql_status} in SQL")
    legal = all(after in RELEASED_MOVES.get(before, ()) for before, after in itertools.pairwise([None, *op.events]))
    require(legal and len(op.events) == op.seq, 10, f"release 0.1.0 cannot follow the events of {op}: {op.events}")
    reducer = Reducer()
    events = [{"operation_id": op.id, "seq": seq, "type": kind} for seq, kind in enumerate(op.events, 1)]
    for event in [*reversed(events), *events]:
        reducer.apply(event)
    require(reducer.view(op.id).state == op.state, 10, f"the events of {op} do not add up to {op.state}")
    require(shop.CARD not in json.dumps(op.payload), 1, f"{op} shows a secret")
    if _holds_alone(s, op):
        require(not op.released, 4, f"{op} is live and gave up its key")
    if op.state == "unknown" and not op.restored:
        require(s.doubts[op.id], 5, f"{op} is unknown, though it is certain that nothing happened")


def check_status(s: State, op: Op, status: str, who: str, *, compensated: bool = False) -> None:
    if op.order in s.forgotten or op.id in s.misjudged or op.overruled or status not in ("succeeded", *ENDED):
        return
    says = f"{who} says {status} of {op}"
    if op.kind == "decision":
        if status == "succeeded" and s.clear(op.order):
            for effect in shop.LEAVES[op.effect]:
                require(_stands(s, effect, op), 4, f"{says}, but its {effect} does not stand")
        return
    applied = s.applied(op)
    if status == "succeeded" or compensated:
        require(applied, 4, f"{says}, but the provider never did it")
        require(applied[-1].amount == op.amount, 1, f"{says}, but the provider did it with {applied[-1].amount}")
        if s.clear(op.order):
            require(applied[-1].undone == compensated, 4, f"{says}, but it was {'not ' * compensated}undone")
    else:
        require(not applied, 5, f"{says}, but the provider did it")


def _stands(s: State, effect: str, decision: Op) -> bool:
    return any(call.amount in (None, decision.amount) for call in s.world.standing(effect, decision.order))


def _check_message(s: State, conversation: str | None, kind: str, data: dict) -> None:
    require(kind in RELEASED_MESSAGES, 10, f"a receiver written for release 0.1.0 does not know {kind}")
    require(shop.CARD not in json.dumps(data), 1, f"{kind} shows a secret")
    if kind == "escalation.opened":
        s.seen[data["reason"]] += 1
        return
    op = s.ops[data["operation_id" if conversation else "id"]]
    who = f"a notice to {conversation}" if conversation else "a webhook"
    s.note(f"  {who}: {op} {data['status']}", "notice" if conversation else "webhook")
    require(kind == f"operation.{data['status']}", 10, f"{kind} carries the status {data['status']}")
    s.heard[conversation, op.id] = data["status"]
    if conversation:
        require(any(ask.conversation == conversation for ask in s.asks), 7, f"{conversation} never asked for {op}")
        _check_tickets(s, op, data, who)
    check_status(s, op, data["status"], who, compensated=bool(data.get("compensated")))


def _check_tickets(s: State, op: Op, outcome: dict, who: str) -> None:
    if not s.clear(op.order):
        return
    for listed, ticket in zip(outcome.get("effects", ()), op.tickets, strict=False):
        check_status(s, s.ops[ticket], listed["status"], who, compensated=bool(listed.get("compensated")))
    if op.tickets and outcome["status"] == "failed" and not outcome["partial"]:
        own = [s.ops[each] for each in op.tickets if s.ops[each].decision_id == op.id]
        left = [t for t in own if t.status != "unknown" and any(not call.undone for call in s.applied(t))]
        require(not left, 4, f"{who} says that nothing of {op} stands, but some does")


def check_told(s: State, ask: Ask, outcome: Outcome) -> None:
    """What a caller hears of a request that was accepted."""
    op = s.ops[outcome.operation_id]
    check_status(s, op, outcome.status, f"caller {ask.id}", compensated=bool(outcome.get("compensated")))
    _check_tickets(s, op, outcome, f"caller {ask.id}")
    if "edited_to" not in outcome:
        meant = (ask.effect, ask.order, ask.amount)
        require((op.effect, op.order, op.amount) == meant, 1, f"{ask.id} asked for {meant}, and got {op.payload}")


def check_shown(s: State, ask: Ask, op: Op) -> None:
    """A caller has been shown an operation that it did not make."""
    if s.design.prepares:
        return
    require(ask.principal == op.principal, 7, f"{ask.principal} was shown {op} of {op.principal}")
    if ask.principal is None and ask.conversation not in (None, op.conversation_id):
        require(op.conversation_id and ask.amount == op.amount, 7, f"a visitor was shown {op}, which is another's")


def check_send(s: State, op: Op, send: Send, call: Call) -> None:
    """An attempt is about to leave."""
    given, first = vars(send.arguments), s.first(op)
    require(not s.paused, 6, f"{op} was sent during a pause")
    require(call.amount == op.amount, 1, f"{op} shows {op.amount} and was sent with {call.amount}")
    require("card" not in given or given["card"].get_secret_value() == shop.CARD, 1, f"{op} was sent with a mask")
    if s.design.quorum and (s.ops.get(op.decision_id, op).amount or 0) > shop.CLEARED:
        votes = s.votes[op.decision_id or first.id]
        require(len(votes) >= s.design.quorum, 1, f"{op} was sent with the votes of {sorted(votes)}")
    known = s.provider_keys.setdefault((op.key, op.generation, op.provider_key is None), s.provider_key(op))
    require(call.provider_key == known, 3, f"{op} was sent under another provider key than it had")
    require(s.now >= s.not_before.get(op.id, s.now), 5, f"{op} was sent before the provider's Retry-After")
    if s.doubts[op.id] or not s.clear(op.order):
        return
    require(not op.frozen, 4, f"{op} was sent under a frozen key")
    if decision := s.ops.get(op.decision_id):
        for effect in itertools.takewhile(op.effect.__ne__, shop.TICKETS[decision.effect]):
            if effect in shop.LEAVES[decision.effect]:
                require(_stands(s, effect, decision), 4, f"{op} was sent, though the {effect} before it does not stand")
    if op.effect in shop.UNDOES and op.compensates:
        require(s.world.standing(shop.UNDOES[op.effect], op.order), 4, f"{op} was sent with nothing left to undo")


def check_applied(s: State, call: Call) -> None:
    """The provider has just done something."""
    what = f"{call.effect} of {call.order}"
    if call.order in s.forgotten:
        return
    require(len(s.world.under(call.provider_key)) == 1, 5, f"one generation of {what} was applied twice")
    if not s.clear(call.order):
        return
    require(sum(each.request == call.request for each in s.world.applied) == 1, 5, f"one {what} was applied twice")
    standing = s.world.standing(call.effect, call.order)
    if call.effect in ("pay", "ship", "greet"):
        require(len(standing) == 1, 2, f"{what} stands twice")
    if call.effect == "limit":
        places = [s.places[each.request] for each in standing]
        require(places == sorted(places), 4, f"an older {what} overwrote a newer one")
    if call.effect == "pay" and s.design.cap == "total" and all(map(s.clear, s.orders)):
        require(sum(each.amount for each in s.world.standing("pay")) <= shop.CAP, 1, "more than the cap was paid")
