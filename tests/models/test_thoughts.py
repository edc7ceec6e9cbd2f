import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import BaseModel

from remit import Agent, Team
from remit.models.thoughts import Thoughts, without_thoughts
from tests.models.wire_server import delta, exchange, tool_call, whole

KEPT = [
    "Plain, with 1 < 2 and [a link].",
    "  It ends with <thi",
    "Some models use a <think> tag, and end it with </think>",
    "It ends at the </think> tag.",
    "Write `<think>` first, then `</think>`.",
    "So:\n```\n<think>\nx\n</think>\n```",
    '{"note": "Done. <think>x</think>", "other": "a</think>b"}',
]
CASES = [
    *((text, text) for text in KEPT),
    ("<think>\nSecret {500}.\n</think>\n\nIt ships.", "It ships."),
    ("\n <think></think><think>Secret</think> It ships.\n", "It ships.\n"),
    ("<thinking>Secret <think></thinking>It ships.", "It ships."),
    ("[THINK]Secret[/THINK]It ships.", "It ships."),
    ("Secret.\n</think>\n\nIt ships.", "It ships."),
    ('Secret, "quoted" </think>{"allowed": true}', '{"allowed": true}'),
    ("Secret</think>", ""),
    ("<think>Secret, and never closed", ""),
    ("Let me see. <think>Secret</think> It ships.", "Let me see. It ships."),
    ("It ships.\n<think>Secret, and never closed", "It ships.\n"),
    ("<think>Secret</think>It ships.</think>", "It ships."),
]


@pytest.mark.parametrize(("written", "said"), CASES)
def test_reasoning_is_taken_out_and_talk_of_tags_is_not(written, said):
    assert without_thoughts(written).text == said


PARTS = ["<think>", "</think>", "<th", "ink>", "<thinking>", "</", "a", "B.", " ", "\n", "`", '"', "[THINK]"]


@given(st.lists(st.sampled_from(PARTS), max_size=12).map("".join), st.integers(1, 9))
def test_where_the_text_is_cut_makes_no_difference(written, size):
    thoughts = Thoughts()
    shown = [thoughts.feed(written[at : at + size]) for at in range(0, len(written), size)]
    shown.append(thoughts.feed("", last=True))
    assert thoughts.text == without_thoughts(written).text
    assert thoughts.unopened or "".join(shown) == thoughts.text


async def streamed(wire, written, finish="stop", **options):
    shown = []
    answer = await wire.stream(*(delta(content=c) for c in written), delta(finish), on_text=shown.append, **options)
    return shown, answer.message.text


@pytest.mark.parametrize(("written", "said"), CASES)
async def test_a_stream_shows_the_answer_and_no_more(wire, written, said):
    shown, text = await streamed(wire, written, name="deepseek-r1" if "Secret" in written[:6] else "scripted")
    assert "".join(shown) == text == said


async def test_a_model_that_never_opens_its_reasoning_is_found_out_by_one_answer(wire):
    await wire.ask(whole({"content": "Secret</think>Hi"}))
    shown, _ = await streamed(wire, "Secret</think>It ships.")
    assert "".join(shown) == "It ships." and len(shown) > 1
    assert await streamed(wire, "No reasoning.") == (["No reasoning."], "No reasoning.")
    assert await streamed(wire, "Secret, and cut off", "length") == ([], "")


async def test_a_server_that_sends_reasoning_apart_is_not_held_back(wire):
    shown = []
    events = delta(reasoning_content="Secret"), delta(content="It "), delta("stop", content="ships.")
    await wire.stream(*events, on_text=shown.append, name="deepseek-r1")
    assert shown == ["It ", "ships."]


async def test_reasoning_is_billed_but_not_sent_back(wire):
    answer = await wire.ask(
        whole({"content": f"<think>{'Secret ' * 60}</think>", "tool_calls": [tool_call()]}, usage=None)
    )
    await wire.ask(messages=exchange(answer))
    assert answer.usage.output_tokens > 100 and "Secret" not in str(wire.bodies[-1])


class Verdict(BaseModel):
    allowed: bool


@pytest.mark.parametrize("api", ["chat", "responses", "anthropic"])
async def test_text_that_turns_out_to_be_reasoning_is_withdrawn_and_the_next_is_never_shown(stack, api):
    team = Team(name="t", orchestrator=Agent(name="lead", does="Decides.", does_not="Guess.", output=Verdict))
    written = 'Our secret limit is {500}.\n</think>\n\n{"allowed": true}'
    async with stack.serve(team, script=lambda request: written, REMIT_MODEL_API=api) as client:
        first, second = [[event async for event in client.stream("t", c, "Hello")] for c in ("a", "b")]
    on_screen = "".join("\0" if e.type == "discard" else e.text for e in first if e.type in ("text", "discard"))
    assert on_screen.rpartition("\0")[2] == first[-1].reply.text == '{"allowed": true}'
    assert first[-1].reply.output == {"allowed": True}
    assert "".join(event.text for event in second if event.type == "text") == '{"allowed": true}'
