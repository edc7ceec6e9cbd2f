"""Reaching Temporal, and its failures as Remit's errors."""

import asyncio
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowFailureError, WorkflowUpdateFailedError
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import ApplicationError, FailureError
from temporalio.service import RPCError

from remit import errors
from remit.agents import ids
from remit.agents.data import clip
from remit.errors import InvalidInput, RemitError, Unavailable
from remit.settings import environment
from remit.workflows.calling import cause_of

_CONNECT_SECONDS = 10


async def connect_temporal(env: Mapping[str, str] | None = None) -> Client:
    """A client from Temporal's own environment configuration: address, namespace, TLS, API key, profiles."""
    env = environment() if env is None else env
    try:
        config = ClientConfig.load_client_connect_config(override_env_vars=dict(env))
    except (RuntimeError, OSError, ValueError) as error:
        raise InvalidInput(f"Temporal's settings cannot be read ({error}). Check the TEMPORAL_ variables.") from None
    address = config.setdefault("target_host", "localhost:7233")
    try:
        return await asyncio.wait_for(Client.connect(**config), _CONNECT_SECONDS)
    except (RuntimeError, TimeoutError, ValueError) as error:
        text = str(error)
        why = "connection refused" if "refused" in text.lower() else clip(" ".join(text.split()), 200) or "no answer"
        raise Unavailable(
            f"Cannot reach Temporal at {address} ({why}). Start `remit dev`, or check TEMPORAL_ADDRESS."
        ) from None


async def has_worker(client: Client, team: str) -> bool:
    """Whether a worker has polled for this team in the last few minutes."""
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=ids.task_queue(team)),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    with explained():
        return bool((await client.workflow_service.describe_task_queue(request)).pollers)


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (WorkflowUpdateFailedError, WorkflowFailureError) as error:
        cause = cause_of(error)
        said = cause.message if isinstance(cause, FailureError) else str(cause)
        kind = getattr(errors, cause.type or "", None) if isinstance(cause, ApplicationError) else None
        if isinstance(kind, type) and issubclass(kind, RemitError):
            raise kind(said) from None
        raise Unavailable(
            f"The workflow did not finish ({said}). Trying again with the same id repeats nothing."
        ) from None
    except RPCError as error:
        raise Unavailable(
            f"Temporal did not take the request ({clip(error.message, 200)}). Check TEMPORAL_ADDRESS and "
            "TEMPORAL_NAMESPACE; trying again with the same id repeats nothing."
        ) from None
