"""The FastAPI app."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing, suppress

from fastapi import FastAPI
from redis import RedisError

import lagsift
from lagsift_service import problems
from lagsift_service.access import LocalOnly
from lagsift_service.browser import NotEmbeddable
from lagsift_service.context import Service
from lagsift_service.metrics import Timed
from lagsift_service.openapi import DocumentedApp
from lagsift_service.routes import health, jobs, pages, series
from lagsift_store.settings import Settings

_DESCRIPTION = """Which past values of a time series matter, and what comes next.

Store a file with `POST /v1/series`, submit a job on its `id` with `POST /v1/jobs`, and follow the
job's `links`. Or use [the page](./), which does all three.
"""


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Service]]:
        service = Service(settings)
        with closing(service.dispatcher):
            async with aclosing(service.store.redis), asyncio.TaskGroup() as group:
                tasks = [
                    group.create_task(service.waiting.listen_for_ever()),
                    group.create_task(service.dispatcher.reap_for_ever()),
                    group.create_task(service.store.disk.erase_for_ever()),
                ]
                yield {"service": service}
                for task in tasks:
                    task.cancel()
                # What is not erased by now will be at the next start.
                with suppress(RedisError, TimeoutError):
                    await asyncio.wait_for(service.store.disk.erase(), 5)

    app = DocumentedApp(
        title="lagsift",
        version=lagsift.__version__,
        description=_DESCRIPTION,
        lifespan=lifespan,
        docs_url=None,
        redoc_url=None,
        swagger_ui_oauth2_redirect_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    for router in series.router, jobs.router:
        app.include_router(router, prefix="/v1", responses=problems.documented(401, 403, 422, 503))
    app.include_router(health.router)
    app.include_router(pages.router)
    problems.install(app)
    app.add_middleware(Timed)
    if not settings.keys:
        app.add_middleware(LocalOnly)
    app.add_middleware(NotEmbeddable)
    return app


if __name__ == "__main__":
    print(json.dumps(create_app(Settings()).openapi(), indent=2))
