"""Sends the tracer's spans to an OTLP collector, in batches. Imported only where one is configured."""

import asyncio
import hashlib
import logging
from collections.abc import AsyncIterator
from contextlib import suppress

from aiohttp import web
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import SpanExportResult
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext, SpanKind, Status, StatusCode, TraceFlags

from grantry.gateway.app_keys import POOL, SETTINGS
from grantry.gateway.tracing import DROPPED_SPANS, TRACER, Span
from grantry.store.database import UNAVAILABLE
from grantry.store.subjects import Subject, claim_ended_runs, subject_of

log = logging.getLogger(__name__)

GATHER_SECONDS = 1.0
_BATCH = 512
_EXPORT_SECONDS = 5
_REMEMBERED_SUBJECTS = 20_000
_RESOURCE = Resource.create({"service.name": "grantry"})
_SCOPE = InstrumentationScope("grantry.gateway")


def _context(subject: Subject, key: str | None) -> SpanContext:
    """Every replica works out the same ids, so one run is one trace with nothing to share."""
    trace = hashlib.sha256(f"{subject.id} {subject.opened_at.timestamp()}".encode()).digest()
    span = hashlib.sha256(trace + (key or "").encode()).digest()
    sampled = TraceFlags(TraceFlags.SAMPLED)
    return SpanContext(
        int.from_bytes(trace[:16]), int.from_bytes(span[:8]), is_remote=False, trace_flags=sampled
    )


def _readable(span: Span, subject: Subject) -> ReadableSpan:
    attributes = {name: value for name, value in span.attributes.items() if value is not None} | {
        "gen_ai.operation.name": span.operation,
        "gen_ai.conversation.id": f"{subject.namespace}/{subject.name}",
        "grantry.namespace": subject.namespace,
        f"grantry.{subject.kind}": subject.name,
    }
    return ReadableSpan(
        f"{span.operation} {span.target or subject.name}",
        context=_context(subject, span.key),
        parent=_context(subject, None) if span.key and subject.kind == "run" else None,
        kind=SpanKind.CLIENT if span.operation == "chat" else SpanKind.INTERNAL,
        status=Status(StatusCode.ERROR if "error.type" in attributes else StatusCode.UNSET),
        start_time=int((span.began or subject.opened_at.timestamp()) * 1e9),
        end_time=int(span.ended * 1e9),
        attributes=attributes,
        resource=_RESOURCE,
        instrumentation_scope=_SCOPE,
    )


async def exporting(app: web.Application) -> AsyncIterator[None]:
    """A cleanup context. Spans that cannot be delivered are counted and dropped."""
    waiting, stop = app[TRACER].spans, asyncio.Event()
    endpoint = app[SETTINGS].tracing.endpoint.rstrip("/").removesuffix("/v1/traces")
    exporter = OTLPSpanExporter(f"{endpoint}/v1/traces", timeout=_EXPORT_SECONDS)
    subjects: dict[int, Subject] = {}

    async def send(batch: list[Span]) -> bool:
        if len(subjects) >= _REMEMBERED_SUBJECTS:
            subjects.clear()
        for purse_id in {span.purse_id for span in batch} - subjects.keys():
            subjects[purse_id] = await subject_of(app[POOL], purse_id)
        spans = (_readable(span, subjects[span.purse_id]) for span in batch)
        return await asyncio.to_thread(lambda: exporter.export(list(spans))) == SpanExportResult.SUCCESS

    async def look_for_ended_runs() -> None:
        """Only the controller sees every run end, and it has no exporter."""
        while True:
            await asyncio.sleep(GATHER_SECONDS)
            try:
                for run in await claim_ended_runs(app[POOL], _BATCH):
                    app[TRACER].run_ended(run)
            except Exception as error:
                log.debug("could not look for ended runs: %r", error)

    async def keep_sending() -> None:
        while not (stop.is_set() and waiting.empty()):
            if waiting.qsize() < _BATCH:
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), GATHER_SECONDS)
            batch, sent = [waiting.get_nowait() for _ in range(min(_BATCH, waiting.qsize()))], False
            try:
                sent = not batch or await send(batch)
            except Exception as error:
                log.warning("spans were lost: %r", error, exc_info=not isinstance(error, UNAVAILABLE))
            if not sent:
                DROPPED_SPANS.inc(len(batch))

    looking, sending = asyncio.create_task(look_for_ended_runs()), asyncio.create_task(keep_sending())
    yield
    looking.cancel()
    stop.set()
    with suppress(TimeoutError):
        await asyncio.wait_for(sending, _EXPORT_SECONDS)
    exporter.shutdown()  # type: ignore[no-untyped-call]
