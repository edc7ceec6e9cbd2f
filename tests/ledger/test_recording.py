import asyncio
from collections import Counter

import pytest

from remit import Approval, Cap, Context, Delivery, Refused, effect, post_once
from remit.errors import InvalidInput, NotFound
from remit.examples.shop.gateway import Gateway
from remit.testing import call, say
from tests.ledger.provider import DAY, Provider, approve, edit, reaches, serving, states


async def test_fifty_conversations_racing_for_one_order_give_one_refund(stack):
    told = []

    def script(request):
        told.extend(request.results)
        return say("Done.") if request.turn else call("refund", order_id="A", cents=900)

    async with Gateway(honours_keys=False) as gateway:

        @effect(key="refund:{order_id}", wait=DAY)
        async def refund(delivery: Delivery, order_id: str, cents: int):
            return await post_once(delivery, f"{gateway.url}/refunds", json={"order_id": order_id, "cents": cents})

        async with serving(stack, refund, script=script):
            await asyncio.gather(*(stack.client.send("shop", f"c-{n}", "Refund A") for n in range(50)))

    assert (gateway.posts, len(gateway.refunds)) == (1, 1)
    assert Counter((t["status"], t["duplicate"], t["result"]["id"]) for t in told) == {
        ("succeeded", False, "re_1"): 1,
        ("succeeded", True, "re_1"): 49,
    }


async def test_the_same_payload_is_a_duplicate_and_another_is_a_conflict(stack):
    provider = Provider()
    async with serving(stack, provider.refund(ignore=["note"])) as ask:
        first = await ask(order_id="A1", cents=5, note="late")
        again = await ask(order_id=" \uff211 ", cents=5, note="very late")
        other = await ask(order_id="A1", cents=6)

    assert (first.status, first.duplicate, again.duplicate) == ("succeeded", False, True)
    assert (again.operation_id, again.result) == (first.operation_id, first.result)
    assert (other.status, other["existing"]["payload"]["cents"]) == ("conflict", 5)
    assert provider.applied == [("A1", 5)]


async def test_a_repeated_request_id_gets_its_old_answer_after_the_key_was_freed(stack):
    provider = Provider(Refused("Declined."))
    async with serving(stack, provider.refund()) as ask:
        first = await ask(order_id="A", cents=5, request_id="r")
        assert (first.status, first.reason) == ("failed", "Declined.")
        assert await ask(order_id="A", cents=5, request_id="r") == first
        assert (await ask(order_id="A", cents=5)).status == "succeeded"

    assert [call.generation for call in provider.calls] == [1, 2]
    assert len({call.idempotency_key for call in provider.calls}) == 2


async def test_bad_requests_are_refused_and_awkward_text_is_carried(stack):
    @effect(key="note:{name}")
    async def note(name: str, text: str):
        if name == "refused":
            raise Refused(text + "\ud800")
        return {"echo": text, "broken": "\ud800", "ratio": float("nan")}

    async with serving(stack, note) as ask:
        assert "control character" in (await ask(name="a\x00", text="")).reason
        assert "Invalid arguments" in (await ask(name="a")).reason
        with pytest.raises(NotFound, match="It has: note"):
            await stack.client.request("shop", "nope", {})
        assert await stack.client.operations() == []

        done = await ask(name="a", text="x\x00y")
        assert (done.status, done.result["echo"], done.result["broken"]) == ("succeeded", "x\x00y", "\ufffd")
        assert (await stack.client.audit(done.operation_id)).operation.payload["text"] == "x\x00y"
        assert (await ask(name="b", text="x\udc00")).result["echo"] == "x\ufffd"
        assert (await ask(name="refused", text="x\x00")).reason == "x\ufffd\ufffd"


async def test_prepare_authorises_and_canonicalises_before_the_key_is_built(stack):
    provider = Provider()
    refund = provider.refund()

    @refund.prepare
    def own_order(ctx: Context, order_id: str, cents: int, note: str):
        if order_id.upper() != "A" or ctx.principal not in ("ann", "staff"):
            raise Refused("No such order.")
        return {"order_id": "A"}

    async with serving(stack, refund) as ask:
        first = await ask(order_id="a", cents=5, principal="ann")
        shared = await ask(order_id="A", cents=5, principal="staff")
        foreign = await ask(order_id="A", cents=5, principal="bob")
        missing = await ask(order_id="Z", cents=5, principal="bob")

    assert (first.key, shared.duplicate, shared.result) == ("refund:A", True, first.result)
    assert foreign == missing == {"status": "failed", "duplicate": False, "reason": "No such order."}
    assert provider.applied == [("A", 5)]


