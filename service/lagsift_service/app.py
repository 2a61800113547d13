"""The FastAPI app."""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing

from fastapi import FastAPI
from fastapi_swagger import patch_fastapi

import lagsift
from lagsift_service import problems
from lagsift_service.access import LocalOnly
from lagsift_service.context import Service
from lagsift_service.dispatch import Dispatcher
from lagsift_service.metrics import Timed
from lagsift_service.openapi import DocumentedApp
from lagsift_service.routes import health, jobs, series
from lagsift_service.waiting import Waiting
from lagsift_store.api_store import ApiStore
from lagsift_store.settings import Settings

_DESCRIPTION = """Which past values of a time series matter.

Store a series, submit a job on it, and fetch the result. To try it in two calls, run an example of
`POST /v1/jobs`, then give its `id` to `GET /v1/jobs/{id}/result`.
"""


def create_app(settings: Settings) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[dict[str, Service]]:
        store = ApiStore(settings)
        waiting = Waiting(store)
        with closing(Dispatcher(store, settings)) as dispatcher:
            async with aclosing(store.redis), asyncio.TaskGroup() as group:
                loops = waiting.listen_for_ever(), dispatcher.reap_for_ever()
                tasks = [group.create_task(loop) for loop in loops]
                yield {"service": Service(settings, store, dispatcher, waiting)}
                for task in tasks:
                    task.cancel()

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
    problems.install(app)
    app.add_middleware(Timed)
    if not settings.keys:
        app.add_middleware(LocalOnly)
    # Swagger UI from this server's own files, and without its call to an online validator.
    patch_fastapi(app, swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None})
    return app


if __name__ == "__main__":
    print(json.dumps(create_app(Settings()).openapi(), indent=2))
