"""Dates and times of day as they are written."""

import re
from collections import defaultdict
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from lagsift.base.arrays import Bools, Floats
from lagsift.errors import Refused
from lagsift.reading.arrow import strings, to_numpy
from lagsift.reading.calendar import NO_MOMENT, Moments, after, from_parts, full_years
from lagsift.reading.table import Column, Reading, Text, parsing
from lagsift.reading.words import MONTHS, plain

_SECOND = np.timedelta64(1, "s")
_CLOCK = (
    r"(?i)^(?P<hour>\d{1,4})(?:[:.h](?P<minute>\d{2,3}))?(?:[:.](?P<second>\d\d(?:[.,]\d+)?))?"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?"
    r"\s*(?P<utc>Z$|UTC|GMT)?(?:(?P<sign>[-+])(?P<hours>\d\d?):?(?P<minutes>\d\d)?$)?"
)
_IS_CLOCK = re.compile(r"(?i)\d{1,4}[:h]\d\d[\d:.,]*+\s?([ap]\.?m\.?|uhr)?[-+\d: z]*|\d\d? ?[ap]m")
_DATE_THEN_CLOCK = (
    r"^(?P<date>.*?\d[.日]?)(?:(?:[T_]|,?\s+(?:at |- )?)"
    r"(?P<clock>(?:\d\d?[:.h]\d\d(?:[^.]|$|\.\d\d$|\.\d\d\D)|\d\d? ?[aApP][mM]).*))?$"
)
_PACKED = re.compile(r"^(\d{4})(\d\d)(\d\d)(?:\D(\d\d)(\d\d)(\d\d)?z?)?$")
_FILLER = re.compile(
    r"(mon|tue|wed|thu|fri|sat|sun)[a-z]*|st|nd|rd|th|of|de|er|[tm年月日년월일]"
    r"|(mon|diens|donners|frei|sams|sonn)tag|mittwoch|mo|di|mi|do|fr|sa|so"
)

# A date's shape has Y for four digits, n for one or two, b for a month's name, q for a quarter
# and w for a week. Each shape can be read in one or more orders.
_ORDERS = {
    "Ynn": "ymd", "nnY": "dmy mdy", "nnn": "dmy mdy ymd",
    "Ybn": "ymd", "nbY": "dmy", "bnY": "mdy", "nbn": "dmy ymd", "bnn": "mdy",
    "Yn": "ym", "nY": "my", "Yb": "ym", "bY": "my", "bn": "my", "nb": "ym",
    "Yq": "yq", "qY": "qy", "qn": "qy", "Yw": "yw", "wY": "wy", "Ywn": "ywd",
    "Ynnn": "ymdH", "Ynnnn": "ymdHM", "Ynnnnn": "ymdHMS",
}  # fmt: skip
_PARTS = {
    "y": "year", "q": "quarter", "m": "month", "w": "week", "d": "day",
    "H": "hour", "M": "minute", "S": "second",
}  # fmt: skip


def is_clock(cell: str) -> bool:
    return bool(_IS_CLOCK.fullmatch(cell))


def is_date(cell: str) -> bool:
    split = re.match(_DATE_THEN_CLOCK, cell)
    return _shape(split["date"] if split else cell)[0] in _ORDERS


def read_dates(column: Column, reading: Reading) -> tuple[Moments, Floats | None]:
    """Each moment as its clock showed it, and that clock's seconds ahead of UTC, if given."""
    cells = column.cells
    if column.zone:
        with parsing("time zone", "Convert the times to UTC."):
            local = np.asarray(pc.local_timestamp(pa.array(cells, pa.timestamp("us", column.zone))))
        return local, (local - cells) / _SECOND
    if spelling := reading.options.date_format:
        with parsing("`date_format`", "Use the codes of strptime, such as %d/%m/%Y."):
            return _strptime(column, spelling)
    utc = pc.all(pc.ends_with(cells[:1], "Z")).as_py() and pc.all(pc.ends_with(cells, "Z")).as_py()
    iso = pa.timestamp("us", "UTC" if utc else None)
    with suppress(pa.ArrowInvalid):
        cells[:1].cast(iso)  # A cast that fails is slow, so try one cell first.
        moments = to_numpy(cells.cast(iso).view(pa.int64())).view("M8[us]")
        return moments, np.zeros(1) if utc else None
    # Dates repeat, and so do times of day: each distinct one is read once.
    dates, clocks = _split(cells)
    distinct = dates.dictionary_encode()
    days = _days(distinct.dictionary.to_pylist(), column.name, reading)
    seconds, ahead = read_clocks(clocks)
    return after(days[to_numpy(distinct.indices)], np.nan_to_num(seconds)), ahead


