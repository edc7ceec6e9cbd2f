"""Delivery's transactions: deciding the next step, recording how an attempt ended, and recording an inquiry."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta

from remit.core.context import Delivery
from remit.core.data import JsonObject
from remit.ledger import retries
from remit.ledger.answers import DidNotHappen, Happened, StillUnknown
from remit.ledger.keys import idempotency_key
from remit.ledger.records import Progress
from remit.ledger.retries import Attempts, Policy, Sent
from remit.ledger.states import FAILURES, SUCCESSES, State
from remit.ledger.store import decisions, escalations, operations, recording
from remit.ledger.store.operations import move
from remit.postgres.database import AsJson, Row, Sql, Transaction, transaction

_LOOK_AGAIN = timedelta(seconds=30)
_FROZEN = "Its key was frozen by a late result."
_NOTHING_HAPPENED = ("refused", "try_later")


@dataclass(frozen=True)
class Errand:
    """Work for effect code: to send an operation or, with `asking`, to ask the provider about it."""

    effect: str
    payload: JsonObject
    delivery: Delivery
    asking: bool = False
    settled_by_now: bool = False
    """When asking: no request can still land, so "it did not happen" may be believed."""


@transaction("claim")
async def claim(
    tx: Transaction, operation_id: str, policies: Mapping[str, Policy]
) -> Errand | decisions.Drive | Progress:
    """Decide what an operation needs now, whatever state it was left in."""
    op = await operations.lock(tx, operation_id)
    # After a restore, a ticket can be in doubt before its turn. Asking about it need not wait.
    if op["settled"] or (op["blocked"] and op["state"] != "unknown"):
        return await _rest(tx, op)
    if op["state"] == "proposed":
        if op["expires_at"] and op["expires_at"] <= op["now"]:
            await operations.withdraw(tx, op, "policy", "The approval expired.")
            return Progress(state="rejected", settled=True)
        return await _rest(tx, op, op["expires_at"])
    if op["kind"] == "decision":
        if op["state"] == "approved" and (op["paused"] or op["frozen"]):
            return await _rest(tx, op, op["now"] + _LOOK_AGAIN)
        return await decisions.step(tx, op)
    if op["state"] != "approved" and op["due_at"] and op["due_at"] > op["now"]:
        return _progress(op, op["due_at"] - op["now"])
    policy = policies.get(op["effect"])
    if policy is None:
        detail = f'A worker of team "{op["team"]}" has no effect "{op["effect"]}". Deploy it again, or cancel this.'
        await escalations.about_operation(tx, op, "missing_effect", detail)
        return await _rest(tx, op, op["now"] + _LOOK_AGAIN)
    if op["state"] == "unknown":
        return await _inquiry(tx, op, policy) if policy.reconciles else await _rest(tx, op)
    return await _attempt(tx, op, policy)


def _progress(op: Row, wait: timedelta | None) -> Progress:
    return Progress(state=op["state"], settled=op["settled"], seconds=None if wait is None else wait.total_seconds())


async def _rest(tx: Transaction, op: Row, until: datetime | None = None) -> Progress:
    await tx.execute("update remit.operations set due_at = $2, sending = false where id = $1", op["id"], until)
    return _progress(op, None if until is None else until - op["now"])


async def _attempts(tx: Transaction, op: Row) -> Attempts:
    doubt = await tx.value(
        "select bool_or(outcome is null or outcome <> all($2)) from remit.attempts where operation_id = $1",
        *(op["id"], _NOTHING_HAPPENED),
    )
    return Attempts(count=op["attempts"], doubt=bool(doubt), resend_until=op["resend_until"])


async def _attempt(tx: Transaction, op: Row, policy: Policy) -> Errand | Progress:
    if op["state"] == "started":
        attempts = await _attempts(tx, op)
        # Ended, not held: an earlier generation may have happened, and thawing the key must not send this one.
        if op["frozen"] or not retries.may_send(policy, attempts, op["now"]):
            if not attempts.doubt:
                why = _FROZEN if op["frozen"] else "No attempt was accepted."
                return _progress(await move(tx, op["id"], "failed", reason=why), None)
            return await _to_unknown(tx, op, policy, "An attempt was never answered, and it is not safe to resend.")
    if op["paused"] or op["frozen"]:
        return await _rest(tx, op, op["now"] + _LOOK_AGAIN)
    if op["queued"] and not await take_key(tx, op):
        return await _rest(tx, op)
    if op["state"] == "approved":
        await move(tx, op["id"], "started")
    number, deadline = op["attempts"] + 1, op["now"] + policy.timeout
    await tx.execute(
        """with attempt as (insert into remit.attempts values ($1, $2, $3, $4))
           update remit.operations
           set attempts = $2, sending = true, due_at = $5, resend_until = case when $2 = 1 then $6 else resend_until end
           where id = $1""",
        *(op["id"], number, op["now"], deadline, op["now"] + retries.LEASE, retries.resend_until(policy, op["now"])),
    )
    return Errand(op["effect"], op["payload"], _delivery(op, number, deadline))


async def take_key(tx: Transaction, op: Row) -> bool:
    """A superseding operation takes its key once all before it have settled."""
    earlier = "remit.operations where key = $1 and generation < $2 and not released"
    if await tx.value(f"select true from {earlier} and not settled limit 1", op["key"], op["generation"]):
        return False
    await tx.execute(
        f"update remit.operations set released = true where id in (select id from {earlier})",
        op["key"],
        op["generation"],
    )
    await tx.execute("update remit.operations set queued = false where id = $1", op["id"])
    return True


def _delivery(op: Row, attempt: int, deadline: datetime) -> Delivery:
    return Delivery(
        idempotency_key=idempotency_key(op["installation"], op["key"], op["generation"]),
        operation_id=op["id"],
        key=op["key"],
        generation=op["generation"],
        attempt=attempt,
        deadline=deadline,
        principal=op["principal"],
    )


async def _to_unknown(tx: Transaction, op: Row, policy: Policy, reason: str | None) -> Progress:
    wait = timedelta(0) if policy.reconciles else None
    return _progress(await move(tx, op["id"], "unknown", reason=reason, due_in=wait), wait)


async def renew(sql: Sql, delivery: Delivery) -> None:
    await sql.execute(
        "update remit.operations set due_at = clock_timestamp() + $3 where id = $1 and attempts = $2 and sending",
        *(delivery.operation_id, delivery.attempt, retries.LEASE),
    )


@transaction("settle")
async def settle(tx: Transaction, delivery: Delivery, policy: Policy, sent: Sent) -> Progress:
    """Record how an attempt ended, however late. An attempt that timed out is settled again when it does end."""
    op = await operations.lock(tx, delivery.operation_id)
    fresh = await tx.value(
        """update remit.attempts set ended_at = clock_timestamp(), outcome = $3, reason = $4, result = $5
           where operation_id = $1 and number = $2 and coalesce(outcome, 'doubt') = 'doubt' returning true""",
        *(op["id"], delivery.attempt, sent.outcome, sent.reason, None if sent.result is None else AsJson(sent.result)),
    )
    unchanged = _progress(op, op["due_at"] and op["due_at"] - op["now"])
    if not fresh:
        return unchanged
    if sent.outcome == "succeeded":
        if op["state"] in FAILURES:
            await _contradict(tx, op, "A late answer says that it happened, but it is recorded as not having happened.")
        if op["settled"]:
            return unchanged
        state: State = "succeeded" if op["state"] == "started" else "reconciled_success"
        return _progress(await move(tx, op["id"], state, result=sent.result), None)

    if sent.outcome == "undecided" and op["state"] in FAILURES:
        await _contradict(tx, op, "A late answer says that it may happen, but it is recorded as not having happened.")
        return unchanged

    attempts = await _attempts(tx, op)
    if op["state"] == "started" and delivery.attempt == op["attempts"]:
        verdict = retries.after_attempt(policy, attempts, sent, op["now"])
        if isinstance(verdict, datetime):
            return await _rest(tx, op, verdict)
        if verdict == "unknown":
            return await _to_unknown(tx, op, policy, sent.reason)
        return _progress(await move(tx, op["id"], "failed", reason=sent.reason), None)
    if op["state"] == "unknown" and not attempts.doubt:
        return _progress(await move(tx, op["id"], "reconciled_failure", reason=sent.reason), None)
    if op["state"] in SUCCESSES and not attempts.doubt:
        await _contradict(tx, op, "A late answer says that nothing happened, but it is recorded as having happened.")
    return unchanged


async def _contradict(tx: Transaction, op: Row, detail: str) -> None:
    await tx.execute("update remit.keys set frozen = true where key = $1", op["key"])
    row = await tx.one("update remit.operations set contradicted = true where id = $1 returning *", op["id"])
    unsent = "select * from remit.operations where key = $1 and state in ('proposed', 'approved')"
    for later in await tx.rows(unsent, op["key"]):
        if later["previous_id"] == op["id"]:
            # Its callers must hear of the doubt, not that a resend was called off.
            await recording.hand_over(tx, later["id"], op["id"])
        await operations.withdraw(tx, later, "policy", _FROZEN)
    await operations.announce(tx, row)
    await escalations.about_operation(tx, op, "contradiction", f"{detail} {op['key']} is frozen until it is resolved.")


async def _inquiry(tx: Transaction, op: Row, policy: Policy) -> Errand:
    # Due again soon, in case this worker dies while it asks.
    await tx.execute(
        "update remit.operations set inquiries = inquiries + 1, due_at = $2 where id = $1",
        *(op["id"], op["now"] + retries.LEASE),
    )
    delivery = _delivery(op, op["attempts"], op["now"] + policy.timeout)
    return Errand(op["effect"], op["payload"], delivery, True, op["now"] >= await _settles_at(tx, op, policy))


async def _settles_at(tx: Transaction, op: Row, policy: Policy) -> datetime:
    last: datetime = await tx.value("select max(deadline) from remit.attempts where operation_id = $1", op["id"])
    return last + policy.settles_after


@transaction("reconcile")
async def reconcile(
    tx: Transaction, errand: Errand, policy: Policy, found: Happened | DidNotHappen | StillUnknown
) -> Progress:
    op = await operations.lock(tx, errand.delivery.operation_id)
    if op["state"] != "unknown":
        if isinstance(found, Happened) and op["state"] in FAILURES and not op["contradicted"]:
            await _contradict(tx, op, "The provider says that it happened, but it is recorded as not having happened.")
        return _progress(op, None)
    if isinstance(found, Happened):
        return _progress(await move(tx, op["id"], "reconciled_success", by="reconcile", result=found.result), None)
    # Judged by when the question was put: the request may have landed since the provider answered it.
    if isinstance(found, DidNotHappen) and errand.settled_by_now:
        return await _did_not_happen(tx, op)
    again = op["now"] + retries.backoff(op["inquiries"] + 1)
    if isinstance(found, DidNotHappen):
        again = min(again, await _settles_at(tx, op, policy))
    else:
        await tx.execute("update remit.operations set reason = $2 where id = $1", op["id"], found.reason)
    return await _rest(tx, op, again)


async def _did_not_happen(tx: Transaction, op: Row) -> Progress:
    # Sent afresh behind a newer request, it would overwrite that one.
    overtaken = await tx.value("select true from remit.operations where key = $1 and queued and not settled", op["key"])
    again = op["sendings"] < retries.MAX_GENERATIONS and not overtaken and not op["frozen"]
    reason = "The provider has no trace of it." + (" It is being sent afresh." if again else "")
    row = await move(tx, op["id"], "reconciled_failure", by="reconcile", reason=reason, replaced=again)
    if again:
        successor = await recording.next_generation(tx, op, by="policy", reason=f"It keeps the approval of {op['id']}.")
        await operations.nudge(tx, [successor])
    return _progress(row, None)


async def overdue(sql: Sql, team: str, limit: int) -> list[Row]:
    """Operations that need a worker. Each is offered again every few seconds until one has dealt with it."""
    return await sql.rows(
        """update remit.operations set woken_at = clock_timestamp() where id = any(array(
               select id from remit.operations
               where team = $1 and due_at <= now()
                 and (woken_at is null or woken_at < due_at or woken_at < now() - interval '5 seconds')
               order by due_at limit $2 for no key update skip locked))
           returning id, key""",
        *(team, limit),
    )
