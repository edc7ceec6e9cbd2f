"""The ends of a time range, as people type them."""

import re
import unicodedata
from contextlib import suppress
from datetime import date, datetime, timedelta

from remit.core.data import clip
from remit.errors import InvalidInput

_AGO = re.compile(
    r"(?:(?:last|past) |-)?(\d+(?:\.\d+)?|an?(?= ))? ?"
    r"(mo|months?|m|mins?|minutes?|s|secs?|seconds?|h|hrs?|hours?|d|days?|w|wks?|weeks?|y|years?)(?: ago)?"
)
_SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 7 * 86_400, "mo": 30 * 86_400, "y": 365 * 86_400}
_DAYS = ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")
_MONTHS = ("%Y-%m", "%b %Y", "%B %Y")


def moment(text: str, *, now: datetime, option: str, end: bool = False) -> datetime:
    """Local unless it names a zone. As the `end` of a range, a day or a month is included whole."""
    typed = " ".join(unicodedata.normalize("NFKC", text).replace(",", " ").lower().split())
    with suppress(ValueError, OverflowError, OSError):
        if typed == "now":
            return now
        if period := _period(typed, now.date()):
            return datetime.combine(period[end], datetime.min.time()).astimezone()
        if (ago := _AGO.fullmatch(typed)) and (ago[1] or typed.startswith(("last", "past"))):
            count = float(ago[1]) if ago[1] and ago[1][0].isdigit() else 1
            return now - timedelta(seconds=count * _SECONDS["mo" if ago[2].startswith("mo") else ago[2][0]])
        exact = datetime.fromisoformat(re.sub(r" ?(UTC|GMT)$", "Z", typed.upper()))
        return exact.astimezone()
    raise InvalidInput(
        f"{option} {clip(text, 60)!r} is not a time that can be read only one way. "
        'Use 7d, 12h, yesterday, "last month", 2026-03-31 or "2026-03-31 14:00".'
    )


def _period(typed: str, today: date) -> tuple[date, date] | None:
    """The first day, and the day after the last."""
    day, week = timedelta(days=1), timedelta(days=7)
    monday = today - today.weekday() * day
    named = {
        "today": (today, today + day),
        "yesterday": (today - day, today),
        "this week": (monday, monday + week),
        "last week": (monday - week, monday),
        "this month": _month(today),
        "last month": _month(today.replace(day=1) - day),
    }
    for form in (*_DAYS, *_MONTHS):
        with suppress(ValueError):
            first = datetime.strptime(typed, form).date()
            return _month(first) if form in _MONTHS else (first, first + day)
    return named.get(typed)


def _month(within: date) -> tuple[date, date]:
    first = within.replace(day=1)
    return first, (first + timedelta(days=31)).replace(day=1)
