from datetime import UTC, datetime, timedelta
from typing import Annotated

import pytest
from pydantic import AfterValidator

from remit import Approval, Cap, Delivery, DidNotHappen, Failed, Happened, Refused, decision, effect
from remit.errors import InvalidInput
from remit.testing import eventually
from tests.ledger.provider import DAY, MOMENT, LostAnswer, Provider, approve, escalated, reaches, serving

A = {"order_id": "A", "cents": 5}
OPERATOR = {"by": "ann", "reason": "Seen in the provider's dashboard."}


def done(days_ago=0, **more):
    return {"at": datetime.now(UTC) - days_ago * DAY, **OPERATOR, **more}


async def test_a_record_takes_the_key_skips_every_gate_and_is_never_sent(stack):
    provider = Provider()
    refund = provider.refund(approval=Approval(), caps=[Cap(per="all", amount="cents", limit=4, window=DAY * 30)])
    async with serving(stack, refund) as ask:
        first, again = [await stack.client.record("shop", "refund", A, **done(1, ref="re_1")) for _ in range(2)]
        duplicate, over = await ask(**A), await ask(order_id="B", cents=1)
        with pytest.raises(InvalidInput, match="cents"):
            await stack.client.record("shop", "refund", {"order_id": "C"}, **done())

    assert (first.status, first.duplicate, again.duplicate, again.operation_id) == (
        "succeeded",
        False,
        True,
        first.operation_id,
    )
    assert (duplicate.status, duplicate["external"]) == ("succeeded", True) and "exceed the cap" in over.reason
    audit = await stack.client.audit(first.operation_id)
    assert [event.type for event in audit.events] == ["proposed", "approved", "started", "succeeded"]
    assert [(act.by, act.act) for act in audit.acts] == [("ann", "record")] and provider.calls == []


async def test_arguments_are_taken_as_canonical_and_old_records_are_outside_a_caps_window(open_ledger, ops):
    @effect(key="pay:{order_id}", caps=[Cap(per="all", limit=1, window=DAY), Cap(per="of:{principal}", limit=9)])
    async def pay(order_id: str, amount: Annotated[int, AfterValidator(lambda dollars: dollars * 100)]):
        """Pay."""

    ledger = await open_ledger(pay)
    await ledger.record("pay", {"order_id": "A", "amount": 4_000}, **done(300))

    assert (await ops.operations(until=datetime.now(UTC) - DAY))[0].payload["amount"] == 4_000
    assert (await ledger.request("pay", {"order_id": "B", "amount": 1}, principal="C")).status == "succeeded"
    with pytest.raises(InvalidInput, match="future"):
        await ledger.record("pay", {"order_id": "C", "amount": 1}, **done(-9))


async def test_a_refund_made_by_hand_during_an_approval_is_not_paid_again(open_ledger, ops):
    provider = Provider()
    ledger = await open_ledger(provider.refund(approval=Approval()))
    same = await ledger.request("refund", A, request_id="r")
    other = await ledger.request("refund", {"order_id": "B", "cents": 9})

    for order in "AB":
        await ledger.record("refund", {"order_id": order, "cents": 5}, **done())

    assert [(await ops.audit(each.operation_id)).operation.cancelled for each in (same, other)] == [True, True]
    assert (await ledger.request("refund", A, request_id="r")).status == "succeeded"
    assert [each.operation_id for each in await ops.escalations()] == [other.operation_id] and provider.calls == []


async def test_a_decision_goes_on_past_a_ticket_that_was_done_by_hand(open_ledger, ops):
    provider = Provider()
    refund = provider.refund()

    @decision(key="both:{n}", approval=Approval())
    def both(n: int):
        """Refund two orders."""
        return [refund.ticket("A", 5), refund.ticket("B", 5)]

    ledger = await open_ledger(refund, both)
    waiting = await ledger.request("both", {"n": 1})
    await ledger.record("refund", A, **done())
    await approve(ops, waiting.operation_id)

    await reaches(ops, waiting.operation_id, "succeeded")
    assert provider.applied == [("B", 5)]


async def test_a_record_beside_a_send_in_doubt_stops_resends_for_good_and_keeps_the_key(open_ledger, ops):
    provider, answers = Provider(OSError()), []
    refund = provider.refund(settles_after=timedelta(0), timeout=MOMENT * 5, wait=MOMENT)
    refund.reconcile(lambda **_: answers[0])
    ledger = await open_ledger(refund)
    doubted = await ledger.request("refund", A)
    await reaches(ops, doubted.operation_id, "unknown")

    clash = await ledger.record("refund", A, **done(ref="re_1"))
    assert clash.status == (await ledger.request("refund", A)).status == "conflict"
    assert (await ledger.record("refund", A, **done(ref="re_1"))).duplicate and await escalated(ops) == [
        "contradiction"
    ]
    await ops.resolve(clash.operation_id, happened=True, **OPERATOR)
    answers.append(DidNotHappen())
    await reaches(ops, doubted.operation_id, "failed")

    assert (await ledger.request("refund", A)).operation_id == clash.operation_id and len(provider.calls) == 1


