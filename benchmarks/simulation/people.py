"""Approvers and operators: votes, edits, cancellations, rulings, pauses, deploys and restores."""

from dataclasses import replace
from datetime import timedelta

from benchmarks.simulation import callers, oracle, shop, workers
from benchmarks.simulation.state import Op, State, require
from remit.errors import Conflict, InvalidInput, NotAllowed
from remit.ledger.records import Edit
from remit.ledger.store import admin, approvals, escalations, queries, recording

OPERATOR = {"by": "olga", "reason": "Decided."}
DEPLOYS = ("new default", "renamed argument", "shorter memory", "removed")


def _among(s: State, fits) -> Op | None:
    """Mostly one that fits, and sometimes any other, for which the act must be refused or harmless."""
    return s.pick(s.ops.values() if s.chance(0.1) else filter(fits, s.ops.values()))


async def vote(s: State) -> None:
    if op := _among(s, lambda op: op.state == "proposed"):
        act = s.pick(["approve"] * 6 + ["reject", "edit", "edit"])
        if act == "edit":
            return await _edit(s, op)
        for by in s.pick([["fay"], ["fay", "fay"], ["fay", "gus"], ["gus", "fay"], ["outsider", "gus"]]):
            await _cast(s, op, act, by)
    return None


async def _cast(s: State, op: Op, act: str, by: str) -> None:
    groups = () if by == "outsider" else (shop.GROUP,)
    stale = s.chance(0.05)
    s.note(f"{by} votes to {act} {op}" + " with a stale hash" * stale)
    try:
        await getattr(approvals, act)(
            s.db, op.id, by=by, payload_hash="stale" if stale else op.payload_hash, groups=groups, reason=None
        )
    except (Conflict, NotAllowed):
        return
    whole = s.ops.get(op.decision_id, op)
    require(groups and not stale, 1, f"a vote on {op} was taken from an outsider, or for another payload")
    require(s.now <= whole.created_at + shop.EXPIRES, 1, f"a vote on {op} was taken after it expired")
    s.seen[act] += 1
    if act == "approve":
        s.votes[whole.id].add(by)


async def _edit(s: State, op: Op) -> None:
    if op.decision_id or op.amount is None or op.effect not in s.catalog.writes:
        return
    amount = s.pick(each for each in callers.AMOUNTS if each != op.amount)
    ask = callers.new_ask(s, op.effect, op.order, amount, op.principal, op.conversation_id)
    edit = Edit(operation_id=op.id, payload_hash=op.payload_hash, by="fay", groups=(shop.GROUP,), reason="Too much.")
    s.note(f"fay edits {op} to {amount}")
    try:
        proposer = replace(callers.proposer(s, ask), guest=False)
        proposal = await proposer.edit(s.catalog.writes[op.effect], op, op.payload | {"amount": amount})
        made = await recording.record(s.db, s.catalog, callers.caller(ask), proposal, edit)
    except (Conflict, InvalidInput):
        return
    ask.is_edit = True
    s.asks.append(ask)
    s.places[made.operation_id] = s.places.get(op.id, 0)
    await oracle.look(s)
    new = s.ops[made.operation_id]
    require((new.amount, new.edited_by) == (amount, "fay"), 1, f"the edit of {op} to {amount} gave {new.payload}")
    s.seen["edit"] += 1
    await callers.tell(s, ask)


async def cancel(s: State, op: Op | None = None) -> bool:
    if not (op := op or _among(s, lambda op: not op.settled)):
        return False
    s.note(f"olga cancels {op}")
    try:
        await admin.cancel(s.db, op.id, **OPERATOR)
    except Conflict:
        certain = op.kind == "effect" and not (op.settled or op.blocked or op.restored or s.doubts[op.id])
        require(not certain, 5, f"{op} cannot be cancelled, though nothing of it has happened")
        return False
    excused = op.restored or op.order in s.forgotten
    require(not s.doubts[op.id] or excused, 5, f"{op} was cancelled, though an attempt may have acted")
    s.seen["cancel"] += 1
    return True


async def reopen(s: State) -> None:
    if op := s.pick(op for op in s.ops.values() if op.state == "rejected" and not op.released):
        s.note(f"olga reopens {op}", "reopen")
        await admin.reopen(s.db, op.id, **OPERATOR)


async def rule(s: State) -> None:
    op = _among(s, lambda op: op.state == "unknown" or op.contradicted or (op.state == "started" and s.doubts[op.id]))
    if op is None:
        return
    if "hasty rulings" not in s.features or op.contradicted or s.chance(0.3):
        await rule_with_care(s, op)
        return
    flights = [flight for flight in s.flights if flight.delivery.operation_id == op.id]
    happened = s.chance(0.4)
    may_yet = flights or s.world.is_pending(s.provider_key(op))
    lucky = happened if s.applied(op) else not (happened or may_yet)
    if await _resolve(s, op, happened=happened, manner="hasty") and not lucky:
        s.misjudged.add(op.id)
        s.muddled.setdefault(op.order, len(s.calls))
        if flights and s.chance(0.5):
            await oracle.look(s)
            await workers.late(s, flights[0])