def read_clocks(cells: Text) -> tuple[Floats, Floats | None]:
    """Seconds after midnight, and the seconds ahead of UTC if they are given."""
    distinct = cells.dictionary_encode()
    # Stopwatches leave out the hours, as in 1:02.5.
    clocks = pc.replace_substring_regex(distinct.dictionary, r"^\d\d?:\d\d[.,]\d+$", r"0:0\0")
    match = pc.extract_regex(clocks, _CLOCK)

    def number(name: str) -> Floats:
        digits = pc.utf8_lpad(pc.replace_substring(pc.struct_field(match, name), ",", "."), 1, "0")
        return to_numpy(pc.coalesce(digits, strings(["nan"])[0]).cast(pa.float64()))

    def has(name: str, pattern: str = ".") -> Bools:
        return to_numpy(pc.match_substring_regex(match.field(name), pattern))

    hours = np.where(has("half"), number("hour") % 12 + 12 * has("half", "[pP]"), number("hour"))
    seconds = 3600 * hours + 60 * number("minute") + number("second")
    ahead = np.where(has("sign", "-"), -60, 60) * (60 * number("hours") + number("minutes"))
    # In 00:00-01:00, 01:00-02:00 and so on, what looks like an offset is the end of the hour.
    zoned = (has("sign") | has("utc")).any() and np.unique(ahead).size <= 4
    rows = to_numpy(distinct.indices)
    return seconds[rows], np.nan_to_num(ahead)[rows] if zoned else None


