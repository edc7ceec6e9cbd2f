"""One module for each runtime. Each has `start()`, an async context manager that yields a `Runtime`."""

import os
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

NAME = os.environ["BENCH_CONTENDER"]


@dataclass(frozen=True, kw_only=True)
class Runtime:
    send: Callable[[str, str], Awaitable[str]]
    """Given a conversation and a message, returns the reply."""
    resume: Callable[[str, str], Awaitable[str]]
    """Returns the reply to a message that a process, since killed, had begun."""
    task_queue: str | None = None
