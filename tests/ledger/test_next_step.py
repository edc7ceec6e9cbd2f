from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from remit import Approval, Cap, DidNotHappen, Happened, Refused, StillUnknown, TryLater, effect
from remit.errors import InvalidInput
from remit.ledger.interpreting import returned
from remit.ledger.next_step import Doubt, Fail, next_step
from remit.ledger.retries import Policy
from remit.ledger.states import TRANSITIONS
from tests.ledger.rows import NOW, row

HOUR = timedelta(hours=1)
times = st.none() | st.sampled_from([NOW - 30 * HOUR, NOW - HOUR, NOW + HOUR])
flags = dict.fromkeys(
    ["paused", "frozen", "doubt", "behind", "blocked", "sending", "restored", "lacks_for_good"], st.booleans()
)
snapshots = st.builds(
    row,
    st.sampled_from(["approved", "started", "started"]) | st.sampled_from([state for state in TRANSITIONS if state]),
    attempts=st.sampled_from([0, 1, 4, 20]),
    lacks=st.sampled_from([None, None, "charge:A"]),
    **dict.fromkeys(["due_at", "retry_at", "resend_until", "first_sent"], times),
    **{name: st.sampled_from([False, False, True]) for name in flags},
)
policies = st.builds(
    Policy,
    timeout=st.just(timedelta(seconds=30)),
    idempotent_for=st.sampled_from([None, HOUR, 24 * HOUR]),
    settles_after=st.just(HOUR),
    reconciles=st.booleans(),
)


@given(st.lists(snapshots, min_size=20, max_size=20), policies)
def test_a_send_is_always_approved_unhindered_and_safe_and_a_failure_is_always_certain(rows, policy):
    for op in rows:
        step = next_step(op, policy)
        if step == "send":
            assert op.state in ("approved", "started")
            assert not (op.paused or op.frozen or op.blocked or (op.retry_at and op.retry_at > NOW))
            assert (
                min(op.resend_until, op.first_sent + policy.idempotent_for) > NOW
                if op.doubt
                else not (op.behind or op.lacks)
            )
        assert not (isinstance(step, Fail) and op.doubt)
        assert next_step(op, None) != "send" != next_step(op, policy, "It does not fit.")


@pytest.mark.parametrize(("declared_now", "resent"), [(24 * HOUR, True), (HOUR, False), (None, False)])
def test_a_window_that_a_deploy_has_shortened_counts(declared_now, resent):
    op = row("started", doubt=True, attempts=1, first_sent=NOW - 2 * HOUR, resend_until=NOW + 20 * HOUR)
    step = next_step(op, Policy(timeout=HOUR, idempotent_for=declared_now, settles_after=HOUR, reconciles=False))
    assert step == "send" if resent else isinstance(step, Doubt)


class Response:
    def __init__(self, status_code):
        self.status_code = status_code

    def raise_for_status(self):
        pass


@pytest.mark.parametrize(
    ("value", "outcome"),
    [
        (None, "succeeded"),
        (Happened(1), "succeeded"),
        (Response(201), "succeeded"),
        (Response(500), "undecided"),
        ((n for n in [1]), "undecided"),
        (map(str, [1]), "undecided"),
        ({"refunds": [(n for n in [1])]}, "undecided"),
        (StillUnknown, "undecided"),
        (DidNotHappen, "refused"),
        (Refused("No."), "refused"),
        (TryLater(), "try_later"),
        (OSError(), "doubt"),
    ],
)
def test_a_slip_that_only_looks_like_a_result_is_not_a_success(value, outcome):
    assert returned(value).outcome == outcome


def refund(**options):
    return effect(key="refund:{order_id}", name="refund", **options)(lambda order_id: None)


def steps(order_id):
    yield order_id


@pytest.mark.parametrize(
    "declare",
    [
        lambda: Approval(group=lambda args: "finance"),
        lambda: Approval(group=["finance"]),
        lambda: Approval(unless=lambda a, b, c: True),
        lambda: Approval(unless=True),
        lambda: Approval(editable=None),
        lambda: Cap(per="all", limit=lambda args: 1),
        lambda: Cap(per="all", limit=float("nan")),
        lambda: Cap(per="all", limit=1, amount=5),
        lambda: Cap(per="all", limit=1, amount=lambda ctx, args: 5),
        lambda: refund(caps=[100]),
        lambda: refund().prepare(lambda order_id, db: None),
        lambda: refund().prepare(steps),
        lambda: refund().reconcile(lambda ctx, order_id: None),
    ],
)
def test_a_declaration_that_could_only_fail_later_is_refused_at_once(declare):
    with pytest.raises(InvalidInput):
        declare()
