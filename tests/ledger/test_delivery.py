import asyncio
import threading
import time
from datetime import timedelta

import aiohttp
import pytest

from remit import Approval, Delivery, DidNotHappen, Happened, Refused, StillUnknown, TryLater, effect, post_once
from remit.core import ids
from remit.errors import Conflict, InvalidInput
from remit.examples.shop.gateway import Gateway
from remit.testing import eventually
from tests.ledger.provider import DAY, MOMENT, LostAnswer, Provider, approve, reaches, serving, states

NOW = timedelta(0)
OPERATOR = {"by": "ann", "reason": "Checked with the provider."}


async def test_try_later_is_retried_under_one_key_no_sooner_than_asked(stack):
    provider = Provider(TryLater(after=timedelta(seconds=1.2)), TryLater(after=3))
    async with serving(stack, provider.refund(wait=DAY)) as ask:
        outcome = await ask(order_id="A", cents=5)

    first, second, _ = attempts = (await stack.client.audit(outcome.operation_id)).attempts
    assert [attempt.outcome for attempt in attempts] == ["try_later", "try_later", "succeeded"]
    assert second.started_at - first.ended_at > timedelta(seconds=1.1)
    assert len({call.idempotency_key for call in provider.calls}) == len(provider.applied) == 1


async def test_doubt_is_never_resent_blindly_and_holds_the_key_until_an_operator_resolves_it(stack):
    provider, client = Provider(LostAnswer(), OSError()), stack.client
    async with serving(stack, provider.refund()) as ask:
        applied, lost = await ask(order_id="A", cents=5), await ask(order_id="B", cents=5)
        assert applied.status == lost.status == (await ask(order_id="A", cents=5)).status == "unknown"
        with pytest.raises(Conflict, match="too late"):
            await client.cancel_operation(applied.operation_id, **OPERATOR)
        with pytest.raises(InvalidInput, match="Give a reason"):
            await client.resolve(applied.operation_id, happened=True, by="ann", reason=" ")

        await client.resolve(applied.operation_id, happened=True, result={"id": "seen"}, **OPERATOR)
        await client.resolve(lost.operation_id, happened=False, **OPERATOR)
        with pytest.raises(Conflict, match="Only an unknown outcome"):
            await client.resolve(lost.operation_id, happened=True, **OPERATOR)
        assert (await ask(order_id="A", cents=5)).result == {"id": "seen"}
        assert (await ask(order_id="B", cents=5)).status == "succeeded"

    assert provider.applied == [("A", 5), ("B", 5)]
    assert await states(client, state="succeeded") == ["reconciled_success", "succeeded"]
    assert await states(client, state="failed") == ["reconciled_failure"]
    (act,) = (await client.audit(applied.operation_id)).acts
    assert (act.by, act.act, act.reason) == ("ann", "resolve", OPERATOR["reason"])


async def test_a_later_refusal_does_not_erase_doubt(stack):
    provider = Provider(LostAnswer(), Refused("Already refunded."))
    async with serving(stack, provider.refund(idempotent_for=DAY, wait=DAY)) as ask:
        assert (await ask(order_id="A", cents=5)).status == "unknown"
    assert [call.attempt for call in provider.calls] == [1, 2]


async def test_nothing_is_resent_if_the_provider_could_forget_its_key_meanwhile(stack):
    provider = Provider(LostAnswer())
    refund = provider.refund(idempotent_for=timedelta(seconds=31), timeout=timedelta(seconds=30))
    async with serving(stack, refund) as ask:
        assert (await ask(order_id="A", cents=5)).status == "unknown"
    assert len(provider.calls) == 1


@pytest.mark.parametrize("asks", [False, True])
async def test_an_effect_that_takes_three_times_its_timeout_happens_once(stack, asks):
    applied = []

    @effect(key="slow:{name}", timeout=MOMENT * 3, wait=MOMENT * 5)
    def slow(name: str):
        time.sleep(0.9)
        applied.append(name)
        return "done"

    if asks:
        slow.reconcile(lambda name: Happened("done") if applied else DidNotHappen())

    async with serving(stack, slow) as ask:
        outcome = await ask(name="A")
        await ask(name="A")
        settled = await reaches(stack.client, outcome.operation_id, "succeeded")

    assert (settled.state, settled.result, applied) == ("reconciled_success", "done", ["A"])


