"""An OpenTelemetry span for each model call, in the GenAI conventions, with no prompt or answer in it."""

import os
from urllib.parse import urlsplit

from research_fn.errors import needs_extra
from research_fn.llm.endpoints import Endpoint
from research_fn.records.model import Model, Reply

_PROVIDERS = {"": "openai", "azure": "azure.ai.openai"}


class Tracing:
    """Exports over OTLP/HTTP to wherever the standard OTEL_EXPORTER_OTLP_* variables point."""

    def __init__(self) -> None:
        with needs_extra("otel", "RESEARCH_TRACING"):
            from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
            from opentelemetry.sdk.resources import Resource
            from opentelemetry.sdk.trace import TracerProvider
            from opentelemetry.sdk.trace.export import BatchSpanProcessor
        service = os.environ.get("OTEL_SERVICE_NAME", "research-fn")
        self._provider = TracerProvider(resource=Resource.create({"service.name": service}))
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("research_fn.llm")

    def record(self, endpoint: Endpoint, model: Model, reply: Reply, started_ns: int) -> None:
        from opentelemetry.trace import SpanKind, StatusCode

        span = self._tracer.start_span(f"chat {model.name}", kind=SpanKind.CLIENT, start_time=started_ns)
        span.set_attributes(
            {
                "gen_ai.operation.name": "chat",
                "gen_ai.provider.name": _PROVIDERS.get(endpoint.vendor, endpoint.vendor),
                "gen_ai.request.model": model.name,
                "gen_ai.usage.input_tokens": reply.usage.input_tokens,
                "gen_ai.usage.output_tokens": reply.usage.output_tokens,
                "gen_ai.usage.cache_read.input_tokens": reply.usage.cached_tokens,
                "server.address": urlsplit(endpoint.url).hostname or "",
            }
        )
        if reply.usage.cost_usd is not None:
            span.set_attribute("research_fn.cost_usd", reply.usage.cost_usd)
        if reply.outcome == "answered":
            finish = "length" if reply.truncated else "tool_calls" if reply.tool_calls else "stop"
            span.set_attribute("gen_ai.response.finish_reasons", [finish])
        else:
            span.set_attribute("error.type", reply.outcome)
            span.set_status(StatusCode.ERROR, reply.problem)
        span.end()

    def close(self) -> None:
        self._provider.shutdown()
