"""Reads an upload into a series, or refuses it with the cause and the remedy.

Each format becomes a list of typed columns. From there on all formats are treated alike.
"""

import re

import numpy as np

from lagsift.schemas.series import InlineSeries, ReadOptions
from lagsift_core.errors import Refusal
from lagsift_core.series import Series
from lagsift_service.reading.arrays import inline_columns, read_json, read_npy, read_parquet
from lagsift_service.reading.assemble import assemble
from lagsift_service.reading.cells import typed
from lagsift_service.reading.table import Column, Reading
from lagsift_service.reading.text import decode, read_text
from lagsift_service.reading.wide import stacked
from lagsift_service.reading.workbook import read_workbook

_JSON = re.compile(rb'\s*(?:(?://|```).*\s*)?(\{|\[\s*(?:[-\d\[\]{"]|null|NaN))')
_MARKUP = re.compile(rb"\s*<(!doctype|html|\?xml)", re.IGNORECASE)
_UNSUPPORTED = {
    b"\x1f\x8b": "compressed with gzip",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook",
    b"\x89HDF": "HDF5 or NetCDF",
    b"%PDF": "a PDF",
}


# Absurd numbers overflow while columns are being sized up. What is kept is checked afterwards.
@np.errstate(all="ignore")
def read_series(body: bytes, options: ReadOptions) -> Series:
    """JSON, .npy, .xlsx, Parquet or a text table, told apart by content."""
    reading = Reading(options)
    return assemble(_columns(body, reading), reading)


@np.errstate(all="ignore")
def inline_series(inline: InlineSeries) -> Series:
    reading = Reading(ReadOptions())
    return assemble(typed(inline_columns(inline), reading), reading)


def _columns(body: bytes, reading: Reading) -> list[Column]:
    if body.startswith(b"\x93NUMPY"):
        return typed(read_npy(body), reading)
    if body.startswith(b"PAR1") and b"\0" in body:
        return typed(read_parquet(body), reading)
    if body.startswith(b"PK\x03\x04"):
        return stacked(read_workbook(body, reading), reading)
    for signature, what in _UNSUPPORTED.items():
        if body.startswith(signature):
            raise _unsupported(what)
    text = decode(body, reading)
    if _MARKUP.match(text):
        raise _unsupported("a web page or XML")
    if not text or text.isspace():
        raise Refusal("no_values", "The body is empty. Send the file itself as the request body.")
    if _JSON.match(text):
        return typed(read_json(text), reading)
    return stacked(read_text(text, reading), reading)


def _unsupported(what: str) -> Refusal:
    return Refusal(
        "unreadable", f"The file is {what}. Send the table as text, JSON, .npy, .xlsx or Parquet."
    )
