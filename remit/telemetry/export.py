"""The process's tracer provider, set up from the standard OTEL_ variables."""

import asyncio
import importlib
import os
import sys
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager

from opentelemetry import trace
from opentelemetry.sdk.resources import SERVICE_NAME, Resource
from opentelemetry.sdk.trace.export import BatchSpanProcessor, ConsoleSpanExporter, SpanExporter
from temporalio.contrib.opentelemetry import ReplaySafeTracerProvider, create_tracer_provider

from remit.errors import InvalidInput

_PROTOCOLS = {"http/protobuf": "http", "grpc": "grpc"}


@asynccontextmanager
async def exporting(env: Mapping[str, str]) -> AsyncIterator[None]:
    """A provider that the application has already set is kept, with its exporters."""
    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        trace.set_tracer_provider(_provider(env))
    try:
        yield
    finally:
        if isinstance(provider := trace.get_tracer_provider(), ReplaySafeTracerProvider):
            await asyncio.to_thread(provider.force_flush, 5_000)


def _provider(env: Mapping[str, str]) -> ReplaySafeTracerProvider:
    # The SDK reads only the process's environment, and these may have come from a .env file.
    os.environ.update({name: value for name, value in env.items() if name.startswith("OTEL_")})
    names = (env.get("OTEL_TRACES_EXPORTER") or "otlp").lower().split(",")
    try:
        processors = [BatchSpanProcessor(_exporter(name.strip(), env)) for name in names]
        resource = Resource.create()
        if str(resource.attributes[SERVICE_NAME]).startswith("unknown_service"):
            resource = resource.merge(Resource({SERVICE_NAME: "remit"}))
        provider = create_tracer_provider(resource=resource)
    except InvalidInput:
        raise
    except ValueError as error:
        raise InvalidInput(f"OpenTelemetry's settings cannot be read ({error}). Check the OTEL_ variables.") from None
    for processor in processors:
        provider.add_span_processor(processor)
    return provider


def _exporter(name: str, env: Mapping[str, str]) -> SpanExporter:
    if name == "console":
        return ConsoleSpanExporter(out=sys.stderr)
    if name != "otlp":
        raise InvalidInput(f"OTEL_TRACES_EXPORTER names {name!r}. Set it to otlp, console or none.")
    given = env.get("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") or env.get("OTEL_EXPORTER_OTLP_PROTOCOL") or "http/protobuf"
    if (transport := _PROTOCOLS.get(given.strip().lower())) is None:
        raise InvalidInput(f"The OTLP protocol is {given!r}. Set OTEL_EXPORTER_OTLP_PROTOCOL to http/protobuf or grpc.")
    for variable in ("OTEL_EXPORTER_OTLP_ENDPOINT", "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"):
        if transport == "http" and not (env.get(variable) or "http://").lower().startswith(("http://", "https://")):
            raise InvalidInput(f"{variable} is not a URL. Begin it with http:// or https://.")
    try:
        module = importlib.import_module(f"opentelemetry.exporter.otlp.proto.{transport}.trace_exporter")
    except ImportError:
        raise InvalidInput(
            f"Traces cannot be sent by {given}. Install opentelemetry-exporter-otlp-proto-{transport}."
        ) from None
    exporter: SpanExporter = module.OTLPSpanExporter()
    return exporter
