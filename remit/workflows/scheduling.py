"""Starting activities and children, with the timeouts, retries and cancellation that all workflows share."""

import asyncio
from collections.abc import Awaitable, Coroutine
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import ApplicationError, FailureError, WorkflowAlreadyStartedError

from remit.core.data import Json, JsonObject, pack
from remit.protocol.activities import Activity, In, Out
from remit.protocol.steps import Stop
from remit.workflows.payloads import outgoing

T = TypeVar("T")

_HEARTBEAT = timedelta(seconds=10)
PATIENT = RetryPolicy(
    initial_interval=timedelta(seconds=0.2), maximum_interval=timedelta(seconds=5), maximum_attempts=120
)
"""About ten minutes: work that has begun outlasts a database failover."""
BRIEF = RetryPolicy(initial_interval=timedelta(seconds=0.2), maximum_interval=timedelta(seconds=3), maximum_attempts=10)
"""About twenty seconds: nothing has begun, and the caller is better served by an error."""
_RESET_WAITS = 600


async def perform(
    activity: Activity[In, Out],
    step: In,
    *,
    local: bool = False,
    summary: str | None = None,
    seconds: float = 60,
    retry: RetryPolicy = PATIENT,
) -> Out:
    timeout = timedelta(seconds=seconds)
    if local:
        running = workflow.start_local_activity(
            activity.name, outgoing(pack(step)), start_to_close_timeout=timeout, retry_policy=retry, summary=summary
        )
    else:
        running = workflow.start_activity(
            activity.name,
            outgoing(pack(step)),
            start_to_close_timeout=timeout,
            heartbeat_timeout=_HEARTBEAT,
            retry_policy=retry,
            summary=summary,
        )
    (result,) = await together(running)
    return activity.gives.model_validate(result)


async def start_child(kind: str, argument: JsonObject, *, id: str, summary: str) -> Awaitable[Json]:
    for _ in range(_RESET_WAITS):
        # After a reset, the old run's child may still be at work under this id. The new one then reuses its answers.
        with suppress(WorkflowAlreadyStartedError):
            return await workflow.start_child_workflow(kind, outgoing(argument), id=id, static_summary=summary)
        await workflow.sleep(3)
    raise ApplicationError(f'The workflow "{id}" is still running from before a reset.')


async def child(kind: str, argument: JsonObject, *, id: str, summary: str) -> Json:
    return await (await start_child(kind, argument, id=id, summary=summary))


async def together(*work: Awaitable[T]) -> list[T]:
    """Results in order, once all have ended.

    Cancelled, it waits for the work to stop and then always raises CancelledError. Awaited directly, an activity or
    a child that finishes at that moment would swallow the cancellation.
    """
    results = await asyncio.gather(*work, return_exceptions=True)
    for result in results:
        if isinstance(result, BaseException):
            raise result
    return results  # type: ignore[return-value]


async def shielded(work: Coroutine[Any, Any, T]) -> T:
    """Finish this even if cancelled meanwhile."""
    task = asyncio.create_task(work)
    while not task.done():
        with suppress(asyncio.CancelledError):
            await asyncio.shield(task)
    return task.result()


def cause_of(error: BaseException) -> BaseException:
    """The failure inside Temporal's wrappers."""
    while not isinstance(error, ApplicationError) and error.__cause__:
        error = error.__cause__
    return error


def said(error: BaseException) -> str:
    cause = cause_of(error)
    return cause.message if isinstance(cause, FailureError) else str(cause)


def failure(error: BaseException) -> Stop:
    return Stop(status="failed", reason="error", detail=said(error))


def history_is_long(events: int) -> bool:
    info = workflow.info()
    return info.get_current_history_length() >= events or info.is_continue_as_new_suggested()
