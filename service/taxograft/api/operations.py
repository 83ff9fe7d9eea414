"""Probes and metrics. They run on the event loop and take no lock, so they answer under any load."""

from fastapi import Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from taxograft.api.batching import require_models
from taxograft.api.routing import TheEngine, new_router, reply

router = new_router("operations")


@router.get("/healthz")
async def health() -> Response:
    """The process is alive."""
    return reply({"status": "ok"})


@router.get("/readyz")
async def readiness(engine: TheEngine) -> Response:
    """There is a taxonomy, and its models are loaded."""
    require_models(engine.workspace)
    return reply({"status": "ready"})


@router.get("/metrics", response_class=PlainTextResponse)
async def metrics() -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)
