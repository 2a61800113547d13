"""What browsers need: limits on what a page may do, and errors and progress as pages."""

from pathlib import Path
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Template
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lagsift.client.schema import JobInfo
from lagsift.errors import APIError

STATIC = Path(__file__).parent / "static"

_OWN_FILES = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
PAGE_POLICY = f"{_OWN_FILES}; require-trusted-types-for 'script'"
"""No inline code, no other server, no string parsed as markup, and no framing by another site."""
DOCS_POLICY = f"{_OWN_FILES}; img-src 'self' data:"

_ON_EVERY_ANSWER = [
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_HEADINGS = {
    403: "This server is private",
    404: "There is nothing here",
    409: "There is no result",
    500: "Something went wrong",
    503: "The server cannot answer now",
}
_NOTICE = Template(Path(__file__).with_name("notice.html").read_text("utf-8"), autoescape=True)


class NotEmbeddable:
    """Middleware. Another site cannot load an answer as a script, a style or an image."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_ON_EVERY_ANSWER]
            await send(message)

        await self._app(scope, receive, marked)


def wants_page(request: Request) -> bool:
    return request.method == "GET" and request.headers.get("accept", "").startswith("text/html")


def progress_page(request: Request, job: JobInfo) -> Response:
    """It reloads itself, and so turns into what was asked for when the job ends."""
    heading = "Waiting for a worker" if job.status == "queued" else "Working"
    detail = f"{job.progress:.0%} is done. The answer will appear here."
    page = _notice(request, 409, heading, detail, job.progress)
    page.headers["Refresh"] = "1"
    return page


def error_page(request: Request, error: APIError) -> Response:
    if error.status != 401:
        heading = _HEADINGS.get(error.status, "That cannot be done")
        return _notice(request, error.status, heading, error.detail)
    page = _notice(request, 401, "This server needs a key", "Give it once, on the start page.")
    if job := _job_fragment(request):
        # A link cannot carry the key. The start page has it, or asks for it.
        page.headers["Refresh"] = f"0; url={_home(request)}{job}"
    return page


def _notice(
    request: Request, status: int, heading: str, detail: str, progress: float | None = None
) -> Response:
    job = "" if status in (403, 404) else _job_fragment(request)
    page = _NOTICE.render(
        home=_home(request), job=job, heading=heading, detail=detail, progress=progress
    )
    return HTMLResponse(page, status, {"Content-Security-Policy": PAGE_POLICY})


def _home(request: Request) -> str:
    """The start page's address. It is relative, so that it holds behind a proxy."""
    path: bytes = request.scope["raw_path"]
    return "../" * (path.count(b"/") - 1) or "./"


def _job_fragment(request: Request) -> str:
    """What makes the start page open the job that this request is about, if there is one."""
    id = request.path_params.get("id", "")
    return f"#job={quote(id, safe='')}" if id.startswith("job_") else ""
