from hypothesis import given, settings
from hypothesis import strategies as st

from remit.agents.messages import Message, ToolCall
from remit.agents.transcript import GAP, opens, size, trimmed


@st.composite
def transcripts(draw):
    messages = []
    for asked in range(draw(st.integers(1, 3))):
        if messages:
            messages.append(Message(role="assistant", text="An answer."))
        messages.append(Message(role="user", text=f"Question {asked}"))
        for turn, lengths in enumerate(
            draw(st.lists(st.lists(st.integers(0, 900), min_size=1, max_size=3), max_size=3))
        ):
            calls = tuple(ToolCall(id=f"{asked}.{turn}.{n}", name="read") for n in range(len(lengths)))
            messages.append(Message(role="assistant", calls=calls, extra={"reasoning": calls[0].id}))
            messages += [Message(role="tool", call_id=c.id, text="x" * n) for c, n in zip(calls, lengths, strict=True)]
    return messages


@settings(max_examples=25)
@given(transcripts())
def test_at_every_size_no_call_is_parted_from_its_result_or_its_reasoning(messages):
    request = [message for message in messages if opens(message)][-1]
    for room in range(size(messages) + 2):
        kept = trimmed(messages, room)
        awaited = []
        for message in kept:
            if message.role == "tool":
                assert awaited.pop(0) == message.call_id
            else:
                assert not awaited
                assert message == GAP or message in messages
                awaited = [call.id for call in message.calls]
        assert not awaited
        assert request in kept
        assert kept[-1].call_id == messages[-1].call_id
        assert size(kept) <= max(room, 700)
    assert kept == messages


def test_results_that_alone_overflow_are_cut_and_say_so():
    calls = (ToolCall(id="a", name="read"), ToolCall(id="b", name="read"))
    results = [Message(role="tool", call_id=call.id, text="é" * 60_000) for call in calls]
    kept = trimmed([Message(role="user", text="Go"), Message(role="assistant", calls=calls), *results], 2_000)
    assert size(kept) <= 2_000
    assert all("was cut" in message.text for message in kept[2:])