async def test_another_principal_learns_nothing_from_a_taken_key_or_from_check_ledger(stack):
    seen = {}

    def script(request):
        if request.turn < 2:
            return [call("refund", order_id="A", cents=777), call("check_ledger", key="refund:A")][request.turn]
        seen[request.user] = request.results
        return say("Done.")

    async with serving(stack, Provider().refund(), script=script):
        for name in ("ann", "bob"):
            await stack.client.send("shop", name, name, principal=name)

    (mine,) = seen["ann"][1]["operations"]
    assert (mine["status"], mine["payload"]["cents"], mine["result"]) == ("succeeded", 777, {"id": "re_1"})
    taken, ledger = seen["bob"]
    assert (taken["status"], set(taken)) == ("conflict", {"status", "duplicate", "reason", "key"})
    assert ledger == {"operations": []}


async def test_superseding_requests_run_in_order_so_a_b_a_ends_at_a(stack):
    held = asyncio.Event()
    provider = Provider(held)
    async with serving(stack, provider.refund(on_change="supersede", wait=DAY * 0)) as ask:
        asked = [await ask(order_id="A", cents=cents) for cents in (1, 2, 1, 1)]
        assert [outcome.duplicate for outcome in asked] == [False, False, False, True]
        assert provider.applied == []
        held.set()
        await reaches(stack.client, asked[2].operation_id, "succeeded")

    assert [cents for _, cents in provider.applied] == [1, 2, 1]
    assert [operation.released for operation in await stack.client.operations()] == [True, True, False]


async def test_an_edit_keeps_its_place_ahead_of_newer_requests(stack):
    provider = Provider()
    refund = provider.refund(on_change="supersede", approval=Approval(unless=lambda a: a.cents < 10), wait=DAY * 0)
    async with serving(stack, refund) as ask:
        first, queued = await ask(order_id="A", cents=50), await ask(order_id="A", cents=1)
        edited = await edit(stack.client, first.operation_id, {"cents": 40})
        assert (await ask(order_id="A", cents=1)).operation_id == queued.operation_id
        await approve(stack.client, edited.operation_id)
        await reaches(stack.client, queued.operation_id, "succeeded")

    assert [cents for _, cents in provider.applied] == [40, 1]


async def test_a_cap_holds_under_a_race(stack):
    provider = Provider()
    paid = Cap(per="paid:{order_id}", amount="cents", limit=lambda ctx, args: 1_000)
    async with serving(stack, provider.refund(key="refund:{order_id}:{note}", caps=[paid], wait=DAY)) as ask:
        outcomes = await asyncio.gather(*(ask(order_id="A", cents=300, note=f"line {n}") for n in range(12)))
        assert Counter(outcome.status for outcome in outcomes) == {"succeeded": 3, "failed": 9}
        assert "300 asked, 100 left" in next(outcome.reason for outcome in outcomes if outcome.status == "failed")
        assert "negative" in (await ask(order_id="A", cents=-300, note="credit")).reason
        assert (await ask(order_id="A", cents=100, note="rest")).status == "succeeded"

    assert sum(cents for _, cents in provider.applied) == 1_000


async def test_a_cap_counts_what_is_waiting_or_unknown_but_not_what_failed_or_left_its_window(stack):
    provider, client = Provider(OSError(), Refused("No.")), stack.client
    daily = Cap(per="daily:{principal}", limit=3, window=DAY)
    async with serving(stack, provider.refund(caps=[daily], approval=Approval(unless=lambda a: a.cents < 10))) as ask:
        asked = [await ask(order_id=name, cents=50 if name == "C" else 1, principal="ann") for name in "ABCDE"]
        assert [each.status for each in asked] == ["unknown", "failed", "awaiting_approval", "succeeded", "failed"]
        assert (await ask(order_id="E", cents=1, principal="bob")).status == "succeeded"

        await client._db.execute("update remit.operations set updated_at = updated_at - interval '2 days'")
        assert [(await ask(order_id=name, cents=1, principal="ann")).status for name in "FG"] == ["succeeded", "failed"]
    assert await states(client, state="unknown") == ["unknown"]


def test_two_caps_cannot_add_different_amounts_to_one_total():
    caps = [Cap(per="c:{principal}", limit=3), Cap(per="c:{principal}", amount="cents", limit=500)]
    with pytest.raises(InvalidInput, match="different amounts"):
        Provider().refund(caps=caps)
