"""Handing an operation that must wait to its Operation workflow."""

from temporalio.client import Client
from temporalio.common import Priority
from temporalio.service import RPCError

from remit.core import ids
from remit.core.logs import describe, log
from remit.workflows.labels import code

_AFTER_LIVE_WORK = Priority(priority_key=4)


async def wake(temporal: Client, task_queue: str, operation_id: str, key: str) -> None:
    """Start or signal the workflow. If that fails, the operation is still due and is swept again."""
    try:
        await temporal.start_workflow(
            "Operation",
            {"id": operation_id},
            id=ids.operation_workflow(operation_id),
            task_queue=task_queue,
            start_signal="wake",
            static_summary=code(key),
            priority=_AFTER_LIVE_WORK,
        )
    except RPCError as error:
        log.warning("wake_failed", operation=operation_id, error=describe(error))
