"""`succeeded` is about the world: undos, and decisions whose tickets are undone."""

import asyncio
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest

from remit import Approval, Cap, Delivery, Refused, Team, TryLater, decision, effect
from remit.errors import Conflict
from remit.testing import eventually
from tests.ledger.provider import DAY, MOMENT, LostAnswer, Provider, approve, edit, reaches

OPERATOR = {"by": "ann", "reason": "Checked."}


@asynccontextmanager
async def airline(stack, provider, *, book_with=None, unbook_with=None, trip_with=None):
    @effect(key="book:{seat}", **{"wait": DAY, **(book_with or {})})
    async def book(delivery: Delivery, seat: str, meal: str = ""):
        return await provider.act(delivery, f"book {seat}")

    @effect(key="unbook:{seat}", compensates="book:{seat}", **{"wait": DAY, **(unbook_with or {})})
    async def unbook(delivery: Delivery, seat: str):
        return await provider.act(delivery, f"unbook {seat}")

    @decision(key="trip:{seat}", **{"wait": DAY, **(trip_with or {})})
    def trip(seat: str):
        return [(unbook if name.islower() else book).ticket(name.upper()) for name in seat]

    @effect(key="untrip:{seat}", compensates="trip:{seat}", wait=DAY)
    async def untrip(delivery: Delivery, seat: str):
        return await provider.act(delivery, f"untrip {seat}")

    async with stack.serve(Team(name="shop", effects=[book, unbook, trip, untrip])) as client:
        yield lambda name, seat="A", **options: client.request("shop", name, {"seat": seat}, **options)


async def test_an_undo_that_is_asked_for_early_waits_for_what_it_undoes(stack):
    slow = asyncio.Event()
    provider, soon = Provider(slow), {"wait": MOMENT}
    async with airline(stack, provider, book_with=soon, unbook_with=soon) as ask:
        await ask("book")
        early = await ask("unbook")
        assert early.status == "in_progress"
        slow.set()
        await reaches(stack.client, early.operation_id, "succeeded")
        assert (await ask("unbook")).duplicate
        await reaches(stack.client, (await ask("book")).operation_id, "succeeded")
    assert provider.applied == ["book A", "unbook A", "book A"]


async def test_an_undo_of_something_that_then_does_not_happen_is_not_sent(stack):
    provider = Provider()
    async with airline(stack, provider, book_with={"approval": Approval()}, unbook_with={"wait": MOMENT}) as ask:
        waiting, undo = await ask("book"), await ask("unbook")
        await stack.client.reject(waiting.operation_id, by="ann")
        assert "nothing to undo" in (await reaches(stack.client, undo.operation_id, "failed")).reason
        await reaches(stack.client, (await ask("unbook", "booked by telephone")).operation_id, "succeeded")
    assert provider.applied == ["unbook booked by telephone"]


async def test_what_was_undone_is_told_to_nobody_as_succeeded_whoever_undid_it(stack):
    client, once = stack.client, {"caps": [Cap(per="seats", limit=1)]}
    async with airline(stack, Provider(), book_with=once) as ask:
        first = await ask("book", request_id="r", principal="ann")
        await ask("unbook", principal="back office")
        again = await ask("book", request_id="r", principal="ann")
        assert (again.operation_id, again.status, again["compensated"]) == (first.operation_id, "failed", True)
        assert [op.key for op in await client.operations(state="succeeded")] == ["unbook:A"]
        assert [op.state for op in await client.operations(state="compensated")] == ["succeeded"]
        assert (await ask("book", "B")).status == "succeeded"


async def test_while_an_undo_is_in_doubt_so_is_what_it_undoes(stack):
    provider, client = Provider(None, LostAnswer()), stack.client
    async with airline(stack, provider) as ask:
        booked, undo = await ask("book", request_id="r"), await ask("unbook")
        assert [(await ask("book", request_id=name)).status for name in "rs"] == ["unknown", "conflict"]
        with pytest.raises(Conflict, match="its undo"):
            await client.resolve(booked.operation_id, happened=True, **OPERATOR)
        await client.resolve(undo.operation_id, happened=False, **OPERATOR)
        assert (await ask("book")).operation_id == (await reaches(client, booked.operation_id, "succeeded")).id


