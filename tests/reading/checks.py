"""Short ways to read a body and to look at the outcome."""

import io
import zipfile

import numpy as np
import openpyxl
import pytest

from lagsift.errors import Refused
from lagsift.reading.read import read_series
from lagsift.series.schema import ReadOptions


def read(body, **options):
    return read_series(body.encode() if isinstance(body, str) else body, ReadOptions(**options))


def refusal(code, body, **options):
    """The detail of the refusal, which must have this code."""
    with pytest.raises(Refused) as caught:
        read(body, **options)
    assert caught.value.code == code, caught.value.detail
    return caught.value.detail


def columns(series):
    """Each column as a list, with None for a gap."""
    return {
        name: [None if np.isnan(value) else value for value in column.tolist()]
        for name, column in zip(series.names, series.values, strict=True)
    }


def info(series):
    return series.describe()


def axis(series):
    time = info(series).time
    return time and (time.first, time.step, time.unit)


def groups(series):
    return {group.label: group.length for group in info(series).groups}


def notes(series):
    return {note.code: note.message for note in series.notes}


def table(header, *rows):
    """CSV text of a header and columns."""
    return "\n".join([header, *(",".join(map(str, row)) for row in zip(*rows, strict=True))])


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    body = io.BytesIO()
    book.save(body)
    return body.getvalue()


def rezipped(body, change):
    packed = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(body)) as source,
        zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        for name in source.namelist():
            target.writestr(name, change(source.read(name)))
    return packed.getvalue()


def npy(array, **options):
    body = io.BytesIO()
    np.save(body, array, **options)
    return body.getvalue()
