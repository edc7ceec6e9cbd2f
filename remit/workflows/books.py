"""Takes one step of an import or a comparison to a worker."""

from datetime import timedelta
from typing import Any

from temporalio import workflow
from temporalio.common import RetryPolicy
from temporalio.exceptions import FailureError

from remit.core.data import pack
from remit.protocol.activities import Activity
from remit.protocol.books import COMPARE, DESCRIBE, IMPORT
from remit.workflows.scheduling import BRIEF, cause_of, perform

# Each try reads the provider's whole statement again.
_TWICE = RetryPolicy(initial_interval=timedelta(seconds=0.5), maximum_attempts=2)
_STEPS: dict[str, tuple[Activity[Any, Any], RetryPolicy]] = {
    DESCRIBE.name: (DESCRIBE, BRIEF),
    IMPORT.name: (IMPORT, BRIEF),
    COMPARE.name: (COMPARE, _TWICE),
}
_SECONDS = 6 * 3600


@workflow.defn(name="Books", sandboxed=False)
class Books:
    @workflow.run
    async def run(self, job: Any) -> Any:
        activity, retry = _STEPS[job["activity"]]
        step = activity.takes.model_validate(job["step"])
        try:
            return pack(await perform(activity, step, summary=step.effect, seconds=_SECONDS, retry=retry))
        except FailureError as error:
            raise cause_of(error) from None