async def rule_with_care(s: State, op: Op) -> bool:
    """As the manual says: wait until no request can still land, then look at the provider."""
    workers.finish_pending(s)
    await s.stage.wait(shop.TIMEOUT + shop.SETTLES + timedelta(seconds=1))
    if done := await _resolve(s, op, happened=bool(s.applied(op)), manner="careful"):
        s.misjudged.discard(op.id)
        # Put right before anything was sent or spent on the strength of it, a mistake excuses nothing.
        if not (s.misjudged or s.design.cap or s.backup) and s.muddled.get(op.order) == len(s.calls):
            del s.muddled[op.order]
            s.seen["mistake put right"] += 1
    return done


async def _resolve(s: State, op: Op, *, happened: bool, manner: str) -> bool:
    s.note(f"olga rules ({manner}) that {op} {'happened' if happened else 'did not happen'}")
    try:
        await admin.resolve(s.db, op.id, happened=happened, result=None, **OPERATOR)
    except Conflict as refusal:
        s.note(f"  refused: {refusal}")
        return False
    s.seen[f"{manner} ruling"] += 1
    return True


async def pause_or_resume(s: State) -> None:
    s.note("resume" if s.paused else "pause", "pause")
    await (admin.resume(s.db, **OPERATOR) if s.paused else admin.pause(s.db, restored=False, **OPERATOR))
    s.paused = not s.paused


async def deploy(s: State) -> None:
    if s.design.deploy:
        return
    s.design = replace(s.design, deploy=s.pick(DEPLOYS))
    s.note(f"deploy: {s.design.deploy}", s.design.deploy)
    if s.design.memory != s.world.memory:
        # What was sent on the old promise arrives while that still holds.
        for flight in s.flights:
            workers.land(s, flight)
        s.world.memory = s.design.memory


async def back_up_or_restore(s: State) -> None:
    if s.backup is None:
        s.note("backup")
        await s.stage.back_up()
        s.backup = [replace(ask) for ask in s.asks], dict(s.heard), set(s.misjudged), len(s.calls)
        return
    s.note("restore", "restore")
    (s.asks, s.heard, s.misjudged, sent), s.backup, lost = s.backup, None, s.ops
    await s.stage.restore()
    kept = {row["id"]: row for row in await s.db.rows("select id, state, queued, sendings from remit.operations")}
    _allow_for_gaps(s, lost, kept, s.calls[sent:])
    for flight in s.flights:
        flight.heard = False
    s.not_before.clear()
    await admin.pause(s.db, restored=True, **OPERATOR)
    s.paused = True
    await oracle.look(s)
    if not s.design.asked:
        for op in [op for op in s.ops.values() if op.state == "unknown"]:
            await rule_with_care(s, op)
            await oracle.look(s)
    await pause_or_resume(s)


def _allow_for_gaps(s: State, lost: dict[str, Op], kept: dict, calls: list) -> None:
    """The table in docs/guarantee.md says what is left to the operator, whom this one does not play."""
    for call in calls:
        sent = next(op for op in lost.values() if s.provider_key(op) == call.provider_key)
        row = kept.get(call.request)
        if row is None or row["queued"] or (not s.design.asked and (sent.id not in kept or row["state"] == "proposed")):
            s.forgotten.add(call.order)
        elif row["state"] == "proposed":
            s.unchecked.add(call.request)
        else:
            s.seen["sent since the backup"] += 1


async def attend(s: State) -> bool:
    """Act on one thing that has been put to a person, as it asks. Returns whether there was any."""
    for waiting in await queries.listed(s.db, state="awaiting_approval"):
        if s.heard.get((None, waiting.id)) == "awaiting_approval" and s.now < waiting.expires_at:
            for by in ("fay", "gus"):
                await _cast(s, s.ops[waiting.id], "approve", by)
            return True
    for doubted in await queries.listed(s.db, state="unknown"):
        told = s.heard.get((None, doubted.id))
        if told and not (s.design.asked or doubted.contradicted) and await rule_with_care(s, s.ops[doubted.id]):
            return True
    for each in await escalations.listed(s.db, team=None, conversation_id=None, closed=False, after=None, limit=99):
        op = s.ops[each.operation_id]
        if each.reason == "contradiction" and op.contradicted:
            ended = await rule_with_care(s, op)
        elif each.reason in ("missing_effect", "changed_effect") and not op.settled:
            ended = "cancel this" in each.detail and await cancel(s, op)
            ended = ended or ("resolve this" in each.detail and await rule_with_care(s, op))
        else:
            ended = True
        if ended:
            await escalations.close(s.db, each.id, **OPERATOR)
            return True
    return False
