"""Health checks and metrics. They need no key."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from lagsift.client.schema import Health
from lagsift.errors import APIError
from lagsift_service.context import TheService
from lagsift_service.metrics import exposition
from lagsift_service.problems import documented

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def alive() -> Health:
    """This process answers."""
    return Health()


@router.get("/readyz", responses=documented(503))
async def ready(service: TheService) -> Health:
    """Redis answers, and a warm worker is alive."""
    if not (await service.store.stats())["workers"]:
        raise APIError("unavailable", "No worker is ready. Wait for one, or run `lagsift worker`.")
    return Health()


@router.get("/metrics", response_class=PlainTextResponse, responses=documented(503))
async def metrics(service: TheService) -> Response:
    """Totals over all callers, for Prometheus."""
    return Response(exposition(await service.store.stats()), media_type=CONTENT_TYPE_LATEST)
