"""Running many agents from one flow without outgrowing its history."""

import asyncio
import json
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager, nullcontext
from typing import Any

from temporalio import workflow
from temporalio.exceptions import FailureError

from remit.core import limits
from remit.core.data import JsonObject, pack
from remit.errors import InvalidInput
from remit.protocol.results import Report, WorkSummary
from remit.protocol.steps import AgentRun, Ending
from remit.workflows.scheduling import said, start_child, together

_DIRECT = 100
"""Up to this many items are the flow's own children. More are grouped under Batch workflows."""
_BATCH_ITEMS = 10
_BATCH_CHARS = 200_000
_BATCH_RESULT_CHARS = 1_000_000
"""With one more report, this still fits in a payload."""
_LARGE_CHARS = 4_000
"""Larger steps start one at a time: all that one workflow task starts shares a 4 MB message."""
_MOST_EVENTS = 45_000
_MOST_BYTES = 38_000_000


def failed(agent: str, why: str) -> Report:
    work = WorkSummary(agent=agent, status="failed", blockers=[why], stopping_reason="error")
    return Report(status="failed", summary=why, work=work)


class Children:
    def __init__(self) -> None:
        self._starting = asyncio.Lock()
        self._large_call = asyncio.Lock()
        # Past 2,000 pending steps, Temporal fails the workflow task for ever.
        self._slots = asyncio.Semaphore(limits.CONCURRENCY)
        self.items = 0
        self.finished = 0

    @asynccontextmanager
    async def room(self, chars: int = 0) -> AsyncIterator[None]:
        """Hold a place for one step that carries this much."""
        async with self._large_call if chars > _LARGE_CHARS else nullcontext(), self._slots:
            info = workflow.info()
            if info.get_current_history_length() > _MOST_EVENTS or info.get_current_history_size() > _MOST_BYTES:
                raise InvalidInput("This flow has filled its Temporal history. Split the input over several runs.")
            yield

    async def _run(self, kind: str, argument: JsonObject, id: str, summary: str) -> Any:
        async with self.room():
            async with self._starting if len(json.dumps(argument)) > _LARGE_CHARS else nullcontext():
                started = await start_child(kind, argument, id=id, summary=summary)
            return await started

    async def one(self, run: AgentRun) -> Report:
        scope = run.scope
        summary = f"{scope.agent}: run {run.handover.order if run.handover else 1}"
        try:
            (ended,) = await together(self._run("Specialist", {"run": pack(run)}, scope.run_id, summary))
        except FailureError as error:
            return failed(scope.agent, said(error))
        report = Ending.model_validate(ended).report
        assert report is not None
        return report

    async def _batch(self, runs: list[AgentRun]) -> list[Report]:
        if len(runs) == 1:
            return [await self.one(runs[0])]
        scope = runs[0].scope
        argument, summary = {"runs": [pack(run) for run in runs]}, f"{scope.agent}: {len(runs)} items"
        try:
            (reports,) = await together(self._run("Batch", argument, f"{scope.run_id}+{len(runs) - 1}", summary))
        except FailureError:
            # Whatever the batch did finish is on record, and costs nothing the second time.
            reports = []
        return [*map(Report.model_validate, reports), *[await self.one(run) for run in runs[len(reports) :]]]

    async def many(self, runs: Iterable[AgentRun | Report], count: int, concurrency: int) -> list[Report]:
        """Reports in item order. An item that could not be started comes as its report."""
        reports: dict[int, Report] = {}
        size = 1 if count <= _DIRECT else min(_BATCH_ITEMS, -(-count // concurrency))
        batches = _batches(runs, size, reports)
        self.items += count

        async def lane() -> None:
            for batch in batches:
                reports.update(zip(batch, await self._batch(list(batch.values())), strict=True))
                self.finished += len(batch)

        await together(*(lane() for _ in range(max(1, min(concurrency, count)))))
        return [reports[position] for position in range(count)]


def _batches(runs: Iterable[AgentRun | Report], size: int, reports: dict[int, Report]) -> Iterator[dict[int, AgentRun]]:
    batch: dict[int, AgentRun] = {}
    chars = 0
    for position, run in enumerate(runs):
        if isinstance(run, Report):
            reports[position] = run
            continue
        batch[position] = run
        chars += len(json.dumps(pack(run)))
        if len(batch) >= size or chars >= _BATCH_CHARS:
            yield batch
            batch, chars = {}, 0
    if batch:
        yield batch


@workflow.defn(name="Batch", sandboxed=False)
class Batch:
    """A few items of `run.each`, one after another. It leaves the rest to the flow if their reports grow large."""

    @workflow.run
    async def run(self, batch: Any) -> Any:
        children, reports, chars = Children(), [], 0
        for run in batch["runs"]:
            reports.append(pack(await children.one(AgentRun.model_validate(run))))
            if (chars := chars + len(json.dumps(reports[-1]))) > _BATCH_RESULT_CHARS:
                break
        return reports
