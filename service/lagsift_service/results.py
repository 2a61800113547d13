"""A stored result, which is gzipped JSON, in each form that a caller may ask for."""

import gzip
import io
import re
from functools import partial
from typing import Any

from fastapi import Response
from fastapi.responses import StreamingResponse

from lagsift.analyses.registry import RESULTS
from lagsift.analyses.schema import BaseResult

SMALL_RESULT = 2**16
_TAKES_GZIP = re.compile(r"\bgzip\b(?! ?; ?q=0(?![.0]{0,3}[1-9]))", re.IGNORECASE)


def as_json(stored: bytes, accept_encoding: str) -> Response:
    options: dict[str, Any] = {
        "media_type": "application/json",
        "headers": {"Vary": "Accept, Accept-Encoding"},
    }
    if _TAKES_GZIP.search(accept_encoding):
        options["headers"]["Content-Encoding"] = "gzip"
        return Response(stored, **options)
    if len(stored) < SMALL_RESULT:
        return Response(gzip.decompress(stored), **options)
    read = partial(gzip.GzipFile(fileobj=io.BytesIO(stored)).read, 2**20)
    return StreamingResponse(iter(read, b""), **options)


def as_html(kind: str, stored: bytes) -> str:
    return _opened(kind, stored).to_html()


def as_csv(kind: str, stored: bytes, table: str | None) -> str:
    return _opened(kind, stored).to_csv(table)


def _opened(kind: str, stored: bytes) -> BaseResult:
    return RESULTS[kind].model_validate_json(gzip.decompress(stored))
