"""Spans by OpenTelemetry's GenAI conventions. They carry names, ids, counts and statuses, and never any content.

Temporal's interceptor carries the trace through workflows and activities. Its own spans are left off, because they
record the messages of exceptions, which can quote a customer.
"""

import json
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Any

from opentelemetry import trace
from opentelemetry.trace import Span, SpanKind, StatusCode
from temporalio import activity, client, worker, workflow
from temporalio.contrib.opentelemetry import OpenTelemetryInterceptor, ReplaySafeTracerProvider
from temporalio.plugin import SimplePlugin

from remit.core import signals
from remit.core.data import Json
from remit.errors import InvalidInput
from remit.protocol import activities

_OPERATION = "gen_ai.operation.name"
_AGENT = "gen_ai.agent.name"
_CONVERSATION = "gen_ai.conversation.id"
_PROVIDER = {"gen_ai.provider.name": "openai"}
"""The conventions name the wire format here, whoever serves it."""
_CALLS = (activities.TOOL.name, activities.EFFECT.name, activities.REQUEST.name)


class Tracing(SimplePlugin):
    def __init__(self) -> None:
        # A span must be current before Temporal's interceptor writes a header, and begin after it reads one.
        interceptors: list[client.Interceptor | worker.Interceptor] = [_Client(), OpenTelemetryInterceptor(), _Worker()]
        super().__init__("remit.tracing", interceptors=interceptors, run_context=_observing)

    def configure_worker(self, config: worker.WorkerConfig) -> worker.WorkerConfig:
        if not isinstance(trace.get_tracer_provider(), ReplaySafeTracerProvider):
            raise InvalidInput(
                "The global tracer provider would repeat spans when a workflow replays. "
                "Set one made by temporalio.contrib.opentelemetry.create_tracer_provider()."
            )
        return super().configure_worker(config)


@asynccontextmanager
async def _observing() -> AsyncIterator[None]:
    with signals.observed_by(_record):
        yield


def _record(signal: signals.Signal) -> None:
    if isinstance(signal, signals.Attempted):
        attempt = {"remit.operation.id": signal.operation_id, "remit.attempt.outcome": signal.outcome}
        more: dict[str, str | int] = {"remit.effect": signal.effect, "remit.attempt.number": signal.number}
        trace.get_current_span().add_event("remit.attempt", {**attempt, **more})
        return
    span = trace.get_tracer("remit").start_span(
        f"chat {signal.model}",
        kind=SpanKind.CLIENT,
        attributes={_OPERATION: "chat", "gen_ai.request.model": signal.model, _AGENT: signal.agent, **_PROVIDER},
        start_time=time.time_ns() - int(signal.seconds * 1e9),
    )
    if usage := signal.usage:
        counts = {
            "gen_ai.usage.input_tokens": usage.input_tokens,
            "gen_ai.usage.cache_read.input_tokens": usage.cached_tokens,
            "gen_ai.usage.output_tokens": usage.output_tokens,
            "remit.usage.usd": usage.usd,
            "remit.usage.estimated": usage.estimated,
        }
        span.set_attributes({name: value for name, value in counts.items() if value is not None})
    if signal.error:
        _failed(span, signal.error)
    span.end()


@contextmanager
def _span(name: str, attributes: dict[str, Json], kind: SpanKind = SpanKind.INTERNAL) -> Iterator[Span]:
    given = {key: value for key, value in attributes.items() if value and isinstance(value, str)}
    with trace.get_tracer("remit").start_as_current_span(
        name, kind=kind, attributes=given, record_exception=False, set_status_on_exception=False
    ) as span:
        try:
            yield span
        except Exception as error:
            _failed(span, getattr(error, "type", None) or type(error).__name__)
            raise


def _failed(span: Span, kind: str) -> None:
    span.set_attribute("error.type", kind)
    span.set_status(StatusCode.ERROR)


def _at(value: Json, *path: str) -> Json:
    for step in path:
        value = value.get(step) if isinstance(value, dict) else None
    return value


def _ended(span: Span, status: Json) -> None:
    if isinstance(status, str):
        span.set_attribute("remit.status", status)
        if status == "failed":
            _failed(span, status)


class _Client(client.Interceptor):
    def intercept_client(self, next: client.OutboundInterceptor) -> client.OutboundInterceptor:
        return _Sending(next)


class _Sending(client.OutboundInterceptor):
    async def start_update_with_start_workflow(
        self, input: client.StartWorkflowUpdateWithStartInput
    ) -> client.WorkflowUpdateHandle[Any]:
        start = input.start_workflow_input
        if start.workflow != "Conversation" or not start.task_queue.startswith("remit."):
            return await super().start_update_with_start_workflow(input)
        team, _, conversation = start.id.partition("/")
        attributes = {_OPERATION: "invoke_agent", _AGENT: team, _CONVERSATION: conversation, **_PROVIDER}
        with _span(f"invoke_agent {team}", attributes, SpanKind.CLIENT):
            return await super().start_update_with_start_workflow(input)


