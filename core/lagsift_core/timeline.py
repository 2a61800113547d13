"""The regular time axis of a series."""

from dataclasses import dataclass

import numpy as np

from lagsift.schemas.series import Time, TimeUnit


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

    def time_at(self, group: int, steps: int) -> Time:
        """The time so many steps after the start of a group, inside the group or past its end."""
        count = self.starts[group] + steps * self.step
        match self.unit:
            case "number":
                return int(count) if count % 1 == 0 else float(f"{count:.15g}")
            case "second":
                whole = self.step % 1 == 0 and count % 1 == 0
                moment = np.datetime64(round(count * 1e6), "us")
                return f"{moment.astype('M8[s]') if whole else moment}{'Z' if self.utc else ''}"
            case "day":
                return str(np.datetime64(round(count), "D"))
            case "business_day":
                return str(np.busday_offset(np.datetime64(0, "D"), round(count)))
            case "month":
                first, following = (round(count) + np.arange(2)).astype("M8[M]").astype("M8[D]")
                return str(min(first + self.day_of_month, following) - 1)
