"""Structured logs. They carry ids and states, and never messages, payloads or credentials."""

import logging
import re
import sys

import structlog

from remit.core.data import clip, well_formed
from remit.core.settings import Settings

log: structlog.typing.FilteringBoundLogger = structlog.get_logger("remit")

_SECRETS = re.compile(
    r"(?<=://)[^/\s@]+(?=@)|\b[sr]k[-_][\w-]{8,}|(?<=Bearer )\S{8,}"
    r"|((?<=key=)|(?<=token=)|(?<=secret=)|(?<=password=))[^\s&'\"]+",
    re.IGNORECASE,
)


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
    said = _SECRETS.sub("***", well_formed(str(error))[:2_000])
    return clip(f"{type(error).__name__}: {said}" if said else type(error).__name__, 1_000)
