"""Intervals and pass^k. The case is the unit throughout, because trials of one case tend to fail together."""

import math
from collections.abc import Sequence
from statistics import NormalDist, fmean

_Z = NormalDist().inv_cdf(0.975)


def interval(rates: Sequence[float]) -> tuple[float, float]:
    """Wilson's 95% interval for the mean of the cases' pass rates.

    A rate varies no more than a single pass or fail does, so this holds however alike a case's trials are.
    """
    n, p = len(rates), fmean(rates)
    middle = p + _Z**2 / (2 * n)
    half = _Z * math.sqrt(p * (1 - p) / n + _Z**2 / (4 * n**2))
    low, high = ((middle + side * half) / (1 + _Z**2 / n) for side in (-1, 1))
    return max(0.0, min(low, p)), min(1.0, max(high, p))


def paired_interval(differences: Sequence[float]) -> tuple[float, float]:
    """A 95% interval for the mean of per-case differences.

    One win and one loss are added first (Bonett and Price), or a few cases that all agree would look like certainty.
    """
    padded = [*differences, 1, -1]
    mean = fmean(padded)
    half = _Z * math.sqrt(fmean((each - mean) ** 2 for each in padded) / len(padded))
    return max(-1.0, mean - half), min(1.0, mean + half)


def pass_k(tallies: Sequence[tuple[int, int]], k: int) -> float:
    """The chance that k trials of a case all pass, from each case's (passed, graded). Shorter cases are left out."""
    return fmean(math.comb(passed, k) / math.comb(graded, k) for passed, graded in tallies if graded >= k)


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[max(math.ceil(share * len(values)) - 1, 0)]
