"""Reaching Temporal, and its failures as Remit's errors."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager

from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client, WorkflowFailureError, WorkflowUpdateFailedError
from temporalio.envconfig import ClientConfig
from temporalio.exceptions import ApplicationError, FailureError, TerminatedError
from temporalio.service import RPCError

from remit import errors
from remit.core import ids
from remit.core.data import clip
from remit.core.settings import environment
from remit.encryption import ENCODING, UnreadablePayload, data_converter
from remit.errors import FlowFailed, InvalidInput, RemitError, Unavailable
from remit.temporal.stuck import BLOCKED, Watch, last_failure
from remit.workflows.scheduling import cause_of

_CONNECT_SECONDS = 10
_FIRST_LOOK_SECONDS, _LAST_LOOK_SECONDS = 4, 60
_WORKER_LACKS_KEY = (
    "A worker cannot decrypt this work. Give workers and clients the same REMIT_ENCRYPTION_KEYS, old keys included; "
    "trying again with the same id repeats nothing."
)
_CLIENT_LACKS_KEYS = "The worker's answer is encrypted, and this client has no keys. Set REMIT_ENCRYPTION_KEYS."


async def connect_temporal(env: Mapping[str, str] | None = None) -> Client:
    """A client from Temporal's own environment configuration: address, namespace, TLS, API key, profiles."""
    env = environment() if env is None else env
    try:
        config = ClientConfig.load_client_connect_config(override_env_vars=dict(env))
    except (RuntimeError, OSError, ValueError) as error:
        raise InvalidInput(f"Temporal's settings cannot be read ({error}). Check the TEMPORAL_ variables.") from None
    address = config.setdefault("target_host", "localhost:7233")
    converter = data_converter(keys=env.get("REMIT_ENCRYPTION_KEYS", ""))
    try:
        return await asyncio.wait_for(Client.connect(**config, data_converter=converter), _CONNECT_SECONDS)
    except (RuntimeError, TimeoutError, ValueError, OSError) as error:
        why, way_out = _diagnosis(" ".join(str(error).split()), tls=bool(config.get("tls")))
        raise Unavailable(f"Cannot reach Temporal at {address} ({why}). {way_out}") from None


def _diagnosis(said: str, *, tls: bool) -> tuple[str, str]:
    lower = said.lower()
    if "refused" in lower:
        return "connection refused", "Start `remit dev`, or check TEMPORAL_ADDRESS."
    if "invalidcertificate" in lower:
        return "its certificate is not trusted", "Check TEMPORAL_TLS_SERVER_CA_CERT_PATH and TEMPORAL_TLS_SERVER_NAME."
    if any(word in lower for word in ("unauthenticated", "authentication", "permission")):
        return "the credentials were not accepted", "Check TEMPORAL_API_KEY and TEMPORAL_NAMESPACE."
    settings = "the TEMPORAL_TLS settings (an API key turns TLS on)" if tls else "whether it needs TEMPORAL_TLS=true"
    return clip(said, 200) or "no answer", f"Check TEMPORAL_ADDRESS, and {settings}."


async def has_worker(client: Client, team: str) -> bool:
    """Whether a worker has polled for this team in the last few minutes."""
    request = DescribeTaskQueueRequest(
        namespace=client.namespace,
        task_queue=TaskQueue(name=ids.task_queue(team)),
        task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_WORKFLOW,
    )
    with explained():
        return bool((await client.workflow_service.describe_task_queue(request)).pollers)


@asynccontextmanager
async def watching(client: Client, workflow_id: str) -> AsyncIterator[None]:
    """Like `explained`, and ends the wait if no worker can run the workflow: Temporal would retry for ever."""
    limit = asyncio.timeout(None)

    async def watch() -> RemitError:
        progress, pause = Watch(client, workflow_id), _FIRST_LOOK_SECONDS
        while True:
            await asyncio.sleep(pause)
            # This look reads a history, which many messages would pay for though few installations encrypt.
            reads = client.data_converter.payload_codec or pause > _FIRST_LOOK_SECONDS
            unreadable = reads and await _is_unreadable(client, workflow_id)
            if found := Unavailable(_WORKER_LACKS_KEY) if unreadable else await progress.look():
                limit.reschedule(0)
                return found
            pause = min(pause * 2, _LAST_LOOK_SECONDS)

    with explained():
        try:
            async with limit:
                watcher = asyncio.create_task(watch())
                try:
                    yield
                finally:
                    watcher.cancel()
        except (TimeoutError, RPCError) as error:
            if limit.expired():
                raise watcher.result() from None
            # Temporal refuses an update outright once the workflow's task has failed a few times.
            failing = isinstance(error, RPCError) and "task" in error.message.lower()
            if failing and await _is_unreadable(client, workflow_id):
                raise Unavailable(_WORKER_LACKS_KEY) from None
            raise


async def _is_unreadable(client: Client, workflow_id: str) -> bool:
    # The message is encrypted under the worker's own key, but the failure's type is not.
    failure = str(await last_failure(client, workflow_id))
    return UnreadablePayload.__name__ in failure or ENCODING in failure


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (WorkflowUpdateFailedError, WorkflowFailureError) as error:
        cause = cause_of(error)
        said = cause.message if isinstance(cause, FailureError) else str(cause)
        if isinstance(cause, TerminatedError) and BLOCKED in said:
            raise FlowFailed(said) from None
        if said == "Encoded failure":
            raise UnreadablePayload(_CLIENT_LACKS_KEYS) from None
        if isinstance(cause, FailureError) and ENCODING in f"{said} {cause.__cause__}":
            raise Unavailable(_WORKER_LACKS_KEY) from None
        kind = getattr(errors, cause.type or "", None) if isinstance(cause, ApplicationError) else None
        if isinstance(kind, type) and issubclass(kind, RemitError):
            raise kind(said) from None
        raise Unavailable(
            f"The workflow did not finish ({said}). Trying again with the same id repeats nothing."
        ) from None
    except KeyError as error:
        if ENCODING not in str(error):
            raise
        raise UnreadablePayload(_CLIENT_LACKS_KEYS) from None
    except RPCError as error:
        raise Unavailable(
            f"Temporal did not take the request ({clip(error.message, 200)}). Check TEMPORAL_ADDRESS and "
            "TEMPORAL_NAMESPACE; trying again with the same id repeats nothing."
        ) from None
