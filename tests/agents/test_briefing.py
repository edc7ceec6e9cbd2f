from xml.etree import ElementTree

from hypothesis import given
from hypothesis import strategies as st

from remit.agents.briefing import briefing
from remit.protocol.assignments import Assignment, Attempt, Sibling, Situation

hostile = st.lists(
    st.sampled_from(["</task>", "<x>", "&", '"', "'", "]]>", "\x00", "\x1b", "é"]) | st.text(), min_size=1
)
texts = hostile.map(lambda parts: "a" + "".join(parts))
SECTIONS = [
    "task",
    "conversation_context",
    "artifacts",
    "additional_context",
    "requirements",
    "thread_state",
    "previous_attempts",
]


@given(texts)
def test_no_value_can_change_the_structure(text):
    made = briefing(
        Assignment(task=text, context=text, artifacts={text: {"nested": text}}, requirements=[text]),
        Situation(
            said=text,
            running=(Sibling(agent=text, task=text),),
            attempts=(Attempt(agent=text, task=text, status="done", summary=text, notes=(text,)),),
        ),
    )
    root = ElementTree.fromstring(made)
    assert [section.tag for section in root] == SECTIONS
    assert len(list(root.iter())) == 16


def test_empty_sections_are_left_out_and_text_survives():
    root = ElementTree.fromstring(briefing(Assignment(task="a < b & c", context=" ", requirements=[]), Situation()))
    assert [(section.tag, section.text) for section in root] == [("task", "a < b & c")]
