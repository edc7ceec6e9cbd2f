from datetime import UTC, datetime, timedelta

import pytest

from remit.errors import InvalidInput
from remit.reports.times import moment

NOW = datetime(2026, 3, 18, 15, 30).astimezone()


def local(*parts):
    return datetime(*parts).astimezone()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        *((text, NOW - timedelta(days=7)) for text in ("7d", " 7 Days ago ", "last 7 days", "a week ago", "1w", "-7d")),
        ("30m", NOW - timedelta(minutes=30)),
        ("1.5h", NOW - timedelta(minutes=90)),
        ("2 months", NOW - timedelta(days=60)),
        ("2026-03-01 14:00", local(2026, 3, 1, 14)),
        *((text, datetime(2026, 3, 1, 14, tzinfo=UTC)) for text in ("2026-03-01T14:00Z", "2026-03-01 14:00 UTC")),
        ("2026-03-01T16:00:00+02:00", datetime(2026, 3, 1, 14, tzinfo=UTC)),
    ],
)
def test_an_instant_is_the_same_at_either_end(typed, meant):
    assert moment(typed, now=NOW, option="--since") == moment(typed, now=NOW, option="--until", end=True) == meant


@pytest.mark.parametrize(
    ("typed", "first", "after"),
    [
        *((text, (3, 1), (3, 2)) for text in ("2026-03-01", "2026/3/1", "1 March 2026", "Mar 1, 2026")),
        *((text, (2, 1), (3, 1)) for text in ("2026-02", "feb 2026", "last month")),
        ("Yesterday", (3, 17), (3, 18)),
        ("last week", (3, 9), (3, 16)),
    ],
)
def test_a_day_week_or_month_is_included_whole(typed, first, after):
    assert moment(typed, now=NOW, option="--since") == local(2026, *first)
    assert moment(typed, now=NOW, option="--until", end=True) == local(2026, *after)


@pytest.mark.parametrize("typed", ["", "7", "d", "03/04/2026", "2026-02-30", "soon", "9" * 400 + "d", "99999y"])
def test_what_is_unclear_is_refused_with_examples(typed):
    with pytest.raises(InvalidInput, match=r"--since .* Use 7d"):
        moment(typed, now=NOW, option="--since")
