"""What must be true of two merchants' refunds, by the bank's record."""

from contextlib import asynccontextmanager

from benchmarks.simulation.merchants.bank import Refund
from benchmarks.simulation.merchants.state import CAP, REPEAT_AFTER, State
from benchmarks.simulation.oracle import ENDED, MISCOUNTED
from benchmarks.simulation.state import require
from remit.ledger.rows import OperationRow


def title(op: OperationRow) -> str:
    return f"{op.tenant}'s {op.name}#{op.generation}"


async def look(s: State) -> None:
    rows = await s.db.rows("select o.*, remit.status(o) as sql_status from remit.operations o order by number")
    s.ops = {row["id"]: OperationRow.of(row) for row in rows}
    for row, op in zip(rows, s.ops.values(), strict=True):
        s.seen.update(flag for flag in ("pending", "reversed", "external", "confirming") if getattr(op, flag))
        require(row["sql_status"] == op.status, 9, f"{title(op)} has another status in SQL")
        check_status(s, op, op.status, "the record")
    for message in await s.db.rows("select * from remit.outbox where id > $id order by id", id=s.last_message):
        s.last_message, data = message["id"], message["data"]
        if message["type"] == "escalation.opened":
            s.note(f"  escalation: {data['reason']}", data["reason"])
            continue
        op = s.ops[data["id"]]
        s.note(f"  a webhook: {title(op)} {data['status']}")
        require(data["tenant"] == op.tenant, 7, f"a webhook about {title(op)} names {data['tenant']}")
        check_status(s, op, data["status"], "a webhook")
        s.heard[op.id] = data["status"]
    if s.design.capped:
        require(not await s.db.value(MISCOUNTED), 8, "a cap's running total differs from a recount")


def check_status(s: State, op: OperationRow, status: str, who: str) -> None:
    refund, says = s.refund_of(op), f"{who} says {status} of {title(op)}"
    if status == "succeeded":
        require(refund and refund.paid_once, 4, f"{says}, but the provider never paid it")
        require((refund.tenant, refund.cents) == (op.tenant, op.payload["cents"]), 7, f"{says}, which is another's")
        require(not (op.ref and _is_known_to_have_failed(s, refund)), 4, f"{says}, though the provider has returned it")
    elif status in ENDED and not op.overruled:
        require(not (refund and refund.lives), 5, f"{says}, but at the provider it is {refund and refund.state}")


def _is_known_to_have_failed(s: State, refund: Refund) -> bool:
    return any(event.refund is refund and event.delivered and not event.happened for event in s.bank.events)


def spent(s: State, tenant: str) -> int:
    mine = (op for op in s.ops.values() if (op.tenant, op.effect) == (tenant, "refund"))
    return sum(op.payload["cents"] for op in mine if op.status not in ENDED)


def check_admitted(s: State, tenant: str, effect: str, order: str, cents: int, verdict: str) -> None:
    """Against the ledger as it was before the request."""
    under = [op for op in s.ops.values() if (op.tenant, op.name) == (tenant, f"{effect}:{order}")]
    spent_by = s.now - REPEAT_AFTER if effect == "receipt" else None
    holders = [
        op
        for op in under
        if op.status not in ENDED and not (spent_by and op.status == "succeeded" and op.settled_at < spent_by)
    ]
    what = f"{tenant}'s request for {effect}:{order} is {verdict}"
    if verdict in ("duplicate", "conflict"):
        require(holders, 7, f"{what}, and nothing of {tenant}'s holds that key")
    else:
        require(not holders, 2, f"{what}, though {holders and title(holders[0])} holds that key")
    if effect == "refund" and s.design.capped and verdict in ("new", "refused"):
        fits = spent(s, tenant) + cents <= CAP
        require(fits == (verdict == "new"), 1, f"{what}, with {spent(s, tenant)} of the cap spent")
    s.seen.update(["repeat"] * (verdict == "new" and any(op.status == "succeeded" for op in under)))


def check_send(s: State, op: OperationRow, *, in_doubt: bool) -> None:
    require(op.tenant not in s.paused, 6, f"{title(op)} was sent during its tenant's pause")
    require(not (op.ref or op.external), 5, f"{title(op)} was sent, though the provider is known to have it")
    if s.design.waits_for and op.effect == "refund":
        require(op.key in s.agreed, 1, f"{title(op)} was sent without a yes")
    if s.bank.under(op.provider_key):
        require(s.design.keyed, 5, f"{title(op)} was sent twice to a provider that honours no keys")
    elif op.effect == "receipt":
        since = s.bank.last_made(op.tenant, "receipt", op.payload["order"], s.now)
        require(since >= REPEAT_AFTER, 2, f"{title(op)} was repeated after {since}")
    else:
        unseen_too = s.design.looks and not in_doubt
        living = s.bank.living(op.tenant, "refund", op.payload["order"])
        known = [each for each in living if each.provider_key or each.recorded or unseen_too]
        require(not known, 2, f"{title(op)} was sent, though {known and known[0].ref} refunds that order")


@asynccontextmanager
async def only_for(s: State, tenant: str):
    await look(s)
    theirs = [op for op in s.ops.values() if op.tenant != tenant]
    yield
    await look(s)
    require(theirs == [op for op in s.ops.values() if op.tenant != tenant], 7, f"{tenant} changed another's operation")


def check_books(s: State) -> None:
    """Once all has settled, the ledger's successes are the bank's, each once."""
    for op in s.ops.values():
        require(op.settled and op.status != "unknown", 6, f"{title(op)} is stuck, {op.status}")
        last = s.heard.get(op.id)
        replaced = any(other.previous_id == op.id for other in s.ops.values()) or op.cancelled
        require(last in (None, op.status) or replaced, 6, f"{title(op)} is {op.status}, and the webhook heard {last}")
    for refund in s.bank.refunds:
        ops = [op for op in s.ops.values() if s.refund_of(op) is refund]
        stands = sum(op.status == "succeeded" for op in ops)
        # A person who rules on doubt gives no ref, so no later settlement can find that operation.
        unreachable = refund.state == "failed" and all(op.ref is None for op in ops)
        says = f"{refund.tenant}'s {refund.ref} is {refund.state}, and the ledger has {stands} successes of it"
        require(stands == (refund.state == "paid") or unreachable, 4, says)
