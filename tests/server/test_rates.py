import pytest
from starlette.exceptions import HTTPException

from remit.server.rates import Rates


def test_an_allowance_returns_with_time_and_is_never_saved_up():
    now = 0
    rates = Rates(2, clock=lambda: now)
    for now, allowed in [(0, 2), (29, 0), (31, 1), (10_000, 2)]:  # noqa: B007
        for _ in range(allowed):
            rates.spend("a")
        with pytest.raises(HTTPException, match="429"):
            rates.spend("a")
