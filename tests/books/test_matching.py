import random
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from remit.books.matching import compare
from remit.books.sides import Booked, Listed, Terms

START = datetime(2026, 3, 1, tzinfo=UTC)
DAY = 86_400
END = 31 * DAY


def moment(seconds):
    return START + timedelta(seconds=seconds)


def op(id="op", at=100, *, until=None, key="k", standing="done", cents=900, **more):
    times = {"began": moment(at), "ended": moment(at if until is None else until)}
    return Booked(id=id, key=key, standing=standing, values={"cents": str(cents)}, **times, **more)


def entry(at=100, *, key="k", cents=900, **more):
    return Listed(at=moment(at), key=key, values={"cents": str(cents)}, **more)


def judged(entries, ops, **terms):
    terms = {"since": START, "until": moment(END), "read_at": moment(END + 9 * DAY)} | terms
    return compare(entries, ops, Terms(**terms))


def kinds(entries, ops, **terms):
    return [(finding.kind, finding.operation_id) for finding, _ in judged(entries, ops, **terms).findings]


AGREED = {
    "by ref": ([entry(ref="r", key=None)], [op(ref="r")]),
    "by provider key": ([entry(idempotency_key="i", key=None, ref="r")], [op(idempotency_key="i")]),
    "by business key": ([entry(5 * DAY, ref="r")], [op()]),
    "by arguments, with no key": ([entry(key=None)], [op()]),
    "pending and listed": ([entry(ref="r")], [op(ref="r", standing="open")]),
    "pending and not listed": ([], [op(ref="r", standing="open")]),
    "undone and listed": ([entry()], [op(standing="undone")]),
    "undone and not listed": ([], [op(standing="undone")]),
    "undone, done again, and listed once": ([entry()], [op("a", standing="undone"), op("b", 100.5)]),
    "reversed and not listed": ([], [op(standing="failed", ref="r")]),
    "reversed after the period": ([entry(ref="r")], [op(standing="failed", ref="r", failed_at=moment(END + 1))]),
    "in flight at the end": ([], [op(at=END - 2, until=END + 2)]),
    "in flight at the start": ([], [op(at=-2, until=2)]),
    "dated just after the end": ([entry(END + 3)], [op(at=END - 2)]),
    "sent just before the start": ([entry(1)], [op(at=-2)]),
    "a stranger outside the period": ([entry(-1), entry(END, key="j")], []),
    "another team's": ([entry()], [op(ours=False), op("b", key="j", ours=False)]),
    "a tenant with an account of its own": ([], [op(tenant="acme")]),
    "a correction with the same ref": ([entry(ref="r")], [op("a", ref="r", standing="failed"), op("b", ref="r")]),
}


@pytest.mark.parametrize("case", AGREED)
def test_what_agrees_or_cannot_be_known_yet_is_no_finding(case):
    assert kinds(*AGREED[case]) == []


FOUND = {
    "absent": ([], [op()], [("not_at_provider", "op")]),
    "a stranger": ([entry(key="j", cents=1)], [], [("not_in_ledger", None)]),
    "another amount": ([entry(cents=901)], [op()], [("differs", "op")]),
    "another ref": ([entry(ref="x")], [op(ref="r")], [("differs", "op")]),
    "reversed, yet listed": ([entry(ref="r")], [op(standing="failed", ref="r")], [("differs", "op")]),
    "by hand, after ours failed": ([entry(ref="x")], [op(standing="failed")], [("not_in_ledger", None)]),
    "paid twice": ([entry(ref="r"), entry(50, ref="x")], [op(ref="r")], [("twice_at_provider", "op")]),
    "paid again a month on": ([entry(ref="x")], [op(at=-30 * DAY, ref="r")], [("twice_at_provider", "op")]),
    "paid again, with no refs": ([entry()], [op(at=-30 * DAY)], [("twice_at_provider", "op")]),
    "one provider key, two payments": (
        [entry(ref="a", idempotency_key="i"), entry(ref="b", idempotency_key="i")],
        [op(idempotency_key="i")],
        [("twice_at_provider", "op")],
    ),
    "both generations arrived": (
        [entry(idempotency_key="1"), entry(200, idempotency_key="2")],
        [op("a", standing="failed", idempotency_key="1"), op("b", 200, idempotency_key="2")],
        [("twice_at_provider", "a")],
    ),
    "twice, and neither known": ([entry(), entry(200)], [], [("not_in_ledger", None), ("twice_at_provider", None)]),
    "a tenant on a shared account": (
        [entry(ref="r")],
        [op("a", ref="r", tenant="acme"), op("b", key="j", tenant="acme")],
        [("not_at_provider", "b")],
    ),
}


@pytest.mark.parametrize("case", FOUND)
def test_each_disagreement_has_its_kind(case):
    entries, ops, expected = FOUND[case]
    assert kinds(entries, ops) == expected


def test_what_finished_after_the_statement_was_read_is_counted_as_unchecked():
    verdict = judged([], [op(at=100), op("b", key="j", standing="open")], read_at=moment(99))
    assert (verdict.findings, verdict.unchecked) == ([], 2)


def test_of_a_repeated_effect_the_very_one_that_is_missing_or_extra_is_named():
    ops = [op(str(day), day * DAY + 100) for day in range(5)]
    entries = [entry(day * DAY + 100) for day in (0, 1, 3, 4, 9)] + [entry(DAY + 160)]
    assert kinds(entries, ops, repeat_after=timedelta(hours=20)) == [
        ("twice_at_provider", "1"),
        ("not_at_provider", "2"),
        ("not_in_ledger", None),
    ]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.lists(
        st.tuples(
            st.sampled_from([None, "not_at_provider", "not_in_ledger", "differs", "twice_at_provider"]),
            st.sampled_from(["ref", "idempotency_key", None]),
            st.integers(10, END - 10),
        ),
        max_size=20,
    ),
    st.integers(),
)
def test_every_planted_difference_is_found_and_nothing_else_in_any_order(planted, seed):
    entries, ops, expected = [], [], []
    for number, (fault, name, at) in enumerate(planted):
        key, named = f"k{number}", {name: f"n{number}"} if name else {}
        ops += [op(key, at, key=key, **named)] * (fault != "not_in_ledger")
        entries += [entry(at + 2, key=key, cents=900 + (fault == "differs"), **named)] * (fault != "not_at_provider")
        entries += [entry(at + 5, key=key, ref=f"again{number}")] * (fault == "twice_at_provider")
        expected += [(fault, key)] * bool(fault)
    for side in (entries, ops):
        random.Random(seed).shuffle(side)
    verdict = judged(entries, ops)
    assert sorted((finding.kind, finding.key) for finding, _ in verdict.findings) == sorted(expected)
    assert verdict.matched == sum(fault in (None, "twice_at_provider") for fault, _, _ in planted)


def test_an_entry_with_a_date_alone_is_in_a_period_that_begins_during_its_day():
    assert kinds([entry(0, whole_day=True)], [], since=moment(7_200)) == [("not_in_ledger", None)]
    assert kinds([entry(0, whole_day=True)], [], since=moment(DAY)) == []
