"""Numbers as they are written: decimal marks, thousands separators, signs and symbols."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lagsift.base.arrays import Floats
from lagsift.errors import Refused
from lagsift.reading.table import Reading, Row, Text, listed

_MISSING = (
    "na n/a n.a. nan -nan null none nil missing <na> nat - -- --- . .. ... : ? * \\n "
    "#n/a #nv #div/0! #value! #ref! #num! #name? #null!"
)
MISSING = {case(word) for word in _MISSING.split() for case in (str.lower, str.upper, str.title)}
MISSING |= {"", "NaN", "NaT", "\N{EN DASH}", "\N{EM DASH}"}

_SPACE = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_SYMBOL = "(?:[$€£¥₹%]|R\\$|°[CF]?|EUR|USD|GBP|CHF)"
_TIDYING = [
    *((chr(ord(letter) + 0xFEE0), letter) for letter in "0123456789.,+-"),  # Full-width forms.
    ("^[\N{MINUS SIGN}\N{EN DASH}]", "-"),
    (f"^'|[{_SPACE}]?{_SYMBOL}[{_SPACE}]?", ""),
    (r"(\d)(?:\*+| *#.*| [bdeprsu]{1,3})$", r"\1"),  # Remarks, and flags such as p for provisional.
    *[(f"(\\d)[{_SPACE}'\N{RIGHT SINGLE QUOTATION MARK}](\\d\\d\\d)", "\\1\\2")] * 2,
    (r"^\(([\d.,]+)\)$", r"-\1"),
    (r"^([\d.,]+)-$", r"-\1"),
    (r"(\d)[dD]([-+]\d+)$", r"\1e\2"),
    ("^(?:true|True|TRUE)$", "1"),
    ("^(?:false|False|FALSE)$", "0"),
]
_OTHER = {".": ",", ",": "."}
_EXPONENT = r"(?:\d+[.,]?\d*|[.,]\d+)[eE][-+]?\d+|(?i:inf|infinity)"
_NUMBER = {
    mark: rf"^[-+]?(?:(?:\d+|[1-9]\d?\d?(?:[{other}]\d\d\d?)*[{other}]\d\d\d)(?:[{mark}]\d*)?"
    rf"|[{mark}]\d+|{_EXPONENT})$"
    for mark, other in _OTHER.items()
}
_ANY_NUMBER = re.compile("|".join(_NUMBER.values()), re.ASCII)
_EITHER_WAY = r"^[-+]?[1-9]\d?\d?[.,]\d\d\d$"


def is_number(cell: str) -> bool:
    for pattern, replacement in [] if _ANY_NUMBER.match(cell) else _TIDYING:
        cell = re.sub(pattern, replacement, cell)
    return bool(_ANY_NUMBER.match(cell))


def roughly(rows: list[Row]) -> Any:
    """A sample as numbers, to judge a layout by before the decimal mark is known."""
    import pandas as pd

    cells = [cell.replace(",", ".").replace("D", "e") for row in rows for cell in row]
    return pd.DataFrame(
        np.reshape(pd.to_numeric(cells, errors="coerce"), (len(rows), -1)), dtype=float
    )


def read_numbers(
    columns: Mapping[str, Text], reading: Reading, commas_likely: bool = False
) -> dict[str, Floats]:
    """A column whose own cells leave the decimal mark open takes that of the other columns."""
    option = reading.options.decimal
    numbers, marks, untidy = {}, {}, {}
    for name, cells in columns.items():
        cells = _without(cells, pc.is_in(cells, pa.array(MISSING)))
        marks[name] = option or _own_mark(cells[:1000])
        if (plain := _plainly(cells, marks[name])) is not None:
            numbers[name] = plain
        else:
            untidy[name] = _tidied(cells)
            marks[name] = option or _own_mark(untidy[name])
    settled = [mark for mark in ".," if mark in marks.values()]
    shared = settled[0] if len(settled) == 1 else None
    lost = {}
    for name, cells in untidy.items():
        mark = marks[name] or shared or _default_mark(name, cells, reading, commas_likely)
        numbers[name] = _parsed(cells, mark)
        if len(words := columns[name].filter(pc.and_(cells.is_valid(), np.isnan(numbers[name])))):
            lost[name] = words
    if lost:
        reading.note(
            "non_numeric",
            f"Cells that are not numbers, such as {next(iter(lost.values()))[0].as_py()[:40]!r}, "
            f"are gaps: {sum(map(len, lost.values())):,} in {listed(list(lost))}.",
        )
    if "," in settled and not option:
        reading.note("decimal_comma", "The comma is taken as the decimal mark. See `decimal`.")
    return numbers


def _plainly(cells: Text, mark: str | None) -> Floats | None:
    """The usual case, which is one cast: nothing but digits and a known decimal mark."""
    if mark != "." and len(cells):
        cells = pa.concat_arrays([cells])  # A copy whose buffer holds these cells alone.
        *layout, letters = cells.buffers()
        if b"." in (letters := letters.to_pybytes()):
            return None
        pointed = pa.py_buffer(letters.replace(b",", b".") if mark else letters)
        cells = pa.Array.from_buffers(cells.type, len(cells), [*layout, pointed])
    try:
        return np.asarray(cells.cast(pa.float64()))
    except pa.ArrowInvalid:
        return None


def _tidied(cells: Text) -> Text:
    """Without symbols or spaces, and with any sign in front."""
    odd = pc.match_substring_regex(cells, r"[^\d.,-]|-$").fill_null(False)
    tidy = cells.filter(odd)
    for pattern, replacement in _TIDYING:
        tidy = pc.replace_substring_regex(tidy, pattern, replacement)
    return pc.replace_with_mask(cells, odd, tidy)


def _own_mark(cells: Text) -> str | None:
    """The decimal mark under which more of the cells are numbers."""
    point, comma = (pc.match_substring_regex(cells, _NUMBER[mark]).true_count for mark in ".,")
    return None if point == comma else "." if point > comma else ","


def _default_mark(name: str, cells: Text, reading: Reading, commas_likely: bool) -> str:
    """The point, unless cells such as 1,234 or 1.234 could as well be read the other way."""
    doubtful = cells.filter(pc.match_substring_regex(cells, _EITHER_WAY))
    if not len(doubtful):
        return "."
    example = doubtful[0].as_py()
    hundreds = pc.match_substring_regex(cells, r"^-?\d\d\d$").true_count
    if "," in example or commas_likely or hundreds:
        raise Refused(
            "ambiguous_decimal",
            f"In column {name!r}, {example} may be {example.replace(',', '.')} or "
            f"{re.sub('[.,]', '', example)}: the file does not show which mark is the decimal one. "
            "Set `decimal` to `.` or `,`.",
        )
    reading.note(
        "decimal_point",
        f"In column {name!r}, the point in {example} is taken as the decimal mark. "
        "If it separates thousands, set `decimal` to `,`.",
    )
    return "."


def _parsed(cells: Text, mark: str) -> Floats:
    cells = _without(cells, pc.invert(pc.match_substring_regex(cells, _NUMBER[mark])))
    ungrouped = pc.replace_substring(cells, _OTHER[mark], "")
    # A number with an exponent has no thousands, so whichever mark it has is the decimal one.
    cells = pc.if_else(pc.match_substring_regex(cells, "[eE]"), cells, ungrouped)
    return np.asarray(pc.replace_substring(cells, ",", ".").cast(pa.float64()))


def _without(cells: Text, unwanted: pa.Array) -> Text:
    return pc.if_else(unwanted, None, cells) if unwanted.true_count else cells
