"""Taking an operation's next step, and recording how an attempt ended."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from remit.core.context import Delivery
from remit.core.signature import Arguments
from remit.ledger import legacy, retries
from remit.ledger.answers import AttemptResult, Failed, Happened, Pending
from remit.ledger.catalog import Catalog, Code
from remit.ledger.next_step import EXHAUSTED, Doubt, Escalate, Fail, Wait, attempts_of, next_step
from remit.ledger.records import Progress
from remit.ledger.retries import Policy
from remit.ledger.rows import Snapshot
from remit.ledger.states import FAILURES, SUCCESSES
from remit.ledger.store import contradictions, decisions, escalations, inquiries, operations, provider, slots, undoing
from remit.ledger.store.schedule import defer, progress, rest
from remit.ledger.store.transitions import move, withdraw
from remit.postgres.database import AsJson, Sql, Transaction, transaction

_LOOK_AGAIN = timedelta(seconds=30)


@dataclass(frozen=True)
class Send:
    """An attempt that is on record, and may now be made."""

    effect: str
    arguments: Arguments
    delivery: Delivery


@dataclass(frozen=True)
class Look:
    """`before_send` may run. No attempt is on record yet, so a crash meanwhile leaves no doubt."""

    effect: str
    arguments: Arguments
    delivery: Delivery


@dataclass(frozen=True)
class Looked:
    attempt: int
    objection: AttemptResult | None


@transaction("claim")
async def claim(
    tx: Transaction, catalog: Catalog, operation_id: str, busy: Container[str] = (), looked: Looked | None = None
) -> Send | Look | inquiries.Inquiry | decisions.WaitFor | Progress:
    """Do what an operation needs now, whatever state it was left in."""
    op = await operations.lock(tx, operation_id)
    if looked and looked.attempt == op.attempts + 1:
        op = replace(op, sending=False)
    else:
        looked = None
    code = catalog.code(op)
    op = await _with_target(tx, catalog, op, code)
    match step := next_step(op, code.policy, code.unreadable):
        case Wait(until):
            return await rest(tx, op, until)
        case "leased":
            return progress(op, op.due_at - op.now if op.due_at else None)
        case "hold":
            return await defer(tx, op, held=True)
        case "expire":
            await withdraw(
                tx, op, "policy", "The customer did not answer." if op.confirming else "The approval expired."
            )
            return Progress(state="rejected", settled=True)
        case "overdue":
            await provider.lose_track(
                tx, op, "pending_too_long", "The provider accepted it, but has not finished it in time."
            )
            return await rest(tx, op, op.now)
        case Fail(reason):
            if reason == EXHAUSTED:
                await inquiries.exhausted(tx, op, reason)
            await withdraw(tx, op, "policy", reason)
            return Progress(state="failed", settled=True)
        case Doubt(reason):
            if op.attempts >= retries.MAX_ATTEMPTS:
                await inquiries.exhausted(tx, op, reason)
            return await _to_unknown(tx, op, reason)
        case "suspect":
            await inquiries.suspect(tx, op, by="policy")
            return Progress(state="unknown", seconds=0)
        case Escalate(reason, detail):
            await escalations.about_operation(tx, op, reason, detail)
            return await rest(tx, op, op.now + _LOOK_AGAIN)
        case "run_decision":
            return await decisions.run(tx, catalog, op)
    assert code.policy and code.arguments is not None
    if op.effect in busy and not looked:
        return await defer(tx, op, held=False)
    if step == "ask":
        return await inquiries.begin(tx, op, code.policy, code.arguments)
    return await _send(tx, op, code.policy, code.arguments, looked)


async def _send(
    tx: Transaction, op: Snapshot, policy: Policy, arguments: Arguments, looked: Looked | None
) -> Send | Look | Progress:
    # Taken again after a look, which may have been slow: a rate counts from when the send begins.
    if policy.limits and not (looked and looked.objection) and not await slots.take(tx, op, policy.limits):
        return await slots.park(tx, op)
    # In doubt, the look could take this operation's own first send for somebody else's.
    if policy.looks_first and not (looked or op.doubt):
        await tx.execute(
            """update remit.operations set sending = true, held = false, throttled = false, due_at = $lease
               where id = $id""",
            id=op.id,
            lease=op.now + retries.LEASE,
        )
        return Look(op.effect, arguments, op.delivery(op.attempts + 1, op.now + policy.timeout))
    delivery = await _begin(tx, op, policy)
    if looked and looked.objection:
        return await _finish(tx, delivery, policy, looked.objection)
    return Send(op.effect, arguments, delivery)


async def _with_target(tx: Transaction, catalog: Catalog, op: Snapshot, code: Code) -> Snapshot:
    """Release 0.1.0 did not record what an undo undoes, unless that had succeeded when the undo was asked for."""
    if op.sources is not None or op.undoes_key or op.doubt or code.arguments is None:
        return op
    if not (rule := catalog.effects[op.effect].compensates):
        return op
    await tx.execute(
        "update remit.operations set undoes_key = (select key from remit.keys where key = $key) where id = $id",
        id=op.id,
        key=legacy.key(rule, code.arguments),
    )
    return await operations.lock(tx, op.id)


async def _begin(tx: Transaction, op: Snapshot, policy: Policy) -> Delivery:
    if op.queued:
        await inquiries.take_key(tx, op)
    if op.state == "approved":
        await move(tx, op.id, "started")
    number, deadline = op.attempts + 1, op.now + policy.timeout
    await tx.execute(
        """with attempt as (insert into remit.attempts values ($id, $number, $now, $deadline))
           update remit.operations
           set attempts = $number, sending = true, held = false, throttled = false, due_at = $lease, retry_at = null,
               resend_until = case when $number = 1 then $resend_until else resend_until end
           where id = $id""",
        id=op.id,
        number=number,
        now=op.now,
        deadline=deadline,
        lease=op.now + retries.LEASE,
        resend_until=retries.resend_until(policy, op.now),
    )
    if op.undoes_key and not op.doubt:
        await undoing.tie(tx, op, op.target)
        await undoing.follow(tx, op)
    return op.delivery(number, deadline)


async def _to_unknown(tx: Transaction, op: Snapshot, reason: str | None, *, ask: bool = True) -> Progress:
    wait = timedelta(0) if ask else None
    return progress(await move(tx, op.id, "unknown", reason=reason, due_in=wait), wait)


async def renew(sql: Sql, leases: Sequence[tuple[str, int]]) -> None:
    """One row that is locked must not cost the others their leases."""
    await sql.execute(
        """update remit.operations set due_at = clock_timestamp() + $lease where id = any(array(
               select id from remit.operations
               where sending and (id, attempts) in (select * from unnest($ids::text[], $numbers::integer[]))
                 and id = any($ids) for no key update skip locked))""",
        ids=[operation_id for operation_id, _ in leases],
        numbers=[number for _, number in leases],
        lease=retries.LEASE,
    )


async def _finish(tx: Transaction, delivery: Delivery, policy: Policy, ended: AttemptResult) -> Progress:
    """Record how an attempt ended, however late. An attempt that timed out is finished again when it does end."""
    op = await operations.lock(tx, delivery.operation_id)
    noted = await tx.row(
        """update remit.attempts
           set ended_at = clock_timestamp(), outcome = $outcome, reason = $reason, result = $result
           where operation_id = $id and number = $number and coalesce(outcome, 'doubt') = 'doubt'
           returning array(select coalesce(outcome, 'doubt') from remit.attempts
                           where operation_id = $id and number <> $number) as others""",
        id=op.id,
        number=delivery.attempt,
        outcome=ended.outcome,
        reason=ended.reason,
        result=None if ended.result is None else AsJson(ended.result),
    )
    unchanged = progress(op, op.due_at - op.now if op.due_at else None)
    if noted is None:
        return unchanged
    outcomes = {ended.outcome, *noted["others"]}
    op = replace(op, doubt=bool(op.ref or outcomes - {"refused", "try_later"}))
    if op.ref and ended.ref not in (None, op.ref):
        detail = f"The provider has answered with two refs for {op.name}: {op.ref} and {ended.ref}. Check both."
        await escalations.about_operation(tx, op, "second_ref", detail)
        if ended.outcome == "failed":
            return unchanged
    if word := _word_in(ended):
        return await provider.said(tx, op, policy, word)
    if op.settled:
        await _compare(tx, op, ended)
    if op.settled or op.ref:
        return unchanged
    if op.state == "unknown":
        if op.doubt:
            return unchanged
        # It is certain after all that nothing happened. Unless that was a refusal, the request still stands.
        retry_in = None if "refused" in outcomes else retries.delay(op.attempts, ended.after)
        return await inquiries.did_not_happen(tx, op, ended.reason or "", retry_in=retry_in)
    if delivery.attempt == op.attempts:
        return await _after_setback(tx, op, policy, ended)
    await _if_undo_is_clear(tx, op)
    return unchanged


finish = transaction("settle")(_finish)


def _word_in(ended: AttemptResult) -> Happened | Pending | Failed | None:
    if ended.outcome == "succeeded":
        return Happened(ended.result, ref=ended.ref)
    if ended.outcome == "failed":
        return Failed(ended.reason or "", ref=ended.ref)
    return Pending(ref=ended.ref) if ended.outcome == "pending" and ended.ref else None


async def _after_setback(tx: Transaction, op: Snapshot, policy: Policy, ended: AttemptResult) -> Progress:
    verdict = retries.after_attempt(policy, attempts_of(op), ended, op.now)
    if isinstance(verdict, datetime):
        await tx.execute("update remit.operations set retry_at = $at where id = $id", id=op.id, at=verdict)
        await _if_undo_is_clear(tx, op)
        return await rest(tx, op, verdict)
    if op.attempts >= retries.MAX_ATTEMPTS and ended.outcome != "refused":
        await inquiries.exhausted(tx, op, f"The last of {op.attempts} attempts ended: {ended.reason}")
    if verdict == "unknown":
        return await _to_unknown(tx, op, ended.reason, ask=policy.reconciles)
    return progress(await move(tx, op.id, "failed", reason=ended.reason), None)


async def _if_undo_is_clear(tx: Transaction, op: Snapshot) -> None:
    """Between attempts that did nothing, what an undo is meant for stands, and whatever waits behind it may go."""
    if op.undoes_key and not op.doubt:
        await undoing.follow(tx, op)
        waiting = await tx.rows(
            """select id from remit.operations where key = $key and not released and not settled
               union select id from remit.operations where undoes_key = $key and (contradicted or not settled)""",
            key=op.undoes_key,
        )
        await operations.nudge(tx, [row["id"] for row in waiting if row["id"] != op.id])


async def _compare(tx: Transaction, op: Snapshot, late: AttemptResult) -> None:
    if op.overruled:
        return
    if op.state in FAILURES and late.outcome == "undecided" and not op.ref:
        detail = "A late answer says that it may happen, but it is recorded as not having happened."
        await contradictions.raise_one(tx, op, detail)
    elif op.state in SUCCESSES and not op.doubt:
        detail = "A late answer says that nothing happened, but it is recorded as having happened."
        await contradictions.raise_one(tx, op, detail)
