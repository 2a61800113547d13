"""The work of accepting a series or a job, which must not hold up other requests."""

import asyncio
from collections.abc import Callable
from contextlib import nullcontext
from datetime import datetime
from typing import Any, TypeVar, TypeVarTuple

from anyio import BrokenWorkerProcess, to_process, to_thread
from pydantic import ValidationError

from lagsift.analyses.plan import Plan
from lagsift.analyses.planning import make_plan
from lagsift.analyses.schema import BaseSpec
from lagsift.client.schema import JobRequest
from lagsift.errors import Refused
from lagsift.reading.read import inline_series, read_series
from lagsift.series.schema import ReadOptions, SeriesInfo
from lagsift.series.series import Series
from lagsift_service.problems import invalid
from lagsift_store.api_store import Account
from lagsift_store.records import PIECE_BYTES

T = TypeVar("T")
Arguments = TypeVarTuple("Arguments")

_LARGE_BODY = 2**21
_COMPRESSED = (b"PAR1", b"PK", b"\x1f\x8b")


async def offload(
    parse: Callable[[bytes, *Arguments], T], body: bytes, *arguments: *Arguments
) -> T:
    """Parsing holds the GIL, so a large body goes to another process.

    So does a compressed one, which may expand, or crash a native parser.
    """
    if len(body) < _LARGE_BODY and not body.startswith(_COMPRESSED):
        return await to_thread.run_sync(parse, body, *arguments)
    try:
        return await to_process.run_sync(parse, body, *arguments)
    except (BrokenWorkerProcess, MemoryError):
        raise Refused(
            "unreadable",
            "Reading broke off: the file is damaged, or needs more memory than there is. Save it "
            "again, or send fewer rows or columns.",
        ) from None


def parse_series(
    body: bytes, options: ReadOptions, id: str, expires_at: datetime
) -> tuple[str, bytes]:
    """The description as JSON, and the data to store."""
    series = read_series(body, options)
    info = SeriesInfo(id=id, expires_at=expires_at, **dict(series.describe()))
    return info.model_dump_json(), series.to_bytes()


def parse_job(body: bytes) -> tuple[BaseSpec, str | bytes]:
    """The spec, and the id of a stored series or the data of an inline one."""
    try:
        request = JobRequest.model_validate_json(body)
    except ValidationError as error:
        raise invalid(error.errors(include_input=False)) from None
    series = request.series
    return request.analysis, series if isinstance(series, str) else inline_series(series).to_bytes()


async def plan_job(
    spec: BaseSpec, series: str | bytes, account: Account, max_work: float, large: asyncio.Semaphore
) -> Plan[Any]:
    """Planning takes several times a series' memory, so large ones take turns."""
    pieces = (
        await account.series_pieces(series)
        if isinstance(series, str)
        else len(series) // PIECE_BYTES
    )
    async with large if pieces > 1 else nullcontext():
        data = await account.series_data(series, pieces) if isinstance(series, str) else [series]
        return await to_thread.run_sync(
            lambda: make_plan(spec, Series.from_bytes(b"".join(data)), max_work)
        )
