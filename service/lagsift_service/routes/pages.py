"""What a browser opens: the page, and Swagger UI. Both use only this server's own files.

Their links are relative, so they hold behind any proxy.
"""

from functools import cache
from importlib.resources import files
from pathlib import Path

from fastapi import APIRouter, HTTPException, Response
from fastapi.responses import FileResponse, HTMLResponse

from lagsift.show.page import POLICY as REPORT_POLICY
from lagsift.systems import example_table
from lagsift_service.browser import DOCS_POLICY, PAGE_POLICY, STATIC

router = APIRouter(include_in_schema=False)

_ASSETS = {path.name: path for path in STATIC.iterdir() if path.suffix in (".js", ".css", ".svg")}
_SWAGGER = {
    name: Path(str(files("fastapi_swagger.resources") / name))
    for name in ("swagger-ui-bundle.js", "swagger-ui.css")
}
_example = cache(example_table)


@router.get("/")
async def page() -> Response:
    return _file(STATIC / "index.html", PAGE_POLICY)


@router.get("/frame")
async def frame() -> Response:
    """An empty document, into which the page puts a report."""
    policy = f"{REPORT_POLICY}; frame-ancestors 'self'"
    return HTMLResponse("<!doctype html>", headers={"Content-Security-Policy": policy})


@router.get("/example.csv")
def example() -> Response:
    return Response(_example(), media_type="text/csv")


@router.get("/static/{name}")
async def asset(name: str) -> Response:
    return _file(_ASSETS.get(name), PAGE_POLICY)


@router.get("/docs")
async def docs() -> Response:
    return _file(STATIC / "docs.html", DOCS_POLICY)


@router.get("/swagger/{name}")
async def swagger_file(name: str) -> Response:
    return _file(_SWAGGER.get(name), DOCS_POLICY)


def _file(path: Path | None, policy: str) -> Response:
    if path is None:
        raise HTTPException(404)
    # A browser must not mix the modules of two releases.
    headers = {"Content-Security-Policy": policy, "Cache-Control": "no-cache"}
    return FileResponse(path, headers=headers)