def _strptime(column: Column, spelling: str) -> tuple[Moments, Floats | None]:
    import pandas as pd

    cells = column.source if isinstance(column.source, pa.Array) else None
    if cells is None:
        cells = pa.array(column.cells, from_pandas=True).cast(pa.string())
    if column.kind == "number":  # Restore leading zeros.
        cells = pc.utf8_lpad(cells, pc.max(pc.utf8_length(cells)).as_py() or 0, "0")
    texts = cells.to_pandas()
    if re.search("%[UVW]", spelling) and not re.search("%[aAuwdj]", spelling):
        # A week is known by its Monday. Weeks that never start from 0 are those of ISO 8601.
        weeks = re.sub("%[UVW]", "%j", spelling).replace("%G", "%Y")
        days = pd.to_datetime(texts, format=weeks, errors="coerce").dt
        if "%V" in spelling or not (days.year.isna() & texts.str.contains("00")).any():
            years = full_years(days.year.to_numpy(float) % (100 if "%y" in spelling else 10**4))
            return from_parts({"year": years, "week": days.day_of_year.to_numpy(float)}), None
        texts, spelling = texts + " 1", f"{spelling} %u"
    local = utc = pd.to_datetime(texts, format=spelling, errors="coerce", utc=True).to_numpy(
        "M8[us]"
    )
    if zoned := spelling.endswith("%z"):
        local = pd.to_datetime(texts, format=spelling[:-2], errors="coerce", exact=False).to_numpy()
    ahead = (local - utc) / _SECOND if zoned else None
    if "%y" in spelling:  # strptime would break the century at 1969.
        months = local.astype("M8[M]")
        years = np.where(np.isnat(local), np.nan, months.astype(np.int64) // 12 + 1970)
        local = months + (12 * (full_years(years % 100) - years)).astype("m8[M]") + (local - months)
    return local.astype("M8[us]"), ahead


def _split(cells: Text) -> tuple[Text, Text]:
    """The dates and the times of day. Slicing is ten times as fast as matching, where it works."""
    first = re.match(_DATE_THEN_CLOCK, cells[0].as_py()[:80])
    if first and first["clock"] and first.string.isascii():
        end, start = first.end("date"), first.start("clock")
        between = pc.utf8_slice_codeunits(cells, end, start)
        if pc.all(pc.equal(between, strings([first.string[end:start]])[0])).as_py():
            return pc.utf8_slice_codeunits(cells, 0, end), pc.utf8_slice_codeunits(cells, start)
    match = pc.extract_regex(cells, _DATE_THEN_CLOCK)
    dates, clocks = match.flatten()
    return pc.coalesce(dates, cells), pc.coalesce(clocks, strings([""])[0])


def _shape(date: str) -> tuple[str, list[int]]:
    date = _PACKED.sub(r"\1 \2 \3 \4 \5 \6", plain(date[:80]))
    date = re.sub(r"^([1-4])q", r"q\1 ", date)
    shape, numbers = "", []
    for mark, digits, word in re.findall(r"([qw]?)([0-9]+)|([^\W\d_]+|[^-\s./,'_])", date):
        if digits:
            shape += mark or {1: "n", 2: "n", 4: "Y"}.get(len(digits), "?")
            numbers.append(int(digits))
        elif word in MONTHS:
            shape += "b"
            numbers.append(MONTHS[word])
        elif not _FILLER.fullmatch(word):
            shape += "?"
    return shape, numbers


def _days(dates: list[str], name: str, reading: Reading) -> Moments:
    by_shape = defaultdict(list)
    for place, date in enumerate(dates):
        shape, numbers = _shape(date)
        if shape in _ORDERS:
            by_shape[shape].append([place, *numbers])
    days = np.full(len(dates), NO_MOMENT)
    for shape, rows in by_shape.items():
        places, *fields = np.array(rows).T
        readings = {}
        for order in _ORDERS[shape].split():
            parts = {_PARTS[letter]: field for letter, field in zip(order, fields, strict=True)}
            years = parts["year"] if "Y" in shape else full_years(parts["year"])
            readings[order] = from_parts(parts | {"year": years})
        example = f"{dates[places[0]]!r} in column {name!r}"
        if shape in ("bn", "nb"):
            _require_year(fields[shape.index("n")], fields[shape.index("b")], example)
        days[places] = _choose(readings, example, "." in dates[places[0]], reading)
    return days


def _require_year(numbers: Floats, months: Floats, example: str) -> None:
    """Jan-05 is a month of 2005 only if the months change faster than the numbers."""
    if np.count_nonzero(np.diff(numbers)) > np.count_nonzero(np.diff(months)) and max(numbers) < 32:
        raise Refused(
            "ambiguous_date",
            f"Dates such as {example} seem to have no year. Give their spelling in `date_format`, "
            "with `%b` for the month and `%d` for the day, or set `time=none`.",
        )


def _choose(readings: dict[str, Moments], example: str, dotted: bool, reading: Reading) -> Moments:
    """The one order of day, month and year that the dates allow."""
    dayfirst = reading.options.dayfirst
    if "mdy" in readings and "dmy" in readings and dayfirst is not None:
        return readings["dmy" if dayfirst else "mdy"]
    readable = np.any([~np.isnat(days) for days in readings.values()], axis=0)
    valid = {order: days for order, days in readings.items() if not np.isnat(days[readable]).any()}
    if not valid:
        raise Refused(
            "ambiguous_date",
            f"Of the dates such as {example}, some have the day first and some the month. "
            "Write them all one way, such as 2024-03-01.",
        )
    days = next(iter(valid.values()))
    if all(np.array_equal(days, other, equal_nan=True) for other in valid.values()):
        return days
    # A wrong order breaks an even run of dates into clumps, or shuffles it.
    gaps = {order: np.diff(np.unique(days[readable])) for order, days in valid.items()}
    roughness = {order: own.mean() / own.min() if own.size else 1 for order, own in gaps.items()}
    even = [order for order in valid if roughness[order] < 2 * min(roughness.values())]
    if "ymd" in even and len(even) > 1:
        even.remove("ymd")
    if len(even) > 1 and not (dotted and "dmy" in even):
        raise Refused(
            "ambiguous_date",
            f"Day and month cannot be told apart in dates such as {example}. "
            "Set `dayfirst` to true or false.",
        )
    reading.note(
        "date_order",
        f"Dates such as {example} are read as {', '.join(_PARTS[part] for part in even[0])}. "
        "If not, set the option dayfirst or the option date_format.",
    )
    return valid[even[0]]
