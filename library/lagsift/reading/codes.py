"""Numbers, such as -9999, that stand for a missing value."""

from collections.abc import Iterable

import numpy as np

from lagsift.base.arrays import Floats, Ints
from lagsift.errors import Refused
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
            f"({coded.sum():,} in all). To keep it as a value, upload with `missing=none`.",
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
        code, others = float(levels[place]), ~strong & (levels != levels[place])
        rest = levels[others]
        if not rest.size:
            found[code] = code < 0 and code not in _WEAK and levels[-1] < 0
        elif not rest[0] < code < rest[-1]:
            distance = max(rest[0] - code, code - rest[-1])
            far = distance > np.ptp(rest) and rest.size >= (5 if code in _WEAK else 1 + (code > 0))
            if far and counts[place] == 1 and _is_in_tail(code, rest, counts[others]):
                far = False
                reading.note(
                    "extreme_value",
                    f"One {code:.7g} in {name!r} is within reach of the column's heavy tail. If it "
                    f"stands for a missing value, upload with `missing={code:.7g}`.",
                )
            found[code] = far or _is_lone_negative(code, counts[place], rest, counts[others])
    return found


def _is_in_tail(code: float, rest: Floats, counts: Ints) -> bool:
    """Could a tail as heavy as this column's reach so far? Hill's estimator gives its weight."""
    values = np.repeat(rest, counts)
    middle = np.median(values)
    tail = np.sort((values - middle) / (code - middle))[-min(values.size // 10, 30) - 1 :]
    if values.size < 100 or tail[0] <= 0:
        return False
    return bool(-np.log(tail[-1]) < 5 * np.log(tail[1:] / tail[0]).mean())


def _is_lone_negative(code: float, count: int, rest: Floats, counts: Ints) -> bool:
    """Among amounts that are never negative, a code stands out without lying far away."""
    if code > 0 or rest[0] < 0 or rest.size < 10 or (code in _WEAK and count < 3):
        return False
    detached = rest[0] - code > 5 * np.median(np.diff(rest[:10]))
    return bool(detached or count > counts[:5].sum())
