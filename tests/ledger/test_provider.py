import itertools
from datetime import UTC, datetime, timedelta

import pytest

from remit import Cap, Delivery, DidNotHappen, Failed, Happened, Pending, Reducer, TryLater, decision, effect
from remit.errors import Conflict, InvalidInput
from remit.ledger import retries
from remit.ledger.store import feed
from remit.postgres.database import Database
from remit.testing import eventually
from tests.ledger.provider import DAY, MOMENT, LostAnswer, Provider, escalated, reaches, webhooks

A = {"order_id": "A", "cents": 5}
OPERATOR = {"by": "ann", "reason": "Checked with the provider."}
HOUR = timedelta(hours=1)


def word(ref, happened, hours, name="refund", **more):
    return {"effect": name, "ref": ref, "happened": happened, "at": datetime.now(UTC) + hours * HOUR, **more}


def polled(provider, *findings, **options):
    refund, findings, refs = provider.refund(**options), list(findings), []

    @refund.reconcile
    async def find(delivery: Delivery, order_id: str, cents: int, note: str):
        refs.append(delivery.ref)
        return findings.pop(0) if len(findings) > 1 else findings[0]

    return refund, refs


async def test_a_pending_refund_is_told_at_once_polled_by_its_ref_and_never_sent_again(open_ledger, ops, url):
    provider = Provider(Pending(ref="re_1"))
    refund, refs = polled(provider, Pending(ref="re_1"), Failed("The card has expired."), wait=DAY, idempotent_for=DAY)
    ledger = await open_ledger(refund)

    outcome = await ledger.request("refund", A)
    assert (outcome.status, outcome["pending"], outcome.ref) == ("in_progress", True, "re_1")
    failed = await reaches(ops, outcome.operation_id, "failed")

    assert (failed.reason, failed.ref, refs) == ("The card has expired.", "re_1", ["re_1", "re_1"])
    assert len(provider.calls) == len(await ops.operations()) == 1
    assert await webhooks(url) == ["operation.pending", "operation.failed"]


async def test_what_had_a_ref_and_then_vanishes_or_never_finishes_goes_to_a_person(open_ledger, ops):
    provider = Provider(Pending(ref="re_1"), Pending(ref="re_2"))
    vanishing, _ = polled(provider, DidNotHappen(), settles_after=timedelta(0), timeout=MOMENT * 5)
    slow = provider.refund(name="slow", key="slow:{order_id}", pending_for=MOMENT)
    ledger = await open_ledger(vanishing, slow)

    made = [await ledger.request(name, A) for name in ("refund", "slow")]
    for outcome in made:
        await reaches(ops, outcome.operation_id, "unknown")
        with pytest.raises(Conflict, match="too late"):
            await ops.cancel_operation(outcome.operation_id, **OPERATOR)

    assert sorted(await escalated(ops)) == ["lost_at_provider", "pending_too_long"]
    assert (await ledger.settle(**word("re_2", True, 0, "slow"))).state == "reconciled_success"
    assert len(provider.calls) == 2


async def test_doubt_that_turns_out_to_be_pending_is_in_progress(open_ledger, ops):
    refund, _ = polled(Provider(LostAnswer()), Pending(ref="re_1"), wait=DAY)
    ledger = await open_ledger(refund)

    outcome = await ledger.request("refund", A)

    assert (outcome.status, outcome.ref) == ("in_progress", "re_1")
    assert [len(await ops.operations(state=state)) for state in ("unknown", "pending", "in_progress")] == [0, 1, 1]
    assert (await ledger.settle(**word("re_1", True, 0, result={"n": 1}))).result == {"n": 1}


async def test_settlements_end_the_same_way_in_any_order_however_early_and_often_they_come(open_ledger, ops):
    stories = {
        ((True, 1),): ("succeeded", False),
        ((False, 1),): ("failed", False),
        ((True, 1), (False, 2)): ("failed", True),
        ((False, 1), (True, 2)): ("unknown", False),
        ((False, 1), (True, 1)): ("unknown", False),
    }
    ledger = await open_ledger(effect(key="refund:{ref}", name="refund")(_accepts))
    start, refs = datetime.now(UTC), (f"re_{n}" for n in itertools.count())
    for words, expected in stories.items():
        for steps in itertools.permutations([None, *words]):
            ref = next(refs)
            for step in (*steps, *words):
                if step is None:
                    await ledger.request("refund", {"ref": ref})
                else:
                    said = {"happened": step[0], "at": start + step[1] * HOUR, "event_id": f"evt_{step}"}
                    await ledger.settle(effect="refund", ref=ref, **said)
            (op,) = await ops.operations(ref=ref)
            assert (op.status, op.reversed) == expected, (words, steps)


def _accepts(ref: str):
    """Accept a refund."""
    return Pending(ref=ref)


async def test_a_reversal_frees_the_key_and_the_cap_and_is_told_to_everyone(open_ledger, ops, url):
    provider = Provider(Happened({"id": 1}, ref="re_1"))
    ledger = await open_ledger(provider.refund(caps=[Cap(per="all", amount="cents", limit=5)]))
    first = await ledger.request("refund", A, request_id="one")

    reversed_ = await ledger.settle(**word("re_1", False, 1, reason="The bank returned it."))

    assert (reversed_.state, reversed_.status, reversed_.reversed) == ("succeeded", "failed", True)
    assert await ops.operations(state="succeeded") == []
    again = await ledger.request("refund", A, request_id="one")
    assert (again.status, again["reversed"]) == ("failed", True) and "The bank returned it." in again.reason
    assert await webhooks(url) == ["operation.failed"]
    second = await ledger.request("refund", A)
    assert (second.status, second.duplicate) == ("succeeded", False)
    assert len({call.idempotency_key for call in provider.calls}) == 2

    async with Database(url) as db:
        await feed.number(db)
        reducer = Reducer()
        for _, event in await feed.after(db, 0):
            reducer.apply(event.model_dump())
        with_facts = [each.type for _, each in await feed.after(db, 0, facts=True)]
    assert reducer.view(first.operation_id).state == "succeeded"
    assert with_facts[:6] == ["proposed", "approved", "started", "succeeded", "reversed", "proposed"]


