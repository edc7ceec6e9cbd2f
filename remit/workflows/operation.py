"""The workflows of an effect that no agent is waiting for."""

from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from temporalio import workflow
from temporalio.exceptions import ApplicationError, FailureError

from remit.core.data import pack
from remit.protocol import activities
from remit.protocol.steps import ConfirmStep, Reference, RequestStep
from remit.workflows.scheduling import BRIEF, cause_of, history_is_long, perform

_DAY = 24 * 3600


@workflow.defn(name="Operation", sandboxed=False)
class Operation:
    """Waits on an operation's behalf: for approval, for a backoff, for the provider to know.

    It holds no state. A signal only wakes it, and each step reads from Postgres what to do.
    """

    def __init__(self) -> None:
        self._woken = False

    @workflow.signal
    def wake(self) -> None:
        self._woken = True

    @workflow.run
    async def run(self, operation: Any) -> str:
        while True:
            self._woken = False
            reference = Reference.model_validate(operation)
            progress = await perform(activities.DELIVER, reference, summary="take the next step", seconds=_DAY)
            if progress.settled:
                return progress.state
            if history_is_long(500):
                workflow.continue_as_new(operation)
            workflow.set_current_details(f"The operation is **{progress.state}**.")
            seconds = _DAY if progress.seconds is None else max(progress.seconds, 0.01)
            with suppress(TimeoutError):
                await workflow.wait_condition(lambda: self._woken, timeout=seconds, timeout_summary=progress.state)


@workflow.defn(name="Request", sandboxed=False)
class Request:
    """An effect asked for with no agent, or an approver's edit: both need a worker to run `prepare`."""

    @workflow.run
    async def run(self, request: Any) -> Any:
        step = RequestStep.model_validate(request)
        summary = f"{'edit' if step.edit else 'record' if step.outside else 'request'}: {step.effect}"
        try:
            # Postgres has the record, so the request needs no round trip to Temporal of its own.
            local = step.scope.local
            return pack(
                await perform(activities.REQUEST, step, local=local, summary=summary, seconds=_DAY, retry=BRIEF)
            )
        except FailureError as error:
            raise cause_of(error) from None


@workflow.defn(name="Confirm", sandboxed=False)
class Confirm:
    """`client.confirm`, for a plain Temporal client."""

    @workflow.run
    async def run(self, answer: Any) -> Any:
        try:
            # Strictly, or the customer's typed "yes" would pass for true.
            step = ConfirmStep.model_validate(answer, strict=True, extra="forbid")
        except ValidationError:
            shape = '{"operation_id": ..., "payload_hash": ..., "principal": ..., "agreed": true or false}'
            raise ApplicationError(f'Confirm takes {shape}, and may take "tenant".', type="InvalidInput") from None
        try:
            return (await perform(activities.CONFIRM, step, local=True, retry=BRIEF)).model_dump(mode="json")
        except FailureError as error:
            raise cause_of(error) from None
