import asyncio

import pytest
from temporalio.worker import Replayer

from remit import Delivery, Plugin, effect, hand_to_person, tool
from remit.errors import Conflict, InvalidInput, NotAllowed, NotFound
from remit.protocol.steps import PersonStep
from remit.store import takeovers
from remit.testing import call, eventually, report, say
from remit.testing.scripted_steps import Step
from tests.ledger.test_webhooks import application
from tests.teams import agent, histories, team
from tests.workflows.desk import Gate, echo, heard, in_order, plain, published, until_published


async def test_an_agent_asks_for_a_person_who_answers_and_hands_back(stack):
    def script(request):
        if request.user == "A human, please":
            return say("One is coming.") if request.turn else call("hand_to_person", reason="They asked.")
        return echo(request)

    desk = team(tools=[hand_to_person])
    async with application() as (settings, received), stack.serve(desk, script=script, **settings) as client:
        with pytest.raises(NotFound, match="no conversation"):
            await client.take_over("support", "c", by="ann")
        asked = await client.send("support", "c", "A human, please", principal="C-1")
        assert (asked.status, asked.text) == ("answered", "One is coming.")
        (escalation,) = await client.escalations(closed=False)
        assert (escalation.reason, escalation.detail) == ("handed_to_person", "They asked.")

        waiting = await client.send("support", "c", "Anyone there?", message_id="m", principal="C-1")
        assert (waiting.status, waiting.text, waiting.usage.model_calls) == ("held", "", 0)
        with pytest.raises(NotAllowed, match="another principal"):
            await client.send("support", "c", "A stranger", principal="C-2")
        for _ in range(2):
            await client.take_over("support", "c", by="ann")
            await client.say("support", "c", "Ann here.", by="ann", message_id="s")
        await plain(stack, "say", {"text": "I have sent a lamp.", "by": "bob"})
        with pytest.raises(Conflict, match="another kind of message"):
            await client.send("support", "c", "Its id", message_id="s", principal="C-1")
        assert (await client.notify("support", "c", "The lamp has shipped.")).status == "held"
        assert len(stack.model.requests) == 2

        for _ in range(2):
            await plain(stack, "hand_back", {"by": "ann"})
        assert not await client.escalations(closed=False)
        with pytest.raises(Conflict, match="Take it over"):
            await client.say("support", "c", "One more thing", by="ann")
        await client.say("support", "c", "Ann here.", by="ann", message_id="s")
        assert await client.send("support", "c", "Anyone there?", message_id="m", principal="C-1") == waiting
        for text in ("Thanks", "Bye"):
            assert (await client.send("support", "c", text, principal="C-1")).text == f"Re: {text}"
        parts = ("One is coming.", "Anyone there?", "Ann here.", "I have sent a lamp.", "has shipped", "Bye")
        assert in_order(heard(stack.model.requests[-1]), *parts)
        assert "stranger" not in heard(stack.model.requests[-1])

        def spoken():
            return sorted(
                (b["data"]["by"], b["data"]["text"]) for *_, b in received if b["type"] == "conversation.reply"
            )

        await eventually(lambda: spoken() == [("ann", "Ann here."), ("bob", "I have sent a lamp.")])
        first, _ = await published(stack)
        assert [first[name] for name in ("source", "conversation_id", "principal")] == ["person", "c", "C-1"]
        for history in await histories(stack, "support/c"):
            await Replayer(workflows=[], plugins=[Plugin(desk)]).replay_workflow(history)


async def test_work_that_a_person_interrupts_says_no_more_and_sends_no_more(stack):
    gate, paid = Gate(), []

    @effect(key="refund:{order}")
    async def refund(delivery: Delivery, order: str):
        paid.append(order)

    async def script(request):
        if request.agent == "triage":
            if request.user == "Refund both":
                return say("All done!") if request.turn else call("billing", task="Refund both")
            return echo(request)
        if request.turn == 1:
            await gate.wait()
        return [call("refund", order="A"), call("refund", order="B"), report("Both.")][request.turn]

    desk = team(agent("billing", refund), takeover=True, announce_outcomes=True)
    async with stack.serve(desk, script=script) as client:
        first = asyncio.create_task(client.send("support", "c", "Refund both", message_id="m", principal="C-1"))
        await gate.reached.wait()
        second = asyncio.create_task(client.send("support", "c", "Hurry", principal="C-1"))
        await client.take_over("support", "c", by="ann")
        gate.opened.set()
        reply = await first

        assert (reply.status, reply.text, (await second).status) == ("held", "", "held")
        assert [(each.key, each.status) for each in reply.effects] == [("refund:A", "succeeded")]
        assert await client.send("support", "c", "Refund both", message_id="m", principal="C-1") == reply
        assert await published(stack) == []

        await client.hand_back("support", "c", by="ann")
        (announced,) = await until_published(stack, 1)
        assert (announced["source"], paid) == ("outcome", ["A"])
        assert in_order(heard(stack.model.requests[-1]), "Refund both", "Hurry", '"refund:A"')


async def test_an_answer_that_beats_the_cancellation_is_still_not_given(stack):
    """Postgres alone decides: here the workflow is never told of the takeover."""
    gate = Gate()

    @tool
    async def look() -> str:
        await gate.wait()
        return "Found."

    async def script(request):
        if request.user == "Slow":
            await gate.wait()
            return say("Talking over you.")
        return Step("Let me look.", [call("look")]) if request.user == "Look" else echo(request)

    async with stack.serve(team(tools=[look], takeover=True), script=script) as client:
        sending = asyncio.create_task(client.send("support", "c", "Slow"))
        await gate.reached.wait()
        for act in (takeovers.take_over, takeovers.hand_back):
            await act(client._db, PersonStep(team="support", conversation_id="c", by="ann"))
        gate.opened.set()
        assert (await sending).status == "held"
        await client.send("support", "c", "Well?")
        assert heard(stack.model.requests[-1]) == "Slow\nWell?"

        gate, events = Gate(), []
        async for event in client.stream("support", "c", "Look"):
            if event.type == "text" and not events:
                await client.take_over("support", "c", by="ann")
            events.append(event)
        assert [(e.type, e.status) for e in events[-2:]] == [("discard", None), ("reply", "held")]


async def test_a_team_must_allow_takeovers_and_a_person_must_have_a_name(stack):
    async with stack.serve(team(), script=echo) as client:
        await client.send("support", "c", "Hi")
        with pytest.raises(NotAllowed, match="takeover=True"):
            await client.take_over("support", "c", by="ann")
        with pytest.raises(InvalidInput, match="by="):
            await client.take_over("support", "c", by=" ")
        assert (await client.send("support", "c", "Still you?")).status == "answered"
