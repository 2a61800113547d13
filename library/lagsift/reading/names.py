"""The names of the columns, which come only from lines that belong to the block of data."""

import re
from collections.abc import Callable

import numpy as np

from lagsift.base.arrays import Floats
from lagsift.errors import Refused
from lagsift.reading.cells import cell_kind, is_datum
from lagsift.reading.layout import Shape, is_time_run
from lagsift.reading.lines import Line, split
from lagsift.reading.table import Row, listed
from lagsift.reading.words import PROSE, UNIT, meaning

_MOST_HEADER_ROWS = 8
_FEWEST_ROWS = 5
"""Fewer show nothing of what the data are like."""
_TITLE = re.compile(
    r"(?i):( |$)|\d[-./]\d\d?[-./]\d|^(\w++[^\w(\[]++){5}|\b(report|export(ed)?)$|^\d++\s++[\d.]+$"
)
"""Over a lone column, what is worded like this is not its name."""
_NO_NAME = re.compile(
    r"(?i)[@!*;~&$].*|\S*[=:]|\S+=\S+|the|of|by|from|with|for|and|is|log|report|results"
)
"""Where only spaces part the cells, such a word shows that the line is a remark."""
_KEY = re.compile(
    r"(?i)(operator|user|unit|name|title|comments?|notes?|model|version|device|source|frequency)"
)


def header_rows(lines: list[Line], first: int, comments: list[str], shape: Shape) -> list[Row]:
    """The rows just above the data that fit its columns, from the top down."""
    above = [line for line in lines[:first] if any(map(str.isalnum, line.text[:200]))]
    spaced = all(line.apart for line in lines[first + 1 : first + 3])
    if shape.width == 1:
        name = above[-1].cells[0] if above and len(above[-1].cells) == 1 else ""
        phrase = " " in name and lines[first].apart and not spaced
        return [] if phrase or _TITLE.search(name[:600]) or is_datum(name) else [[name]]
    rows: list[Row] = []
    for line in reversed(above[-_MOST_HEADER_ROWS:]):
        row = _fitted(line.text, shape, lines[first].cells)
        setting = bool(row) and _is_setting(row, shape)
        passable = len(line.cells) == 1 or all(UNIT.fullmatch(cell[:80]) for cell in line.cells)
        if setting or (not row and (rows or not passable)):
            break
        rows += [row] if row else []
        if line.apart and not spaced:
            break
    if not any(_merit(row, shape)[0] for row in rows):
        remarks = (re.sub(r"(?i)^(columns|fields):", "", comment) for comment in comments)
        rows = [_fitted(remark, shape, []) for remark in remarks][::-1]
        rows = [row for row in rows if len(row) == shape.width and shape.is_names(row)]
    return rows[::-1]


def _is_setting(row: Row, shape: Shape) -> bool:
    """Over two columns, a key with its value looks like a row of names."""
    numbered = is_datum(row[-1]) and not meaning(row[0]) and not shape.is_units(row)
    return shape.width == 2 and (numbered or bool(0 in shape.measured and _KEY.fullmatch(row[0])))


def _fitted(line: str, shape: Shape, data: Row) -> Row:
    """The line's cells, each over its column; or none, if it does not belong to the table."""
    row = split(line, shape.delimiter, shape.aligned)
    if shape.delimiter in " \t" and len(row) != shape.width:
        # Names of several words stand further apart than the words do.
        phrases = [phrase.strip('"') for phrase in re.split(r"\s{2,}|\t", line.strip())]
        if len(phrases) == shape.width:
            return phrases
    if shape.delimiter == " ":
        row = [word.rstrip(",") for word in row]
        bracketed = re.findall(r"\S++(?: [(\[][^)\]]{0,40}[)\]])?", line)
        row = bracketed if len(row) != shape.width == len(bracketed) else row
        numbered = is_time_run(row) or all(map(is_datum, row[1:]))
        if any(_NO_NAME.fullmatch(w[:80]) or (is_datum(w) and not numbered) for w in row[:30]):
            return []
    reach = shape.width if shape.aligned else max(shape.measured) + 1
    if data and len(row) == reach - 1 > 0:
        clocks = [n for n, kind in shape.measured.items() if kind == "clock"]
        if shape.aligned and clocks and shape.measured.get(clocks[0] - 1) == "date":
            return [*row[: clocks[0]], "", *row[clocks[0] :]]
        # Row numbers, row labels and years may go unnamed.
        if re.fullmatch(r"1|[12]\d\d\d", data[0]) or 0 not in shape.measured:
            return ["", *row] if len(row) > 1 or shape.aligned else []
    fits = len(row) == reach if shape.aligned else len(row) >= reach
    return row if fits and not row[0].endswith((":", "=")) else []


def _merit(row: Row, shape: Shape) -> tuple[bool, bool, int]:
    """Does the row name most columns? Is it free of numbers? How many names has it, not units?"""
    cells = ["".join(row[place : place + 1]) for place in shape.measured]
    words = {cell[:80] for cell in row if cell and not is_datum(cell)}
    timed = any(map(meaning, words)) or is_time_run(row)
    spans = 2 * sum(map(bool, cells)) > len(cells) or (len(cells) > 1 and all(cells[1:]))
    numbers = [cell for cell in row if is_datum(cell)]
    keyed = shape.measured.get(0) == "date" and _KEY.match(row[0])
    setting = keyed or len(set(numbers)) < len(numbers) or (numbers and not words and not timed)
    names = sum(bool(meaning(word)) or not UNIT.fullmatch(word) for word in words)
    return spans and not setting, not numbers or is_time_run(row), names + timed