async def test_a_failure_from_before_the_success_freezes_the_key_and_a_repeat_cannot_undo_the_ruling(open_ledger, ops):
    ledger = await open_ledger(Provider(Happened(ref="re_1")).refund())
    made, said = await ledger.request("refund", A), word("re_1", False, -1)

    assert (await ledger.settle(**said, event_id="one")).contradicted
    assert (await ledger.request("refund", A)).status == "conflict"
    await ops.resolve(made.operation_id, happened=True, **OPERATOR)

    assert (await ledger.settle(**said, event_id="two")).status == "succeeded"


async def test_reversing_a_ticket_or_an_undo_escalates_and_corrects_what_counted_on_it(open_ledger, ops):
    refund = Provider(Happened(ref="re_1"), Happened(ref="re_2")).refund()
    recall = Provider(Happened(ref="rc_1")).refund(
        name="recall", key="recall:{order_id}", compensates="refund:{order_id}"
    )

    @decision(key="return:{order_id}")
    def take_back(order_id: str):
        """Take an order back."""
        return [refund.ticket(order_id, 5)]

    ledger = await open_ledger(refund, recall, take_back)
    whole = await ledger.request("take_back", {"order_id": "B"})
    await ledger.request("refund", A)
    await ledger.request("recall", A)

    await ledger.settle(**word("re_1", False, 1))
    await ledger.settle(**word("rc_1", False, 1, "recall"))

    assert (await ops.audit(whole.operation_id)).operation.status == "failed"
    again = await ledger.request("refund", A)
    assert (again.status, again.duplicate) == ("succeeded", True)
    assert await escalated(ops) == ["reversal", "reversal"]


async def test_a_settlement_that_matches_nothing_or_too_much_changes_nothing_and_escalates(open_ledger, ops, url):
    ledger = await open_ledger(Provider(Happened(ref="batch"), Happened(ref="batch")).refund(pending_for=MOMENT))
    for order in "AB":
        await ledger.request("refund", {"order_id": order, "cents": 5})

    assert await ledger.settle(**word("batch", False, 1)) is await ledger.settle(**word("re_9", True, 0)) is None
    async with Database(url) as db:
        await db.execute("update remit.settlements set due_at = now()")

    async def both():
        return len(await escalated(ops)) == 2

    await eventually(both)
    assert len(await ops.operations(state="succeeded")) == 2
    with pytest.raises(InvalidInput, match="time zone"):
        await ledger.settle(effect="refund", ref="re_1", happened=True, at=datetime.now())


async def test_a_failure_that_arrives_in_mid_send_is_never_preceded_by_succeeded(open_ledger, url):
    @effect(key="refund:{order_id}")
    async def refund(order_id: str, cents: int):
        """Refund an order."""
        await ledger.settle(**word("re_1", False, 1))
        return Happened(ref="re_1")

    ledger = await open_ledger(refund)

    assert (await ledger.request("refund", A))["reversed"]
    assert await webhooks(url) == ["operation.failed"]


@pytest.mark.parametrize("slip", [Pending, Failed, Pending(ref=None), {"made": Pending(ref="re_1")}])
async def test_a_slip_with_an_answer_is_doubt(open_ledger, slip):
    ledger = await open_ledger(effect(key="pay:{n}", name="pay", description="Pay.")(_gives(slip)))
    assert (await ledger.request("pay", {"n": 1})).status == "unknown"


def _gives(value):
    async def pay(n: int):
        return value

    return pay


async def test_running_out_of_attempts_opens_an_escalation(open_ledger, ops, monkeypatch):
    monkeypatch.setattr(retries, "MAX_ATTEMPTS", 2)
    ledger = await open_ledger(Provider(TryLater(), TryLater("Still down.")).refund())

    assert (await ledger.request("refund", A)).status == "failed"
    (escalation,) = await ops.escalations()
    assert escalation.reason == "attempts_exhausted" and "Still down." in escalation.detail


async def test_a_reversal_finds_what_a_person_resolved_even_in_the_same_whole_second(open_ledger, ops):
    ledger = await open_ledger(Provider(LostAnswer()).refund())
    made = await ledger.request("refund", A)
    resolved = await ops.resolve(made.operation_id, happened=True, ref="re_1", **OPERATOR)

    at = resolved.updated_at.replace(microsecond=0)
    assert (await ledger.settle(effect="refund", ref="re_1", happened=False, at=at)).reversed


async def test_whoever_rules_on_a_contradiction_is_shown_what_the_provider_has_said_since(open_ledger, ops):
    ledger = await open_ledger(Provider(Failed("No.", ref="re_1")).refund())
    await ledger.request("refund", A)
    for happened, hours in ((True, 1), (False, 2)):
        await ledger.settle(**word("re_1", happened, hours))

    (escalation,) = await ops.escalations()
    assert "has since said that it failed" in escalation.detail
