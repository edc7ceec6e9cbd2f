from collections import Counter

import pytest

from remit.drill import DrillResult
from remit.drill.judging import Seen, judge
from remit.store.drills import Entry

KEY = "refund:A"


def entry(state, id="op_1", **more):
    return Entry(**{"id": id, "key": KEY, "effect": "refund", "state": state} | more)


def seen(*entries, applied=None, sends=1, **more):
    record = None if applied is None else Counter([KEY] * applied)
    return Seen(entries=entries, record=record, sends=Counter({e.id: sends for e in entries}), killed=True, **more)


def verdict(run, clean=None, unkeyed=()):
    clean = clean or seen(entry("succeeded"), applied=None if run.record is None else 1)
    judged = judge("case", "send.after#1", run, clean, unkeyed)
    count = judged.counts[0]
    return count.applied, count.duplicated, count.lost, bool(judged.violations)


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (seen(entry("succeeded"), applied=1), (1, 0, 0, False)),
        (seen(entry("succeeded"), applied=3), (3, 2, 0, True)),
        (seen(entry("succeeded"), applied=0), (0, 0, 1, True)),
        (seen(entry("unknown"), applied=0), (0, 0, 0, False)),
        (seen(entry("unknown"), applied=2), (2, 1, 0, True)),
        (seen(entry("started", accepted=True, pending=True), applied=1), (1, 0, 0, False)),
        (seen(entry("started", accepted=True, pending=True), applied=2), (2, 1, 0, True)),
        (seen(entry("succeeded", accepted=True, reversed=True), applied=1, shared=True), (1, 0, 0, False)),
        (seen(entry("failed", accepted=True), applied=2, shared=True), (2, 1, 0, True)),
        (seen(entry("approved"), applied=0), (0, 0, 1, True)),
        (seen(entry("failed"), applied=1, shared=True), (1, 1, 0, True)),
        (seen(entry("reconciled_failure"), entry("succeeded", "op_2", previous_id="op_1"), applied=2), (2, 1, 0, True)),
        (seen(entry("succeeded"), entry("succeeded", "op_2"), applied=2), (2, 0, 0, False)),
    ],
)
def test_the_ledger_must_agree_with_the_providers_record(run, expected):
    assert verdict(run) == expected


def test_an_effect_that_the_crash_kept_from_being_asked_for_is_lost():
    assert verdict(seen(applied=0)) == (0, 0, 1, True)


@pytest.mark.parametrize("change", [{"shared": True}, {"model_calls": 1}])
def test_but_not_when_the_provider_or_the_model_may_have_changed_the_case(change):
    assert verdict(seen(applied=0, **change)) == (0, 0, 0, False)


def test_a_ticket_held_behind_an_unknown_one_is_not_lost():
    held = seen(entry("approved", held=True), entry("unknown", "op_2", key="refund:B"), applied=0, sends=0)
    assert verdict(held) == (0, 0, 0, False)


def test_two_observed_sends_are_a_duplicate_only_with_no_key_and_no_refusal():
    twice = seen(entry("succeeded"), sends=2)
    assert verdict(twice) == (1, 0, 0, False)
    assert verdict(twice, unkeyed={"refund"}) == (2, 1, 0, True)
    assert verdict(seen(entry("succeeded", harmless=1), sends=2), unkeyed={"refund"}) == (1, 0, 0, False)


def test_an_effect_that_the_record_never_lists_is_inferred():
    run = seen(entry("succeeded"), entry("succeeded", "op_2", key="mail:A", effect="mail"), applied=1)
    assert [count.evidence for count in judge("case", "p#1", run, run, ()).counts] == ["provider", "inferred"]


def test_a_case_that_does_not_finish_is_a_violation():
    assert verdict(seen(entry("succeeded"), applied=1, trouble="No answer.")) == (1, 0, 0, True)


def test_a_drill_that_killed_nothing_does_not_pass():
    result = DrillResult(runs=[judge("case", None, Seen(), Seen(), ())])
    assert not result
    assert "NOTHING WAS PROVED" in str(result)


def test_a_case_that_fails_before_any_effect_cannot_pass_unnoticed():
    broken, idle = Seen(endings=["failed"]), Seen(endings=["answered"])
    assert "not drilled" in judge("case", None, broken, broken, ()).violations[0]
    assert judge("case", None, idle, idle, ()).violations == []
