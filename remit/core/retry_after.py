"""How long a server has asked us to wait."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime


def retry_after(headers: Mapping[str, str]) -> timedelta | None:
    """From `Retry-After-Ms`, or `Retry-After` in seconds or as a date. Never negative, and None if unreadable."""
    given = {name.lower(): value for name, value in headers.items()}
    with suppress(KeyError, ValueError, OverflowError):
        return max(timedelta(), timedelta(milliseconds=float(given["retry-after-ms"])))
    with suppress(KeyError, ValueError, OverflowError):
        return max(timedelta(), timedelta(seconds=float(given["retry-after"])))
    with suppress(KeyError, ValueError, OverflowError):
        moment = parsedate_to_datetime(given["retry-after"])
        # HTTP's oldest date format names no zone, and means UTC.
        return max(timedelta(), moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC))
    return None
