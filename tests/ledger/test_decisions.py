import asyncio

import pytest

from remit import Approval, Cap, Delivery, DidNotHappen, Happened, Refused, decision, effect
from remit.errors import Conflict
from remit.testing import eventually
from tests.ledger.provider import DAY, MOMENT, Provider, approve, edit, reaches, serving, states, team_of

NO = Refused("No.")
OPERATOR = {"by": "ann", "reason": "Checked."}


def plan(provider, *, undo=False, timeout=DAY, **options):
    """A decision with one ticket for each letter of `steps`."""

    @effect(key="step:{name}", settles_after=DAY * 0, timeout=timeout, wait=options.get("wait", DAY))
    async def step(delivery: Delivery, name: str):
        return await provider.act(delivery, name)

    @effect(key="undo:{name}")
    async def unstep(delivery: Delivery, name: str):
        return await provider.act(delivery, f"undo {name}")

    @decision(**{"key": "trip:{trip}", "wait": DAY, **options})
    def book(trip: str, steps: str):
        return [step.ticket(n).compensated_by(unstep.ticket(n)) if undo else step.ticket(n) for n in steps]

    return book, step, unstep


async def test_tickets_run_in_order_and_a_repeat_sends_nothing(stack):
    provider = Provider()
    async with serving(stack, *plan(provider)) as ask:
        first, again = await ask(trip="T", steps="cab"), await ask(trip="T", steps="cab")
        assert "two tickets" in (await ask(trip="U", steps="xx")).reason
        assert (await ask(trip="V", steps="")).status == "succeeded"

    assert [ticket["key"] for ticket in first.result["effects"]] == ["step:c", "step:a", "step:b"]
    assert (again.duplicate, provider.applied) == (True, ["c", "a", "b"])


async def test_a_partial_decision_asked_again_sends_only_what_is_missing_and_spends_its_cap_once(stack):
    provider = Provider(None, NO)
    async with serving(stack, *plan(provider, caps=[Cap(per="trips", limit=1)])) as ask:
        partial = await ask(trip="T", steps="abc")
        assert (partial.status, partial["partial"]) == ("failed", True)
        assert [ticket["status"] for ticket in partial["effects"]] == ["succeeded", "failed", "failed"]
        assert [each.reason for each in await stack.client.escalations()] == ["partial_decision"]
        assert "exceed the cap" in (await ask(trip="U", steps="z")).reason
        assert (await ask(trip="T", steps="abc")).status == "succeeded"

    assert provider.applied == ["a", "b", "c"]


async def test_compensations_run_in_reverse_and_free_their_keys_and_caps(stack):
    provider = Provider(None, None, NO, None, None, None, NO)
    async with serving(stack, *plan(provider, undo=True, caps=[Cap(per="trips", limit=1)])) as ask:
        undone = await ask(trip="T", steps="abc")
        assert (undone.status, undone["partial"]) == ("failed", False)
        assert (await ask(trip="U", steps="ac")).status == "failed"
        assert (await ask(trip="T", steps="abc")).status == "succeeded"

    assert provider.applied == ["a", "b", "undo b", "undo a", "a", "undo a", "a", "b", "c"]
    assert await stack.client.escalations() == []


async def test_a_ticket_that_is_being_undone_cannot_count_towards_another_decision(stack):
    held = asyncio.Event()
    provider = Provider(None, NO, held)
    async with serving(stack, *plan(provider, undo=True, wait=MOMENT)) as ask:
        first = await ask(trip="T", steps="ab")
        await eventually(lambda: len(provider.calls) == 3)
        assert (await ask(trip="U", steps="a")).status == "conflict"
        held.set()
        await reaches(stack.client, first.operation_id, "failed")


async def test_a_ticket_that_someone_else_asked_for_is_left_standing(stack):
    provider, client = Provider(None, NO), stack.client
    async with serving(stack, *plan(provider, undo=True, approval=Approval())) as ask:
        waiting = (await ask(trip="T", steps="ab")).operation_id
        assert (await client.request("shop", "step", {"name": "a"})).duplicate
        await approve(client, waiting)
        assert (await reaches(client, waiting, "failed")).result["partial"]
    assert provider.applied == ["a"]


