"""What the merchants' callers, workers, webhooks and staff do."""

from datetime import timedelta

from benchmarks.simulation import shop
from benchmarks.simulation.merchants import oracle
from benchmarks.simulation.merchants.bank import Event, Refund
from benchmarks.simulation.merchants.oracle import title
from benchmarks.simulation.merchants.state import PENDING_FOR, TENANTS, Ask, State
from benchmarks.simulation.people import OPERATOR
from benchmarks.simulation.state import require
from remit import Context, DidNotHappen, Failed, Happened, Pending, Refused
from remit.errors import Conflict, NotAllowed, NotFound
from remit.ledger import interpreting
from remit.ledger.answers import AttemptResult
from remit.ledger.proposing import Proposer
from remit.ledger.records import Outside, Progress, Settlement
from remit.ledger.rows import OperationRow
from remit.ledger.store import (
    admin,
    approvals,
    attempts,
    confirmations,
    inquiries,
    outside,
    recording,
    requests,
    schedule,
    settlements,
)

FATES = ("declined", "turned away", "answer lost", "request lost", "webhook first", "answered late", "sender dies")
_SECOND = timedelta(seconds=1)


def _proposer(s: State, tenant: str) -> Proposer:
    return Proposer(s.catalog, Context(principal="ann", team=shop.TEAM, tenant=tenant))


async def request(s: State) -> None:
    tenant, effect, order = s.pick(TENANTS), s.pick(["refund"] * 3 + ["receipt"]), s.pick(s.orders)
    cents, s.asked = s.pick([40, 40, 40, 60]), s.asked + 1
    ask = Ask(id=f"r{s.asked}", tenant=tenant)
    s.note(f"{ask.id}: {tenant} asks for {effect} of {cents} on {order}")
    async with oracle.only_for(s, tenant):
        proposal = await _proposer(s, tenant).request(s.catalog.writes[effect], {"order": order, "cents": cents})
        caller = requests.Caller(id=ask.id, name=effect, run_id="run", tenant=tenant, wait=timedelta(seconds=10))
        made = await recording.record(s.db, s.catalog, caller, proposal)
        s.note(f"  {made.verdict}")
        oracle.check_admitted(s, tenant, effect, order, cents, made.verdict)
    if made.verdict in ("new", "duplicate"):
        s.asks.append(ask)
        if s.chance(0.8):
            await advance(s, made.operation_id)
        await tell(s, ask)


async def tell(s: State, ask: Ask) -> str:
    await oracle.look(s)
    outcome = await requests.tell(s.db, ask.id, await requests.current(s.db, ask.id))
    outcome = await requests.current(s.db, ask.id) if ask.told else outcome
    op, ask.told = s.ops[outcome.operation_id], outcome.status
    require(op.tenant == ask.tenant, 7, f"{ask.tenant} was told of {title(op)}")
    oracle.check_status(s, op, outcome.status, f"caller {ask.id}")
    return outcome.status


async def advance(s: State, operation_id: str) -> None:
    for _ in range(50):
        work = await attempts.claim(s.db, s.catalog, operation_id)
        if isinstance(work, attempts.Look):
            paid = s.bank.living(work.delivery.tenant, "refund", vars(work.arguments)["order"])
            s.note(f"  before_send {'objects' if paid else 'agrees'}", *["objection"] * bool(paid))
            looked = attempts.Looked(work.delivery.attempt, interpreting.objection(Refused("Paid.") if paid else None))
            work = await attempts.claim(s.db, s.catalog, operation_id, (), looked)
        if isinstance(work, Progress):
            return
        await oracle.look(s)
        progress = await (_send if isinstance(work, attempts.Send) else _inquire)(s, s.ops[operation_id], work)
        if progress is None or progress.settled or progress.seconds is None or progress.seconds > 0:
            return
    require(False, 8, f"{title(s.ops[operation_id])} keeps a worker spinning")


