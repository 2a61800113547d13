"""What browsers need: limits on what a page may do, and errors as pages."""

from http import HTTPStatus
from pathlib import Path
from urllib.parse import quote

from fastapi import Request, Response
from fastapi.responses import HTMLResponse
from jinja2 import Template
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from lagsift.client.schema import JobInfo, Problem

STATIC = Path(__file__).parent / "static"

_OWN_FILES = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
PAGE_POLICY = f"{_OWN_FILES}; require-trusted-types-for 'script'"
"""No inline code, no other server, no string parsed as markup, and no framing by another site."""
DOCS_POLICY = f"{_OWN_FILES}; img-src 'self' data:"

_ON_EVERY_ANSWER = [
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_PROBLEM_PAGE = Template((STATIC / "problem.html").read_text("utf-8"), autoescape=True)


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


def problem_page(request: Request, problem: Problem, job: JobInfo | None = None) -> Response:
    """`job` is the one that has no result. While it is unfinished, the page shows its progress."""
    home = "../" * (request.scope["raw_path"].count(b"/") - 1) or "./"
    heading, detail, place = HTTPStatus(problem.status).phrase, problem.detail, ""
    progress, headers = None, {"Content-Security-Policy": PAGE_POLICY}
    id = request.path_params.get("id", "")
    if job or (problem.status == 401 and id.startswith("job_")):
        heading, place = "There is no result", f"#job={quote(id, safe='')}"
    if problem.status == 401:
        # A link cannot carry the key. The page has it, or asks for it.
        heading, detail = "This server needs a key", "Give it once, on the start page."
        headers |= {"Refresh": f"0; url={home}{place}"} if place else {}
    elif job and not job.ended:
        heading = "Waiting for a worker" if job.status == "queued" else "Working"
        progress, detail = job.progress, f"{job.progress:.0%} is done. The answer will appear here."
        headers["Refresh"] = "1"
    page = _PROBLEM_PAGE.render(
        home=home, heading=heading, detail=detail, progress=progress, place=place
    )
    return HTMLResponse(page, problem.status, headers)
