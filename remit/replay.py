"""Checking recorded workflow histories against today's code. It needs no database and repeats no effect."""

import os
import re
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

from google.protobuf.json_format import ParseError
from temporalio.api.history.v1 import WorkflowExecutionStartedEventAttributes
from temporalio.client import Client, WorkflowHistory
from temporalio.converter import DataConverter
from temporalio.runtime import Runtime, TelemetryConfig
from temporalio.service import RPCError, RPCStatusCode
from temporalio.worker import Replayer

from remit.agents.team import Team
from remit.core.data import Data, Json, clip
from remit.encryption import ENCODING, UnreadablePayload
from remit.errors import InvalidInput
from remit.files.source import FilePath, Unreadable, decode_data, naming, read_bytes
from remit.files.structured import parse_json
from remit.temporal import explained
from remit.worker import WORKFLOWS, Plugin

_NO_KEY = "It is encrypted with a key that is not in REMIT_ENCRYPTION_KEYS, or is damaged. Add the key."
_EXPORT = "Export it with `temporal workflow show --output json`, or download it, encoded, from Temporal UI."


class Replayed(Data):
    source: str
    """The file or, for a live history, the run id."""
    workflow_id: str = ""
    workflow_type: str = ""
    events: int = 0
    problem: str | None = None


def workflow_types() -> list[str]:
    """A workflow's type is the name of its class, less the suffix that tells `FlowWorkflow` from `Flow`."""
    return [each.__name__.removesuffix("Workflow") for each in WORKFLOWS]


def _start(history: WorkflowHistory) -> WorkflowExecutionStartedEventAttributes:
    return history.events[0].workflow_execution_started_event_attributes


def files_in(paths: Iterable[FilePath]) -> Iterator[Path]:
    """Each file, and every .json file at any depth in each folder."""
    for path in map(Path, paths):
        if not path.is_dir():
            yield path
            continue
        for found in sorted(path.rglob("*")):
            hidden = any(part.startswith(".") for part in found.relative_to(path).parts)
            if found.suffix.lower() == ".json" and found.is_file() and not hidden:
                yield found


def read_history(path: FilePath) -> WorkflowHistory:
    with naming(path):
        events = _events(parse_json(decode_data(read_bytes(path))))
        try:
            parsed = WorkflowHistory.from_json("", {"events": events})
        except (ParseError, ValueError, TypeError) as error:
            if re.search(r"Payload|payloads|base64", str(error)):
                raise Unreadable(f"Its payloads were decoded for reading, which cannot be undone. {_EXPORT}") from None
            raise Unreadable(f"This is not a Temporal history ({clip(str(error), 200)}). {_EXPORT}") from None
        # Temporal UI lists the newest event first.
        ordered = sorted(parsed.events, key=lambda event: event.event_id)
        for wanted, event in enumerate(ordered, 1):
            if event.event_id != wanted:
                raise Unreadable(f"Event {wanted} is missing, or the one before it is there twice. {_EXPORT}")
            if not event.event_type or not event.WhichOneof("attributes"):
                raise Unreadable(f"Event {wanted} has no type or no attributes that this SDK knows. {_EXPORT}")
        start = ordered[0].workflow_execution_started_event_attributes
        if not start.workflow_type.name:
            raise Unreadable(f"The first event is not the start of a workflow. {_EXPORT}")
        return WorkflowHistory(start.workflow_id or Path(path).stem, ordered)


def _events(data: Json) -> list[Json]:
    if isinstance(data, dict):
        if data.get("nextPageToken"):
            raise Unreadable(f"This is only the first page of a history. {_EXPORT}")
        history = data.get("history", data)
        data = history.get("events") if isinstance(history, dict) else history
    if not isinstance(data, list) or not data:
        raise Unreadable(f"There are no events in it, so it is not a Temporal history. {_EXPORT}")
    return data


async def replay_files(
    teams: Sequence[Team], paths: Iterable[FilePath], converter: DataConverter
) -> AsyncIterator[Replayed]:
    for path in files_in(paths):
        try:
            history = read_history(path)
        except InvalidInput as error:
            yield Replayed(source=str(path), problem=str(error).removeprefix(str(path)).lstrip(",: "))
        else:
            yield await replay(teams, history, str(path), converter)