def _word(refund: Refund) -> Happened | Pending | Failed:
    words = {"paid": Happened({}, ref=refund.ref), "failed": Failed("No.", ref=refund.ref)}
    return words.get(refund.state, Pending(ref=refund.ref))


async def _send(s: State, op: OperationRow, send: attempts.Send) -> Progress | None:
    fate, policy = s.pick(s.fates), s.catalog.policy(send.effect)
    s.note(f"  send {title(op)}, attempt {send.delivery.attempt}: {fate}", fate)
    oracle.check_send(s, op, in_doubt=send.delivery.attempt > 1)
    require(send.delivery.tenant == op.tenant, 7, f"{title(op)} was sent for {send.delivery.tenant}")
    unanswered, is_new = AttemptResult("doubt", reason="No answer."), not s.bank.under(op.provider_key)
    if fate == "request lost":
        return await attempts.finish(s.db, send.delivery, policy, unanswered)
    if fate == "turned away" and is_new:
        return await attempts.finish(s.db, send.delivery, policy, interpreting.raised(Refused("No.")))
    refund = s.bank.make(op.tenant, op.effect, op.payload["order"], op.payload["cents"], op.provider_key, s.now)
    if is_new and (fate in ("paid", "declined") or (fate != "accepted" and s.chance(0.5))):
        s.bank.end(refund, s.now, happened=fate != "declined")
    answer = interpreting.returned(_word(refund))
    if fate == "webhook first":
        for _ in range(s.dice.randint(1, 2)):
            if event := await _move_on(s, refund):
                await deliver(s, event)
    if fate == "sender dies":
        return None
    if fate == "answered late":
        s.late.append((send.delivery, policy, answer))
    return await attempts.finish(s.db, send.delivery, policy, unanswered if fate.startswith("answer") else answer)


async def late_answer(s: State) -> None:
    delivery, policy, answer = s.late.pop(s.dice.randrange(len(s.late)))
    s.note(f"a late answer about {title(s.ops[delivery.operation_id])}: {answer.outcome}")
    await attempts.finish(s.db, delivery, policy, answer)


async def _inquire(s: State, op: OperationRow, inquiry: inquiries.Inquiry) -> Progress:
    about = inquiry.deliveries[0]
    found = next(map(_word, s.bank.under(about.idempotency_key)), DidNotHappen())
    s.note(f"  ask about {title(op)}: {type(found).__name__}")
    return await inquiries.conclude(s.db, inquiry, s.catalog.policy(inquiry.effect), about, found)


async def _move_on(s: State, refund: Refund) -> Event | None:
    if not refund.lives:
        return None
    await s.stage.wait(_SECOND)
    event = s.bank.end(refund, s.now, happened=refund.state == "pending" and s.chance(0.7))
    s.note(f"the provider finds {refund.tenant}'s {refund.ref} {refund.state}")
    return event


async def provider_moves(s: State) -> None:
    """A pending refund ends, or the bank returns a paid one."""
    waiting = [each for each in s.bank.refunds if each.state == "pending"]
    await _move_on(s, s.pick(waiting if waiting and s.chance(0.7) else s.bank.refunds))


async def deliver(s: State, event: Event | None = None) -> None:
    """Any event that there has been, in any order, any number of times."""
    fresh = [each for each in s.bank.events if not each.delivered]
    event = event or s.pick(fresh if fresh and s.chance(0.8) else s.bank.events)
    refund = event.refund
    s.note(f"a webhook says that {refund.tenant}'s {refund.ref} {'is paid' if event.happened else 'failed'}")
    async with oracle.only_for(s, refund.tenant):
        before = s.ops
        about = settlements.Subject(effect=refund.effect, ref=refund.ref, tenant=refund.tenant)
        word = Settlement(event_id=event.id, happened=event.happened, at=event.at, by="provider")
        applied = await settlements.settle(s.db, about, word)
        repeated, event.delivered = event.delivered, True
    s.seen["repeated settlement" if repeated else "settlement" if applied else "early settlement"] += 1
    require(not repeated or before == s.ops, 5, "a repeated settlement changed an operation")


