"""A worker in a process of its own, so that its memory can be read."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import psutil

from remit.local import Services
from remit.temporal import has_worker
from remit.testing import ScriptedModel, Stack, eventually, open_stack
from remit.testing.scripted import Script


@dataclass(frozen=True)
class Finding:
    measure: str
    result: str
    target: str
    met: bool


@dataclass(frozen=True)
class Bench:
    stack: Stack
    worker: psutil.Process

    @property
    def megabytes(self) -> float:
        return float(self.worker.memory_info().rss) / 1e6


@asynccontextmanager
async def worker(stack: Stack, app: str, **more: str) -> AsyncIterator[psutil.Process]:
    env = {"PATH": os.environ["PATH"], **stack.env, "REMIT_LOG_LEVEL": "warning", **more}
    command = ("-c", "from remit.cli import main; main()", "worker", f"benchmarks.scale.{app}")
    process = await asyncio.create_subprocess_exec(sys.executable, *command, env=env, stdout=sys.stderr)
    try:
        await eventually(lambda: has_worker(stack.temporal, "scale"))
        yield psutil.Process(process.pid)
    finally:
        process.kill()
        await process.wait()


@asynccontextmanager
async def bench(services: Services, team: str, script: Script) -> AsyncIterator[Bench]:
    async with (
        open_stack(services) as stack,
        ScriptedModel(script, keep_requests=False) as model,
        worker(stack, f"teams:{team}", OPENAI_BASE_URL=model.base_url) as process,
    ):
        yield Bench(stack, process)
