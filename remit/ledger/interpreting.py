"""What an effect's code returned or raised, as done, certainly not done, or doubt. The unrecognised is doubt."""

import asyncio
import inspect
from concurrent.futures import Future
from datetime import timedelta
from itertools import islice
from typing import Any
from uuid import UUID

from remit.core import limits
from remit.core.converting import Conversion
from remit.core.data import Json, clip, well_formed
from remit.core.logs import describe
from remit.errors import InvalidInput
from remit.ledger.answers import (
    AttemptResult,
    DidNotHappen,
    Failed,
    Finding,
    Happened,
    Pending,
    Refused,
    StillUnknown,
    TryLater,
)

_RESULT_CHARS = 8_000_000
_NO_REF = "It returned Pending without a usable ref. Give the provider's id as text, as in Pending(ref=refund.id)."


def raised(error: BaseException) -> AttemptResult:
    if isinstance(error, Refused):
        return AttemptResult("refused", reason=_said(error))
    if isinstance(error, TryLater):
        # A mistyped delay must not lose the certainty that nothing happened.
        after = getattr(error, "after", None)
        return AttemptResult("try_later", reason=_said(error), after=after if isinstance(after, timedelta) else None)
    return AttemptResult("doubt", reason=describe(error))


def returned(value: object) -> AttemptResult:
    """A value is a success, unless it is one of the slips that only look like one."""
    if isinstance(value, type) and issubclass(value, StillUnknown | DidNotHappen | Happened | Refused | TryLater):
        value = value()
    if isinstance(value, type) and issubclass(value, Pending | Failed):
        return AttemptResult("undecided", reason=f"The effect returned the class {value.__name__}. Call it.")
    if isinstance(value, Pending):
        ref = _ref(value.ref)
        return AttemptResult("pending", ref=ref) if ref else AttemptResult("undecided", reason=_NO_REF)
    if isinstance(value, Failed):
        return AttemptResult("failed", reason=_said(value.reason), ref=_ref(value.ref))
    if isinstance(value, BaseException):
        return raised(value)
    if isinstance(value, StillUnknown):
        return AttemptResult("undecided", reason=_said(value.reason))
    if isinstance(value, DidNotHappen):
        return AttemptResult("refused", reason="The effect said that it did not happen.")
    if kind := _unstarted(value.result if isinstance(value, Happened) else value):
        return AttemptResult("undecided", reason=f"The effect returned a {kind}, whose work may not have been done.")
    if (code := _http_status(value)) and not 200 <= code < 300:
        return AttemptResult("undecided", reason=f"The effect returned an HTTP response with the status {code}.")
    if isinstance(value, Happened):
        return AttemptResult("succeeded", result=_result(value.result), ref=_ref(value.ref))
    return AttemptResult("succeeded", result=_result(value))


def check_ref(ref: object) -> str:
    """Some providers' ids are numbers or UUIDs."""
    return limits.check_id("ref", str(ref) if type(ref) in (int, UUID) else ref).strip()


def _ref(ref: object) -> str | None:
    """What happened must be recorded even if its ref cannot be."""
    try:
        return check_ref(ref)
    except InvalidInput:
        return None


def objection(value: object) -> AttemptResult | None:
    """What `before_send` raised or returned, unless it lets the send go. Nothing has been sent, so nothing is doubt."""
    if value is None or value is True:
        return None
    if isinstance(value, Refused | TryLater):
        return raised(value)
    said = describe(value) if isinstance(value, BaseException) else "It must return None, or raise Refused."
    return AttemptResult("try_later", reason=f"Not sent, because before_send failed. {said}")


def _unstarted(value: object, depth: int = 3) -> str | None:
    """The kind of any work that was returned and not done, such as `[send(a), send(b)]` with no `await`."""
    lazy = inspect.isgenerator(value) or inspect.isasyncgen(value) or inspect.iscoroutine(value)
    if (
        lazy
        or isinstance(value, map | filter)
        or (isinstance(value, Future | asyncio.Future) and not _ended_well(value))
    ):
        return type(value).__name__
    if isinstance(value, Pending | Failed | StillUnknown | DidNotHappen):
        return f"{type(value).__name__} inside another value"
    if depth and isinstance(value, dict | list | tuple | set):
        inside = islice(value.values() if isinstance(value, dict) else value, 100)
        return next(filter(None, (_unstarted(each, depth - 1) for each in inside)), None)
    return None


def _ended_well(future: Future[Any] | asyncio.Future[Any]) -> bool:
    return future.done() and not future.cancelled() and future.exception() is None


def _result(value: object) -> Json:
    """It happened, so this never raises. What cannot be kept is described in its place."""
    return Conversion(value, members=_RESULT_CHARS // 4, chars=_RESULT_CHARS).data


def _http_status(value: object) -> int | None:
    if not callable(inspect.getattr_static(value, "raise_for_status", None)):
        return None
    code = getattr(value, "status_code", None) or getattr(value, "status", None)
    return code if isinstance(code, int) else None


def found(value: object) -> Finding:
    """What `reconcile` returned."""
    if isinstance(value, Happened):
        return Happened(_result(value.result), ref=_ref(value.ref))
    if isinstance(value, Pending):
        return Pending(ref=ref) if (ref := _ref(value.ref)) else StillUnknown(_NO_REF)
    if isinstance(value, Failed):
        return Failed(_said(value.reason), ref=_ref(value.ref))
    if isinstance(value, StillUnknown):
        return StillUnknown(_said(value.reason))
    if isinstance(value, DidNotHappen):
        return value
    return StillUnknown("The reconcile function must return Happened, Pending, Failed, DidNotHappen or StillUnknown.")


def _said(reason: object) -> str:
    return clip(well_formed(str(reason)), 2_000) or "No reason was given."
