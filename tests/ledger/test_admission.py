import json
from datetime import UTC, datetime

import pytest

from remit.core import limits
from remit.ledger import records
from remit.ledger.records import Gate, Operation, Proposal
from remit.ledger.states import SUCCESSES, TRANSITIONS

SHARED = {"team": "shop", "effect": "refund", "key": "refund:A", "payload": {}, "payload_hash": "h"}


def operation(state, **changes):
    now = datetime.now(UTC)
    fixed = {"id": "op", "generation": 1, "kind": "effect", "seq": 1, "created_at": now, "updated_at": now}
    return Operation(**SHARED | fixed | changes, state=state)


@pytest.mark.parametrize(
    ("sameness", "supersedes", "newest", "verdict"),
    [
        (None, False, None, "new"),
        ("same", False, operation("unknown"), "duplicate"),
        ("same", True, operation("rejected"), "duplicate"),
        ("other", False, operation("succeeded"), "conflict"),
        ("other", True, operation("unknown"), "queue"),
        ("other", True, operation("rejected"), "conflict"),
        ("other", True, operation("succeeded", effect="credit"), "conflict"),
    ],
)
def test_a_proposal_is_judged_against_the_newest_operation(sameness, supersedes, newest, verdict):
    assert records.admit(Proposal(**SHARED, sameness="same", supersedes=supersedes), newest, sameness) == verdict


@pytest.mark.parametrize("state", [state for state in TRANSITIONS if state])
def test_only_an_uncontradicted_success_is_told_as_done(state):
    told = records.outcome_of(operation(state, result={"id": 1}))
    assert (told.status == "succeeded") == ("result" in told) == (state in SUCCESSES)
    assert records.outcome_of(operation(state, contradicted=True)).status == "unknown"


def test_a_huge_result_is_cut_and_the_status_survives():
    told = records.outcome_of(operation("succeeded", result="x" * 3_000_000))
    assert (told.status, "was cut" in told.result) == ("succeeded", True)
    assert len(json.dumps(told)) < limits.RESULT_CHARS


def test_a_decisions_gate_is_as_strict_as_all_of_its_tickets():
    gates = [Gate(groups=("legal",), expires=60), Gate(groups=("finance",), quorum=2), Gate(expires=5)]
    assert Gate.strictest(gates, False) == Gate(groups=("finance", "legal"), quorum=2, expires=5, editable=False)
