"""Traces of real conversations, in OpenTelemetry's in-memory exporter."""

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from temporalio.client import Client
from temporalio.contrib.opentelemetry import create_tracer_provider
from temporalio.worker import Replayer, Worker

import remit
from remit import Agent, Plugin, Team, effect, flow, telemetry, tool
from remit.errors import InvalidInput
from remit.testing import call, eventually, fail, report

PRIVATE = "card-4242"


@tool
async def look(order: str) -> str:
    raise RuntimeError(PRIVATE)


@effect(key="refund:{order}")
async def refund(order: str) -> str:
    with trace.get_tracer("gateway").start_as_current_span("POST /refunds"):
        return PRIVATE


billing = Agent(name="billing", does="a", does_not="b", tools=[look, refund])


@flow(uses=[billing])
async def review(run, input: str) -> str:
    return (await run.agent(billing, input)).summary


TRIAGE = Agent(name="triage", does="a", does_not="b")
TEAM = Team(name="shop", orchestrator=TRIAGE, specialists=[billing], flows=[review])


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), create_tracer_provider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    # set_tracer_provider works once in a process, and cannot be undone.
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)
    return exporter.get_finished_spans


@pytest.fixture
def own_worker(stack, monkeypatch):
    for name, value in (stack.env | {"REMIT_SHUTDOWN_SECONDS": "0", "REMIT_LOG_LEVEL": "error"}).items():
        monkeypatch.setenv(name, value)


def paths(spans):
    by_id = {span.context.span_id: span for span in spans}

    def path(span):
        return f"{path(by_id[span.parent.span_id])} > {span.name}" if span.parent else span.name

    return sorted(map(path, spans))


@pytest.mark.parametrize("cached", [1_000, 0], ids=["cached", "replayed-at-every-step"])
async def test_one_trace_runs_from_the_send_to_the_effect_and_holds_no_content(stack, own_worker, spans, cached):
    stack.model.script = {
        "triage": [call("billing", task=PRIVATE), PRIVATE],
        "billing": [
            fail(500, PRIVATE, retry_after=0.01),
            [call("look", order=PRIVATE), call("refund", order=PRIVATE)],
            report(PRIVATE),
        ],
    }
    address, namespace = stack.env["TEMPORAL_ADDRESS"], stack.env["TEMPORAL_NAMESPACE"]
    temporal = await Client.connect(address, namespace=namespace, plugins=[telemetry.tracing()])
    worker = Worker(temporal, task_queue=TEAM.task_queue, plugins=[Plugin(TEAM)], max_cached_workflows=cached)
    async with worker, remit.connect(temporal=temporal) as client:
        await client.send("shop", "c-1", PRIVATE)
        history = await temporal.get_workflow_handle("shop/c-1").fetch_history()
    await Replayer(workflows=[], plugins=[Plugin(TEAM), telemetry.tracing()]).replay_workflow(history)

    triage = "invoke_agent shop > invoke_agent triage"
    below = f"{triage} > invoke_agent billing"
    assert paths(spans()) == [
        *("invoke_agent shop", triage, *[f"{triage} > chat scripted"] * 2, below, *[f"{below} > chat scripted"] * 3),
        *(f"{below} > execute_tool {name}" for name in ("look", "refund", "refund > POST /refunds")),
    ]
    assert len({span.context.trace_id for span in spans()}) == 1
    assert not any(PRIVATE in span.to_json() for span in spans())
    named = {span.name: span for span in spans()}
    assert sum(s.attributes.get("gen_ai.usage.input_tokens", 0) for s in spans()) == stack.model.usage.input_tokens
    assert named["chat scripted"].attributes["gen_ai.request.model"] == "scripted"
    assert named["invoke_agent billing"].attributes["gen_ai.conversation.id"] == "c-1"
    assert named["execute_tool refund"].attributes["remit.status"] == "succeeded"
    assert [event.attributes["remit.attempt.outcome"] for event in named["execute_tool refund"].events] == ["succeeded"]
    assert sorted(span.name for span in spans() if not span.status.is_ok) == ["chat scripted", "execute_tool look"]


async def test_a_flow_is_traced_when_only_the_worker_has_the_plugin(stack, own_worker, spans):
    stack.model.script = {"billing": [report("Fine.")]}
    async with Worker(stack.temporal, task_queue=TEAM.task_queue, plugins=[Plugin(TEAM), telemetry.tracing()]):
        await stack.client.run("shop", "review", "A text", id="r")
        await eventually(lambda: len(spans()) == 3)
    assert paths(spans())[-1] == "invoke_workflow review > invoke_agent billing > chat scripted"


async def test_a_provider_that_is_not_replay_safe_is_refused(stack, own_worker, monkeypatch):
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", TracerProvider(shutdown_on_exit=False))
    with pytest.raises(InvalidInput, match="create_tracer_provider"):
        Worker(stack.temporal, task_queue=TEAM.task_queue, plugins=[Plugin(TEAM), telemetry.tracing()])
