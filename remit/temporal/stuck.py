"""Finding a workflow whose task fails every time. Temporal retries it for ever, and tells its caller nothing."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress

from temporalio.api.common.v1 import WorkflowExecution
from temporalio.api.failure.v1 import Failure
from temporalio.api.workflow.v1 import WorkflowExecutionInfo
from temporalio.api.workflowservice.v1 import (
    DescribeWorkflowExecutionRequest,
    GetWorkflowExecutionHistoryReverseRequest,
)
from temporalio.client import Client
from temporalio.service import RPCError

from remit.core.data import clip
from remit.core.logs import log
from remit.errors import FlowFailed, RemitError, Unavailable

BLOCKED = "blocked its workflow"
"""In the reason with which a flow is ended, so that all of its callers get the same error."""

_FAILED_ATTEMPT = 4
"""A busy worker, or a deploy under way, may fail a task once or twice."""
_SILENT_ATTEMPT = 6
"""With no failure on record, the cause may be only workers that were restarted."""
_FRAME = re.compile(r'File "([^"]+)", line (\d+), in (\S+)')


class Watch:
    def __init__(self, client: Client, workflow_id: str) -> None:
        self._client, self._workflow_id = client, workflow_id
        self._attempts: dict[str, int] = {}

    async def look(self) -> RemitError | None:
        """The error for whoever waits, if the workflow or a flow below it has failed again since the last look."""
        async for info, attempt in self._retrying(self._workflow_id):
            # The attempts before the first look may have been on code that has since been mended.
            if attempt <= self._attempts.setdefault(info.execution.run_id, attempt) or attempt < _FAILED_ATTEMPT:
                continue
            failure = await last_failure(self._client, info.execution.workflow_id)
            if (failure or attempt >= _SILENT_ATTEMPT) and (error := await self._verdict(info, failure)):
                return error
        return None

    async def _retrying(self, workflow_id: str) -> AsyncIterator[tuple[WorkflowExecutionInfo, int]]:
        execution = WorkflowExecution(workflow_id=workflow_id)
        request = DescribeWorkflowExecutionRequest(namespace=self._client.namespace, execution=execution)
        try:
            found = await self._client.workflow_service.describe_workflow_execution(request)
        except RPCError:
            return
        yield found.workflow_execution_info, found.pending_workflow_task.attempt
        for child in found.pending_children:
            # Only flows run users' code in a workflow, and there may be hundreds of specialists.
            if child.workflow_type_name in ("Flow", "LongTurn"):
                async for below in self._retrying(child.workflow_id):
                    yield below

    async def _verdict(self, info: WorkflowExecutionInfo, failure: Failure | None) -> RemitError | None:
        name, is_flow = info.execution.workflow_id, info.type.name == "Flow"
        said, place = await self._read(failure) if failure else ("no worker finishes it", "")
        if is_flow and "TMPRL1101" in said:
            # Each retry would hold another of the worker's threads. What the run did is on record for the next one.
            why = (
                f'The flow "{name}" {BLOCKED} for over 2 s{place}, and was ended. '
                "Use asyncio.sleep, and move I/O and long work into a tool."
            )
            log.warning("flow_blocked", detail=why)
            with suppress(RPCError):
                await self._client.get_workflow_handle(name, run_id=info.execution.run_id).terminate(reason=why)
                # Its caller now hears that it was ended. An orchestrator does too, and answers the message itself.
                return None
        kind = FlowFailed if is_flow and name == self._workflow_id else Unavailable
        return kind(
            f'The workflow "{name}" fails its next step every time ({clip(said, 500)}). It goes on when a worker '
            "can run it: mend or roll back the code, and ask again with the same id."
        )

    async def _read(self, failure: Failure) -> tuple[str, str]:
        """What the failure says, and a line of users' code in its stack."""
        with suppress(RemitError):
            await self._client.data_converter.decode_failure(failure)
        frames = [frame for frame in _FRAME.findall(failure.stack_trace) if not _is_library(frame[0])]
        place = f" (in {frames[-1][2]}, line {frames[-1][1]})" if frames else ""
        return " ".join(f"{failure.application_failure_info.type} {failure.message}".split()), place


def _is_library(path: str) -> bool:
    return bool(re.search(r"[/\\](lib[/\\]python[\d.]+|Lib|site-packages)[/\\]|remit[/\\]work(flows|er)", path))


async def last_failure(client: Client, workflow_id: str) -> Failure | None:
    """Why the workflow's task failed, if none has been completed since."""
    request = GetWorkflowExecutionHistoryReverseRequest(
        namespace=client.namespace, execution=WorkflowExecution(workflow_id=workflow_id), maximum_page_size=5
    )
    with suppress(RPCError):
        while True:
            page = await client.workflow_service.get_workflow_execution_history_reverse(request)
            for event in page.history.events:
                if event.HasField("workflow_task_completed_event_attributes"):
                    return None
                if event.workflow_task_failed_event_attributes.HasField("failure"):
                    return event.workflow_task_failed_event_attributes.failure
            if not page.next_page_token:
                break
            request.next_page_token = page.next_page_token
    return None