async def by_hand(s: State) -> None:
    await s.stage.wait(_SECOND)
    refund = s.bank.make(s.pick(TENANTS), "refund", s.pick(s.orders), s.pick([40, 40, 60]), None, s.now)
    s.bank.end(refund, s.now, happened=True)
    s.note(f"{refund.tenant} refunds {refund.cents} on {refund.order} by hand, as {refund.ref}")
    if s.chance(0.6):
        await record(s, refund)


async def record(s: State, refund: Refund | None = None) -> None:
    if not (refund := refund or s.pick(each for each in s.bank.refunds if each.provider_key is None)):
        return
    s.note(f"{refund.tenant} records {refund.ref}")
    async with oracle.only_for(s, refund.tenant):
        before, arguments = len(s.ops), {"order": refund.order, "cents": refund.cents}
        proposal = await _proposer(s, refund.tenant).outside(s.catalog.effects["refund"], arguments)
        outcome = await outside.record(
            s.db, s.catalog, proposal, Outside(at=refund.made_at, ref=refund.ref, **OPERATOR)
        )
    s.note(f"  {outcome.status}", f"record {'again' if refund.recorded else outcome.status}")
    require(len(s.ops) == before + (not refund.recorded), 2, f"recording {refund.ref} added {len(s.ops) - before}")
    refund.recorded = True


async def agree(s: State, op: OperationRow | None = None) -> None:
    op = op or s.pick(each for each in s.ops.values() if each.state == "proposed")
    principal, tenant = s.pick([("ann", op.tenant)] * 6 + [("bob", op.tenant), ("ann", "elsewhere")])
    s.note(f"{principal} of {tenant} agrees to {title(op)}")
    try:
        if op.confirming:
            await confirmations.answer(
                s.db, op.id, payload_hash=op.payload_hash, principal=principal, agreed=True, tenant=tenant
            )
            require((principal, tenant) == ("ann", op.tenant), 7, f"a stranger confirmed {title(op)}")
        else:
            await approvals.approve(s.db, op.id, by="fay", payload_hash=op.payload_hash, groups=(), reason=None)
    except (Conflict, NotAllowed, NotFound):
        return
    s.agreed.add(op.key)


async def rule(s: State, op: OperationRow | None = None) -> None:
    """With care: no request can still land, and the provider has finished."""
    op = op or s.pick(each for each in s.ops.values() if each.status == "unknown")
    refund = s.refund_of(op)
    if refund and refund.state == "pending":
        return
    await s.stage.wait(shop.TIMEOUT + shop.SETTLES + _SECOND)
    happened = bool(refund and refund.lives)
    s.note(f"olga rules that {title(op)} {'happened' if happened else 'did not happen'}")
    try:
        await admin.resolve(s.db, op.id, happened=happened, result=None, **OPERATOR)
    except Conflict as refusal:
        s.note(f"  refused: {refusal}")


async def pause_or_resume(s: State, tenant: str | None = None) -> None:
    tenant = tenant or s.pick(s.paused or TENANTS)
    s.note(f"{'resume' if tenant in s.paused else 'pause'} {tenant}", "tenant paused")
    if tenant in s.paused:
        await admin.resume(s.db, tenant=tenant, **OPERATOR)
    else:
        await admin.pause(s.db, restored=False, tenant=tenant, **OPERATOR)
    s.paused ^= {tenant}


async def sweep(s: State) -> None:
    await s.stage.wait(timedelta(seconds=6))
    s.note("sweep")
    await settlements.follow_up(s.db, shop.TEAM, dict.fromkeys(s.catalog.effects, PENDING_FOR))
    await oracle.look(s)
    offer = await schedule.offer(s.db, shop.TEAM, ())
    for op in sorted((s.ops[each] for each, _ in offer.fresh), key=lambda op: op.number):
        await advance(s, op.id)
