"""Operations that outlive the code, the database or the workflow that they began with."""

import asyncio
import functools
from datetime import timedelta
from typing import Annotated

import pytest
from pydantic import AfterValidator, SecretStr

from remit import Approval, Delivery, DidNotHappen, Happened, Team, TryLater, effect
from remit.errors import InvalidInput
from remit.testing import call, eventually, report, say
from tests.ledger.provider import DAY, MOMENT, LostAnswer, Provider, approve, edit, reaches, serving, states
from tests.teams import agent, team

NOW = timedelta(0)
OPERATOR = {"by": "ann", "reason": "Checked."}
GENTLY = {"REMIT_SHUTDOWN_SECONDS": "10"}


def answered(client, operation_id, count=1):
    async def there():
        return sum(bool(attempt.outcome) for attempt in (await client.audit(operation_id)).attempts) >= count

    return eventually(there)


async def test_an_edit_converts_nothing_again_keeps_a_secret_and_names_its_editor(stack):
    sent, client = [], stack.client

    @effect(key="pay:{name}", approval=Approval())
    async def pay(name: str, amount: Annotated[int, AfterValidator(lambda n: n * 100)], iban: SecretStr, note: str):
        sent.append((amount, iban.get_secret_value(), note))

    async with serving(stack, pay) as ask:
        first = await ask(name="A", amount=40, iban=SecretStr("DE89"), note="")
        with pytest.raises(InvalidInput, match="two ways"):
            await edit(client, first.operation_id, {"amount": 30})
        edited = await edit(client, first.operation_id, {"note": "late"}, by="bob", reason="For the books.")
        await approve(client, edited.operation_id)
        await reaches(client, edited.operation_id, "succeeded")

    audit = await client.audit(edited.operation_id)
    assert (sent, "DE89" in audit.model_dump_json()) == ([(4_000, "DE89", "late")], False)
    assert (audit.operation.edited_by, audit.operation.edit_reason) == ("bob", "For the books.")
    assert (audit.events[0].actor, audit.events[0].reason) == ("bob", "For the books.")


async def test_a_payload_that_a_deploy_has_outdated_is_escalated_and_can_be_cancelled(stack):
    client = stack.client

    @effect(key="refund:{order_id}", name="refund")
    async def renamed(order_id: str, amount: int):
        raise AssertionError

    async with serving(stack, Provider().refund(approval=Approval()), **GENTLY) as ask:
        waiting = (await ask(order_id="A", cents=5, request_id="r")).operation_id
    async with serving(stack, renamed) as ask:
        await approve(client, waiting)
        (escalation,) = await eventually(client.escalations)
        assert (escalation.reason, '"cents" was recorded' in escalation.detail) == ("changed_effect", True)
        await client.cancel_operation(waiting, **OPERATOR)
        told = await ask(order_id="A", cents=5, request_id="r")

    assert (told.status, told["cancelled"], (await client.audit(waiting)).attempts) == ("rejected", True, [])
    assert (await states(client, state="failed"), await states(client, state="cancelled")) == ([], ["failed"])


async def test_try_later_is_kept_to_through_a_pause_and_can_still_be_cancelled(stack):
    provider, client = Provider(TryLater(after=timedelta(hours=1))), stack.client
    async with serving(stack, provider.refund(wait=NOW)) as ask:
        put_off = (await ask(order_id="A", cents=5)).operation_id
        await answered(client, put_off)
        await client.pause(**OPERATOR)
        await client.resume(**OPERATOR)
        await stack.client._db.execute("update remit.operations set due_at = now()")
        await eventually(lambda: stack.client._db.value("select due_at > now() from remit.operations"))
        assert (await client.cancel_operation(put_off, **OPERATOR)).released
    assert len(provider.calls) == 1


async def test_a_try_later_that_comes_after_the_timeout_is_sent_afresh(stack):
    late, applied = asyncio.Event(), []

    @effect(key="slow:{name}", timeout=MOMENT * 5)
    async def slow(delivery: Delivery, name: str):
        if delivery.generation == 1:
            await late.wait()
            raise TryLater
        applied.append(name)

    async with serving(stack, slow) as ask:
        assert (await ask(name="A", request_id="r")).status == "unknown"
        late.set()
        await eventually(lambda: stack.client.operations(state="succeeded"))
        assert ((await ask(name="A", request_id="r")).status, applied) == ("succeeded", ["A"])


async def test_an_async_effect_behind_a_plain_decorator_is_stopped_once_it_could_be_disbelieved(stack):
    stopped = asyncio.Event()

    async def hangs(name: str):
        try:
            await asyncio.Event().wait()
        finally:
            stopped.set()

    decorated = functools.wraps(hangs)(lambda *args, **kwargs: hangs(*args, **kwargs))
    async with serving(stack, effect(key="slow:{name}", timeout=MOMENT * 5, settles_after=MOMENT)(decorated)) as ask:
        assert (await ask(name="A")).status == "unknown"
        await eventually(stopped.is_set)


