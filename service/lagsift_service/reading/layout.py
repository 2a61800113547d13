"""Finds the table in a grid of cells: its header, and its data between titles and footers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lagsift_core.arrays import Bools, Ints
from lagsift_core.errors import Refusal
from lagsift_service.reading.cells import cell_kind, column_kind, is_datum, typed
from lagsift_service.reading.first_row import is_count, is_numbered_header
from lagsift_service.reading.table import (
    Column,
    Kind,
    Reading,
    Row,
    Text,
    column_names,
    listed,
    require_size,
)
from lagsift_service.reading.words import meaning

_MARGIN = 300
"""How many rows at each end may be titles or footers."""
_UNIT = re.compile(
    r"[(\[].*|.*[°%/^].*|[-\W]*|\d+[sdn]|units?|(deg|degrees) ?[cfk]?|[ymd]{2,4}[-.][-.ymdh: s]+"
    r"|[kmgµnch]?(m|g|s|w|wh|v|a|pa|hz|l|j|n|bar)[23²³]?|[ckfh]|pp[mb]|eur|usd|utc|ts|rn|avg|smp",
    re.IGNORECASE,
)
_SUMMARY = re.compile(
    r"(grand )?(total|sum|summe|gesamt|mean|average|mittelwert|moyenne)s?:?", re.IGNORECASE
)
_TITLE = re.compile(
    r":( |$)|\d[-./]\d\d?[-./]\d|^(\w+[^\w(\[]+){5}|\b(report|export(ed)?)$" r"|^\d+\s+[\d.]+$",
    re.I,
)
"""Over a lone column, what is worded like this is not its name."""
_DASHES = {"-", "--", "---", "\N{EN DASH}", "\N{EM DASH}"}


@dataclass(frozen=True)
class _Grid:
    columns: list[Text]
    measured: dict[int, Kind | None]
    """The kind of each column that holds numbers or times, by its place."""

    def rows(self, places: Ints) -> dict[int, Row]:
        cells = zip(*(column.take(places).to_pylist() for column in self.columns), strict=True)
        return dict(zip(places.tolist(), map(list, cells), strict=True))

    def is_data(self, row: Row) -> bool:
        """Its first cell that says anything suits its column, or none says anything."""
        for place, usual in self.measured.items():
            if kind := cell_kind(row[place]):
                return kind == "number" or (kind != "text" and usual != "number")
        return not any(map(cell_kind, row))

    def is_header(self, row: Row) -> bool:
        """It names most of the measured columns. The first, an index, often goes unnamed."""
        names = [row[place] for place in self.measured]
        return 2 * sum(map(bool, names)) > len(names) or (len(names) > 1 and all(names[1:]))

    def has_names(self, row: Row) -> bool:
        """It has several words and no number, which a row of failed readings does not."""
        words = {row[place] for place in self.measured if cell_kind(row[place])}
        return len(words) > 1 and not any(map(is_datum, words))


def read_grid(
    columns: list[Text],
    reading: Reading,
    remarks: Sequence[Row] = (),
    commas_likely: bool = False,
    empty_lines: Callable[[], Bools] | None = None,
) -> list[Column]:
    """One of the `remarks` above the table may be its header. `empty_lines` are not steps."""
    columns = _upright(columns, reading)
    filled = np.array([np.asarray(pc.binary_length(cells)) > 0 for cells in columns])
    occupied = np.asarray(filled.any(axis=0))
    places = np.flatnonzero(occupied)
    kinds = [_kind_amid(cells, places) for cells in columns]
    measured = [place for place, kind in enumerate(kinds) if kind not in (None, "text")]
    grid = _Grid(columns, {place: kinds[place] for place in measured or range(len(kinds))})
    head, tail = grid.rows(places[:_MARGIN]), grid.rows(places[-_MARGIN:])
    start, header = _top(grid, head, reading)
    end = max(_bottom(grid, tail), start)
    rest = [row for place, row in head.items() if start <= place < end]
    if reading.options.header is None and is_count(rest, occupied[start + 1 : end], bool(header)):
        start, header = _top(grid, {n: row for n, row in head.items() if n != start}, reading)
    _require_one_table(grid, occupied[:end], start, header)
    passed = [row for n, row in (head | tail).items() if not start <= n < end and row != header]
    if passed:
        lines = listed([" ".join(filter(None, row)) for row in passed], most=3)
        reading.note("rows_skipped", f"Passed over: {lines}. See `skip_rows` and `header`.")
    used = [n for n, cells in enumerate(filled) if cells[start:end].any() or any(header[n : n + 1])]
    if not header and reading.options.header is not False and len(used) > 1:
        fitting = [row for row in remarks if len(row) == len(columns) and grid.has_names(row)]
        header = max(fitting, key=_merit_as_names, default=[])
    rows = None
    if not occupied[start:end].all():
        # Counted from the end, since a name in the header may take up several lines.
        spacers = empty_lines()[-occupied.size :][start:end] if empty_lines else np.False_
        rows = _steps(occupied[start:end], spacers, "date" in kinds, reading)
    # Empty columns at the edges are margins, and take no part in the numbering.
    span = range(used[0], used[-1] + 1) if used else range(0)
    given = {place: " ".join(header[place].split()) if header else "" for place in span}
    names = dict(zip(span, column_names(list(given.values())), strict=True))
    table = [
        Column(
            names[place],
            "text",
            columns[place][start:end] if rows is None else columns[place][start:end].filter(rows),
            role="index" if header and place == used[0] and not given[place] else None,
            named=bool(given[place]),
        )
        for place in used
    ]
    table = typed(table, reading, commas_likely)
    return table if "date" in kinds else _without_totals(table, reading)


def _without_totals(table: list[Column], reading: Reading) -> list[Column]:
    """A last row that adds up the others is no step, even if it has no label."""
    last = [c.cells for c in table if c.kind == "number" and np.isfinite(c.cells[-1:]).any()]
    if not last or not all(
        not (np.abs(cells[:-1][-_MARGIN:]) >= abs(cells[-1]) / 3).any()
        and cells[-1] != 0
        and np.isclose(cells[-1], np.nansum(cells[:-1]), rtol=1e-4, atol=0)
        for cells in last
    ):
        return table
    reading.note("totals", "The last row is the sum of the others, and is passed over.")
    end = np.flatnonzero(np.isfinite(last).any(axis=0))[-2] + 1
    return [replace(column, cells=column.cells[:end]) for column in table]


def _kind_amid(cells: Text, places: Ints) -> Kind | None:
    """Judged on the middle rows, or else the last: in a short file, titles outnumber the data."""
    places = places[:: len(places) // 2000 + 1]
    quarter = len(places) // 4
    kind = column_kind(cells.take(places[quarter : len(places) - quarter]))
    return kind if kind not in (None, "text") else column_kind(cells.take(places[3 * quarter :]))


def _upright(columns: list[Text], reading: Reading) -> list[Text]:
    """The grid, transposed if it is one row, or if one of its first rows is a run of times."""
    if len(columns) < 6 or reading.options.wide is False:
        return columns
    for place, row in _Grid(columns, {}).rows(np.arange(min(len(columns[0]), 10))).items():
        cells = [cell for cell in row if cell][-6:]
        years = [int(cell) for cell in cells if re.fullmatch(r"(1[6-9]|20)[0-9][0-9]", cell)]
        dated = {cell_kind(cell) for cell in cells} == {"date"} and len(set(cells)) == 6
        lone = len(columns[0]) == 1 and any(map(is_datum, row))
        if dated or lone or np.diff(years).tolist() in ([1] * 5, [-1] * 5):
            height = len(columns[0]) - place
            require_size(len(columns), height)
            reading.note("wide", "Time runs along the rows, so each row is a column. See `wide`.")
            first = next(n for n, cell in enumerate(row) if is_datum(cell))
            names = [pa.array([row[0] if lone else "time"]), columns[0][place + 1 :]]
            flat = pa.concat_arrays([*names[: 2 * first], *(c[place:] for c in columns[first:])])
            return [flat[n::height] for n in range(height)]
    return columns


def _top(grid: _Grid, head: dict[int, Row], reading: Reading) -> tuple[int, Row]:
    """The first row of data, and the header, which is empty if there is none."""
    if not head:
        return 0, []
    first = min(head)
    data = [place for place, row in head.items() if grid.is_data(row)]
    option = reading.options.header
    if option or (
        option is None and data[:1] == [first] and is_numbered_header(list(head.values()))
    ):
        return next((place for place in data if place > first), first + 1), head[first]
    if not data:
        raise Refusal(
            "no_values",
            f"No row of numbers was found; the file starts with {listed(head[first], most=5)}. "
            "Send a table of numbers, or set `delimiter`, `skip_rows` or `sheet`.",
        )
    headers = [place for place, row in head.items() if place not in data and grid.is_header(row)]
    # A few numbers may stand above the table, as a station's position does.
    above = max((n for n in headers if n < data[:4][-1] and grid.has_names(head[n])), default=-1)
    start = next(place for place in data if place > above)
    if option is False:
        return start, []
    since = max((place for place in data if place < start), default=-1)
    candidates = [place for place in headers if since < place < start][-4:]
    # Whatever lies above a blank row belongs to the titles.
    candidates = [n for n in candidates if all(m in head for m in range(n, candidates[-1]))]
    if not candidates:
        return start, []
    names = max(reversed(candidates), key=lambda place: _merit_as_names(head[place]))
    # Under the names, a row with any number is data, though it starts with a word.
    numbered = {n for n in head if any(cell_kind(head[n][m]) == "number" for m in grid.measured)}
    while start - 1 > names and start - 1 in numbered:
        start -= 1
    # A dash or a 1 stands for no unit, unless the table also writes dashes for its gaps.
    dashed = [place for place in data if place >= start and _DASHES.intersection(head[place])]
    said = [head[start][n] for n in grid.measured if cell_kind(head[start][n])]
    units = [cell for cell in said if not is_datum(cell) and _UNIT.fullmatch(cell[:80])]
    if (units or (dashed == [start] and not said)) and set(said) <= {*units, "1"}:
        start = next((place for place in data if place > start), start)
    apart = start - 1 not in head and start + 1 in head and " " in head[names][0]
    if len(grid.columns) == 1 and (apart or _TITLE.search(head[names][0])):
        start = next((n for n in data if n >= start and is_datum(head[n][0])), start)
        named = start - 1 > names and start - 1 in headers and not _TITLE.search(head[start - 1][0])
        return start, head[start - 1] if named else []
    return start, head[names]


def _merit_as_names(row: Row) -> tuple[int, bool, int]:
    """Tells the row of names from rows of units, or of headings that span several columns."""
    words = [cell[:80] for cell in row if not is_datum(cell)]
    names = {word for word in words if meaning(word) or not _UNIT.fullmatch(word)}
    timed = any(map(meaning, names))
    return len(names) + timed * (len(row) - len(words)), timed, len(words)


def _bottom(grid: _Grid, tail: dict[int, Row]) -> int:
    """The row after the last of the data."""
    for place, row in reversed(tail.items()):
        cells = [cell for cell in row if cell] or [""]
        stray = len(cells) == 1 < len(grid.measured) and place - 1 not in tail and len(tail) > 1
        if grid.is_data(row) and not stray and not _SUMMARY.fullmatch(cells[0]):
            return place + 1
    return min(tail, default=0)


def _require_one_table(grid: _Grid, occupied: Bools, start: int, header: Row) -> None:
    """Other names after a blank row start another table, which must not pass for more rows."""
    resumed = start + 1 + np.flatnonzero(~occupied[start:-1] & occupied[start + 1 :])[:_MARGIN]
    nearby = np.unique(resumed[:, None] + np.arange(3))
    for row in grid.rows(nearby[nearby < occupied.size]).values():
        if grid.has_names(row) and row != header:
            raise Refusal(
                "several_tables",
                f"A second table seems to start at {listed(row, most=5)}. Send one table, or pass "
                "over the first with `skip_rows`.",
            )


def _steps(filled: Bools, spacers: Bools | np.bool_, dated: bool, reading: Reading) -> Bools:
    """The rows that are steps. Blank rows after every row are only double or triple spacing."""
    if option := reading.options.blank_rows:
        return filled | (option == "gap")
    kept = filled | ~spacers
    stride = np.gcd.reduce(np.flatnonzero(filled[kept]))
    if stride in (2, 3) and filled.sum() > 2:
        kept &= (np.cumsum(kept) - 1) % stride == 0
    counts = {"passed over": np.sum(~kept), "gaps, unless there is a time": np.sum(kept & ~filled)}
    fates = " and ".join(f"{count:,} are {fate}" for fate, count in counts.items() if count)
    if not dated:
        reading.note("blank_rows", f"Of the empty rows, {fates}. See `blank_rows`.")
    return kept