async def test_did_not_happen_is_believed_only_after_settles_after_and_the_approval_is_kept(stack):
    provider, client = Provider(OSError()), stack.client
    refund = provider.refund(asks=True, timeout=MOMENT * 5, settles_after=MOMENT * 5, approval=Approval())
    async with serving(stack, refund) as ask:
        asked = await ask(order_id="A", cents=5, request_id="r")
        await approve(client, asked.operation_id)
        (second,) = await eventually(lambda: client.operations(state="succeeded"))
        assert (await ask(order_id="A", cents=5, request_id="r")).operation_id == second.id

    first = await client.audit(asked.operation_id)
    assert (first.operation.state, first.next_id, second.generation) == ("reconciled_failure", second.id, 2)
    assert first.events[-1].at >= first.attempts[-1].deadline + MOMENT * 5
    assert provider.applied == [("A", 5)]


async def test_next_generations_are_bounded(stack):
    provider = Provider(*[OSError()] * 9)
    async with serving(stack, provider.refund(asks=True, timeout=MOMENT * 4, settles_after=NOW, wait=DAY)) as ask:
        assert (await ask(order_id="A", cents=5)).status == "failed"
    assert [call.generation for call in provider.calls] == [1, 2, 3]


async def test_a_reconcile_that_fails_or_answers_nonsense_leaves_the_doubt(stack):
    answers = [lambda: 1 / 0, lambda: False, lambda: Happened("found")]
    provider = Provider(LostAnswer())
    refund = provider.refund(settles_after=NOW, wait=DAY)
    refund.reconcile(lambda **_: answers.pop(0)())
    async with serving(stack, refund) as ask:
        assert (await ask(order_id="A", cents=5)).result == "found"
    assert len(provider.calls) == 1


async def test_a_late_result_that_contradicts_the_record_freezes_the_key_until_a_person_rules(stack):
    held, client = asyncio.Event(), stack.client
    provider = Provider(held)
    async with serving(stack, provider.refund(timeout=MOMENT * 5)) as ask:
        wrong = (await ask(order_id="A", cents=5)).operation_id
        await client.resolve(wrong, happened=False, **OPERATOR)
        held.set()
        (escalation,) = await eventually(client.escalations)
        audit = await client.audit(wrong)
        assert (escalation.reason, audit.frozen, audit.attempts[0].result) == ("contradiction", True, {"id": "re_1"})
        assert (await states(client, state="unknown"), await states(client, state="failed")) == (
            ["reconciled_failure"],
            [],
        )
        assert "frozen" in (await ask(order_id="A", cents=5)).reason

        corrected = await client.resolve(wrong, happened=True, result={"id": "re_1"}, **OPERATOR)
        again = await ask(order_id="A", cents=5)

    assert (corrected.previous_id, again.operation_id) == (wrong, corrected.id)
    assert (again.status, again.duplicate, provider.applied) == ("succeeded", True, [("A", 5)])
    assert await client.operations(state="unknown") == []


async def test_a_late_success_calls_off_the_next_generation_and_its_caller_hears_of_the_doubt(stack):
    held, client, applied = threading.Event(), stack.client, []

    @effect(key="slow:{name}", timeout=MOMENT * 5, settles_after=NOW, wait=NOW)
    def slow(name: str):
        held.wait(60)
        applied.append(name)

    @slow.reconcile
    async def find(name: str):
        await client.pause(**OPERATOR)
        return DidNotHappen()

    async with serving(stack, slow) as ask:
        first = (await ask(name="A", request_id="r")).operation_id
        await reaches(client, first, "failed")
        held.set()
        await reaches(client, first, "unknown")
        assert (await ask(name="A", request_id="r")).status == "unknown"

    assert (await states(client), applied) == (["reconciled_failure", "failed"], ["A"])