async def test_an_unknown_ticket_holds_the_decision_until_it_is_resolved(stack):
    provider, client = Provider(OSError()), stack.client
    async with serving(stack, *plan(provider)) as ask:
        outcome = await ask(trip="T", steps="ab")
        assert (outcome.status, provider.applied) == ("unknown", [])
        with pytest.raises(Conflict, match="Resolve its ticket"):
            await client.resolve(outcome.operation_id, happened=True, **OPERATOR)
        (ticket,) = await client.operations(state="unknown")
        await client.resolve(ticket.id, happened=True, **OPERATOR)
        await reaches(client, outcome.operation_id, "succeeded")
    assert provider.applied == ["b"]


async def test_tickets_are_approved_rejected_and_edited_together(stack):
    provider, client = Provider(), stack.client
    async with serving(stack, *plan(provider, approval=Approval())) as ask:
        rejected = (await ask(trip="T", steps="ab")).operation_id
        await client.reject(rejected, by="ann")
        assert await states(client) == ["rejected"] * 3
        await client.reopen(rejected, **OPERATOR)
        edited = await edit(client, (await ask(trip="T", steps="ab")).operation_id, {"steps": "bc"})
        assert provider.calls == []
        await approve(client, edited.operation_id)
        await reaches(client, edited.operation_id, "succeeded")
    assert provider.applied == ["b", "c"]


async def test_a_conflicting_ticket_leaves_nothing_of_the_decision_recorded(stack):
    refund = Provider().refund()

    @decision(key="{kind}:{order_id}")
    def close(kind: str, order_id: str):
        return [refund.ticket("other", 1), refund.ticket(order_id, 2)]

    async with serving(stack, close, refund) as ask:
        await stack.client.request("shop", "refund", {"order_id": "A", "cents": 1})
        assert (await ask(kind="close", order_id="A")).status == "conflict"
        assert "Give each its own" in (await ask(kind="refund", order_id="B")).reason
    assert await states(stack.client) == ["succeeded"]


async def test_racing_decisions_that_share_tickets_in_any_order_send_each_once(stack):
    provider = Provider()
    async with serving(stack, *plan(provider)) as ask:
        outcomes = await asyncio.gather(*(ask(trip=steps, steps=steps) for steps in ("abc", "cba", "bca", "dca")))
    assert ({outcome.status for outcome in outcomes}, sorted(provider.applied)) == ({"succeeded"}, list("abcd"))


async def test_a_ticket_that_another_team_holds_is_sent_by_that_team(stack):
    ours, theirs, client = Provider(), Provider(), stack.client
    book, *effects = plan(ours, wait=MOMENT)
    async with stack.serve(team_of(book, effects=effects)):
        async with stack.serve(team_of(plan(theirs, wait=MOMENT)[1], name="depot")):
            await client.pause(**OPERATOR)
            await client.request("depot", "step", {"name": "a"})
        await client.resume(**OPERATOR)
        trip = await client.request("shop", "book", {"trip": "T", "steps": "ab"})
        await eventually(lambda: client.operations(key="trip:T", state="started"))
        async with stack.serve(team_of(plan(theirs)[1], name="depot")):
            await reaches(client, trip.operation_id, "succeeded")
    assert (theirs.applied, ours.applied) == (["a"], ["b"])


async def test_after_a_restore_a_decisions_later_tickets_are_in_doubt_too(stack):
    provider, client = Provider(), stack.client
    book, step, _ = plan(provider, wait=MOMENT, timeout=MOMENT * 20)
    step.reconcile(lambda name: Happened() if name in provider.applied else DidNotHappen())
    async with serving(stack, book, step) as ask:
        await client.pause(**OPERATOR)
        trip = await ask(trip="T", steps="abcd")
        provider.applied += ["a", "b"]
        assert await client.pause(restored=True, **OPERATOR) == 4
        await client.resume(**OPERATOR)
        await reaches(client, trip.operation_id, "succeeded")
    assert provider.applied == ["a", "b", "c", "d"]


async def test_an_effect_that_compensates_another_frees_its_key_each_time(stack):
    provider = Provider()
    _, step, _ = plan(provider)

    @effect(key="cancel:{name}", compensates="step:{name}")
    async def cancel(delivery: Delivery, name: str):
        return await provider.act(delivery, "cancel")

    async with serving(stack, step, cancel):
        for name in ("step", "step", "cancel", "cancel", "step", "cancel"):
            await stack.client.request("shop", name, {"name": "a"})
    assert provider.applied == ["a", "cancel", "a", "cancel"]
