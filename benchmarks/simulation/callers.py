"""Those who ask for effects: the application, customers and visitors, each in its own spelling."""

from datetime import timedelta
from decimal import Decimal

from benchmarks.simulation import oracle, shop, workers
from benchmarks.simulation.state import Ask, Op, State, require
from remit import Context
from remit.core.data import digest
from remit.errors import InvalidInput
from remit.ledger.outcomes import Outcome
from remit.ledger.proposing import Proposer
from remit.ledger.states import OPEN
from remit.ledger.store import recording, requests
from remit.ledger.store.requests import Caller

AMOUNTS = (20, 20, 40, 60)
_STRANGERS = [(None, None), ("ann", "ann-1"), ("ann", "ann-2"), ("bob", "bob-1"), (None, "guest-1"), (None, "guest-2")]
_OFFERED = {
    "undos": ["unpay", "pay"],
    "decisions": ["checkout", "checkout", "dispatch", "ship"],
    "voids": ["checkout", "checkout", "void"],
    "trials": ["trial"],
    "supersede": ["limit"] * 6,
    "old records": ["ship"],
}
_OPPOSITES = {"pay": "unpay", "unpay": "pay", "checkout": "void", "void": "checkout", "limit": "limit"}


def new_ask(s: State, effect: str, order: str, amount: int | None, principal=None, conversation=None) -> Ask:
    s.asked += 1
    return Ask(
        id=f"r{s.asked}", effect=effect, order=order, amount=amount, principal=principal, conversation=conversation
    )


def proposer(s: State, ask: Ask) -> Proposer:
    context = Context(principal=ask.principal, team=shop.TEAM, conversation_id=ask.conversation)
    guest = ask.principal is None and ask.conversation is not None
    return Proposer(s.catalog, context, guest=guest, upgraded="old records" in s.features)


def caller(ask: Ask) -> Caller:
    named = ask.conversation
    wait = timedelta(seconds=10)
    return Caller(id=ask.id, name=ask.effect, run_id="run", conversation=named, conversation_id=named, wait=wait)


def _spelled(s: State, ask: Ask) -> dict:
    wide = "".join(chr(ord(letter) + 0xFEE0) for letter in ask.order)
    given = {"order": s.pick([ask.order, f" {ask.order} ", wide, *[ask.order.lower()] * s.design.prepares])}
    if ask.amount is not None:
        number = Decimal(ask.amount) / (100 if ask.effect == "pay" and s.design.converts else 1)
        given["amount"] = s.pick([str(number), f"{number:.3f}", float(number)])
    if ask.effect == "pay":
        given |= {"card": shop.CARD} | s.pick([{}, {"note": "late"}])
    if ask.effect == "ship":
        given["kilos"] = s.pick([2, 2.0, "2.00"])
    return given


async def request(s: State) -> None:
    offered = ["pay", *(name for feature, names in _OFFERED.items() if feature in s.features for name in names)]
    effect, order = s.pick(offered), s.pick(s.orders)
    # Blind picks are mostly duplicates. What reverses or redoes a live operation gets further.
    live = [op for op in s.ops.values() if not op.released and _OPPOSITES.get(op.effect) in offered]
    if live and s.chance(0.5):
        earlier = s.pick(live)
        effect, order = _OPPOSITES[earlier.effect], earlier.order
    amount = None
    if effect in ("pay", "limit", *shop.TICKETS):
        usual = effect != "limit" and s.chance(0.7)
        amount = (40 if s.design.quorum or s.design.cap else 20) if usual else s.pick(AMOUNTS)
    who = s.pick(_STRANGERS if "strangers" in s.features else _STRANGERS[1:3])
    await make(s, new_ask(s, effect, order, amount, *who), start=s.chance(0.75))


async def make(s: State, ask: Ask, *, start: bool) -> None:
    if ask.effect not in s.catalog.writes:
        return
    given = _spelled(s, ask)
    s.note(f"{ask.id} ({ask.principal}, {ask.conversation}) asks for {ask.effect} {given}")
    try:
        proposal = await proposer(s, ask).request(s.catalog.writes[ask.effect], given)
    except InvalidInput as refusal:
        require(s.design.deploy == "removed" and ask.effect in shop.TICKETS, 1, f"{ask.id} was refused: {refusal}")
        return
    spent = oracle.spent(s)
    made = await recording.record(s.db, s.catalog, caller(ask), proposal)
    s.note(f"  {made.verdict} {(made.result or {}).get('reason', '')}", made.verdict)
    if made.verdict in ("conflict", "refused"):
        _check_denial(s, ask, Outcome(made.result), s.ops.get(made.operation_id), spent)
        return
    s.asks.append(ask)
    s.places.setdefault(made.operation_id, s.asked)
    await oracle.look(s)
    op = s.ops[made.operation_id]
    if made.verdict == "duplicate":
        oracle.check_shown(s, ask, op)
        _check_still_so(s, ask, op)
    elif start:
        await workers.advance(s, op.id)
        await oracle.look(s)
    if s.chance(0.8):
        await tell(s, ask)


