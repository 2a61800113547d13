"""Numbers as they are written: decimal marks, thousands separators, signs and symbols."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lagsift.base.arrays import Floats
from lagsift.errors import Refused
from lagsift.reading.arrow import strings, to_numpy
from lagsift.reading.table import Column, Reading, Text, listed

_MISSING = (
    "na n/a n.a. nan -nan null none nil missing <na> nat - -- --- . .. ... : ? * \\n "
    "#n/a #nv #div/0! #value! #ref! #num! #name? #null!"
)
MISSING = {case(word) for word in _MISSING.split() for case in (str.lower, str.upper, str.title)}
MISSING |= {"", "NaN", "NaT", "\N{EN DASH}", "\N{EM DASH}"}
_MISSING_CELLS, _NAN = strings(MISSING), strings(["nan"])[0]

_SPACE = " \N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_SYMBOL = "(?:[$€£¥₹%]|R\\$|°[CF]?|EUR|USD|GBP|CHF)"
_TIDYING = [
    *((chr(ord(letter) + 0xFEE0), letter) for letter in "0123456789.,+-"),  # Full-width forms.
    ("^[\N{MINUS SIGN}\N{EN DASH}]", "-"),
    (f"^(?:'|[<>≤≥]=? ?)|[{_SPACE}]?{_SYMBOL}[{_SPACE}]?", ""),
    (r"(\d)(?:\*+| *#.*| [bdeprsu]{1,3})$", r"\1"),  # Remarks, and flags such as p for provisional.
    *[(f"(\\d)[{_SPACE}'\N{RIGHT SINGLE QUOTATION MARK}](\\d\\d\\d)", "\\1\\2")] * 2,
    (r"^\(([\d.,]+)\)$", r"-\1"),
    (r"^([\d.,]+)-$", r"-\1"),
    (r"(\d)[dD]([-+]\d+)$", r"\1e\2"),
    ("^(?:true|True|TRUE)$", "1"),
    ("^(?:false|False|FALSE)$", "0"),
]
_OTHER = {".": ",", ",": "."}
_EXPONENT = r"(?:\d+(?:[.,]\d*)?|[.,]\d+)[eE][-+]?\d+|(?i:inf|infinity)"
_NUMBER = {
    mark: rf"^[-+]?(?:(?:\d+|[1-9]\d?\d?(?:[{other}]\d\d\d?)*[{other}]\d\d\d)(?:[{mark}]\d*)?"
    rf"|[{mark}]\d+|{_EXPONENT})$"
    for mark, other in _OTHER.items()
}
_ANY_NUMBER = re.compile("|".join(_NUMBER.values()), re.ASCII)


def is_number(cell: str) -> bool:
    for pattern, replacement in [] if _ANY_NUMBER.match(cell) else _TIDYING:
        cell = re.sub(pattern, replacement, cell)
    return bool(_ANY_NUMBER.match(cell))


def read_numbers(
    columns: list[Column], reading: Reading, commas_likely: bool
) -> dict[Column, Floats]:
    """A column whose own cells leave the decimal mark open takes that of the other columns."""
    option = reading.options.decimal
    numbers, marks, untidy, lost = {}, {}, {}, {}
    for column in columns:
        cells = _without(column.cells, pc.is_in(column.cells, _MISSING_CELLS))
        marks[column] = option or _own_mark(cells[:1000])
        try:
            numbers[column] = _plainly(cells, marks[column])
        except pa.ArrowInvalid:
            untidy[column] = _tidied(cells)
            marks[column] = option or _own_mark(untidy[column])
    settled = set(filter(None, marks.values()))
    for column, cells in untidy.items():
        mark = marks[column] or (min(settled) if len(settled) == 1 else None)
        mark = mark or _default_mark(column.name, cells, reading, commas_likely)
        valid = pc.match_substring_regex(cells, _NUMBER[mark])
        numbers[column] = _uncensored(column, _parsed(cells, valid, mark), reading)
        if len(words := column.cells.filter(pc.and_not(pc.not_equal(cells, _NAN), valid))):
            lost[column] = words
    if lost:
        reading.note(
            "non_numeric",
            f"Cells that are not numbers, such as {next(iter(lost.values()))[0].as_py()[:40]!r}, "
            f"are gaps: {sum(map(len, lost.values())):,} in {listed(list(lost))}.",
        )
    if "," in settled and not option:
        reading.note("decimal_comma", "The comma is taken as the decimal mark.", option="decimal")
    return numbers


def _plainly(cells: Text, mark: str | None) -> Floats:
    """The usual case, which is one cast. A mark other than the decimal one makes it fail."""
    if mark != "." and len(cells):
        *layout, letters = cells.buffers()
        swap = bytes.maketrans(b".,", b",." if mark else b",,")
        swapped = pa.py_buffer(letters.to_pybytes().translate(swap))
        cells = pa.Array.from_buffers(cells.type, len(cells), [*layout, swapped], 0, cells.offset)
    cells[:100].cast(pa.float64())  # A cast that fails is slow, so try a few cells first.
    return to_numpy(cells.cast(pa.float64()))


def _tidied(cells: Text) -> Text:
    """Without symbols or spaces, and with any sign in front."""
    odd = pc.match_substring_regex(cells, r"[^\d.,ena-]|-$")  # Neither 1e5 nor nan is odd.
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
    if doubtful := cells.filter(pc.match_substring_regex(cells, r"^[-+]?[1-9]\d?\d?[.,]\d\d\d$")):
        example = doubtful[0].as_py()
        cause = f"In column {name!r}, the mark in {example} may be decimal or separate thousands."
        hundreds = pc.match_substring_regex(cells, r"^-?\d\d\d$").true_count
        if "," in example or commas_likely or hundreds:
            raise Refused("ambiguous_decimal", f"{cause} Set `decimal` to `.` or `,`.")
        reading.note("decimal_point", f"{cause} It is taken as decimal.", option="decimal")
    return "."


def _parsed(cells: Text, valid: pa.Array, mark: str) -> Floats:
    cells = _without(cells, pc.invert(valid))
    ungrouped = pc.replace_substring(cells, _OTHER[mark], "")
    # A number with an exponent has no thousands, so whichever mark it has is the decimal one.
    cells = pc.if_else(pc.match_substring_regex(cells, "[eE]"), cells, ungrouped)
    return to_numpy(pc.replace_substring(cells, ",", ".").cast(pa.float64()))


def _uncensored(column: Column, numbers: Floats, reading: Reading) -> Floats:
    """Half the limit stands for a value below it, the usual substitution for non-detects."""
    below = to_numpy(pc.match_substring_regex(column.cells, "^[<≤]")) & (numbers > 0)
    if below.any():
        cells = f"{below.sum():,} cells of {column.name!r}"
        reading.note("below_limit", f"Half the limit is taken for {cells} that are like '<1'.")
    return np.where(below, numbers / 2, numbers)


def _without(cells: Text, unwanted: pa.Array) -> Text:
    return pc.if_else(unwanted, _NAN, cells) if unwanted.true_count else cells
