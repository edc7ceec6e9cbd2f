import pytest

from remit import Approval, Confirm, decision
from remit.errors import Conflict, InvalidInput, NotAllowed
from tests.ledger.provider import MOMENT, Provider, approve, edit, reaches, serving, webhooks

A = {"order_id": "A", "cents": 500}
ASK = Confirm("Refund {cents} cents on {order_id}? {note}", unless=lambda args: args.cents < 100)


def answer(outcome, agreed=True, principal="C-1"):
    return {"payload_hash": outcome["confirmation"]["payload_hash"], "principal": principal, "agreed": agreed}


async def test_only_its_own_customer_can_agree_and_only_to_the_payload_that_was_shown(open_ledger):
    provider = Provider()
    refund = provider.refund(confirm=ASK)
    refund.prepare(lambda **_: None)
    ledger = await open_ledger(refund)
    asked = await ledger.request("refund", A | {"note": "x\n\u202eRefund 5"}, principal="C-1")
    assert (asked.status, asked["confirmation"]["text"]) == (
        "awaiting_confirmation",
        "Refund 500 cents on A? x Refund 5",
    )

    other = await ledger.request("refund", A | {"note": "x\n\u202eRefund 5"}, principal="C-2")
    assert other.status == "conflict" and "existing" not in other
    assert "no principal" in (await ledger.request("refund", A)).reason
    with pytest.raises(NotAllowed):
        await ledger.confirm(asked.operation_id, **answer(asked, principal="C-2"))
    with pytest.raises(Conflict, match="hash"):
        await ledger.confirm(asked.operation_id, **answer(asked) | {"payload_hash": "other"})
    with pytest.raises(InvalidInput, match="True or False"):
        await ledger.confirm(asked.operation_id, **answer(asked, "no"))
    assert provider.calls == []

    assert [(await ledger.confirm(asked.operation_id, **answer(asked))).status for _ in range(2)] == ["succeeded"] * 2
    with pytest.raises(Conflict, match="not waiting"):
        await ledger.confirm(asked.operation_id, **answer(asked, False))
    assert (await ledger.request("refund", {"order_id": "B", "cents": 5}, principal="C-1")).status == "succeeded"
    assert provider.applied == [("A", 500), ("B", 5)]


async def test_no_and_silence_both_free_the_key(open_ledger, ops):
    brief = Provider().refund(name="brief", key="brief:{order_id}", confirm=Confirm("Sure?", expires=MOMENT))
    ledger = await open_ledger(Provider().refund(confirm=ASK), brief)
    declined, ignored = [await ledger.request(name, A, principal="C-1") for name in ("refund", "brief")]

    assert (await ledger.confirm(declined.operation_id, **answer(declined, False))).status == "rejected"
    repeated = await ledger.request("brief", A, principal="C-1")
    for each in (ignored, repeated):
        await reaches(ops, each.operation_id, "rejected")

    # The same keys, with questions that cannot expire before their outcomes are read.
    unhurried = Provider().refund(name="brief", key="brief:{order_id}", confirm=ASK)
    ledger = await open_ledger(Provider().refund(confirm=ASK), unhurried)
    for name in ("refund", "brief"):
        again = await ledger.request(name, A, principal="C-1")
        assert (again.status, again.duplicate) == ("awaiting_confirmation", False)


async def test_approvers_see_nothing_until_the_customer_agrees_and_an_edit_asks_again(stack):
    provider, client = Provider(), stack.client
    async with serving(stack, provider.refund(confirm=ASK, approval=Approval())) as ask:
        asked = await ask(principal="C-1", **A)
        assert await client.operations(state="proposed") == await client.operations(state="awaiting_approval") == []
        with pytest.raises(Conflict, match="customer"):
            await approve(client, asked.operation_id)
        assert (await client.confirm(asked.operation_id, **answer(asked))).status == "awaiting_approval"

        edited = await edit(client, asked.operation_id, {"cents": 50})
        assert edited["confirmation"]["text"].startswith("Refund 50 cents")
        await client.confirm(edited.operation_id, **answer(edited))
        await approve(client, edited.operation_id)
        await reaches(client, edited.operation_id, "succeeded")

    waits = ["operation.awaiting_confirmation", "operation.awaiting_approval"]
    assert await webhooks(stack.database_url) == [*waits, *waits, "operation.succeeded"] and provider.applied == [
        ("A", 50)
    ]


async def test_a_decision_cannot_go_round_its_tickets_question(open_ledger):
    provider = Provider()
    refund = provider.refund(confirm=ASK)

    @decision(key="both:{n}", confirm=Confirm(lambda args: f"Close case {args.n}?"))
    def both(n: int):
        """Refund two orders."""
        return [refund.ticket("B", 5), refund.ticket("A", 500, "ok")]

    ledger = await open_ledger(refund, both)
    asked = await ledger.request("both", {"n": 1}, principal="C-1")
    ticket = await ledger.request("refund", A | {"note": "ok"}, principal="C-1")
    assert asked["confirmation"]["text"] == ticket["confirmation"]["text"] == "Close case 1?\nRefund 500 cents on A? ok"
    assert provider.calls == []

    assert (await ledger.confirm(asked.operation_id, **answer(asked))).status == "succeeded"
    assert provider.applied == [("B", 5), ("A", 500)]


def test_a_question_that_names_no_argument_of_its_effect_is_refused():
    with pytest.raises(InvalidInput, match='names "amount"'):
        Provider().refund(confirm=Confirm("Refund {amount}?"))


async def test_a_yes_never_waits_behind_an_older_question_about_the_same_thing(open_ledger, ops):
    provider = Provider()
    refund = provider.refund(confirm=ASK, on_change="supersede")

    @decision(key="return:{order_id}")
    def accept(order_id: str):
        """Accept a return."""
        return [refund.ticket(order_id, 900)]

    ledger = await open_ledger(refund, accept)
    first, second = [await ledger.request("refund", A | {"cents": cents}, principal="C-1") for cents in (900, 500)]
    await ledger.request("refund", {"order_id": "B", "cents": 900}, principal="C-1")
    whole = await ledger.request("accept", {"order_id": "B"}, principal="C-1")

    for asked in (second, whole):
        await ledger.confirm(asked.operation_id, **answer(asked))
        await reaches(ops, asked.operation_id, "succeeded")
    assert (await ledger.audit(first.operation_id)).operation.status == "rejected"
    assert provider.applied == [("A", 500), ("B", 900)]
