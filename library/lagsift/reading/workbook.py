"""Excel workbooks."""

import io
import re
import zipfile
from datetime import timedelta

import pyarrow as pa
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from lagsift.errors import Refused
from lagsift.reading.layout import read_grid
from lagsift.reading.table import (
    Column,
    Reading,
    listed,
    parsing,
    require_expanded_size,
    require_size,
)

_FILLED_CELL = re.compile(
    rb"""<(?:\w+:)?c(?: [^<>]*?\br=["']([A-Za-z]+)(\d+)["']| |(?=>))[^<>]*+(?<!/)>"""
)
_ROW = re.compile(rb"""<(?:\w+:)?row\b(?:[^<>]*?\br=["'](\d+))?""")


def read_workbook(body: bytes, reading: Reading) -> list[Column]:
    with parsing("workbook"):
        _require_modest(zipfile.ZipFile(io.BytesIO(body)))
        sheet = _sheet(CalamineWorkbook.from_filelike(io.BytesIO(body)), reading)
        require_size(sheet.height, sheet.width)
        above = sheet.start[0] if sheet.start else 0
        rows = sheet.to_python()[max((reading.options.skip_rows or 0) - above, 0) :] or [[""]]
    grid = [pa.array(map(_text, cells), pa.string()) for cells in zip(*rows, strict=True)]
    return read_grid(grid, reading)


def _require_modest(archive: zipfile.ZipFile) -> None:
    """Calamine copies out shared strings, and fills the rectangle between a sheet's corners."""
    if "xl/workbook.xml" not in archive.namelist():
        raise Refused(
            "unreadable",
            "The file is a zip archive but not an .xlsx workbook. Unpack it and send the table "
            "itself, or save it as .xlsx or CSV.",
        )
    require_expanded_size(sum(member.file_size for member in archive.infolist()))
    area = longest = shared = 0
    for member in archive.infolist():
        xml = archive.read(member)
        if b"sheetData" in xml:
            area += _area(xml)
            shared += len(re.findall(rb"""t=["']s["']""", xml))
        if member.filename.lower().endswith("sharedstrings.xml"):
            longest = max(map(len, xml.split(b"si>")))
    require_size(area, 1, "Delete the cells that lie far from the table, or send it as CSV.")
    require_expanded_size(longest * shared // 4)


def _area(sheet: bytes) -> int:
    cells = _FILLED_CELL.findall(sheet)
    letters = {column.upper() for column, _ in cells}
    last = max(letters, key=lambda column: (len(column), column), default=b"")[:9]
    width = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(last)))
    height = max((int(row or 0) for _, row in cells), default=0)
    if b"" in letters:  # Cells without an address follow the one before.
        rows = _ROW.findall(sheet)
        height = max(height, len(rows), *(int(row or 0) for row in rows))
        width += max(len(_FILLED_CELL.findall(row)) for row in sheet.split(b"row>"))
    return width * height


def _sheet(workbook: CalamineWorkbook, reading: Reading) -> CalamineSheet:
    wanted, names = reading.options.sheet, workbook.sheet_names
    if wanted is not None and wanted not in names:
        raise Refused(
            "unknown_sheet", f"There is no sheet {wanted!r}. Set `sheet` to one of {listed(names)}."
        )
    visible = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    sheets = [
        workbook.get_sheet_by_name(name, load_merged_cells=False)
        for name in ([wanted] if wanted else visible or names)
    ]
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if others := [sheet.name for sheet in sheets if sheet is not largest and sheet.height]:
        reading.note(
            "sheet", f"Sheet {largest.name!r} is read, and not {listed(others)}. See `sheet`."
        )
    return largest


def _text(cell: object) -> str:
    if isinstance(cell, float):
        # The exponent marks the point as decimal, whatever the cells of text around it use.
        digits = repr(cell)
        return digits[:-2] if digits.endswith(".0") else digits if "e" in digits else f"{digits}e0"
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(cell.total_seconds(), 60)
        return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    return str(cell).strip()