def _check_denial(s: State, ask: Ask, outcome: Outcome, holder: Op | None, spent: Decimal) -> None:
    if "existing" in outcome:
        oracle.check_shown(s, ask, holder)
        renamed = s.design.deploy == "renamed argument" and holder.effect == "ship"
        differs = holder.amount not in (None, ask.amount)
        require(differs or renamed, 2, f"{ask.id} is in conflict with {holder}, which has the same values")
    if outcome.status == "failed" and ask.effect == "pay":
        require(spent + ask.amount > shop.CAP, 8, f"{ask.id} was refused with {spent} of the cap spent")


def _check_still_so(s: State, ask: Ask, op: Op) -> None:
    """The newest request, even if it is answered from the record, must find the world as it wants it."""
    if op.status != "succeeded" or not s.clear(ask.order):
        return
    if ask.effect == "limit":
        now = s.world.standing("limit", ask.order)[-1].amount
        require(now == ask.amount, 4, f"{ask.id} is told that the limit is {ask.amount}, and it is {now}")
    if ask.effect == "unpay":
        require(not s.world.standing("pay", ask.order), 4, f"{ask.id} is told of an undo, and a payment stands")


async def tell(s: State, ask: Ask) -> None:
    outcome = await requests.tell(s.db, ask.id, await requests.current(s.db, ask.id))
    s.note(f"  {ask.id} is told {outcome.status}")
    oracle.check_told(s, ask, outcome)
    ask.told = outcome.status
    s.heard[ask.conversation or ask.id, outcome.operation_id] = outcome.status


async def ask_again(s: State) -> None:
    """A caller stops waiting, or reads how its request stands by now."""
    if ask := s.pick([each for each in s.asks if each.told is None]):
        await tell(s, ask)
    elif ask := s.pick(s.asks):
        oracle.check_told(s, ask, await requests.current(s.db, ask.id))


async def check_all_heard(s: State) -> None:
    """Once all has settled, nobody is left with a wait or a doubt as the last word."""
    for ask in s.asks:
        outcome = await requests.current(s.db, ask.id)
        oracle.check_told(s, ask, outcome)
        require(outcome.status not in OPEN, 6, f"{ask.id} is still {outcome.status}")
        last_word = [each for each in s.asks if (each.effect, each.order) == ("limit", ask.order) and not each.is_edit]
        if [ask] == last_word[-1:] and "edited_to" not in outcome:
            _check_still_so(s, ask, s.ops[outcome.operation_id])
        if ask.told in OPEN and ask.order not in s.forgotten:
            for listener in dict.fromkeys([ask.conversation, None]):
                last = s.heard.get((listener, outcome.operation_id))
                was_true = last == "succeeded" and outcome.get("compensated")
                who = listener or "the webhook"
                require(last == outcome.status or was_true, 6, f"{ask.id} is {outcome.status}, and {who} heard {last}")


async def record_as_released(s: State, order: str) -> None:
    """A shipment as release 0.1.0 recorded it: a float spelled out in the key, its own hash, and no provider key."""
    ask = new_ask(s, "ship", order, None, "ann", "ann-1")
    proposal = await proposer(s, ask).request(s.catalog.writes["ship"], {"order": order, "kilos": 2})
    sameness = digest("ship", {"order": order, "kilos": 2.0, "carrier": "post"})
    old = {"key": f"ship:{order}:2.0", "old_key": None, "sources": None, "sameness": sameness}
    await recording.record(s.db, s.catalog, caller(ask), proposal.model_copy(update=old))
    await s.stage.overwrite("update remit.operations set provider_key = null where sources is null")
    s.asks.append(ask)
    s.note(f"{ask.id} was recorded by release 0.1.0 as {old['key']}", "old record")


async def flood(s: State) -> None:
    """More of one effect than is offered at once, ahead of all other work."""
    for number in range(10):
        await make(s, new_ask(s, "greet", f"G{number}", None), start=False)
    s.seen["backlog"] += 1
