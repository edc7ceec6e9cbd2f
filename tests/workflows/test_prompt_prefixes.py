"""A provider's cache hits only on an unchanged prefix, so every worker must send the same bytes."""

import json
from itertools import pairwise

import pytest

from remit import Model, tool
from remit.store import windows
from remit.testing import call, fail, report, say
from remit.testing.scripted import Call, Step
from tests.teams import agent, seen_by, team

SMALL = Model("scripted", context_window=4_000)
TOO_LONG = fail(400, "This model's maximum context length is 2000 tokens.", code="context_length_exceeded")


@tool
def page(number: int, size: int):
    return {"z": number, "a": "\x00é" + "x" * size}


def reading(sizes, refuse=lambda request: None):
    """Reads one page of each size for every message, with provider fields whose keys are in no sorted order."""
    sent = []

    def script(request):
        if refusal := refuse(request):
            return refusal
        sent.append(request)
        last = request.messages[-1]
        number = json.loads(last["content"].partition(",")[0] + "}")["z"] + 1 if last["role"] == "tool" else 0
        if number == len(sizes):
            return say("Done.")
        asked = Call("page", {"size": sizes[number], "number": number}, id=f"{request.user}-{number}")
        return Step(calls=[asked], extra={"reasoning_details": [{"type": "t", "data": str(number)}]})

    return script, sent


def as_sent(request):
    """Without the closing bracket, so that a request that extends another begins with it."""
    return json.dumps([request.body["tools"], *request.body["messages"]])[:-1]


def trims(requests):
    return sum(not as_sent(later).startswith(as_sent(earlier)) for earlier, later in pairwise(requests))


async def converse(stack, conversation, model, sizes, *refuse):
    script, sent = reading(sizes, *refuse)
    lead = agent("triage", page, model=model, max_iterations=20)
    async with stack.serve(team(lead=lead, local_activities=True), script=script) as client:
        for text in ("first", "second"):
            assert (await client.send("support", conversation, text)).status == "answered"
    return sent


CASES = {
    "the window fills": (SMALL, [600] * 14),
    "one result alone overflows": (SMALL, [300, 20_000, 300, 300, 300]),
    "the server says too long": (Model("scripted"), [600] * 14, lambda r: len(as_sent(r)) > 9_000 and TOO_LONG),
    "a smaller fallback answers": (
        Model("down", fallbacks=[SMALL]),
        [600] * 14,
        lambda request: request.model == "down" and fail(404),
    ),
}


@pytest.mark.parametrize("case", CASES)
async def test_a_worker_that_remembers_nothing_sends_the_same_bytes_and_trims_are_rare(stack, monkeypatch, case):
    warm = await converse(stack, "warm", *CASES[case])
    monkeypatch.setattr("remit.activities.transcripts._TOKENS", 0)
    cold = await converse(stack, "cold", *CASES[case])

    assert list(map(as_sent, cold)) == list(map(as_sent, warm))
    assert 1 <= trims(cold) <= len(cold) // 3
    assert stack.model.rejected == 0


@pytest.mark.parametrize("stored", [False, True])
async def test_a_turn_that_is_retried_after_its_answer_keeps_to_its_trim(stack, monkeypatch, stored):
    case = CASES["the server says too long" if stored else "the window fills"]
    undisturbed = await converse(stack, "undisturbed", *case)
    record_trim, interrupted = windows.record_trim, []

    async def interrupt_once(sql, turn_id, trim):
        if stored or interrupted:
            trim = await record_trim(sql, turn_id, trim)
        if not interrupted:
            interrupted.append(turn_id)
            raise ConnectionError
        return trim

    monkeypatch.setattr(windows, "record_trim", interrupt_once)
    retried = await converse(stack, "retried", *case)

    assert interrupted
    assert list(map(as_sent, retried)) == list(map(as_sent, undisturbed))


async def test_a_long_transcript_from_before_trims_were_stored_is_trimmed_once_and_then_extended(stack, monkeypatch):
    await converse(stack, "c", Model("scripted"), [600] * 14)
    monkeypatch.setattr("remit.activities.transcripts._TOKENS", 0)
    later = await converse(stack, "c", SMALL, [10, 10])

    assert "left out" in later[0].messages[0]["content"]
    assert trims(later) == 0


async def test_a_new_worker_extends_a_request_that_holds_a_report(stack):
    def script(request):
        if request.agent == "billing":
            return report("Done.")
        return say("Done.") if request.turn else call("billing", task="Go", artifacts={"z": {"y": 1, "b": 2}, "a": 3})

    for text in ("first", "second"):
        async with stack.serve(team(agent("billing")), script=script) as client:
            await client.send("support", "c", text)

    assert (len(seen_by(stack, "triage")), trims(seen_by(stack, "triage"))) == (4, 0)
