"""Series: store, describe, preview, delete."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from lagsift.series.schema import ReadOptions, SeriesInfo
from lagsift_service.context import Caller, IdempotencyHeader, TheService
from lagsift_service.intake import accept_series, on_series
from lagsift_service.openapi import SERIES_BODY
from lagsift_service.preview import Preview, PreviewOptions, preview
from lagsift_service.problems import documented

router = APIRouter(prefix="/series", tags=["series"])

_JSON = "application/json"


@router.post(
    "",
    status_code=201,
    response_model=SeriesInfo,
    responses=documented(408, 413, 429),
    openapi_extra=SERIES_BODY,
)
async def upload_series(
    service: TheService,
    account: Caller,
    options: Annotated[ReadOptions, Query()],
    request: Request,
    idempotency_key: IdempotencyHeader = None,
) -> Response:
    """Send a file as the raw body, or JSON. The format is told from the content."""
    async with service.body(request, account) as body:
        id, info = await accept_series(service, account, body, options, idempotency_key)
    return Response(info, 201, {"Location": f"/v1/series/{id}"}, _JSON)


@router.get("/{id}", response_model=SeriesInfo, responses=documented(404))
async def get_series(account: Caller, id: str) -> Response:
    return Response(await account.series_info(id), media_type=_JSON)


@router.get("/{id}/preview", responses=documented(404))
async def preview_series(
    service: TheService, account: Caller, id: str, options: Annotated[PreviewOptions, Query()]
) -> Preview:
    """The series in few points, for a plot. Each has the least and greatest value of its steps."""
    return await on_series(service, account, id, lambda series: preview(series, options))


@router.delete("/{id}", status_code=204, responses=documented(404))
async def delete_series(account: Caller, id: str) -> None:
    """Jobs that were submitted on the series still finish."""
    await account.delete_series(id)
