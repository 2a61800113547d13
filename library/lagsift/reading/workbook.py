"""Excel workbooks. A sheet is written out as text, and read as any text table is."""

import csv
import io
import re
import zipfile
from datetime import timedelta

from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from lagsift.errors import Refused
from lagsift.reading.table import (
    Column,
    Reading,
    chosen,
    listed,
    parsing,
    require_expanded_size,
    require_filled,
    require_size,
)
from lagsift.reading.text import SHEET, read_text

_FILLED_CELL = re.compile(
    rb"""<(?:\w++:)?c(?> [^<>]*?\br=["']([A-Za-z]++)(\d++)["']| |(?=>))[^<>]*+(?<!/)>"""
)
_ROW = re.compile(rb"""<(?:\w++:)?row\b(?:[^<>]*?\br=["'](\d+))?""")
_SHARED = re.compile(rb"""t=["']s["'](?:[^<>]{0,99}>\s{0,99}<(?:\w{1,9}:)?v>(\d{1,9})<)?""")
_STRING_END = re.compile(rb"</(?:\w++:)?si\s*+>|<(?:\w++:)?si\s*+/>")


def read_workbook(body: bytes, reading: Reading) -> list[Column]:
    text = io.StringIO()
    with parsing("workbook"):
        _require_modest(zipfile.ZipFile(io.BytesIO(body)))
        sheet = _sheet(CalamineWorkbook.from_filelike(io.BytesIO(body)), reading)
        require_size(sheet.height, sheet.width)
        text.write("\n" * (sheet.start[0] if sheet.start else 0))
        writer = csv.writer(text, delimiter=SHEET, lineterminator="\n")
        writer.writerows(map(_text, row) for row in sheet.to_python())
    return read_text(text.getvalue().encode(), reading, SHEET)


def _require_modest(archive: zipfile.ZipFile) -> None:
    """Calamine copies out shared strings, and fills the rectangle between a sheet's corners."""
    if "xl/workbook.xml" not in archive.namelist():
        remedy = "Unpack it and send the table itself, or save it as .xlsx or CSV."
        raise Refused("unreadable", f"The file is a zip archive but not a workbook. {remedy}")
    require_expanded_size(sum(member.file_size for member in archive.infolist()))
    area, filled, sizes, uses = 0, 0, [0], []
    for member in archive.infolist():
        xml = archive.read(member)
        if b"sheetData" in xml:
            cells = _FILLED_CELL.findall(xml)
            area, filled = area + _area(xml, cells), filled + len(cells)
            uses += _SHARED.findall(xml)
        if member.filename.lower().endswith("sharedstrings.xml"):
            sizes = list(map(len, _STRING_END.split(xml)))
    require_filled(area, filled, "Delete the cells that lie far from the table, or send it as CSV.")
    longest = max(sizes)
    require_expanded_size(sum(sizes[int(use) % len(sizes)] if use else longest for use in uses))


def _area(sheet: bytes, cells: list[tuple[bytes, bytes]]) -> int:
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
    names = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
    if reading.options.sheet is not None:
        names = chosen("sheet", [reading.options.sheet], workbook.sheet_names, "sheet")
    sheets = [workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names]
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if others := listed([sheet.name for sheet in sheets if sheet is not largest and sheet.height]):
        reading.note(
            "sheet",
            f"Sheet {largest.name!r} is read, and not {others}. The option sheet chooses another.",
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
    return " ".join(str(cell).split())