class _Worker(worker.Interceptor):
    def intercept_activity(self, next: worker.ActivityInboundInterceptor) -> worker.ActivityInboundInterceptor:
        return _Activities(next)

    def workflow_interceptor_class(
        self, input: worker.WorkflowInterceptorClassInput
    ) -> type[worker.WorkflowInboundInterceptor]:
        return _Workflows


class _Activities(worker.ActivityInboundInterceptor):
    async def execute_activity(self, input: worker.ExecuteActivityInput) -> Any:
        kind, step = activity.info().activity_type, next(iter(input.args), None)
        if kind == activities.DELIVER.name:
            with _span("deliver", {"remit.operation.id": _at(step, "id")}):
                return await super().execute_activity(input)
        if kind not in _CALLS:
            return await super().execute_activity(input)
        name = _at(step, "call", "name") or _at(step, "effect")
        attributes = {
            _OPERATION: "execute_tool",
            "gen_ai.tool.name": name,
            "gen_ai.tool.type": "function",
            "gen_ai.tool.call.id": _at(step, "call", "id") or _at(step, "id"),
            _AGENT: _at(step, "scope", "agent"),
            _CONVERSATION: _at(step, "scope", "conversation_id"),
        }
        with _span(f"execute_tool {name}", attributes) as span:
            result = await super().execute_activity(input)
            if kind != activities.TOOL.name:
                _describe_effect(span, _at(result, "text"))
            if _at(result, "failed"):
                _failed(span, "tool_error")
            return result


def _describe_effect(span: Span, text: str | None) -> None:
    """A large outcome travels by reference, and is then not described."""
    outcome = json.loads(text or "{}")
    named = {"remit.status": "status", "remit.duplicate": "duplicate", "remit.operation.id": "operation_id"}
    span.set_attributes({name: outcome[field] for name, field in named.items() if outcome.get(field) is not None})


class _Workflows(worker.WorkflowInboundInterceptor):
    def init(self, outbound: worker.WorkflowOutboundInterceptor) -> None:
        super().init(_Naming(outbound))

    async def execute_workflow(self, input: worker.ExecuteWorkflowInput) -> Any:
        kind, argument = workflow.info().workflow_type, next(iter(input.args), None)
        scope = _at(argument, "run", "scope") or _at(argument, "scope")
        if kind not in ("Specialist", "Flow") or not scope:
            return await super().execute_workflow(input)
        operation, named = ("invoke_workflow", "gen_ai.workflow.name") if kind == "Flow" else ("invoke_agent", _AGENT)
        name = _at(scope, "agent")
        with _span(
            f"{operation} {name}", _in_workflow(operation, _at(scope, "conversation_id")) | {named: name}
        ) as span:
            ending = await super().execute_workflow(input)
            _ended(span, _at(ending, "report", "status") or _at(ending, "reply", "status"))
            return ending

    async def handle_update_handler(self, input: worker.HandleUpdateInput) -> Any:
        info = workflow.info()
        if (info.workflow_type, input.update) != ("Conversation", "send"):
            return await super().handle_update_handler(input)
        with _span("invoke_agent", _in_workflow("invoke_agent", info.workflow_id.partition("/")[2])) as span:
            reply = await super().handle_update_handler(input)
            _ended(span, _at(reply, "status"))
            return reply


def _in_workflow(operation: str, conversation: Json) -> dict[str, Json]:
    info = workflow.info()
    ids = {"remit.team": info.task_queue.removeprefix("remit."), "temporalWorkflowID": info.workflow_id}
    return {_OPERATION: operation, _CONVERSATION: conversation, **_PROVIDER, **ids}


class _Naming(worker.WorkflowOutboundInterceptor):
    """A conversation learns its orchestrator's name only after its span has begun."""

    def start_activity(self, input: worker.StartActivityInput) -> workflow.ActivityHandle[Any]:
        self._name(input)
        return super().start_activity(input)

    def start_local_activity(self, input: worker.StartLocalActivityInput) -> workflow.ActivityHandle[Any]:
        self._name(input)
        return super().start_local_activity(input)

    @staticmethod
    def _name(input: worker.StartActivityInput | worker.StartLocalActivityInput) -> None:
        if input.activity == activities.MODEL_TURN.name and _at(input.args[0], "orchestrates"):
            span, agent = trace.get_current_span(), _at(input.args[0], "scope", "agent")
            span.update_name(f"invoke_agent {agent}")
            span.set_attribute(_AGENT, agent)
