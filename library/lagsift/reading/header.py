"""Finds the names of the columns and the first row of data, among titles and units."""

import re

from lagsift.errors import Refused
from lagsift.reading.cells import LONGEST_DATUM, cell_kind, is_datum
from lagsift.reading.first_row import is_numbered_header
from lagsift.reading.grid import Grid
from lagsift.reading.table import Row, listed
from lagsift.reading.words import meaning

_UNIT = re.compile(
    r"[(\[].*|.*[°%/^].*|[-\W]*|\d+[sdn]|units?|(deg|degrees) ?[cfk]?|[ymd]{2,4}[-.][-.ymdh: s]+"
    r"|[kmgµnch]?(m|g|s|w|wh|v|a|pa|hz|l|j|n|bar)[23²³]?|[ckfh]|pp[mb]|eur|usd|utc|ts|rn|avg|smp",
    re.IGNORECASE,
)
_TITLE = re.compile(
    r"(?i):( |$)|\d[-./]\d\d?[-./]\d|^(\w+[^\w(\[]+){5}|\b(report|export(ed)?)$|^\d+\s+[\d.]+$"
)
"""Over a lone column, what is worded like this is not its name."""
_DASHES = {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"}
_MOST_ROWS_ABOVE = 3
"""So many rows of numbers, such as a station's position, may stand above the names."""
_MOST_HEADER_ROWS = 4


def find_top(grid: Grid, head: dict[int, Row], stated: bool | None) -> tuple[int, Row]:
    """The first row of data, and the header if any. `head` is the first rows that are not blank."""
    if not head:
        return 0, []
    first = min(head)
    data = [place for place, row in head.items() if grid.is_data(row)]
    if stated or (stated is None and first in data and is_numbered_header(list(head.values()))):
        return next((place for place in data if place > first), first + 1), head[first]
    if not data:
        raise Refused(
            "no_values",
            f"No row of numbers was found; the file starts with {listed(head[first], most=5)}. "
            "Send a table of numbers, or set `delimiter`, `skip_rows` or `sheet`.",
        )
    start, block = _header_block(grid, head, data)
    if stated is False or not block:
        return start, []
    names = max(reversed(block), key=lambda place: merit_as_names(head[place]))
    # Under the names, a row with any number is data, though it starts with a word.
    while start - 1 > names and start - 1 in head and grid.has_number(head[start - 1]):
        start -= 1
    below = [place for place in data if place > start]
    if below and _is_units(grid, head[start], [head[place] for place in below]):
        start = below[0]
    return _under_title(head, names, start) if len(grid.columns) == 1 else (start, head[names])


def merit_as_names(row: Row) -> tuple[int, bool, int]:
    """Tells the row of names from rows of units, or of headings that span several columns."""
    words = [cell[:LONGEST_DATUM] for cell in row if not is_datum(cell)]
    names = {word for word in words if meaning(word) or not _UNIT.fullmatch(word)}
    timed = any(map(meaning, names))
    return len(names) + timed * (len(row) - len(words)), timed, len(words)


def _header_block(grid: Grid, head: dict[int, Row], data: list[int]) -> tuple[int, list[int]]:
    """The first row of the table's data, and the rows above it that may hold the names."""
    headers = [place for place, row in head.items() if place not in data and grid.is_header(row)]
    latest = data[: _MOST_ROWS_ABOVE + 1][-1]
    above = max((n for n in headers if n < latest and grid.has_names(head[n])), default=-1)
    start = next(place for place in data if place > above)
    since = max((place for place in data if place < start), default=-1)
    block = [place for place in headers if since < place < start][-_MOST_HEADER_ROWS:]
    # Whatever lies above a blank row belongs to the titles.
    return start, [n for n in block if all(m in head for m in range(n, block[-1]))]


def _is_units(grid: Grid, row: Row, below: list[Row]) -> bool:
    """A dash or a 1 stands for no unit, unless the table also writes dashes for its gaps."""
    said = {row[place] for place in grid.measured if cell_kind(row[place])}
    if not said:
        return bool(_DASHES.intersection(row)) and not any(map(_DASHES.intersection, below))
    units = {cell for cell in said if not is_datum(cell) and _UNIT.fullmatch(cell[:LONGEST_DATUM])}
    return bool(units) and said <= {*units, "1"}


def _under_title(head: dict[int, Row], name: int, start: int) -> tuple[int, Row]:
    """What seems to name a lone column may be a title, with or without a name beneath it."""
    phrase_apart = " " in head[name][0] and start - 1 not in head and start + 1 in head
    if not phrase_apart and not _TITLE.search(head[name][0]):
        return start, head[name]
    start = next((place for place in head if place >= start and is_datum(head[place][0])), start)
    above = head.get(start - 1, [""])
    named = start - 1 > name and cell_kind(above[0]) == "text" and not _TITLE.search(above[0])
    return start, above if named else []
