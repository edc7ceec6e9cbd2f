"""The pure rules of delivery: after an attempt or an inquiry, whether to send again, settle, or admit doubt."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from remit.core.data import Json

MAX_ATTEMPTS = 20
ATTEMPTS_BEFORE_ASKING = 4
"""In doubt, an effect that can ask the provider does so after this many attempts."""
MAX_GENERATIONS = 3
"""How often one request is sent afresh after the provider confirmed that it did not happen."""
LONGEST_WAIT = timedelta(days=1)
"""The most that a provider can put off the next attempt."""
LEASE = timedelta(seconds=8)
"""An attempt whose worker has been silent for this long is taken to be lost."""


@dataclass(frozen=True, kw_only=True)
class Policy:
    timeout: timedelta
    idempotent_for: timedelta | None
    settles_after: timedelta
    reconciles: bool


@dataclass(frozen=True)
class Sent:
    """How one attempt ended. `doubt` may be cleared by resending under the same key; `undecided` cannot."""

    outcome: Literal["succeeded", "refused", "try_later", "doubt", "undecided"]
    result: Json = None
    reason: str | None = None
    after: timedelta | None = None


@dataclass(frozen=True, kw_only=True)
class Attempts:
    count: int
    doubt: bool
    """Some attempt may have had an effect."""
    resend_until: datetime | None


def backoff(count: int) -> timedelta:
    return timedelta(seconds=min(0.25 * 2 ** min(count - 1, 20), 900))


def resend_until(policy: Policy, first_sent: datetime) -> datetime | None:
    """The margin covers the difference between our clock and the provider's."""
    return None if policy.idempotent_for is None else first_sent + policy.idempotent_for * 0.9


def may_send(policy: Policy, attempts: Attempts, at: datetime) -> bool:
    if not attempts.doubt:
        return attempts.count < MAX_ATTEMPTS
    if policy.idempotent_for is None or attempts.resend_until is None:
        return False
    most = ATTEMPTS_BEFORE_ASKING if policy.reconciles else MAX_ATTEMPTS
    # The whole attempt must fit in the window: a request that lands after the key is forgotten is a second effect.
    return attempts.count < most and at + policy.timeout <= attempts.resend_until


def after_attempt(
    policy: Policy, attempts: Attempts, sent: Sent, now: datetime
) -> Literal["succeeded", "failed", "unknown"] | datetime:
    """The next state, or the time of the next attempt. `attempts` includes this one."""
    if sent.outcome == "succeeded":
        return "succeeded"
    again = now + max(min(sent.after or timedelta(0), LONGEST_WAIT), backoff(attempts.count))
    if sent.outcome in ("try_later", "doubt") and may_send(policy, attempts, again):
        return again
    return "unknown" if attempts.doubt else "failed"
