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
_UNSUPPORTED = {
    rb"\x1f\x8b|\xfd7zXZ|\x28\xb5\x2f\xfd": "compressed",
    rb"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook",
    rb"\x89HDF": "HDF5 or NetCDF",
    rb"%PDF": "a PDF",
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype|html|\?xml)": "a web page or XML",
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
        if re.match(signature, body):
            remedy = "Send the table as plain text, JSON, .npy, .xlsx or Parquet."
            raise Refusal("unreadable", f"The file is {what}. {remedy}")
    text = decode(body, reading)
    if not text or text.isspace():
        raise Refusal("no_values", "The body is empty. Send the file itself as the request body.")
    if _JSON.match(text):
        return typed(read_json(text), reading)
    return stacked(read_text(text, reading), reading)
