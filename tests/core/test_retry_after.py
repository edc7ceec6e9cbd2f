from datetime import UTC, datetime, timedelta

import pytest

from remit.core.retry_after import retry_after


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "1.5"}, 1.5),
        ({"retry-after": "9", "Retry-After-Ms": "250"}, 0.25),
        ({"retry-after": "9", "retry-after-ms": "soon"}, 9),
        ({"retry-after": "-4"}, 0),
        ({"retry-after": "Sun, 06 Nov 1994 08:49:37 GMT"}, 0),
    ],
)
def test_a_delay_is_read(headers, seconds):
    assert retry_after(headers) == timedelta(seconds=seconds)


@pytest.mark.parametrize("value", ["", "soon", "nan", "inf", "1e99", "Sun, 99 Nov 1994 08:49:37 GMT"])
def test_nonsense_is_no_advice(value):
    assert retry_after({"retry-after": value}) is None


def test_a_date_without_a_zone_is_in_utc():
    asked = retry_after({"retry-after": (datetime.now(UTC) + timedelta(days=1)).ctime()})
    assert timedelta(hours=23, minutes=50) < asked <= timedelta(days=1)
