"""Reads an upload into a series, or refuses it with the cause and the remedy."""

import gzip
import io
import re

import numpy as np

from lagsift.errors import Refused
from lagsift.reading.arrays import inline_columns, read_npy
from lagsift.reading.assemble import assemble
from lagsift.reading.records import read_json
from lagsift.reading.table import (
    MAX_EXPANDED_BYTES,
    Column,
    Reading,
    parsing,
    require_within,
)
from lagsift.series.schema import InlineSeries, ReadOptions
from lagsift.series.series import Series

_JSON = re.compile(rb'\s*+(?:(?://|```).*+\s*+)?(\{|\[\s*+(?:[-\d\[\]{"]|null|NaN))')
# A table has too few letters to tell code pages apart, so the less common ones must be asked for.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_32", "cp1252"]
_MOST_COMPRESSION = 100
_FORMATS = "Send the table as plain text, JSON, .npy, .xlsx or Parquet."
_UNSUPPORTED = {
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf": "compressed, and not once by gzip",
    rb"\xd0\xcf\x11\xe0": "an .xls or password-protected workbook",
    rb"\x89HDF|CDF[\x01\x02]": "HDF5 or NetCDF",
    rb"%PDF": "a PDF, not a table",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP": "a picture, not a table",
    rb"(?i)(\xef\xbb\xbf)?\s*+<(!doctype|html|\?xml|svg)": "a web page or XML, not a table",
}


# Absurd numbers overflow while columns are being sized up. What is kept is checked afterwards.
@np.errstate(all="ignore")
def read_series(body: bytes, options: ReadOptions) -> Series:
    """JSON, .npy, .xlsx, Parquet or a text table, gzipped or not, told apart by content."""
    if body.startswith(b"\x1f\x8b"):
        limit = min(2**24 + _MOST_COMPRESSION * len(body), MAX_EXPANDED_BYTES)
        with parsing("gzip file"):
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
        require_within("The file expands to at least", len(body), limit, "bytes", "Unpack it.")
    reading = Reading(options)
    return assemble(_columns(body, reading), reading)


@np.errstate(all="ignore")
def inline_series(inline: InlineSeries) -> Series:
    reading = Reading(ReadOptions())
    return assemble(inline_columns(inline, reading), reading)


def _columns(body: bytes, reading: Reading) -> list[Column]:
    if body.startswith(b"\x93NUMPY"):
        return read_npy(body, reading)
    if body.startswith(b"PAR1") and b"\0" in body:
        from lagsift.reading.parquet import read_parquet

        return read_parquet(body, reading)
    if body.startswith(b"PK\x03\x04"):
        from lagsift.reading.workbook import read_workbook

        return read_workbook(body, reading)
    from lagsift.reading.text import read_text

    for signature, what in _UNSUPPORTED.items():
        if re.match(signature, body):
            raise Refused("unreadable", f"The file is {what}. {_FORMATS}")
    text = _as_utf8(body, reading).rstrip(b"\0\x1a")
    if b"\0" in text and re.search(rb"\0[\0-\x08]", text):
        raise Refused("unreadable", f"The file is binary, not a table. {_FORMATS}")
    text = text.replace(b"\0", b"")
    if not text or text.isspace():
        raise Refused("no_values", "The body is empty. Send the file itself as the request body.")
    return read_json(text, reading) if _JSON.match(text) else read_text(text, reading)


def _as_utf8(body: bytes, reading: Reading) -> bytes:
    from charset_normalizer import from_bytes

    encoding = reading.options.encoding
    # With no sample to judge by, the first encoding that decodes the whole body is taken.
    wanted = [encoding] if encoding else _ENCODINGS
    match = from_bytes(body, 1, 0, cp_isolation=wanted, preemptive_behaviour=False).best()
    if match is None:
        remedy = "If it is one, set `encoding`, such as `cp1251` or `shift_jis`."
        raise Refused("unreadable", f"The file is not a table in a known encoding. {remedy}")
    if match.encoding == "cp1252" and not encoding:
        reading.note("encoding", "The text is taken to be Windows-1252.", option="encoding")
    with parsing("text", "Save it as UTF-8, or set `encoding`."):
        return body if match.encoding == "ascii" else str(match).lstrip("\ufeff").encode()