async def test_the_same_ref_is_a_duplicate_and_a_record_ruled_to_be_the_same_refund_stops_counting(open_ledger, ops):
    provider = Provider(Happened(ref="re_1"), LostAnswer())
    ledger = await open_ledger(provider.refund(caps=[Cap(per="all", limit=3)]))
    sent = await ledger.request("refund", A)
    assert (await ledger.record("refund", A, **done(ref="re_1"))).operation_id == sent.operation_id
    assert (await ledger.record("refund", A | {"cents": 6}, **done(ref="re_1"))).status == "conflict"

    b = {"order_id": "B", "cents": 5}
    doubted = await ledger.request("refund", b)
    clash = await ledger.record("refund", b, **done(ref="re_2"))
    assert "exceed" in (await ledger.request("refund", {"order_id": "C", "cents": 1})).reason
    await ops.resolve(clash.operation_id, happened=False, **OPERATOR)
    await ops.resolve(doubted.operation_id, happened=True, **OPERATOR)

    assert (await ledger.request("refund", b)).operation_id == doubted.operation_id
    assert (await ledger.request("refund", {"order_id": "C", "cents": 1})).status == "succeeded"


async def test_an_outside_undo_frees_the_key_in_either_order_unless_it_came_before(open_ledger):
    provider = Provider()
    recall = provider.refund(name="recall", key="recall:{order_id}", compensates="refund:{order_id}")
    ledger = await open_ledger(provider.refund(), recall)
    stories = {
        "A": [("refund", 2), ("recall", 1)],
        "B": [("recall", 1), ("refund", 2)],
        "C": [("refund", 1), ("recall", 2)],
    }

    for order, records in stories.items():
        for name, days in records:
            await ledger.record(name, {"order_id": order, "cents": 5}, **done(days))
        assert (await ledger.request("refund", {"order_id": order, "cents": 5})).status == "succeeded"

    assert provider.applied == [("A", 5), ("B", 5)]


async def test_before_send_stops_what_is_no_longer_owed_and_is_skipped_in_doubt(open_ledger, ops):
    provider, looks = Provider(LostAnswer()), [OSError("Down."), False, None, Refused("Refunded by hand meanwhile.")]
    refund = provider.refund(idempotent_for=DAY, wait=DAY)

    @refund.before_send
    async def still_owed(delivery: Delivery, order_id: str, cents: int, note: str):
        assert not (await ops.audit(delivery.operation_id)).attempts[delivery.attempt - 1 :]
        if isinstance(look := looks.pop(0), Exception):
            raise look
        return look

    ledger = await open_ledger(refund)
    sent, stopped = await ledger.request("refund", A), await ledger.request("refund", {"order_id": "B", "cents": 5})

    outcomes = [attempt.outcome for attempt in (await ops.audit(sent.operation_id)).attempts]
    assert outcomes == ["try_later", "try_later", "doubt", "succeeded"]
    assert (stopped.status, stopped.reason) == ("failed", "Refunded by hand meanwhile.") and len(provider.calls) == 2


async def test_an_operation_can_be_cancelled_while_before_send_runs(open_ledger, ops):
    provider = Provider()
    refund = provider.refund(concurrency=1)

    @refund.before_send
    async def look(delivery: Delivery, order_id: str, **_):
        if order_id == "A":
            await ops.cancel_operation(delivery.operation_id, **OPERATOR)

    ledger = await open_ledger(refund)

    assert (await ledger.request("refund", A)).status == "rejected"
    assert (await ledger.request("refund", {"order_id": "B", "cents": 5})).status == "succeeded"
    assert provider.applied == [("B", 5)]


async def test_repeat_after_frees_the_key_but_not_for_the_same_request_id(open_ledger):
    provider = Provider()
    daily = provider.refund(name="daily", key="daily:{order_id}", repeat_after=DAY)
    ledger = await open_ledger(provider.refund(repeat_after=MOMENT), daily)
    first = await ledger.request("refund", A, request_id="one")

    async def repeats():
        return not (await ledger.request("refund", A)).duplicate

    await eventually(repeats)
    assert (await ledger.request("refund", A, request_id="one")).operation_id == first.operation_id
    assert [call.generation for call in provider.calls] == [1, 2]

    for days in (9, 5):
        assert (await ledger.record("daily", A, **done(days))).status == "succeeded"
    assert [(await ledger.request("daily", A)).duplicate for _ in range(2)] == [False, True]
    assert (await ledger.record("daily", A, **done(3))).status == "succeeded"


async def test_a_record_that_disagrees_about_a_ref_or_a_day_is_never_passed_over(open_ledger, ops):
    ledger = await open_ledger(Provider(Failed("No.", ref="re_1"), Happened(ref="re_2")).refund())
    b, c, d = ({"order_id": order, "cents": 5} for order in "BCD")
    for arguments in (A, b):
        await ledger.request("refund", arguments)

    for _ in range(2):
        assert (await ledger.record("refund", A, **done(ref="re_1"))).status == "conflict"
    assert (await ledger.request("refund", A)).status == "conflict"
    assert '"refund:B"' in (await ledger.record("refund", c, **done(ref="re_2"))).reason
    assert [(await ledger.record("refund", d, **done(days))).status for days in (60, 30)] == ["succeeded", "conflict"]
    assert await escalated(ops) == ["contradiction"] * 2


async def test_an_outside_undo_with_a_date_alone_undoes_what_was_done_that_day(open_ledger, ops):
    provider = Provider()
    recall = provider.refund(name="recall", key="recall:{order_id}", compensates="refund:{order_id}")
    ledger = await open_ledger(provider.refund(), recall)
    paid = (await ledger.audit((await ledger.request("refund", A)).operation_id)).operation

    await ledger.record("recall", A, at=paid.created_at.replace(hour=0, minute=0, second=0, microsecond=0), **OPERATOR)

    assert (await ledger.audit(paid.id)).operation.compensated
