"""Workers and the network: stepping what is due, and every way in which a call to the provider can go."""

from collections import Counter
from datetime import timedelta

from benchmarks.simulation import oracle, shop
from benchmarks.simulation.state import Flight, Op, State, require
from benchmarks.simulation.world import Call
from remit import DidNotHappen, Happened, Refused, StillUnknown, TryLater
from remit.ledger import interpreting
from remit.ledger.answers import AttemptResult
from remit.ledger.records import Progress
from remit.ledger.store import attempts, inquiries, schedule
from remit.ledger.store.decisions import WaitFor

ANSWERS = ("done", "refused", "try later", "retry after", "pending", "error, done", "error, not done")
FATES = (*ANSWERS, "slow", "answer delayed", "worker stalls", "worker dies")
RETRY_AFTER = timedelta(minutes=30)
MOST_OFFERED = 8


def _said(answer: str) -> AttemptResult:
    if answer in ("done", "pending"):
        return interpreting.returned({"ok": True} if answer == "done" else StillUnknown())
    raised = {"refused": Refused("No."), "try later": TryLater(), "retry after": TryLater(after=RETRY_AFTER)}
    return interpreting.raised(raised.get(answer, ConnectionError()))


async def advance(s: State, operation_id: str, busy: frozenset[str] = frozenset()) -> None:
    """As `Sender` does: go on until the operation settles or has to wait."""
    awaited = None
    for _ in range(50):
        work = await attempts.claim(s.db, s.catalog, operation_id, busy)
        if isinstance(work, Progress) or work == awaited:
            return
        if isinstance(work, WaitFor):
            awaited = work
            # Its worker may die just here.
            if "worker dies" in s.fates and s.chance(0.15):
                return
            await advance(s, work.operation_id, busy)
            continue
        await oracle.look(s)
        op = s.ops[operation_id]
        progress = await (_send(s, op, work) if isinstance(work, attempts.Send) else _inquire(s, op, work))
        if progress is None or progress.settled or progress.seconds is None or progress.seconds > 0:
            return
    require(False, 8, f"{s.ops[operation_id]} keeps a worker spinning")


async def _send(s: State, op: Op, send: attempts.Send) -> Progress | None:
    given = vars(send.arguments)
    call = Call(
        provider_key=send.delivery.idempotency_key,
        effect=send.effect,
        order=shop.order_of(given),
        amount=given.get("amount"),
        lands_by=s.now + shop.TIMEOUT + shop.SETTLES,
        request=s.first(op).id,
        voids=_voided(s, op),
    )
    fate = s.pick(s.fates)
    answer = fate if fate in ANSWERS else s.pick(["done"] * 4 + list(ANSWERS))
    s.note(f"  send {op}, attempt {send.delivery.attempt}: {fate}" + f" ({answer})" * (fate != answer), fate)
    oracle.check_send(s, op, send, call)
    s.calls.append(call)
    s.doubts[op.id].add(send.delivery.attempt)
    policy = s.catalog.policy(send.effect)
    flight = Flight(call=call, delivery=send.delivery, policy=policy, answer=answer, heard=fate != "worker dies")
    if fate in (*ANSWERS, "answer delayed") or (fate != "slow" and s.chance(0.5)):
        land(s, flight)
    if fate in ANSWERS:
        return await _hear(s, flight)
    s.flights.append(flight)
    if fate in ("slow", "answer delayed"):
        return await attempts.finish(s.db, send.delivery, policy, AttemptResult("doubt", reason="No answer."))
    return None


def _voided(s: State, op: Op) -> frozenset[str]:
    """An undo of a checkout names the tickets of the last one that ran, but for any that is still on its way."""
    if op.effect != "void":
        return frozenset()
    if s.doubts[op.id] and (sent := [call for call in s.calls if call.provider_key == s.provider_key(op)]):
        return sent[-1].voids
    ran = [
        each for each in s.ops.values() if each.key == f"checkout:{op.order}" and each.state in ("succeeded", "failed")
    ]
    tickets = [s.ops[ticket] for each in ran[-1:] for ticket in each.tickets]
    return frozenset(s.provider_key(ticket) for ticket in tickets if ticket.settled)


def land(s: State, flight: Flight) -> None:
    if flight.landed:
        return
    flight.landed = True
    if flight.answer in ("done", "error, done", "pending") and s.now > flight.call.lands_by:
        flight.answer = "error, not done"
    elif flight.answer == "pending":
        s.world.accept(flight.call, s.now)
    elif flight.answer in ("done", "error, done"):
        _apply(s, flight.call)


