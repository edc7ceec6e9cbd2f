from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from remit.ledger import retries
from remit.ledger.answers import AttemptResult
from remit.ledger.retries import Attempts, Policy

START = datetime(2030, 1, 1, tzinfo=UTC)
spans = st.timedeltas(timedelta(milliseconds=1), timedelta(days=2))
policies = st.builds(
    Policy,
    timeout=st.timedeltas(timedelta(milliseconds=1), timedelta(minutes=5)),
    idempotent_for=st.none() | spans,
    settles_after=spans,
    reconciles=st.booleans(),
)
setbacks = st.builds(
    AttemptResult,
    st.sampled_from(["doubt", "try_later"]),
    after=st.none() | spans | st.just(timedelta.max),
)
endings = st.builds(AttemptResult, st.sampled_from(["succeeded", "refused", "undecided", "doubt", "try_later"]))


def deliver(policy, answers):
    """The final state, and each (time, answer) up to it. The last answer repeats for as long as it is asked for."""
    now, made = START, []
    while isinstance(now, datetime):
        assert len(made) < retries.MAX_ATTEMPTS
        made.append((now, answers[min(len(made), len(answers) - 1)]))
        doubt = any(sent.outcome not in ("refused", "try_later") for _, sent in made)
        attempts = Attempts(
            count=len(made), doubt=doubt, first_sent=START, resend_until=retries.resend_until(policy, START)
        )
        now = retries.after_attempt(policy, attempts, made[-1][1], now)
    return now, made


@given(policies, st.lists(setbacks, max_size=5), endings)
def test_failed_means_that_no_attempt_could_have_acted(policy, first, last):
    state, made = deliver(policy, [*first, last])
    outcomes = {sent.outcome for _, sent in made}
    assert (state == "failed") == (outcomes <= {"refused", "try_later"})
    assert (state == "succeeded") == ("succeeded" in outcomes)


@given(policies, st.lists(setbacks, max_size=5), endings)
def test_after_doubt_a_whole_attempt_fits_within_the_providers_memory(policy, first, last):
    _, made = deliver(policy, [*first, last])
    for position, (at, _) in enumerate(made):
        if any(sent.outcome == "doubt" for _, sent in made[:position]):
            assert policy.idempotent_for is not None
            assert at + policy.timeout < START + policy.idempotent_for


@given(policies, spans.filter(lambda span: span <= retries.LONGEST_WAIT))
def test_the_delay_that_a_provider_asks_for_is_kept(policy, after):
    _, made = deliver(policy, [AttemptResult("try_later", after=after), AttemptResult("succeeded")])
    assert made[1][0] >= START + after


@given(policies, st.sampled_from(["refused", "undecided"]))
def test_a_final_or_undecided_answer_is_never_resent(policy, outcome):
    assert len(deliver(policy, [AttemptResult(outcome)])[1]) == 1


@given(st.integers(1, 10**6))
def test_backoff_grows_to_a_bound(count):
    assert timedelta(0) < retries.backoff(count) <= retries.backoff(count + 1) <= timedelta(minutes=15)
