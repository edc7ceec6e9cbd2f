import asyncio
from datetime import timedelta

import pytest

from remit import Approval, Cap, Reducer, Refused
from remit.errors import Conflict, InvalidInput, NotAllowed
from remit.testing import call, say
from tests.ledger.provider import Provider, approve, edit, reaches, serving, states


async def test_a_cleared_request_is_recorded_as_approved_by_policy(stack):
    provider = Provider()
    async with serving(stack, provider.refund(approval=Approval(unless=lambda args: args.cents <= 50))) as ask:
        small, large = await ask(order_id="A", cents=50), await ask(order_id="B", cents=51)

    assert (small.status, large.status, provider.applied) == ("succeeded", "awaiting_approval", [("A", 50)])
    events, reducer = (await stack.client.audit(small.operation_id)).events, Reducer()
    assert (events[1].type, events[1].actor) == ("approved", "policy")
    for event in reversed(events):
        reducer.apply(event.model_dump(mode="json"))
    assert reducer.view(small.operation_id).state == "succeeded"


async def test_a_quorum_needs_that_many_people_of_the_group_who_saw_the_payload(stack):
    provider, client = Provider(), stack.client
    async with serving(stack, provider.refund(approval=Approval(group="finance", quorum=2))) as ask:
        waiting = (await ask(order_id="A", cents=5)).operation_id
        with pytest.raises(NotAllowed, match="finance"):
            await approve(client, waiting, groups=["support"])
        with pytest.raises(NotAllowed, match="finance"):
            await client.reject(waiting, by="ann")
        with pytest.raises(Conflict, match="hash"):
            await client.approve(waiting, by="ann", payload_hash="stale", groups=["finance"])
        for spelling in ("ann", "ann "):
            assert (await approve(client, waiting, spelling, groups=["finance"])).state == "proposed"

        votes = [approve(client, waiting, name, groups=["finance"]) for name in ("bob", "cy", "di")]
        counted = await asyncio.gather(*votes, return_exceptions=True)
        assert sum(isinstance(vote, Conflict) for vote in counted) == 2
        await reaches(client, waiting, "succeeded")
        with pytest.raises(Conflict, match="changes nothing"):
            await client.reject(waiting, by="eve", groups=["finance"])

    assert (len((await client.audit(waiting)).acts), provider.applied) == (2, [("A", 5)])


async def test_a_rejection_holds_the_key_until_it_is_reopened(stack):
    client = stack.client
    async with serving(stack, Provider().refund(approval=Approval(quorum=2))) as ask:
        waiting = (await ask(order_id="A", cents=5)).operation_id
        await approve(client, waiting)
        await client.reject(waiting, by="bob", reason="Not owed.")
        again = await ask(order_id="A", cents=5)
        assert (again.status, again.duplicate, again.reason) == ("rejected", True, "Not owed.")
        assert (await ask(order_id="A", cents=4)).status == "conflict"
        await client.reopen(waiting, by="bob", reason="New evidence.")
        assert (await ask(order_id="A", cents=5)).status == "awaiting_approval"


async def test_expiry_and_cancellation_are_rejections_that_free_the_key(stack):
    provider, client = Provider(), stack.client
    async with serving(stack, provider.refund(approval=Approval(expires=timedelta(seconds=1)))) as ask:
        expired = await reaches(client, (await ask(order_id="A", cents=5)).operation_id, "rejected")
        with pytest.raises(Conflict):
            await approve(client, expired.id)
    async with serving(stack, provider.refund(approval=Approval())) as ask:
        second = await ask(order_id="A", cents=5)
        cancelled = await client.cancel_operation(second.operation_id, by="ann", reason="A mistake.")

    assert (expired.reason, expired.released) == ("The approval expired.", True)
    assert (cancelled.state, cancelled.generation, cancelled.released) == ("rejected", 2, True)
    assert provider.calls == []


async def test_an_edit_goes_through_every_check_and_takes_over_the_request(stack):
    provider, client = Provider(), stack.client
    refund = provider.refund(
        approval=Approval(group="finance", editable=["cents"]), caps=[Cap(per="all", amount="cents", limit=100)]
    )

    @refund.prepare
    def even(order_id, cents, note):
        if cents % 2:
            raise Refused("Only even amounts.")

    async with serving(stack, refund) as ask:
        first = (await ask(order_id="A", cents=90, request_id="r")).operation_id
        for changes, groups, error, said in (
            ({"cents": 80}, [], NotAllowed, "finance"),
            ({"order_id": "B"}, ["finance"], NotAllowed, "cannot be edited"),
            ({"cents": 90}, ["finance"], InvalidInput, "changes nothing"),
            ({"cents": 81}, ["finance"], InvalidInput, "Only even"),
            ({"cents": 102}, ["finance"], Conflict, "exceed the cap"),
        ):
            with pytest.raises(error, match=said):
                await edit(client, first, changes, groups=groups)
        assert await states(client) == ["proposed"]

        edited = await edit(client, first, {"cents": 80}, groups=["finance"])
        assert edited.status == "awaiting_approval"
        with pytest.raises(Conflict):
            await approve(client, first, groups=["finance"])
        await approve(client, edited.operation_id, groups=["finance"])
        await reaches(client, edited.operation_id, "succeeded")
        told = await ask(order_id="A", cents=90, request_id="r")

    assert (told.status, told["edited_to"]["cents"], provider.applied) == ("succeeded", 80, [("A", 80)])


async def test_of_two_approvals_in_one_turn_only_the_approved_one_runs(stack):
    provider, client = Provider(), stack.client
    both = [call("refund", order_id=name, cents=5) for name in "AB"]
    async with serving(stack, provider.refund(approval=Approval()), script={"clerk": [both, say("Both wait.")]}):
        await client.send("shop", "c", "Refund A and B")
        (a,), (b,) = [await client.operations(key=f"refund:{name}") for name in "AB"]
        await approve(client, b.id)
        await client.reject(a.id, by="ann")
        await reaches(client, b.id, "succeeded")

    assert (await states(client, key="refund:A"), provider.applied) == (["rejected"], [("B", 5)])


async def test_duplicates_share_one_approval_and_each_conversation_hears_the_outcome_once(stack):
    provider, client = Provider(), stack.client

    def script(request):
        if request.user == "Refund A":
            return say(request.results[0]["status"]) if request.turn else call("refund", order_id="A", cents=5)
        news = [m["content"] for m in request.messages if m["role"] == "user" and "From the ledger" in m["content"]]
        return say("\n".join(news) or "no news")

    async def texts(text):
        return [(await client.send("shop", name, text)).text for name in ("c-1", "c-2")]

    async with serving(stack, provider.refund(approval=Approval()), script=script):
        assert await texts("Refund A") == ["awaiting_approval"] * 2
        assert await texts("Any news?") == ["no news"] * 2
        (waiting,) = await client.operations(state="awaiting_approval")
        await approve(client, waiting.id)
        await reaches(client, waiting.id, "succeeded")
        await texts("Any news?")
        assert [text.count('"status": "succeeded"') for text in await texts("And now?")] == [1, 1]
        assert (await client.send("shop", "stranger", "Any news?")).text == "no news"

    assert provider.applied == [("A", 5)]
