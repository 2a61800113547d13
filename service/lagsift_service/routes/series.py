"""Series: store, describe, delete."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from lagsift.series.schema import ReadOptions, SeriesInfo
from lagsift_service.context import Body, Caller
from lagsift_service.intake import offload, parse_series
from lagsift_service.openapi import SERIES_BODY
from lagsift_service.problems import documented

router = APIRouter(prefix="/series", tags=["series"])

_JSON = "application/json"


@router.post(
    "",
    status_code=201,
    response_model=SeriesInfo,
    responses=documented(413),
    openapi_extra=SERIES_BODY,
)
async def upload_series(
    account: Caller, options: Annotated[ReadOptions, Query()], body: Body
) -> Response:
    """Send JSON, or a file as the raw body. The format is told from the content."""
    id, expires_at = account.new_series()
    info, data = await offload(parse_series, body, options, id, expires_at)
    await account.put_series(id, info, data)
    return Response(info, 201, {"Location": f"/v1/series/{id}"}, _JSON)


@router.get("/{id}", response_model=SeriesInfo, responses=documented(404))
async def get_series(account: Caller, id: str) -> Response:
    return Response(await account.series_info(id), media_type=_JSON)


@router.delete("/{id}", status_code=204, responses=documented(404))
async def delete_series(account: Caller, id: str) -> None:
    """Jobs that were submitted on the series still finish."""
    await account.delete_series(id)
