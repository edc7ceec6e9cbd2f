"""The retry policy: when an operation may be sent again, and when doubt must be admitted."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from remit.ledger.answers import AttemptResult

MAX_ATTEMPTS = 20
ATTEMPTS_BEFORE_ASKING = 4
"""In doubt, an effect that can ask the provider does so after this many attempts."""
MAX_GENERATIONS = 3
"""How often one request is sent afresh after it turned out not to have happened."""
LONGEST_WAIT = timedelta(days=1)
"""The most that a provider can put off the next attempt."""
LEASE = timedelta(seconds=8)
"""An attempt whose worker has been silent for this long is taken to be lost."""
PENDING_FOR = timedelta(days=7)


@dataclass(frozen=True, kw_only=True)
class Limits:
    """On one effect's sends, across all workers: `concurrency` at once, and `count` in any period of `per`."""

    concurrency: int | None = None
    count: int | None = None
    per: timedelta = timedelta(0)


@dataclass(frozen=True, kw_only=True)
class Policy:
    timeout: timedelta
    idempotent_for: timedelta | None
    settles_after: timedelta
    reconciles: bool
    pending_for: timedelta = PENDING_FOR
    looks_first: bool = False
    """It has a `before_send`."""
    limits: Limits | None = None


@dataclass(frozen=True, kw_only=True)
class Attempts:
    count: int
    doubt: bool
    """Some attempt may have had an effect."""
    first_sent: datetime | None
    resend_until: datetime | None
    """As the effect was declared when it was first sent."""


def backoff(count: int) -> timedelta:
    return timedelta(seconds=min(0.25 * 2 ** min(count - 1, 20), 900))


def delay(count: int, asked: timedelta | None) -> timedelta:
    return max(min(asked or timedelta(0), LONGEST_WAIT), backoff(count))


def resend_for(policy: Policy) -> timedelta | None:
    """The margin covers the difference between our clock and the provider's."""
    return policy.idempotent_for and min(policy.idempotent_for, timedelta(days=36_500)) * 0.9


def resend_until(policy: Policy, first_sent: datetime) -> datetime | None:
    window = resend_for(policy)
    return None if window is None else first_sent + window


def may_send(policy: Policy, attempts: Attempts, at: datetime) -> bool:
    if not attempts.doubt:
        return attempts.count < MAX_ATTEMPTS
    now_until = attempts.first_sent and resend_until(policy, attempts.first_sent)
    if now_until is None or attempts.resend_until is None:
        return False
    most = ATTEMPTS_BEFORE_ASKING if policy.reconciles else MAX_ATTEMPTS
    # The whole attempt must fit in the window: a request that lands after the key is forgotten is a second effect.
    # If a deploy has changed the window, the shorter one counts.
    return attempts.count < most and at + policy.timeout <= min(now_until, attempts.resend_until)


def after_attempt(
    policy: Policy, attempts: Attempts, ended: AttemptResult, now: datetime
) -> Literal["succeeded", "failed", "unknown"] | datetime:
    """The next state, or the time of the next attempt. `attempts` includes this one."""
    if ended.outcome == "succeeded":
        return "succeeded"
    again = now + delay(attempts.count, ended.after)
    if ended.outcome in ("try_later", "doubt") and may_send(policy, attempts, again):
        return again
    return "unknown" if attempts.doubt else "failed"
