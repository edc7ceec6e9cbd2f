"""Structured logs. They carry ids and states, and never messages, payloads or credentials."""

import logging
import sys
from collections.abc import Iterator
from itertools import islice

import structlog

from remit.core.data import clip, well_formed
from remit.core.redaction import redact
from remit.core.settings import Settings
from remit.core.usercode import Escaped

log: structlog.typing.FilteringBoundLogger = structlog.get_logger("remit")

_MEMBERS_NAMED = 3
_DEEPEST = 20


def configure(settings: Settings) -> None:
    """Log to standard error, unless the application has set structlog up itself."""
    if structlog.is_configured():
        return
    text = structlog.processors.KeyValueRenderer(key_order=["timestamp", "level", "event"])
    structlog.configure(
        processors=[
            structlog.contextvars.merge_contextvars,
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.JSONRenderer() if settings.log_format == "json" else text,
        ],
        wrapper_class=structlog.make_filtering_bound_logger(logging.getLevelNamesMapping()[settings.log_level.upper()]),
        logger_factory=lambda *_: structlog.WriteLogger(sys.stderr),
    )


def describe(error: BaseException) -> str:
    """An exception from users' code, for a model or an operator, without the credentials that such messages leak."""
    members = list(islice(_members(error, _DEEPEST), _MEMBERS_NAMED + 1))
    named = [clip(_one(member), 1_000 // len(members)) for member in members[:_MEMBERS_NAMED]]
    return clip("; ".join(named + ["and more"] * (len(members) > _MEMBERS_NAMED)), 1_000)


def _members(error: BaseException, depth: int) -> Iterator[BaseException]:
    """What really went wrong: a group's own message says only how many it holds."""
    if depth and isinstance(error, BaseExceptionGroup):
        for member in error.exceptions:
            yield from _members(member, depth - 1)
    elif depth and isinstance(error, Escaped) and error.__cause__ is not None:
        yield from _members(error.__cause__, depth - 1)
    else:
        yield error


def _one(error: BaseException) -> str:
    try:
        said = well_formed(redact(str(error)))
    except BaseException:
        # Users' __str__ may raise anything, and this runs in the handler that must record the first failure.
        said = "(its message could not be read)"
    return f"{type(error).__name__}: {said}" if said else type(error).__name__
