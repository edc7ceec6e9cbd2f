import asyncio
from dataclasses import replace
from datetime import timedelta

import pytest

from remit import Approval, Context, Delivery, effect, tool
from remit.errors import Conflict, InvalidInput, NotAllowed, NotFound
from remit.store import follow_ups
from remit.testing import call, fail, say
from tests.ledger.provider import approve, reaches
from tests.teams import restless, team
from tests.workflows.desk import Gate, echo, heard, make_due, plain, published, until_closed, until_published

DAY = timedelta(days=1)
AT_ONCE = timedelta(0)


async def test_news_gets_one_turn_and_one_webhook_in_the_customers_name(stack):
    seen = []

    @tool
    def who(ctx: Context) -> None:
        seen.append((ctx.principal, ctx.metadata))

    def script(request):
        return echo(request) if request.turn else call("who")

    async with stack.serve(team(tools=[who]), script=script) as client:
        with pytest.raises(NotFound, match="give its principal"):
            await client.notify("support", "c", "Too early")
        await client.send("support", "c", "Hi", message_id="m", principal="C-1", metadata={"locale": "de"})
        reply = await client.notify("support", "c", "Shipped", message_id="n")
        assert await client.notify("support", "c", "Shipped", message_id="n") == reply
        assert await client.notify("support", "c", "Shipped", message_id="n", after=DAY) is None
        assert stack.model.requests[-1].user.startswith("[From the application")
        assert "Shipped" in (await plain(stack, "notify", {"text": "Shipped", "metadata": {"locale": "fr"}}))["text"]
        await client.notify("support", "new", "Welcome", principal="C-2")

        assert seen == [("C-1", {"locale": "de"})] * 2 + [("C-1", {"locale": "fr"}), ("C-2", {})]
        first, _, last = await published(stack)
        assert (first["text"], first["source"], first["message_id"]) == (reply.text, "notify", "n")
        assert (last["conversation_id"], last["principal"]) == ("new", "C-2")
        with pytest.raises(Conflict, match="another kind"):
            await client.notify("support", "c", "Its id", message_id="m")
        with pytest.raises(NotAllowed, match="another principal"):
            await client.notify("support", "c", "For whom?", principal="C-2", after=DAY)
        for after in (5, -DAY, 4_000 * DAY):
            with pytest.raises(InvalidInput):
                await client.notify("support", "c", "When?", after=after)


async def test_a_follow_up_outlives_workers_and_its_workflow_unless_it_is_cancelled(stack):
    desk, client = restless(team(idle_timeout=AT_ONCE)), stack.client
    async with stack.serve(desk, script=echo):
        for name in ("c", "all", "quiet"):
            await client.send("support", name, "Hi")
        for _ in range(2):
            assert await client.notify("support", "c", "Did it arrive?", message_id="kept", after=DAY) is None
            await plain(stack, "notify", {"text": "Never", "message_id": "dropped", "after_seconds": 86_400})
            await client.cancel("support", "c", message_id="dropped")
            await client.notify("support", "all", "Never", after=DAY)
        with pytest.raises(NotFound, match="no follow-up"):
            await client.cancel("support", "c", message_id="typo")
        await until_closed(stack, "support/quiet")

    await client.cancel("support", "all")
    await stack.temporal.get_workflow_handle("support/c").terminate()
    await make_due(stack)
    async with stack.serve(desk):
        (fired,) = await until_published(stack, 1)
        assert (fired["message_id"], "Did it arrive?" in fired["text"]) == ("kept", True)
        with pytest.raises(Conflict, match="already"):
            await client.cancel("support", "c", message_id="kept")
        await client.notify("support", "c", "Did it arrive?", message_id="kept", after=AT_ONCE)
        await client.notify("support", "c", "Soon", message_id="soon", after=timedelta(milliseconds=50))
        await until_published(stack, 2)
        for key in ("support/c", "support/all"):
            await until_closed(stack, key)

    assert [each["message_id"] for each in await published(stack)] == ["kept", "soon"]
    assert not any("Never" in heard(request) for request in stack.model.requests)


