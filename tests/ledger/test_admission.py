import json

import pytest

from remit.core import limits
from remit.ledger.admission import Proposal, admit, may_see
from remit.ledger.outcomes import outcome_of
from remit.ledger.records import Gate
from remit.ledger.states import SUCCESSES, TRANSITIONS
from tests.ledger.rows import SHARED, row


@pytest.mark.parametrize(
    ("same", "supersedes", "newest", "verdict"),
    [
        (False, False, None, "new"),
        (True, False, row("unknown"), "duplicate"),
        (True, True, row("rejected"), "duplicate"),
        (False, False, row("succeeded"), "conflict"),
        (False, True, row("unknown"), "queue"),
        (False, True, row("rejected"), "conflict"),
        (False, True, row("succeeded", effect="credit"), "conflict"),
    ],
)
def test_a_proposal_is_judged_against_the_newest_operation(same, supersedes, newest, verdict):
    assert admit(Proposal(**SHARED, supersedes=supersedes), newest, same=same) == verdict


@pytest.mark.parametrize(
    ("asker", "holder", "same", "sees"),
    [
        ({"principal": "ann"}, {"principal": "ann"}, False, True),
        ({"principal": "bob"}, {"principal": "ann"}, True, False),
        ({"principal": "bob", "prepared": True}, {"principal": "ann"}, False, True),
        ({}, {"principal": "ann"}, True, False),
        ({}, {"conversation_id": "c-1"}, False, True),
        ({"guest_in": "c-1"}, {"conversation_id": "c-1"}, False, True),
        ({"guest_in": "c-2"}, {"conversation_id": "c-1"}, False, False),
        ({"guest_in": "c-2"}, {"conversation_id": "c-1", "agent": "billing"}, True, True),
        ({"guest_in": "c-2"}, {"conversation_id": "the application's thread"}, True, False),
        ({"guest_in": "c-2"}, {}, True, False),
    ],
)
def test_who_may_see_what_holds_a_key(asker, holder, same, sees):
    assert may_see(Proposal(**SHARED, **asker), row("succeeded", **holder), same=same) == sees


@pytest.mark.parametrize("state", [state for state in TRANSITIONS if state])
def test_only_a_success_that_stands_is_told_as_done(state):
    told = outcome_of(row(state, result={"id": 1}))
    assert (told.status == "succeeded") == ("result" in told) == (state in SUCCESSES)
    assert outcome_of(row(state, contradicted=True)).status == "unknown"
    for fact in ("compensated", "undoing", "overruled"):
        assert outcome_of(row(state, **{fact: True})).status != "succeeded"


def test_a_huge_result_is_cut_and_the_status_survives():
    told = outcome_of(row("succeeded", result="x" * 3_000_000))
    assert (told.status, "was cut" in told.result) == ("succeeded", True)
    assert len(json.dumps(told)) < limits.RESULT_CHARS


def test_a_decisions_gate_is_as_strict_as_all_of_its_tickets():
    gates = [Gate(groups=("legal",), expires=60), Gate(groups=("finance",), quorum=2), Gate(expires=5)]
    assert Gate.strictest(gates, False) == Gate(groups=("finance", "legal"), quorum=2, expires=5, editable=False)
