import json

from hypothesis import given, settings
from hypothesis import strategies as st

from remit.models.draft import read_arguments
from remit.models.wire import EventParser

quick = settings(derandomize=True, max_examples=60, deadline=None, database=None)
objects = st.dictionaries(st.sampled_from("abc"), st.text('a}é😀\u2028\n"\\', max_size=6) | st.integers(), max_size=3)


@quick
@given(st.lists(objects, max_size=4), st.sampled_from(["\n", "\r\n", "\r"]), st.integers(1, 30), st.booleans())
def test_events_are_the_same_wherever_the_bytes_are_cut(events, newline, size, spread):
    texts = [json.dumps(event, ensure_ascii=False, indent=0 if spread else None) for event in events]
    frames = ["data:" + text.replace("\n", "\ndata: ") + "\n\n: note\nid: 1\n" for text in texts]
    data = "".join(frames).replace("\n", newline).encode()
    parser = EventParser()
    read = [event for at in range(0, len(data), size) for event in parser.feed(data[at : at + size])]
    assert read + parser.end() == events


@quick
@given(objects, st.integers(1, 40))
def test_no_beginning_of_the_arguments_is_taken_for_the_whole(arguments, length):
    text = json.dumps(arguments)
    kept, problem = read_arguments(text[:length])
    assert (json.loads(kept), problem is None) == ((arguments, True) if length >= len(text) else ({}, False))