async def live_histories(
    temporal: Client, teams: Sequence[Team], *, query: str | None, limit: int
) -> AsyncIterator[tuple[str, WorkflowHistory]]:
    """The teams' workflows with their run ids, in Temporal's order: running ones, then the latest to close."""
    queues, types = (
        ", ".join(f"'{name}'" for name in names) for names in ([t.task_queue for t in teams], workflow_types())
    )
    own = f"TaskQueue IN ({queues}) AND WorkflowType IN ({types})"
    with explained():
        try:
            found = [
                each async for each in temporal.list_workflows(f"{own} AND ({query})" if query else own, limit=limit)
            ]
        except RPCError as error:
            if query and error.status == RPCStatusCode.INVALID_ARGUMENT:
                raise InvalidInput(
                    f"Temporal cannot read the query ({clip(error.message, 200)}). Try: ExecutionStatus = 'Running'"
                ) from None
            raise
        for each in found:
            try:
                yield each.run_id, await temporal.get_workflow_handle(each.id, run_id=each.run_id).fetch_history()
            except RPCError as error:
                # Retention may remove a workflow between the list and the fetch.
                if error.status != RPCStatusCode.NOT_FOUND:
                    raise


def save(history: WorkflowHistory, run_id: str, folder: Path) -> Path:
    name = re.sub(r"[^A-Za-z0-9]+", "-", f"{_start(history).workflow_type.name}-{history.workflow_id}")[:80]
    path = folder / f"{name}-{run_id}.json"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        # A history holds what customers wrote.
        with open(path, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(history.to_json())
    except OSError as error:
        raise InvalidInput(f'Cannot save in "{folder}" ({error.strerror}). Name a folder you can write to.') from None
    return path


@cache
def _quiet_runtime() -> Runtime:
    """The default one prints each failure too."""
    return Runtime(telemetry=TelemetryConfig(logging=None))


async def replay(teams: Sequence[Team], history: WorkflowHistory, source: str, converter: DataConverter) -> Replayed:
    start = _start(history)
    return Replayed(
        source=source,
        workflow_id=history.workflow_id,
        workflow_type=start.workflow_type.name,
        events=len(history.events),
        problem=await _problem(teams, history, converter),
    )


async def _problem(teams: Sequence[Team], history: WorkflowHistory, converter: DataConverter) -> str | None:
    start = _start(history)
    team = next((team for team in teams if team.task_queue == start.task_queue.name), None)
    if start.workflow_type.name not in workflow_types():
        return f"\"{start.workflow_type.name}\" is not one of Remit's workflow types. Use Temporal's own Replayer."
    if team is None:
        return f'It ran on the task queue "{start.task_queue.name}", which none of these teams serves.'
    # With no codec, an encrypted update is rejected, which would be reported as a change of code.
    if not converter.payload_codec and any(ENCODING.encode() in e.SerializeToString() for e in history.events):
        return _NO_KEY
    with ThreadPoolExecutor() as threads:
        replayer = Replayer(
            workflows=[],
            plugins=[Plugin(team)],
            data_converter=converter,
            workflow_task_executor=threads,
            runtime=_quiet_runtime(),
            build_id="replay",
        )
        try:
            failure = (await replayer.replay_workflow(history, raise_on_replay_failure=False)).replay_failure
        except (RuntimeError, ValueError) as error:
            failure = error
    return _in_brief(str(failure)) if failure else None


def _in_brief(failure: str) -> str:
    """The SDK gives the debug form of a whole protobuf message."""
    if UnreadablePayload.__name__ in failure or ENCODING in failure:
        return _NO_KEY
    messages = re.findall(r'message: "((?:[^"\\]|\\.)+)"', failure)
    said = ": ".join(dict.fromkeys(messages)).replace('\\"', '"').replace("\\'", "'") or failure
    return clip(" ".join(re.sub(r"\[TMPRL\d+\] ", "", said).split()), 600)
