from hypothesis import given
from hypothesis import strategies as st

from remit import Budget, Report
from remit.agents import brakes
from remit.agents.brakes import Spend
from remit.protocol.assignments import Sibling
from remit.protocol.results import WorkSummary
from remit.protocol.steps import Delegations, Stop


@given(
    st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from(["done", "not_mine"])), max_size=12), st.integers(0, 3)
)
def test_exactly_the_redelegation_past_the_limit_is_stopped(delegations, limit):
    state, count = Delegations(), 0
    for position, (name, status) in enumerate(delegations):
        earlier = delegations[:position]
        count += any(other == name or outcome == "not_mine" for other, outcome in earlier)
        state = brakes.admit(state, name, limit)
        assert isinstance(state, Stop) == (count > limit)
        if isinstance(state, Stop):
            break
        report = Report(status=status, summary="", work=WorkSummary(agent=name, status=status))
        state = brakes.reported(state, Sibling(agent=name, task="Go"), report)


@given(st.integers(0, 50), st.integers(0, 60), st.integers(0, 60))
def test_a_call_starts_only_with_room_left_and_waits_only_for_calls_in_flight(limit, spent, reserved):
    verdict = brakes.budget_verdict(Budget(tokens=limit), Spend(tokens=spent), Spend(tokens=reserved))
    assert (verdict == "go") == (spent + reserved < limit)
    assert isinstance(verdict, Stop) == (spent >= limit)
    assert verdict != "wait" or reserved
