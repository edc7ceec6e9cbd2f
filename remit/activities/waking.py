"""Waking the workflows for which Postgres has something: operations that must wait, and conversations with news."""

import asyncio

from temporalio.client import Client
from temporalio.common import Priority
from temporalio.service import RPCError

from remit.activities.runtime import Runtime
from remit.core import ids
from remit.core.data import pack
from remit.core.logs import describe, log
from remit.protocol.steps import Address
from remit.store import news
from remit.workflows.labels import code

_AFTER_LIVE_WORK = Priority(priority_key=4)
_POLL_SECONDS = 0.5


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


async def sweep_news(temporal: Client, rt: Runtime) -> None:
    """Runs until it is cancelled. Whatever fails here stays due, and is offered again."""
    while True:
        due: list[Address] = []
        try:
            due = await news.offer(rt.db, rt.team.name, outcomes=rt.team.announce_outcomes)
            await asyncio.gather(*(_wake_conversation(temporal, address) for address in due))
        except Exception as error:
            log.warning("news_sweep_failed", error=describe(error))
        if len(due) < news.BATCH:
            await asyncio.sleep(_POLL_SECONDS)


async def _wake_conversation(temporal: Client, address: Address) -> None:
    queue = ids.task_queue(address.team)
    await temporal.start_workflow("Conversation", pack(address), id=address.key, task_queue=queue, start_signal="wake")
