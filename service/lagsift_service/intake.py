"""Accepting a series or a job, without holding up other requests."""

import asyncio
import hashlib
import logging
from collections.abc import Callable
from datetime import datetime
from typing import TypeVar, TypeVarTuple

from anyio import BrokenWorkerProcess, to_thread
from pydantic import ValidationError

from lagsift.analyses.planning import make_plan
from lagsift.analyses.schema import BaseSpec
from lagsift.client.schema import JobInfo, JobRequest
from lagsift.errors import Refused
from lagsift.reading.read import inline_series, read_series
from lagsift.series.schema import ReadOptions, SeriesInfo
from lagsift.series.series import Series
from lagsift_service.context import Service
from lagsift_service.limits import in_process
from lagsift_service.problems import invalid
from lagsift_store.account import Account, IdempotencyKey
from lagsift_store.records import PIECE_BYTES

log = logging.getLogger(__name__)

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_LARGE_BODY = 2**21
_COMPRESSED = (b"PAR1", b"PK", b"\x1f\x8b")


async def accept_series(
    service: Service, account: Account, body: bytes, options: ReadOptions, key: str | None
) -> tuple[str, bytes]:
    """The id, and the description as JSON."""
    idempotency = await _idempotency(key, body, options.model_dump_json(exclude_none=True))
    if idempotency and (earlier := await account.uploaded(idempotency)):
        return earlier
    id, expires_at = account.new_series()
    info, data = await _offload(service, account, _parse_series, body, options, id, expires_at)
    return await account.put_series(id, info, data, idempotency)


async def accept_job(service: Service, account: Account, body: bytes, key: str | None) -> JobInfo:
    idempotency = await _idempotency(key, body)
    if idempotency and (earlier := await account.submitted(idempotency)):
        return earlier
    spec, series = await _offload(service, account, _parse_job, body)
    most_work = service.settings.max_work
    plan = await on_series(service, account, series, lambda own: make_plan(spec, own, most_work))
    job = await account.submit(spec, plan, series, idempotency)
    await service.dispatcher.wake_worker()
    fields = {"job": job.id, "kind": job.kind, "work": round(plan.work, 3)}
    log.info("Accepted a job.", extra=fields)
    return job


async def _idempotency(key: str | None, body: bytes, query: str = "") -> IdempotencyKey | None:
    if not key:
        return None
    large = len(body) > _LARGE_BODY
    digest = await asyncio.to_thread(hashlib.sha256, body) if large else hashlib.sha256(body)
    digest.update(query.encode())
    return IdempotencyKey(key, digest.hexdigest())


async def _offload(
    service: Service,
    account: Account,
    parse: Callable[[bytes, *Arguments], T],
    body: bytes,
    *arguments: *Arguments,
) -> T:
    """Parsing holds the GIL, so a large body goes to another process.

    So does a compressed one, which may expand, or crash a native parser.
    """
    large = len(body) > _LARGE_BODY or body.startswith(_COMPRESSED)
    try:
        async with (service.large_reads if large else service.small_work).slot(account.owner):
            return await (in_process if large else to_thread.run_sync)(parse, body, *arguments)
    except (BrokenWorkerProcess, MemoryError):
        raise Refused(
            "unreadable",
            "Reading broke off: the file is damaged, or needs more memory than there is. Save it "
            "again, or send fewer rows or columns.",
        ) from None


def _parse_series(
    body: bytes, options: ReadOptions, id: str, expires_at: datetime
) -> tuple[str, bytes]:
    """The description as JSON, and the data to store."""
    series = read_series(body, options)
    info = SeriesInfo(id=id, expires_at=expires_at, **dict(series.describe()))
    return info.model_dump_json(), series.to_bytes()


def _parse_job(body: bytes) -> tuple[BaseSpec, str | bytes]:
    """The spec, and the id of a stored series or the data of an inline one."""
    try:
        request = JobRequest.model_validate_json(body)
    except ValidationError as error:
        raise invalid(error.errors(include_input=False)) from None
    series = request.series
    return request.analysis, series if isinstance(series, str) else inline_series(series).to_bytes()


async def on_series(
    service: Service, account: Account, series: str | bytes, work: Callable[[Series], T]
) -> T:
    """The work may take several times a series' memory, so a large one waits before it is loaded.

    `series` is the id of a stored one, or the data of an inline one.
    """
    stored = isinstance(series, str)
    pieces = await account.series_pieces(str(series)) if stored else len(series) // PIECE_BYTES
    async with (service.large_plans if pieces > 1 else service.small_work).slot(account.owner):
        data = await account.series_data(series) if isinstance(series, str) else [series]
        return await to_thread.run_sync(lambda: work(Series.from_bytes(b"".join(data))))