@pytest.mark.parametrize("honours_keys", [True, False])
async def test_every_gateway_fault_ends_in_one_refund_or_an_honest_failure(stack, honours_keys):
    faults = ["applied_then_dropped", "dropped_before_applied", "applied_then_500", "500_before_applied", "declined"]
    faults += ["pending_then_succeeds", "pending_then_fails", "slow_to_apply", "slow_answer", "rate_limited"]
    gateways = {fault: Gateway(honours_keys=honours_keys, delay=1.3) for fault in faults}
    second = timedelta(seconds=1)

    @effect(
        key="refund:{order_id}",
        idempotent_for=DAY if honours_keys else None,
        timeout=second,
        settles_after=second * 2,
        wait=DAY,
    )
    async def refund(delivery: Delivery, order_id: str):
        return await post_once(delivery, f"{gateways[order_id].url}/refunds", json={"order_id": order_id, "cents": 5})

    @refund.reconcile
    async def find(delivery: Delivery, order_id: str):
        url = f"{gateways[order_id].url}/refunds"
        async with aiohttp.request("GET", url, params={"key": delivery.idempotency_key}) as response:
            found = {each["status"]: each for each in (await response.json())["data"]}
        if "pending" in found:
            return StillUnknown()
        return Happened(found["succeeded"]) if "succeeded" in found else DidNotHappen()

    async def meet(fault):
        async with gateways[fault] as gateway:
            gateway.fail_next(fault)
            outcome = await ask(order_id=fault)
        return outcome.status, len(gateway.refunds), gateway.faults[fault]

    async with serving(stack, refund) as ask:
        ends = dict(zip(faults, await asyncio.gather(*map(meet, faults)), strict=True))

    assert ends == dict.fromkeys(faults, ("succeeded", 1, 1)) | {"declined": ("failed", 0, 1)}


async def test_a_provider_that_forgets_its_key_within_idempotent_for_is_outside_the_guarantee(stack):
    async with Gateway() as gateway:

        @effect(key="refund:{order_id}", idempotent_for=DAY, wait=DAY)
        async def refund(delivery: Delivery, order_id: str):
            return await post_once(delivery, f"{gateway.url}/refunds", json={"order_id": order_id, "cents": 5})

        gateway.fail_next("applied_then_dropped")
        gateway.fail_next("forgotten_key")
        async with serving(stack, refund) as ask:
            await ask(order_id="A")

    first, second = gateway.refunds
    assert first.key == second.key


async def test_a_pause_records_requests_and_sends_nothing_until_resumed(stack):
    provider, client = Provider(), stack.client
    async with serving(stack, provider.refund(wait=MOMENT)) as ask:
        await client.pause(**OPERATOR)
        kept, dropped = await ask(order_id="A", cents=5), await ask(order_id="B", cents=5)
        await client.cancel_operation(dropped.operation_id, **OPERATOR)
        assert (kept.status, provider.calls) == ("in_progress", [])
        await client.resume(**OPERATOR)
        await reaches(client, kept.operation_id, "succeeded")

    events = (await client.audit(dropped.operation_id)).events
    assert [event.type for event in events] == ["proposed", "approved", "started", "failed"]
    assert provider.applied == [("A", 5)]


async def test_after_a_restore_what_was_ready_is_asked_about_before_it_is_sent(stack):
    provider, client = Provider(), stack.client
    async with serving(stack, provider.refund(asks=True, timeout=MOMENT * 20, settles_after=NOW, wait=NOW)) as ask:
        await client.pause(**OPERATOR)
        for name in "AB":
            await ask(order_id=name, cents=5)
        provider.applied.append(("A", 5))
        assert await client.pause(restored=True, **OPERATOR) == 2
        await client.resume(**OPERATOR)
        await eventually(lambda: ("B", 5) in provider.applied)
        await reaches(client, (await client.operations(key="refund:A"))[0].id, "succeeded")

    assert provider.applied == [("A", 5), ("B", 5)]


async def test_the_sweeper_restarts_an_operation_whose_workflow_was_terminated(stack):
    provider = Provider(TryLater(after=timedelta(hours=1)))
    async with serving(stack, provider.refund(wait=DAY / 24 / 3600)) as ask:
        waiting = (await ask(order_id="A", cents=5)).operation_id
        query = "select attempts = 1 and not sending from remit.operations"
        await eventually(lambda: stack.client._db.value(query))
        handle = stack.temporal.get_workflow_handle(ids.operation_workflow(waiting))

        async def terminated():
            return not isinstance((await asyncio.gather(handle.terminate(), return_exceptions=True))[0], Exception)

        await eventually(terminated)
        await stack.client._db.execute("update remit.operations set due_at = now(), retry_at = now()")
        await reaches(stack.client, waiting, "succeeded")

    assert provider.applied == [("A", 5)]