async def test_an_undo_that_is_told_to_try_later_leaves_its_target_standing(stack):
    provider = Provider(None, TryLater(after=timedelta(hours=1)))
    async with airline(stack, provider, unbook_with={"wait": MOMENT}) as ask:
        booked, undo = await ask("book"), await ask("unbook")

        async def put_off():
            return any(attempt.outcome for attempt in (await stack.client.audit(undo.operation_id)).attempts)

        await eventually(put_off)
        assert (await stack.client.audit(booked.operation_id)).operation.status == "succeeded"


async def test_an_undo_that_turns_out_not_to_have_happened_gives_the_key_back(stack):
    late, client = asyncio.Event(), stack.client

    class Refusing(Provider):
        async def act(self, delivery, what):
            if what.startswith("unbook"):
                await late.wait()
                raise Refused("Too late to cancel.")
            return await super().act(delivery, what)

    provider = Refusing()
    async with airline(stack, provider, unbook_with={"timeout": MOMENT * 5}) as ask:
        booked, undo = await ask("book"), await ask("unbook")
        await client.resolve(undo.operation_id, happened=True, **OPERATOR)
        late.set()
        await reaches(client, booked.operation_id, "unknown")
        await client.resolve(undo.operation_id, happened=False, **OPERATOR)
        again = await ask("book")
    assert (again.status, again.operation_id, provider.applied) == ("succeeded", booked.operation_id, ["book A"])
    assert (await client.audit(undo.operation_id)).operation.status == "failed"


async def test_a_decision_does_not_count_a_shared_ticket_that_was_undone_while_it_waited(stack):
    provider = Provider()
    async with airline(stack, provider, trip_with={"approval": Approval()}) as ask:
        await ask("book")
        waiting = await ask("trip", "AB")
        await ask("unbook")
        await approve(stack.client, waiting.operation_id)
        assert "was undone" in (await reaches(stack.client, waiting.operation_id, "failed")).reason
    assert provider.applied == ["book A", "unbook A"]


async def test_a_decision_does_not_count_a_shared_ticket_that_was_edited(stack):
    provider, gated = Provider(), {"approval": Approval(unless=lambda args: args.meal or args.seat == "B")}
    async with airline(stack, provider, book_with=gated, trip_with={"wait": MOMENT}) as ask:
        shared, waiting = await ask("book"), await ask("trip", "AB")
        await approve(stack.client, waiting.operation_id)
        await edit(stack.client, shared.operation_id, {"meal": "fish"})
        await reaches(stack.client, waiting.operation_id, "failed")
    assert provider.applied == ["book A"]


@pytest.mark.parametrize(("undo", "seat", "sent_again"), [("untrip", "AB", "AB"), ("unbook", "B", "B")])
async def test_a_decision_that_was_undone_in_whole_or_part_is_done_again(stack, undo, seat, sent_again):
    provider = Provider()
    async with airline(stack, provider) as ask:
        await ask("trip", "AB", request_id="r")
        await ask(undo, seat)
        first = await ask("trip", "AB", request_id="r")
        assert (first.status, first["partial"]) == ("failed", undo == "unbook")
        assert (await ask("trip", "AB")).status == "succeeded"
    assert provider.applied[3:] == [f"book {name}" for name in sent_again]


async def test_a_decision_may_undo_its_own_earlier_ticket(stack):
    provider = Provider()
    async with airline(stack, provider) as ask:
        first, again = await ask("trip", "ABaC"), await ask("trip", "ABaC")
    assert (first.status, again.status, again.duplicate) == ("succeeded", "succeeded", True)
    assert provider.applied == ["book A", "book B", "unbook A", "book C"]


async def test_a_decision_that_voids_and_issues_again_does_both(stack):
    provider = Provider()
    async with airline(stack, provider) as ask:
        old, again = await ask("book"), await ask("trip", "aA")
        new = await ask("book")
    assert (again.status, provider.applied) == ("succeeded", ["book A", "unbook A", "book A"])
    assert (new.status, new.duplicate, new.operation_id != old.operation_id) == ("succeeded", True, True)
