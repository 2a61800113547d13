"""Numbers, such as -9999, that stand for a missing value."""

import re
from collections.abc import Iterable

import numpy as np

from lagsift.base.arrays import Floats
from lagsift.errors import Refused
from lagsift.reading.calendar import share
from lagsift.reading.table import Reading, listed


def _in_both_precisions(codes: Iterable[float]) -> set[float]:
    return {twin for code in codes for twin in (code, float(np.float32(code)))}


_NINES = [float(f"{'9' * n}.{'9' * places}") for n in range(2, 10) for places in range(5)]
_FILLS = [7777, 8888, 32767, 32768, 2**31, 1e20, 1e30, 1e35, 1e36, 9.96921e36, 3.4028235e38]
_CODES = _in_both_precisions(
    [sign * code for code in _NINES + _FILLS for sign in (-1, 1)]
    + [-1, -9, -9.9, -9.99, -9.999, -200, -777, -888, 65535]
)
_WEAK = {code for code in _CODES if -99 < code < 100 or code == -200}
"""These are also ordinary values, so it takes more to show that one is a code."""
_PRICE = re.compile(r"(?i)pri[cx]|preis|precio|cost|amount|revenue|sales|[$€£]")


def blank_codes(names: list[str], values: Floats, reading: Reading) -> None:
    """Turns codes into gaps, in place."""
    if reading.options.missing is not None:
        values[np.isin(values, _stated(",".join(reading.options.missing)))] = np.nan
        return
    if not values.size:
        return
    ends = zip(np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1), strict=True)
    places = [place for place, pair in enumerate(ends) if _CODES.intersection(pair)]
    suspects = {place: _outlying(names[place], values[place], reading) for place in places}
    # A code that is plain in one column holds wherever it lies outside the other values.
    for code in sorted({code for found in suspects.values() for code in found if found[code]}):
        places = [place for place, found in suspects.items() if code in found]
        coded = values[places] == code
        values[places] = np.where(coded, np.nan, values[places])
        reading.note(
            "missing_code",
            f"{code:.7g} is taken to mean a missing value in {listed([names[n] for n in places])} "
            f"({coded.sum():,} in all). To keep it as a value, set the option missing to none.",
        )


def _stated(option: str) -> list[float]:
    codes = []
    for word in option.replace(";", ",").split(","):
        try:
            codes.append(float(word))
        except ValueError:
            if any(map(str.isdigit, word)):  # Any other word is a gap already.
                raise Refused(
                    "invalid_option",
                    f"{word!r} is not a number. Set `missing` to numbers such as `-999,-99.9`.",
                ) from None
    return list(_in_both_precisions(codes))


def _outlying(name: str, column: Floats, reading: Reading) -> dict[float, bool]:
    """Each code that lies outside the column's other values, and whether it is plainly a code."""
    levels, counts = np.unique(column[~np.isnan(column)], return_counts=True)
    strong = np.isin(levels, list(_CODES - _WEAK))
    found = {}
    for place in np.flatnonzero(np.isin(levels, list(_CODES))):
        code, count, others = (
            float(levels[place]),
            counts[place],
            ~strong & (levels != levels[place]),
        )
        rest, rest_counts = levels[others], counts[others]
        if not rest.size:
            found[code] = code < 0 and code not in _WEAK and levels[-1] < 0
        elif not rest[0] < code < rest[-1]:
            distance = max(rest[0] - code, code - rest[-1]) / np.ptp(rest)
            far = distance > 1 and rest.size >= (5 if code in _WEAK else 1 + (code > 0))
            if far and _may_be_value(name, code, count, distance, np.repeat(rest, rest_counts)):
                remedy = f"If it stands for a missing value, set the option missing to {code:.7g}."
                reading.note(
                    "extreme_value", f"{code:.7g} in {name!r} is kept as a value. {remedy}"
                )
            else:
                found[code] = far
            if code < 0 <= rest[0] and rest.size >= 10 and (code not in _WEAK or count >= 3):
                # Among amounts that are never negative, a code need only stand apart.
                detached = rest[0] - code > 5 * np.median(np.diff(rest[:10]))
                found[code] = far or bool(detached or count > rest_counts[:5].sum())
    return found


def _may_be_value(name: str, code: float, count: int, distance: float, rest: Floats) -> bool:
    """Could the column's own kind of values reach it? `distance` is in units of their range."""
    levels = np.unique(rest)
    if 0 < code < 10_000 and rest[0] >= 0:
        nines = share(np.strings.endswith(np.strings.rstrip(levels[:999].astype("U"), "0."), "9"))
        listable = levels.size < 10 or round(code % 1, 3) == 0.99
        if nines > 0.4 or _PRICE.search(name) or (listable and distance < 15):
            return True
    low, high = np.quantile(rest, [0.25, 0.75])
    heavy = rest.size >= 100 and np.ptp(rest) > 10 * (high - low)
    return bool(count == 1 and heavy and distance < 10)
