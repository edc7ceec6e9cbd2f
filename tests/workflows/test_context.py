"""What comes with a message, and what happens to it before a model sees it."""

import base64
from contextlib import asynccontextmanager
from datetime import timedelta

import pytest
from temporalio.client import WorkflowUpdateFailedError

from remit import Attachment, Context, Delivery, Refused, effect, tool
from remit.errors import Conflict, InvalidInput, NotAllowed
from remit.testing import call, report, say
from tests.teams import agent, histories, team
from tests.workflows.desk import echo, heard, in_order, plain

CARD = "4111111111111111"


async def stored(stack):
    """Every row of every table, as text."""
    db = stack.client._db
    tables = await db.rows("select tablename from pg_tables where schemaname = 'remit'")
    return "".join([await db.value(f"select string_agg(t::text, '') from remit.{t[0]} t") or "" for t in tables])


async def test_code_gets_the_lifespans_value_and_the_messages_metadata_at_every_level(stack):
    seen = []

    @asynccontextmanager
    async def lifespan():
        seen.append("entered")
        yield "pool"
        seen.append("left")

    @tool
    def look(ctx: Context) -> None:
        seen.append((ctx.deps, dict(ctx.metadata)))
        ctx.metadata.clear()

    @effect(key="refund:{order}")
    async def refund(delivery: Delivery, order: str):
        seen.append(delivery.deps)

    def script(request):
        if request.agent == "billing":
            return [call("look"), call("refund", order="A"), report("Done.")][request.turn]
        return [call("look"), call("billing", task="Go"), say("Done.")][request.turn]

    desk = team(agent("billing", look, refund), tools=[look], lifespan=lifespan)
    async with stack.serve(desk, script=script) as client:
        await client.send("support", "c", "Hi", metadata={"plan": "gold-7"})
        await client.send("support", "c", "Again")
        for metadata, words in (([1], "a mapping"), ({"a": "x" * 4_000}, "4,000"), ({"a": object()}, "JSON")):
            with pytest.raises(InvalidInput, match=words):
                await client.send("support", "c", "Hi", metadata=metadata)

    assert seen == ["entered", *[("pool", {"plan": "gold-7"})] * 2, "pool", *[("pool", {})] * 2, "left"]
    assert not any("gold-7" in str(request.body) for request in stack.model.requests)


async def test_what_on_input_removes_or_refuses_reaches_no_model_and_no_table(stack):
    screened = []

    def on_input(ctx, text):
        screened.append(text)
        if "forbidden" in text:
            raise Refused("Not here.")
        return {"crash": lambda: int(text), "number": lambda: 7}.get(text.split()[0], lambda: text.replace(CARD, "#"))()

    def script(request):
        return (
            report("Seen.")
            if request.agent == "billing"
            else echo(request)
            if request.turn
            else call("billing", task="Go")
        )

    desk = team(agent("billing"), on_input=on_input, on_output=lambda ctx, text, effects: f"<{text}>", takeover=True)
    async with stack.serve(desk, script=script) as client:
        past = [("user", f"Once {CARD}"), ("assistant", "Noted."), ("user", "forbidden then")]
        await client.import_messages("support", "c", [{"role": role, "text": text} for role, text in past])
        for _ in range(2):
            assert (await client.send("support", "c", f"Card {CARD}", message_id="m")).text.strip("<>") == "Re: Card #"
            blocked = await client.send("support", "c", "forbidden now", message_id="b")
            assert (blocked.status, blocked.text, blocked.usage.model_calls) == ("blocked", "<Not here.>", 0)
        for text in (f"crash {CARD}", f"number {CARD}"):
            failed = await client.send("support", "c", text)
            assert (failed.status, failed.stopping_reason) == ("failed", "on_input")
        with pytest.raises(NotAllowed):
            await client.send("support", "c", "A stranger", principal="C-2")
        await client.take_over("support", "c", by="ann")
        await client.send("support", "c", f"Held {CARD}")
        await client.hand_back("support", "c", by="ann")
        await client.send("support", "c", "Last")

    assert len(screened) == len(set(screened)) == 8
    assert in_order(heard(stack.model.requests[-1]), "Once #", "Noted.", "Held #", "Last")
    everything = await stored(stack) + str([request.body for request in stack.model.requests])
    assert "Card #" in everything
    assert CARD not in everything
    assert "forbidden" not in everything


async def test_imported_history_comes_first_and_only_once(stack):
    past = [{"role": ("user", "assistant")[n % 2], "text": f"Old {n}."} for n in range(12)]
    async with stack.serve(team(), script=echo) as client:
        await client.import_messages("support", "c", past, principal="C-1")
        await plain(stack, "import_messages", {"messages": past, "principal": "C-1"})
        await client.send("support", "c", "New", principal="C-1")
        await client.import_messages("support", "c", past, principal="C-1")
        await client.send("support", "c", "Newer", principal="C-1")
        with pytest.raises(Conflict, match="new conversation"):
            await client.import_messages("support", "c", past[:2], principal="C-1")
        with pytest.raises(NotAllowed):
            await client.import_messages("support", "c", past)

    shown = [{"role": m["role"], "text": m["content"]} for m in stack.model.requests[-1].messages]
    assert (shown[:12], [each["text"] for each in shown[12:]]) == (past, ["New", "Re: New", "Newer"])


async def test_files_stay_out_of_history_and_are_erased_with_all_else_that_was_said(stack):
    photo = Attachment(name="lamp.jpg", media_type="image/jpeg", data=b"\xff\xd8\xff" + bytes(10 * 2**20))
    note = {"name": "secret.txt", "media_type": "text/plain", "data": base64.b64encode(b"A secret.").decode()}
    async with stack.serve(team(takeover=True), script=lambda request: say("Seen, secretly.")) as client:
        await client.send("support", "without", "Look", message_id="m")
        await client.send("support", "withone", "Look", message_id="m", attachments=[photo])
        (bare,), (laden,) = await histories(stack, "support/without"), await histories(stack, "support/withone")
        assert sum(e.ByteSize() for e in laden.events) - sum(e.ByteSize() for e in bare.events) < 2_000

        await plain(stack, "send", {"attachments": [note], "metadata": {"why": "secret"}})
        for files, words in (([{"id": "0" * 24}], "no attachment"), ([note | {"data": "?"}], "base64"), ("a", "list")):
            with pytest.raises(WorkflowUpdateFailedError) as refused:
                await plain(stack, "send", {"text": "Hi", "attachments": files})
            assert words in refused.value.cause.message
        await client.notify("support", "c", "A secret, later", after=timedelta(days=1))
        await client.notify("support", "c", "A secret, now")
        await client.take_over("support", "c", by="ann")
        await client.say("support", "c", "A person's secret", by="ann")
        await client.hand_back("support", "c", by="ann")
        files = "select array(select name from remit.attachments where message_id is not null order by 1)"
        assert await client._db.value(files) == ["lamp.jpg", "secret.txt"]

        for name in ("c", "withone", "without"):
            await client.erase("support", name, by="dpo", reason="Asked.")
        assert await client._db.value(files) == []
        assert "secret" not in await stored(stack)
        await client.send("support", "c", "Afresh")
        assert heard(stack.model.requests[-1]) == "Afresh"
