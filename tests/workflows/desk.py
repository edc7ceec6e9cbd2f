"""What the tests of takeovers, news and tenants share."""

import asyncio

from temporalio.client import WithStartWorkflowOperation, WorkflowExecutionStatus
from temporalio.common import WorkflowIDConflictPolicy

from remit.testing import eventually, say


def echo(request):
    return say(f"Re: {request.user.splitlines()[-1]}")


def heard(request):
    return "\n".join(str(message["content"]) for message in request.messages)


def in_order(text, *parts):
    """Whether each part is there once, after the one before."""
    places = [text.find(part) for part in parts]
    return all(text.count(part) == 1 for part in parts) and places == sorted(places)


class Gate:
    """Keeps a script or a tool waiting until it is opened."""

    def __init__(self):
        self.reached, self.opened = asyncio.Event(), asyncio.Event()

    async def wait(self):
        self.reached.set()
        await self.opened.wait()


async def plain(stack, update, argument, *, id="support/c", **start):
    operation = WithStartWorkflowOperation(
        "Conversation",
        {"team": "support", "conversation_id": "c"} | start,
        id=id,
        task_queue="remit.support",
        id_conflict_policy=WorkflowIDConflictPolicy.USE_EXISTING,
    )
    return await stack.temporal.execute_update_with_start_workflow(update, argument, start_workflow_operation=operation)


async def published(stack):
    """What is bound for the webhook `conversation.reply`."""
    rows = await stack.client._db.rows("select data from remit.outbox where type = 'conversation.reply' order by id")
    return [row["data"] for row in rows]


async def until_published(stack, count):
    async def enough():
        return len(found := await published(stack)) >= count and found

    return await eventually(enough)


async def until_closed(stack, key="support/c"):
    async def is_closed():
        return (await stack.temporal.get_workflow_handle(key).describe()).status != WorkflowExecutionStatus.RUNNING

    await eventually(is_closed)


async def make_due(stack):
    """As if every timer and lease had run out."""
    await stack.client._db.execute(
        """with timers as (update remit.follow_ups set fires_at = now(), due_at = now() where not cancelled)
           update remit.messages set due_at = now() where due_at is not null"""
    )
