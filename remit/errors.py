"""The errors that Remit raises to its callers. Each message names the cause and the way out."""


class RemitError(Exception):
    """The base of every error that Remit raises to its callers."""


class InvalidInput(RemitError, ValueError):
    """A declaration, argument, setting or file is wrong, or past a stated limit."""


class NotFound(RemitError, LookupError):
    """The team, conversation, operation or escalation does not exist."""


class Conflict(RemitError):
    """The record has moved on: a stale payload hash, a settled operation, an id already in use."""


class NotAllowed(RemitError):
    """The person or principal may not do this."""


class Unavailable(RemitError):
    """Temporal, Postgres or a worker cannot be reached, or is too busy. The same call may work later."""


class FlowFailed(RemitError):
    """A flow raised an exception, or was cancelled."""
