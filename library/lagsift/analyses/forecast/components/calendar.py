"""Where each step falls in a season or in the calendar."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np
from dateutil.easter import easter
from dateutil.tz import gettz
from numpy.typing import NDArray

from lagsift.base.arrays import Floats, Ints
from lagsift.series.timeline import Timeline

YEAR = 365.25
_DAY = 86_400
_WORKING_DAYS = 3  # At each end of a month.
_AFTER_EASTER = range(-48, 64)  # From Carnival to Corpus Christi.


class Season(NamedTuple):
    """For each step of the past and the future, its cycle and its phase in that cycle."""

    name: str
    period: float
    """In steps."""
    cycles: Ints
    phases: Ints
    day: float | None = None
    """For the effects of single days, such as holidays: the steps in a day."""
    steady: Ints | None = None
    """Where the clocks change: the phases as they would be if they did not."""


def periodic(period: float, length: int, shift: Floats | float = 0) -> Season:
    cycles, phases = np.divmod(np.arange(length) + shift, period)
    whole = np.minimum(phases, int(period) - 1)
    return Season(f"{period:g} steps", period, cycles.astype(np.int64), whole.astype(np.int64))


def whole_periods(seasons: Iterable[Season]) -> list[int]:
    """Those that a lag can span exactly."""
    return [int(season.period) for season in seasons if season.period % 1 == 0 and not season.day]


def companions(period: float, length: int) -> list[Season]:
    """The longer seasons that usually go with this one, where no dates tell of them."""
    if period == 7:
        return [periodic(YEAR, length, leap / 4) for leap in range(4)]
    return [periodic(7 * period, length)] if period in (24, 48, 96, 144, 288, 1440) else []


def steps_in_a_day(line: Timeline) -> float | None:
    days = {"second": 1 / _DAY, "day": 1.0, "business_day": 1.4, "month": YEAR / 12}.get(line.unit)
    return days and 1 / (days * line.step)


def suggested_seasons(line: Timeline | None, length: int) -> list[Season]:
    """Those that the times of one group suggest, for its first `length` steps."""
    if line is None or (day := steps_in_a_day(line)) is None:
        return []
    periods = [round(span * day, 6) for span in (1 / 24, 1, 7, 364, YEAR)]
    seasons = [periodic(period, length) for period in periods if period > 1 and period % 1 == 0]
    if line.unit == "month":
        return seasons
    times = line.times_at(np.array(0), np.arange(length))
    if line.utc and line.zone:
        # Habits follow the clock on the wall, which moves against UTC twice a year.
        offsets = _utc_offsets(times.astype("M8[D]"), line.zone)
        times += offsets.astype("m8[s]")
        moved = (offsets - offsets[0]) / line.step
        if moved.any():
            seasons = [periodic(s.period, length, moved)._replace(steady=s.phases) for s in seasons]
    dates = times.astype("M8[D]")
    years = dates.astype("M8[Y]")
    # Counted back from the end of the year, so that a leap day moves only January and February.
    place = 364 - np.minimum((years + 1 - dates).astype(np.int64) - 1, 364)
    year = Season("year", YEAR * day, years.view(np.int64), (place * min(day, 1)).astype(np.int64))
    if day < 0.5:
        return [*seasons, year]
    return [*(own for own in seasons if own.period < 300 * day), year, *_special_days(dates, day)]


def _utc_offsets(dates: NDArray[np.datetime64], zone: str) -> Ints:
    """In seconds, at noon of each date."""
    days, back = np.unique(dates, return_inverse=True)
    clock = gettz(zone if zone[0].isalpha() else f"UTC{zone}")
    noons = (datetime.fromtimestamp((day + 0.5) * _DAY, clock) for day in days.view(int).tolist())
    offsets = np.array([(noon.utcoffset() or timedelta()).total_seconds() for noon in noons], int)
    return offsets[back]


def _special_days(dates: NDArray[np.datetime64], day: float) -> list[Season]:
    months, years = dates.astype("M8[M]"), dates.astype("M8[Y]").view(np.int64)
    into, left = (dates - months).view(np.int64), (months + 1 - dates).view(np.int64) - 1
    month = months.view(np.int64)
    weekday = 7 * (month % 12) + dates.view(np.int64) % 7
    known = np.arange(years[0], years[-1] + 1).clip(1583 - 1970, 4099 - 1970)
    sundays = np.array([easter(1970 + year) for year in known.tolist()], "M8[D]")
    moved = (dates - sundays[years - years[0]]).view(np.int64) - _AFTER_EASTER.start
    firsts = months.astype("M8[D]")
    before, after = np.busday_count(firsts, dates), np.busday_count(dates + 1, dates + 1 + left)
    working = np.where(
        after < _WORKING_DAYS, after + _WORKING_DAYS, np.where(before < _WORKING_DAYS, before, -1)
    )
    monthly = {
        "day of the month": np.where(left, into, 30),
        "working day of the month": np.where(np.is_busday(dates), working, -1),
        "weekday of each month": 5 * (weekday % 7) + into // 7,
    }
    yearly = {
        "date": 31 * (month % 12) + into,
        "Easter": np.where(moved < len(_AFTER_EASTER), moved, -1).clip(-1),
        "nth weekday of a month": np.where(into < 28, 4 * weekday + into // 7, -1),
        "last weekday of a month": np.where(left < 7, weekday, -1),
    }
    return [
        *(Season(name, YEAR / 12 * day, month, phases, day) for name, phases in monthly.items()),
        *(Season(name, YEAR * day, years, phases, day) for name, phases in yearly.items()),
    ]
