"""Rate limits, counted in this process."""

import math
import time
from collections import OrderedDict
from collections.abc import Callable

from starlette.exceptions import HTTPException

PER_MINUTE = 6_000
_REMEMBERED = 10_000


class Rates:
    """A token bucket for each name, which holds one minute's allowance. An allowance of 0 is no limit."""

    def __init__(self, per_minute: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._size = per_minute
        self._clock = clock
        self._buckets: OrderedDict[str, tuple[float, float]] = OrderedDict()

    def spend(self, name: str) -> None:
        if not self._size:
            return
        now = self._clock()
        left, then = self._buckets.pop(name, (self._size, now))
        left = min(self._size, left + (now - then) * self._size / 60)
        self._buckets[name] = (left - 1 if left >= 1 else left, now)
        if len(self._buckets) > _REMEMBERED:
            self._buckets.popitem(last=False)
        if left < 1:
            wait = math.ceil((1 - left) * 60 / self._size)
            detail = f"That is over the limit of {self._size:,} requests a minute. Try again in {wait} s."
            raise HTTPException(429, detail, {"Retry-After": str(wait)})
