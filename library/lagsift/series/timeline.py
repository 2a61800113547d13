"""The regular time axis of a series."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lagsift.base.arrays import Floats, Ints
from lagsift.series.schema import Time, TimeUnit


@dataclass(frozen=True)
class Timeline:
    """Dates are counted in `unit` from the start of 1970."""

    unit: TimeUnit
    step: float
    starts: tuple[float, ...]
    """The time of each group's first step."""
    day_of_month: int = 1
    """The day on which monthly values fall, or the last day of a shorter month."""
    utc: bool = False
    zone: str | None = None
    """The IANA zone or the fixed offset, such as `+01:00`, that the times came in. To give times
    back in it, convert them from UTC if `utc` is set; otherwise they are on its clock already."""

    @cached_property
    def _starts(self) -> Floats:
        return np.array(self.starts)

    def times_at(self, groups: Ints, steps: Ints) -> NDArray[Any]:
        """The times so many steps after the starts of some groups, as numbers or datetime64."""
        counts: Floats = self._starts[groups] + steps * self.step
        if self.unit == "number":
            return counts
        whole: Ints = np.rint(counts * (1e6 if self.unit == "second" else 1)).astype(np.int64)
        match self.unit:
            case "second":
                return whole.astype("M8[us]")
            case "day":
                return whole.astype("M8[D]")
            case "business_day":
                return np.busday_offset(np.datetime64(0, "D"), whole)
        first, following = ((whole + more).astype("M8[M]").astype("M8[D]") for more in (0, 1))
        days: NDArray[Any] = np.minimum(first + self.day_of_month, following) - 1
        return days

    def written(self, groups: Ints, steps: Ints) -> list[Time]:
        """The same as results hold them."""
        times = self.times_at(groups, steps)
        if self.unit == "number":
            return [
                int(time) if time % 1 == 0 else float(f"{time:.15g}") for time in times.tolist()
            ]
        if self.unit == "second" and self.step % 1 == 0 and not (times.view(int) % 10**6).any():
            times = times.astype("M8[s]")
        return list(np.datetime_as_string(times, timezone="UTC" if self.utc else "naive").tolist())

    def time_at(self, group: int, steps: int) -> Time:
        return self.written(np.array([group]), np.array([steps]))[0]
