"""Jobs: submit, poll, fetch the result or its report, cancel, delete, list."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.responses import HTMLResponse

from lagsift.analyses.registry import RESULTS, AnyResult
from lagsift.client.schema import JobInfo, JobPage
from lagsift.errors import Refused
from lagsift.show.page import POLICY
from lagsift_service.context import Caller, IdempotencyHeader, TheService, Wait
from lagsift_service.intake import accept_job
from lagsift_service.limits import in_process
from lagsift_service.openapi import JOB_BODY
from lagsift_service.problems import documented, no_result
from lagsift_service.results import SMALL_RESULT, as_csv, as_html, as_json

router = APIRouter(prefix="/jobs", tags=["jobs"])


@router.post("", status_code=202, responses=documented(404, 408, 413, 429), openapi_extra=JOB_BODY)
async def submit_job(
    service: TheService,
    account: Caller,
    wait: Wait,
    request: Request,
    response: Response,
    idempotency_key: IdempotencyHeader = None,
) -> JobInfo:
    """Check the spec against the series, and queue the job. `Location` is where to poll."""
    async with service.body(request, account) as body:
        job = await accept_job(service, account, body, idempotency_key)
    del body  # It no longer counts against the budget, so the wait must not hold it.
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return await service.waiting.until_ended(account, job.id, wait) if wait else job


@router.get("")
async def list_jobs(
    account: Caller,
    cursor: Annotated[str | None, Query(pattern="^[0-9]{1,15}$")] = None,
    limit: Annotated[int, Query(ge=1, le=500)] = 50,
) -> JobPage:
    return await account.jobs(cursor, limit)


@router.get("/{id}", responses=documented(404))
async def get_job(service: TheService, account: Caller, id: str, wait: Wait) -> JobInfo:
    return await service.waiting.until_ended(account, id, wait)


@router.get(
    "/{id}/result",
    response_model=AnyResult,
    responses={200: {"content": {"text/csv": {"schema": {"type": "string"}}}}}
    | documented(404, 409),
)
async def get_result(
    service: TheService,
    account: Caller,
    id: str,
    wait: Wait,
    request: Request,
    table: Annotated[
        str | None, Query(description="A table to get as CSV. An empty name gives the main one.")
    ] = None,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
    accept_encoding: Annotated[str, Header(include_in_schema=False)] = "",
) -> Response:
    """The whole result as JSON or, with `table` or `Accept: text/csv`, one of its tables."""
    job = await service.waiting.until_ended(account, id, wait)
    if job.status != "succeeded":
        return no_result(request, job)
    if table and table not in (tables := list(RESULTS[job.kind].table_columns())):
        raise Refused("unknown_table", f"There is no table {table[:80]!r}. Choose from {tables}.")
    # A result is loaded only in its turn, since many at once would fill Redis's buffers.
    if table is None and "text/csv" not in accept.lower():
        async with service.downloads.slot(account.owner):
            return as_json(await account.result(id), accept_encoding)
    async with service.rendering.slot(account.owner):
        stored = await account.result(id)
        run = to_thread.run_sync if len(stored) < SMALL_RESULT else in_process
        text = await run(as_csv, job.kind, stored, table or None)
    saved_as = f'attachment; filename="{job.kind}-{table or "result"}.csv"'
    headers = {"Vary": "Accept", "Content-Disposition": saved_as}
    return Response(text, headers=headers, media_type="text/csv")


@router.get("/{id}/report", response_class=HTMLResponse, responses=documented(404, 409))
async def get_report(
    service: TheService, account: Caller, id: str, wait: Wait, request: Request
) -> Response:
    """One self-contained page. Until there is a result, a browser is shown the progress."""
    job = await service.waiting.until_ended(account, id, wait)
    if job.status != "succeeded":
        return no_result(request, job)
    # In another process: drawing holds the GIL, and matplotlib's settings are global.
    async with service.rendering.slot(account.owner):
        page = await in_process(as_html, job.kind, await account.result(id))
    return HTMLResponse(page, headers={"Content-Security-Policy": POLICY})


@router.post("/{id}/cancel", responses=documented(404))
async def cancel_job(account: Caller, id: str) -> JobInfo:
    """A job that has ended stays as it is."""
    return await account.cancel(id)


@router.delete("/{id}", status_code=204, responses=documented(404))
async def delete_job(account: Caller, id: str) -> None:
    """Stop the job, and erase it with its result."""
    await account.delete_job(id)
