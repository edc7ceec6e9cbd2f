"""Prometheus metrics: counters from this process, and gauges from the ledger."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

from aiohttp import web
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram
from prometheus_client.exposition import CONTENT_TYPE_LATEST, generate_latest
from temporalio import worker, workflow
from temporalio.plugin import SimplePlugin

from remit.core import signals
from remit.errors import Unavailable
from remit.postgres.database import Database
from remit.store import costs_gauges

_SECONDS = (0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120, 300)
_DATABASE_SECONDS = 5
_RECOUNT_AFTER = 50
"""Counting reads the whole ledger, so a slow count is reused for this many times as long as it took."""
_SLOW_COUNT_SECONDS = 0.5


class _Process:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        model = ("team", "agent", "model")
        self._calls = Counter("remit_model_calls", "Requests to models.", (*model, "outcome"), registry=registry)
        self._tokens = Counter("remit_model_tokens", "Cached is a part of input.", (*model, "type"), registry=registry)
        self._usd = Counter("remit_model_usd", "Cost of the calls with a known price.", model, registry=registry)
        self._unpriced = Counter("remit_model_unpriced_calls", "Calls with no known price.", model, registry=registry)
        self._latency = Histogram(
            "remit_model_seconds", "Time per request.", model, buckets=_SECONDS, registry=registry
        )
        self._attempts = Counter(
            "remit_attempts", "Sends of effects.", ("team", "effect", "outcome"), registry=registry
        )
        self.replies = Histogram(
            "remit_reply_seconds", "From message to reply.", ("team", "status"), buckets=_SECONDS, registry=registry
        )

    def record(self, signal: signals.Signal) -> None:
        if isinstance(signal, signals.Attempted):
            self._attempts.labels(signal.team, signal.effect, signal.outcome).inc()
            return
        labels = (signal.team, signal.agent, signal.model)
        self._calls.labels(*labels, "error" if signal.error else "ok").inc()
        self._latency.labels(*labels).observe(signal.seconds)
        if usage := signal.usage:
            self._tokens.labels(*labels, "input").inc(usage.input_tokens)
            self._tokens.labels(*labels, "cached").inc(usage.cached_tokens)
            self._tokens.labels(*labels, "output").inc(usage.output_tokens)
            if usage.usd is None:
                self._unpriced.labels(*labels).inc()
            else:
                self._usd.labels(*labels).inc(usage.usd)


class _Ledger:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._counts: list[Any] = []
        self._recount_at = 0.0

    async def read(self) -> CollectorRegistry:
        """With Postgres out of reach the gauges are left out: a zero would say that nothing waits."""
        registry = CollectorRegistry()
        up = Gauge("remit_database_up", "Whether this scrape could read the ledger.", registry=registry)
        try:
            async with asyncio.timeout(_DATABASE_SECONDS):
                ages = await costs_gauges.oldest(self._db)
                unsettled = await costs_gauges.unsettled(self._db)
        except (Unavailable, TimeoutError):
            return registry
        up.set(1)
        await self._recount()
        operations = Gauge("remit_operations", "In the ledger.", ("team", "effect", "state"), registry=registry)
        for team, effect, state, count in self._counts:
            operations.labels(team, effect, state).set(count)
        waiting = Gauge("remit_open_operations", "Not yet settled.", ("team", "tenant", "status"), registry=registry)
        for team, tenant, status, count in unsettled:
            waiting.labels(team, tenant, status).set(count)
        teams = {row[0] for row in self._counts} | {team for team, _ in ages}
        for state, name, meaning in (
            ("unknown", "remit_oldest_unknown_seconds", "Age of the oldest unknown outcome, or 0."),
            ("proposed", "remit_oldest_approval_seconds", "Age of the oldest waiting approval, or 0."),
        ):
            gauge = Gauge(name, meaning, ("team",), registry=registry)
            for team in teams:
                gauge.labels(team).set(ages.get((team, state), 0))
        return registry

    async def _recount(self) -> None:
        if (started := time.monotonic()) < self._recount_at:
            return
        with suppress(Unavailable, TimeoutError):
            async with asyncio.timeout(_DATABASE_SECONDS):
                self._counts = await costs_gauges.operations(self._db)
        if (took := time.monotonic() - started) > _SLOW_COUNT_SECONDS:
            self._recount_at = started + took * _RECOUNT_AFTER


class _Replies(worker.Interceptor):
    def __init__(self, replies: Histogram) -> None:
        class Inbound(worker.WorkflowInboundInterceptor):
            async def handle_update_handler(self, input: worker.HandleUpdateInput) -> Any:
                info, began = workflow.info(), workflow.time()
                reply = await super().handle_update_handler(input)
                if (info.workflow_type, input.update) == (
                    "Conversation",
                    "send",
                ) and not workflow.unsafe.is_replaying():
                    team = info.task_queue.removeprefix("remit.")
                    replies.labels(team, reply["status"]).observe(workflow.time() - began)
                return reply

        self._inbound = Inbound

    def workflow_interceptor_class(
        self, input: worker.WorkflowInterceptorClassInput
    ) -> type[worker.WorkflowInboundInterceptor]:
        return self._inbound


@asynccontextmanager
async def serving(host: str, port: int, database_url: str | None) -> AsyncIterator[SimplePlugin]:
    process = _Process()
    async with Database(database_url, pool_size=2) as db:
        ledger = _Ledger(db) if database_url else None

        async def scrape(request: web.BaseRequest) -> web.Response:
            if request.path != "/metrics":
                return web.Response(status=404, text="The metrics are at /metrics.\n")
            body = generate_latest(await ledger.read()) if ledger else b""
            body += generate_latest(process.registry)
            return web.Response(body=body, headers={"content-type": CONTENT_TYPE_LATEST})

        runner = web.ServerRunner(web.Server(scrape, access_log=None), shutdown_timeout=0.1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, host, port).start()
            except (OSError, UnicodeError) as error:
                raise Unavailable(
                    f"Cannot serve metrics on {host}:{port} ({getattr(error, 'strerror', None) or error}). "
                    "Give each worker its own REMIT_METRICS_PORT, and check REMIT_METRICS_HOST."
                ) from None
            with signals.observed_by(process.record):
                yield SimplePlugin("remit.metrics", interceptors=[_Replies(process.replies)])
        finally:
            await runner.cleanup()
