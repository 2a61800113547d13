"""Jobs: submit, poll, fetch the result or its report, cancel, delete, list."""

import hashlib
import logging
from typing import Annotated

from fastapi import APIRouter, Header, Query, Response
from fastapi.responses import HTMLResponse

from lagsift.analyses.registry import RESULTS, AnyResult
from lagsift.client.schema import JobInfo, JobPage
from lagsift.errors import Refused
from lagsift.show.page import POLICY
from lagsift_service.context import Body, Caller, Service, TheService, Wait
from lagsift_service.intake import offload, parse_job, plan_job
from lagsift_service.openapi import JOB_BODY
from lagsift_service.problems import documented
from lagsift_service.reports import render
from lagsift_service.tables import as_csv
from lagsift_store.api_store import Account, IdempotencyKey

log = logging.getLogger(__name__)

router = APIRouter(prefix="/jobs", tags=["jobs"])

KeyHeader = Annotated[
    str | None,
    Header(max_length=255, description="Repeating a request with its key gives the same job."),
]


@router.post("", status_code=202, responses=documented(404, 413, 429), openapi_extra=JOB_BODY)
async def submit_job(
    service: TheService,
    account: Caller,
    body: Body,
    wait: Wait,
    response: Response,
    idempotency_key: KeyHeader = None,
) -> JobInfo:
    """Check the spec against the series, and queue the job. `Location` is where to poll."""
    idempotency = (
        IdempotencyKey(idempotency_key, hashlib.sha256(body).hexdigest())
        if idempotency_key
        else None
    )
    job = (idempotency and await account.repeated(idempotency)) or await _accept(
        service, account, body, idempotency
    )
    response.headers["Location"] = f"/v1/jobs/{job.id}"
    return await service.waiting.until_ended(account, job.id, wait) if wait else job


async def _accept(
    service: Service, account: Account, body: bytes, idempotency: IdempotencyKey | None
) -> JobInfo:
    spec, series = await offload(parse_job, body)
    plan = await plan_job(spec, series, account, service.settings.max_work, service.large_plans)
    job = await account.submit(spec, plan, series, idempotency)
    await service.dispatcher.publish(account.ref(job.id))
    log.info(
        "Accepted a job.", extra={"job": job.id, "kind": job.kind, "work": round(plan.work, 3)}
    )
    return job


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
    responses={200: {"content": {"text/csv": {}}}} | documented(404, 409),
)
async def get_result(
    service: TheService,
    account: Caller,
    id: str,
    wait: Wait,
    table: Annotated[str | None, Query(description="For CSV. By default, the main table.")] = None,
    accept: Annotated[str, Header(include_in_schema=False)] = "",
) -> Response:
    """The whole result as JSON or, with `Accept: text/csv`, one of its tables."""
    job = _succeeded(await service.waiting.until_ended(account, id, wait))
    if table is not None and table not in (tables := list(RESULTS[job.kind].table_columns())):
        raise Refused("unknown_table", f"There is no table {table[:80]!r}. Choose from {tables}.")
    stored, vary = await account.result(id), {"Vary": "Accept"}
    if "text/csv" not in accept.lower():
        return Response(stored, headers=vary, media_type="application/json")
    result = RESULTS[job.kind].model_validate_json(stored)
    return Response(as_csv(*result.table(table)), headers=vary, media_type="text/csv")


@router.get("/{id}/report", response_class=HTMLResponse, responses=documented(404, 409))
async def get_report(service: TheService, account: Caller, id: str, wait: Wait) -> HTMLResponse:
    """One self-contained page: the answer in words, then figures, notes and settings."""
    job = _succeeded(await service.waiting.until_ended(account, id, wait))
    page = await render(job.kind, await account.result(id), service.reports)
    return HTMLResponse(page, headers={"Content-Security-Policy": POLICY})


def _succeeded(job: JobInfo) -> JobInfo:
    if job.status == "succeeded":
        return job
    why = f"The job is {job.status}. Ask again later, or wait by sending `Prefer: wait=30`."
    if job.error:
        why = f"The job failed. {job.error.detail}"
    elif job.ended:
        why = "The job was canceled. Submit it again."
    raise Refused("no_result", why)


@router.post("/{id}/cancel", responses=documented(404))
async def cancel_job(account: Caller, id: str) -> JobInfo:
    """A job that has ended stays as it is."""
    return await account.cancel(id)


@router.delete("/{id}", status_code=204, responses=documented(404))
async def delete_job(account: Caller, id: str) -> None:
    """Stop the job, and erase it with its result."""
    await account.delete_job(id)