def combined(rows: list[Row], shape: Shape) -> Row:
    """The row that names the most. Others fill its blanks, and add to names that would repeat."""
    ranked = sorted(range(len(rows)), key=lambda n: (_merit(rows[n], shape), n), reverse=True)
    if not rows or not _merit(names := rows[ranked[0]], shape)[0]:
        return []
    numeric = {place for place, kind in shape.measured.items() if kind == "number"}
    for place in ranked[1:]:
        row, over = [*rows[place], *[""] * len(names)], place < ranked[0]
        if over and not any(row[1:]):  # A title.
            continue
        if over:  # A heading spans the blank cells to its right.
            row = [row[n] for n in np.maximum.accumulate([n * bool(c) for n, c in enumerate(row)])]
        repeats = _count(names) < sum(map(bool, names))
        pairs = zip(row, names, strict=False) if over else zip(names, row, strict=False)
        joined = [
            " ".join(pair).strip() if not name or (repeats and n in numeric and n) else name
            for n, (name, pair) in enumerate(zip(names, pairs, strict=True))
        ]
        names = joined if _count(joined) > _count(names) else names
        names = [
            row[0] if meaning(row[0]) and not over and not any(row[1:]) else names[0],
            *names[1:],
        ]
    return [" ".join(name.split()) for name in names]


def _count(names: Row) -> int:
    return len(set(names) - {""})


def is_unplaced(lines: list[Line], shape: Shape) -> bool:
    """Names for too few columns show that a delimiter has split the numbers below them."""
    row = lines[-2].cells if len(lines) > 1 and not lines[-1].apart else []
    words = all(cell_kind(cell) == "text" and not PROSE.search(cell) for cell in row)
    return words and not shape.aligned and 1 < len(row) <= max(shape.measured)


def is_numbered_header(rows: list[Row]) -> bool:
    """Such as the 0, 1, 2 that pandas writes, or wavelengths of 400, 500, 600."""
    first = rows[0]
    names = first if first[0] else first[1:]
    if not names or not all(re.fullmatch("[0-9]{1,9}", name) for name in names):
        return False
    counting, several = names == list(map(str, range(len(names)))), len(names) > 2
    if not first[0] or len(rows) <= _FEWEST_ROWS:
        return counting and (several or not first[0])
    steps = set(np.diff(list(map(int, names))))
    if not (counting or (several and len(steps) == 1 and min(steps) > 0)):
        return False
    unlike = _is_unlike_the_rest(rows)
    if counting and unlike == (not several):  # The row's length and its looks disagree.
        raise _ambiguous(first, "the numbers that pandas writes over columns", "set it to true")
    return bool(unlike)


def is_count(rows: list[Row], below: Callable[[], int], named: bool) -> bool:
    """The first row states how many rows lie below it, and perhaps how many columns they have."""
    if len(rows) <= _FEWEST_ROWS or not 0 < len(stated := list(filter(None, rows[0]))) <= 2:
        return False
    count, *columns = _roughly([stated])[0]
    names, width = cell_kind(rows[1][0]) == "text", len(rows[-1])
    if count % 1 or count != below() - names or columns not in ([], [width]):
        return False
    unlike = names or len(stated) < width or _is_unlike_the_rest(rows)
    if unlike is False and not named:
        raise _ambiguous(stated, "the count of the rows below it", "pass over it with `skip_rows`")
    return bool(unlike)


def _is_unlike_the_rest(rows: list[Row]) -> bool | None:
    """The first row lies far off, or alone has no decimals. None if it starts a smooth curve."""
    table = _roughly([row for row in rows[:300] if len(row) == len(rows[0])])
    if len(table) <= _FEWEST_ROWS:
        return None
    low, high = np.fmin.reduce(table[1:]), np.fmax.reduce(table[1:])
    bends = np.abs(np.diff(table, 2, axis=0))
    later = np.fmax.reduce(bends[1:])
    if ((bends[0] <= 3 * later + 1e-9) & (later < 0.05 * (high - low))).any():
        return None
    whole = [any(cell.lstrip("-").isdigit() for cell in row) for row in rows]
    far = (np.abs(table[0] - (low + high) / 2) > high - low).all()
    return bool(far or (whole[0] and not any(whole[1:])))


def _roughly(rows: list[Row]) -> Floats:
    """Rows as numbers, to judge a layout by before the decimal mark is known."""
    plain = re.compile(r"[-+]?[0-9]++([.,][0-9]*+)?([eE][-+]?[0-9]++)?").fullmatch
    return np.array([[c.replace(",", ".") if plain(c) else "nan" for c in r] for r in rows], float)


def _ambiguous(row: Row, what: str, remedy: str) -> Refused:
    return Refused(
        "ambiguous_header",
        f"The first row, {listed(row, most=5)}, may be data or {what}. If it is data, set "
        f"`header` to false; if not, {remedy}.",
    )
