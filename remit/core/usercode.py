"""Calling users' code, sync or async, without blocking the worker."""

import asyncio
import contextvars
import functools
import inspect
from collections.abc import Awaitable, Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any


class Escaped(Exception):
    """Users' code raised something that `except Exception` would miss, such as SystemExit or a stray CancelledError."""


class Invoker:
    """Whatever the code raises comes out as an ordinary exception, unless the caller itself is being cancelled."""

    def __init__(self, threads: int = 256) -> None:
        self._threads = ThreadPoolExecutor(max_workers=threads, thread_name_prefix="remit")

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)

    async def __call__(self, function: Callable[..., Any], /, *args: object, **kwargs: object) -> Any:
        return await finish(await self.start(function, *args, **kwargs))

    async def start(self, function: Callable[..., Any], /, *args: object, **kwargs: object) -> Any:
        """The part of a call that cannot be stopped. It gives the result, or something for `finish` to await."""
        bound = functools.partial(function, *args, **kwargs)
        if inspect.iscoroutinefunction(function):
            return bound()
        return await asyncio.get_running_loop().run_in_executor(
            self._threads, contextvars.copy_context().run, _in_thread, bound
        )


async def finish(started: Awaitable[Any] | Any) -> Any:
    """Await until there is a value: a decorator may return a coroutine, and so may a function that forgot `await`."""
    with _contained(asyncio.current_task()):
        while inspect.isawaitable(started):
            started = await started
        return started


def _in_thread(function: Callable[[], Any]) -> Any:
    try:
        with _contained(None):
            return function()
    except StopIteration as error:
        # A future cannot carry StopIteration, so its caller would wait for ever.
        raise Escaped("StopIteration") from error


@contextmanager
def _contained(task: asyncio.Task[Any] | None) -> Iterator[None]:
    try:
        yield
    except Exception:
        raise
    except BaseException as error:
        if task and (isinstance(error, GeneratorExit) or task.cancelling()):
            raise
        raise Escaped(type(error).__name__) from error
