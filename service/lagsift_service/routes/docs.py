"""Swagger UI, from this server's own files. Links are relative, so they hold behind any proxy."""

from importlib.resources import files

from fastapi import APIRouter, HTTPException
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse, RedirectResponse

router = APIRouter(include_in_schema=False)

_SCRIPT, _STYLE, _ICON = _FILES = "swagger-ui-bundle.js", "swagger-ui.css", "favicon-32x32.png"


@router.get("/")
async def root() -> RedirectResponse:
    return RedirectResponse("docs")


@router.get("/docs")
async def docs() -> HTMLResponse:
    return get_swagger_ui_html(
        openapi_url="openapi.json",
        title="lagsift",
        swagger_js_url=f"swagger/{_SCRIPT}",
        swagger_css_url=f"swagger/{_STYLE}",
        swagger_favicon_url=f"swagger/{_ICON}",
        # The validator is another server.
        swagger_ui_parameters={"tryItOutEnabled": True, "validatorUrl": None},
    )


@router.get("/swagger/{name}")
async def swagger_file(name: str) -> FileResponse:
    if name not in _FILES:
        raise HTTPException(404)
    return FileResponse(str(files("fastapi_swagger.resources") / name))
