import asyncio
import itertools
import sqlite3
from collections import Counter
from datetime import timedelta
from types import SimpleNamespace

from remit import Refused, TryLater, effect, tool
from remit.testing import call
from tests.core.test_sizes import nest
from tests.teams import by_turn, team


class Unspeakable(Refused):
    def __str__(self):
        raise RuntimeError


async def streaming():
    yield "ORD-1"
    yield SimpleNamespace(id="ORD-2")


def then_raising(error):
    yield "a start"
    raise error


async def then_cancelled():
    yield "a start"
    raise asyncio.CancelledError


async def never_ending():
    yield await asyncio.Event().wait()


async def told(stack, results):
    """What the model is told when a tool returns each of these, and how often each ran."""
    runs = Counter()

    @tool(timeout=timedelta(seconds=5))
    def read(name: str):
        runs[name] += 1
        return results[name]()

    async with stack.serve(
        team(tools=[read]), script=by_turn(triage=[[call("read", name=n) for n in results]])
    ) as client:
        await client.send("support", "c-1", "Hello")
    texts = [message["content"] for message in stack.model.requests[-1].messages if message["role"] == "tool"]
    return dict(zip(results, texts, strict=True)), runs


async def test_a_lazy_result_is_read_whole_and_what_it_raises_is_one_error(stack):
    results = {
        '["ORD-1", {"id": "ORD-2"}]': streaming,
        '[["退款"]]': lambda: sqlite3.connect(":memory:").execute("select '退款'"),
        "[This result was cut: it had over 64,000": itertools.count,
        "Error: No such order.": lambda: then_raising(Refused("No such order.")),
        "Error: KeyError": lambda: then_raising(KeyError()),
        "Error: Unspeakable": lambda: then_raising(Unspeakable("no")),
        "SystemExit": lambda: then_raising(SystemExit()),
        "CancelledError": then_cancelled,
        "did not answer within 5 s": never_ending,
        "Error: Busy.": lambda: then_raising(TryLater("Busy.")),
    }
    said, runs = await told(stack, results)
    assert {words: text[-200:] for words, text in said.items() if words not in text} == {}
    assert runs == dict.fromkeys(results, 1) | {"Error: Busy.": 3}


async def test_an_effect_that_happened_succeeds_whatever_it_returns(stack):
    @effect(key="refund:{order_id}")
    def refund(order_id: str, /):
        return {"id": "re_1", "receipt": b"\x89PNG", "deep": nest(5_000), "long": 10**5_000}

    async with stack.serve(team(effects=[refund])) as client:
        outcome = await client.request("support", "refund", {"order_id": "A"})
    assert (outcome.status, outcome["result"]["id"]) == ("succeeded", "re_1")