async def test_doubt_between_attempts_can_be_resolved_while_sending_is_paused(stack):
    client = stack.client

    class Pausing(Provider):
        async def act(self, delivery, what):
            await client.pause(**OPERATOR)
            return await super().act(delivery, what)

    async with serving(stack, Pausing(LostAnswer()).refund(idempotent_for=DAY, wait=NOW)) as ask:
        doubted = (await ask(order_id="A", cents=5)).operation_id
        await answered(client, doubted)
        assert (await client.resolve(doubted, happened=True, **OPERATOR)).status == "succeeded"


@pytest.mark.parametrize("approval", [None, Approval()], ids=["approved in the backup", "waiting in the backup"])
async def test_after_a_restore_a_generation_that_the_backup_missed_is_found_and_not_sent_again(stack, approval):
    sent, client = [], stack.client

    @effect(key="pay:{name}", timeout=MOMENT * 10, settles_after=NOW, wait=NOW, approval=approval)
    async def pay(delivery: Delivery, name: str):
        sent.append(delivery)

    @pay.reconcile
    async def find(delivery: Delivery, name: str):
        return Happened(delivery.idempotency_key) if delivery.generation == 3 else DidNotHappen()

    async with serving(stack, pay) as ask:
        await client.pause(**OPERATOR)
        asked = await ask(name="A", request_id="r")
        await client.pause(restored=True, **OPERATOR)
        await client.resume(**OPERATOR)
        if approval:
            await approve(client, asked.operation_id)
        (found,) = await eventually(lambda: client.operations(state="succeeded"))
        assert (await ask(name="A", request_id="r")).operation_id == found.id

    assert (sent, found.generation, found.result) == ([], 3, (await client.audit(found.id)).idempotency_key)


@pytest.mark.parametrize("terminated", ["Specialist", "Conversation"])
async def test_an_effect_whose_workflow_is_terminated_still_reaches_the_conversation(stack, terminated):
    go = asyncio.Event()
    provider, client = Provider(go), stack.client

    def script(request):
        if request.agent == "billing":
            return report("Done.") if request.turn else call("refund", order_id="A", cents=5)
        if request.user == "Refund A":
            return say("Asked.") if request.turn else call("billing", task="Refund A")
        return say(str(request.messages))

    async def running():
        return [found.id async for found in stack.temporal.list_workflows(f"WorkflowType = '{terminated}'")]

    async with stack.serve(team(agent("billing", provider.refund(wait=DAY))), script=script):
        asking = asyncio.create_task(client.send("support", "c", "Refund A"))
        await eventually(lambda: provider.calls)
        if terminated == "Conversation":
            asking.cancel()
        await stack.temporal.get_workflow_handle((await eventually(running))[0]).terminate()
        if terminated == "Specialist":
            (work,) = (await asking).work
            assert (work.status, [effect.key for effect in work.effects]) == ("failed", ["refund:A"])
        go.set()
        await eventually(lambda: client.operations(state="succeeded"))
        assert '"status": "succeeded"' in (await client.send("support", "c", "Any news?")).text


async def test_a_visitor_learns_nothing_of_what_the_application_or_another_visitor_asked_for(stack):
    def script(request):
        steps = [call("check_ledger", key="refund:A"), call("refund", order_id="A", cents=int(request.user))]
        steps += [call("refund", order_id="B", cents=1), call("check_ledger")]
        return steps[request.turn] if request.turn < 4 else say(str(request.results))

    async with serving(
        stack, Provider().refund(), script=lambda r: say("Hi.") if r.turn else call("refund", order_id="B", cents=888)
    ) as ask:
        await ask(order_id="A", cents=777)
        await stack.client.send("shop", "first", "Refund B")
        stack.model.script = script
        for cents in ("1", "777"):
            told = (await stack.client.send("shop", f"visitor-{cents}", cents)).text
            assert (told.count("conflict"), "777" in told, "888" in told, "re_" in told) == (2, False, False, False)


async def test_a_slow_provider_holds_up_only_its_own_effect(stack):
    slow = asyncio.Event()
    provider = Provider(*[slow] * 5)
    note = effect(key="note:{name}", name="note", wait=DAY)(lambda name: name)
    shop = Team(name="shop", effects=[provider.refund(wait=NOW), note])
    async with stack.serve(shop, REMIT_CONCURRENCY="8") as client:
        for name in "ABCDE":
            await client.request("shop", "refund", {"order_id": name, "cents": 5})
        assert (await client.request("shop", "note", {"name": "A"})).status == "succeeded"
        assert len(provider.calls) == 2
        slow.set()
        await eventually(lambda: len(provider.applied) == 5)