def _apply(s: State, call: Call) -> None:
    fresh = s.world.apply(call, s.now)
    s.note(
        f"  the provider {'does' if fresh else 'recognises'} {call.effect} of {call.order}", *["replay"] * (not fresh)
    )
    if fresh:
        oracle.check_applied(s, call)


async def _hear(s: State, flight: Flight) -> Progress:
    made = flight.delivery
    if flight.answer in ("refused", "try later", "retry after"):
        s.doubts[made.operation_id].discard(made.attempt)
    if flight.answer == "retry after" and made.attempt == s.ops[made.operation_id].attempts:
        s.not_before[made.operation_id] = s.now + RETRY_AFTER
    return await attempts.finish(s.db, made, flight.policy, _said(flight.answer))


async def late(s: State, flight: Flight | None = None) -> None:
    """A call that was given up on lands, or its answer comes."""
    only_lands = flight is None and s.chance(0.25)
    if not (flight := flight or s.pick(s.flights)):
        return
    op = s.ops.get(flight.delivery.operation_id)
    s.note(f"attempt {flight.delivery.attempt} of {op} arrives")
    land(s, flight)
    if only_lands:
        return
    s.flights.remove(flight)
    if not flight.heard or flight.answer.startswith("error"):
        return
    s.note(f"  and is answered: {flight.answer}", f"late {flight.answer}")
    await _hear(s, flight)
    await oracle.look(s)
    op = s.ops[op.id]
    doubted = op.contradicted and op.frozen
    if flight.answer == "done" and not op.overruled:
        require(doubted or op.state in ("succeeded", "reconciled_success"), 5, f"a late success of {op} was dropped")
    if not s.doubts[op.id] and not op.restored:
        require(doubted or op.status != "succeeded", 5, f"{op} stays a success, though no attempt did anything")


def finish_pending(s: State) -> None:
    while s.world.pending:
        call = s.world.pending.pop()
        if s.chance(0.7):
            _apply(s, call)


async def _inquire(s: State, op: Op, inquiry: inquiries.Inquiry) -> Progress | None:
    about, found = inquiry.deliveries[0], DidNotHappen()
    for each in inquiry.deliveries:
        if s.world.under(each.idempotency_key) or s.world.is_pending(each.idempotency_key):
            about, found = each, Happened({"ok": True}) if s.world.under(each.idempotency_key) else StillUnknown()
            break
    fate = s.pick(s.fates)
    if fate.startswith("error"):
        about, found = inquiry.deliveries[0], interpreting.found(None)
    s.note(f"  ask about {op}: {type(found).__name__} ({fate})", "inquiry")
    if fate == "worker dies":
        return None
    if fate == "slow":
        # The answer is out of date by the time that it is recorded.
        for flight in s.flights:
            land(s, flight)
        await s.stage.wait(2 * shop.SETTLES)
    return await inquiries.conclude(s.db, inquiry, s.catalog.policy(inquiry.effect), about, found)


async def sweep(s: State, *, healthy: bool = False) -> bool:
    """Step what the sweeper offers, and nothing else. Returns whether it has more."""
    await s.stage.wait(timedelta(seconds=6))
    busy = frozenset([s.pick(s.catalog.effects)] if "busy" in s.features and not healthy else ())
    offer = await schedule.offer(s.db, shop.TEAM, busy)
    offered = sorted((s.ops[each] for each, _ in offer.fresh), key=lambda op: op.number)
    s.note(f"sweep: {', '.join(map(str, offered))}")
    counts = Counter(op.effect for op in offered)
    require(max(counts.values(), default=0) <= MOST_OFFERED, 8, "one offer holds a whole backlog")
    due = {op.effect for op in s.ops.values() if op.due_at and op.due_at < s.now} - busy
    require(due <= set(counts), 8, f"due work of {sorted(due - set(counts))} was not offered")
    s.dice.shuffle(offered)
    for op in offered:
        # A wake can be lost, and a backlog is slow to drain.
        if healthy or s.chance(0.1 if op.effect == "greet" else 0.85):
            await advance(s, op.id, busy)
    return offer.more


async def stray_wake(s: State) -> None:
    """A scheduler may step an operation that is not due, which must be harmless."""
    if op := s.pick(op for op in s.ops.values() if not op.settled):
        s.note(f"a stray wake of {op}")
        await advance(s, op.id, frozenset([op.effect] if "busy" in s.features and s.chance(0.3) else ()))
