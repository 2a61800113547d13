"""Health checks. They need no key."""

from fastapi import APIRouter

from lagsift.schemas.jobs import Health
from lagsift_core.errors import Refusal
from lagsift_service.context import TheService
from lagsift_service.problems import documented

router = APIRouter(tags=["health"])


@router.get("/healthz")
async def alive() -> Health:
    """This process answers."""
    return Health()


@router.get("/readyz", responses=documented(503))
async def ready(service: TheService) -> Health:
    """Redis answers, and a warm worker is alive."""
    if not await service.store.count_workers():
        raise Refusal("unavailable", "No worker is ready. Wait for one, or run `lagsift worker`.")
    return Health()