async def test_each_late_final_outcome_is_announced_once_though_the_workflow_has_closed(stack):
    gate = Gate()

    @effect(key="refund:{order}", approval=Approval())
    async def refund(delivery: Delivery, order: str):
        pass

    async def script(request):
        if request.user == "Refund":
            return say("It waits.") if request.turn else [call("refund", order=order) for order in "ABC"]
        if "refund:C" in request.user:
            await gate.wait()
        return echo(request)

    desk = team(tools=[refund], announce_outcomes=True, idle_timeout=AT_ONCE)
    async with stack.serve(desk, script=script) as client:
        asked = await client.send("support", "c", "Refund", principal="C-1")
        ids = {each.key: each.operation_id for each in asked.effects}
        await until_closed(stack)
        waiting = "insert into remit.outbox (team, conversation, type, data) values ('support', 'support/c', $1, $2)"
        await client._db.execute(waiting, "operation.in_progress", {"key": "refund:Z", "status": "in_progress"})
        await asyncio.gather(approve(client, ids["refund:A"]), client.reject(ids["refund:B"], by="ann", reason="No."))
        texts = sorted(each["text"] for each in await until_published(stack, 2))
        assert [("refund:A" in t and "succeeded" in t, "refund:B" in t and "rejected" in t) for t in texts] in (
            [(True, False), (False, True)],
            [(False, True), (True, False)],
        )

        await approve(client, ids["refund:C"])
        await gate.reached.wait()
        await stack.temporal.get_workflow_handle("support/c").terminate()
        gate.opened.set()
        await make_due(stack)
        await until_published(stack, 3)
        await client.send("support", "c", "Thanks", principal="C-1")

    assert [each["source"] for each in await published(stack)] == ["outcome"] * 3
    assert heard(stack.model.requests[-1]).count("[From the ledger") == 3


async def test_an_announcement_has_its_outcome_in_its_effects_though_the_model_fails(stack):
    seen = []

    @effect(key="refund:{order}", approval=Approval())
    async def refund(order: str): ...

    def script(request):
        if request.user == "Refund":
            return say("It waits.") if request.turn else call("refund", order="A")
        return fail(400)

    desk = team(tools=[refund], announce_outcomes=True, on_output=lambda ctx, text, effects: seen.append(effects))
    async with stack.serve(replace(desk, announce_outcomes=False), script=script) as client:
        (asked,) = (await client.send("support", "c", "Refund")).effects
        await approve(client, asked.operation_id)
        await reaches(client, asked.operation_id, "succeeded")
        # Put off, so that the customer's message is the first to take it.
        await client._db.execute("update remit.outbox set due_at = now() + interval '1 day'")
    async with stack.serve(desk):
        assert (await client.send("support", "c", "Well?")).status == "failed"
        (told,) = await until_published(stack, 1)

    assert (told["status"], [each["status"] for each in told["effects"]]) == ("failed", ["succeeded"])
    assert [each.status for each in seen[-1]] == ["succeeded"] and "refund:A: succeeded" in told["text"]


async def test_a_follow_up_waits_for_the_hand_back_and_its_id_takes_no_other_text(stack):
    async with stack.serve(team(takeover=True), script=echo) as client:
        await client.send("support", "c", "Hi")
        await client.take_over("support", "c", by="ann")
        await client.notify("support", "c", "Did it arrive?", message_id="f", after=AT_ONCE)
        await client.say("support", "c", "Ann here.", by="ann", message_id="s")
        with pytest.raises(Conflict, match="other text"):
            await client.notify("support", "c", "Something else", message_id="f", after=DAY)
        with pytest.raises(Conflict, match="other text"):
            await client.say("support", "c", "Something else", by="ann", message_id="s")
        assert await follow_ups.next_due(client._db, "support/c") is None

        await client.hand_back("support", "c", by="ann")
        assert [each["message_id"] for each in await until_published(stack, 2)] == ["s", "f"]
