import json
import sys
from pathlib import Path
from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remit.errors import InvalidInput
from remit.ledger.reducer import Reducer
from remit.ledger.states import TERMINAL, TRANSITIONS, State

CASES = json.loads(Path(__file__).with_name("reducer_vectors.json").read_text())["cases"]
LONGEST = ["proposed", "approved", "started", "unknown", "reconciled_success"]
quick = settings(derandomize=True, max_examples=80, deadline=None, database=None)


def event(seq, kind, operation="a", **content):
    return {"operation_id": operation, "seq": seq, "type": kind, **content}


def reduced(events):
    reducer = Reducer()
    for each in events:
        reducer.apply(each)
    return reducer


legal = st.builds(lambda seq, op: event(seq, LONGEST[seq - 1], op), st.integers(1, 5), st.sampled_from("ab"))
wild = st.builds(event, st.integers(1, 6), st.sampled_from(get_args(State)), st.sampled_from("ab"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_shared_vectors_hold_after_every_event(case):
    reducer = Reducer()
    for step in case["steps"]:
        reducer.apply(step["event"])
        assert reducer.view(step["event"]["operation_id"]).model_dump() == step["view"]


def test_terminal_states_are_those_with_no_way_out():
    assert set(TRANSITIONS) == {None, *get_args(State)}
    assert {state for state, onward in TRANSITIONS.items() if not onward} == TERMINAL


def test_an_unseen_operation_has_an_empty_view():
    assert Reducer().view("a").model_dump() == {"state": None, "waiting_for": None, "conflicted": False}


@quick
@given(st.lists(legal, max_size=14), st.lists(wild, max_size=2), st.data())
def test_order_repeats_and_other_operations_do_not_change_the_end(good, bad, data):
    alone = reduced(each for each in good + bad if each["operation_id"] == "a")
    assert reduced(data.draw(st.permutations((good + bad) * 2))).view("a") == alone.view("a")


@quick
@given(st.lists(st.integers(1, 5)))
def test_a_legal_history_shows_its_unbroken_prefix(seqs):
    view = reduced(event(seq, LONGEST[seq - 1]) for seq in seqs).view("a")
    missing = min(set(range(1, 7)) - set(seqs))
    assert view.state == [None, *LONGEST][missing - 1]
    assert view.waiting_for == (missing if max(seqs, default=0) > missing else None)
    assert not view.conflicted


def test_changing_an_event_afterwards_changes_nothing():
    sent = event(2, "approved", votes=[{"by": "finance-1"}])
    reducer = reduced([sent])
    sent["type"] = "started"
    sent["votes"][0]["by"] = "finance-2"
    reducer.apply(event(1, "proposed"))
    reducer.apply(event(2, "approved", votes=[{"by": "finance-1"}]))
    assert reducer.view("a").state == "approved"


def test_a_duplicate_holding_nan_is_still_a_duplicate():
    assert reduced(event(1, "proposed", n=float("nan")) for _ in range(2)).view("a").state == "proposed"


@pytest.mark.parametrize(
    "bad", [None, {}, event(0, "proposed"), event(True, "proposed"), event(1, None), event(1, "proposed", "")]
)
def test_a_malformed_event_is_refused(bad):
    with pytest.raises(InvalidInput, match="An event"):
        Reducer().apply(bad)


def lines_run(events):
    count = 0

    def trace(frame, kind, arg):
        nonlocal count
        count += 1
        return trace

    reducer, before = Reducer(), sys.gettrace()
    sys.settrace(trace)
    try:
        for each in events:
            reducer.apply(each)
            reducer.view(each["operation_id"])
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize(
    "make",
    [lambda i: event(10**9 - i, "started"), lambda i: event(5 - i % 5, LONGEST[4 - i % 5], str(i // 5))],
    ids=["one long buffer", "many operations backwards"],
)
def test_work_grows_in_step_with_the_events(make):
    assert lines_run(map(make, range(2000))) <= 10.5 * lines_run(map(make, range(200)))


def test_a_far_seq_costs_no_more_than_a_near_one():
    assert lines_run([event(10**9, "started")]) <= lines_run([event(3, "started")])


def test_a_hundred_thousand_reversed_events_all_settle():
    reducer = reduced(event(seq, LONGEST[seq - 1], str(op)) for seq in range(5, 0, -1) for op in range(20_000))
    assert {reducer.view(str(op)).state for op in range(20_000)} == {"reconciled_success"}
