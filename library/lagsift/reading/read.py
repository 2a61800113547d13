"""Reads an upload into a series, or refuses it with the cause and the remedy.

Each format becomes a list of typed columns. From there on all formats are treated alike.
"""

import math
import re

import numpy as np
from charset_normalizer import from_bytes

from lagsift.errors import Refused
from lagsift.reading.arrays import inline_columns, read_json, read_npy, read_parquet
from lagsift.reading.assemble import assemble
from lagsift.reading.cells import typed
from lagsift.reading.table import Column, Reading, parsing
from lagsift.reading.text import read_text
from lagsift.reading.workbook import read_workbook
from lagsift.series.schema import InlineSeries, ReadOptions
from lagsift.series.series import Series

_JSON = re.compile(rb'\s*(?:(?://|```).*\s*)?(\{|\[\s*(?:[-\d\[\]{"]|null|NaN))')
# A table has too few letters to tell code pages apart, so the less common ones must be asked for.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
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
        return read_workbook(body, reading)
    for signature, what in _UNSUPPORTED.items():
        if re.match(signature, body):
            remedy = "Send the table as plain text, JSON, .npy, .xlsx or Parquet."
            raise Refused("unreadable", f"The file is {what}. {remedy}")
    text = _as_utf8(body, reading)
    if not text or text.isspace():
        raise Refused("no_values", "The body is empty. Send the file itself as the request body.")
    if _JSON.match(text):
        return typed(read_json(text), reading)
    return read_text(text, reading)


def _as_utf8(body: bytes, reading: Reading) -> bytes:
    encoding = reading.options.encoding
    match = from_bytes(
        body,
        cp_isolation=[encoding] if encoding else _ENCODINGS,
        threshold=math.inf if encoding else 0.5,
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise Refused(
            "unreadable",
            "The file is not text in a known encoding, nor JSON, .npy, .xlsx or Parquet. "
            "Save it as UTF-8, or set `encoding`, such as `cp1251` or `shift_jis`.",
        )
    if match.encoding == "cp1252" and not encoding:
        reading.note("encoding", "The text is taken to be Windows-1252. See `encoding`.")
    with parsing("text", "Save it as UTF-8, or set `encoding`."):
        return body if match.encoding == "ascii" else str(match).lstrip("\ufeff").encode()
