"""Lags and times in words, in a series' own units of time."""

import calendar
import math
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from itertools import groupby
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from lagsift.base.schema import Embedding
from lagsift.base.text import counted, joined, rounded

if TYPE_CHECKING:
    from lagsift.series.schema import Time, TimeInfo

SECONDS = {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}
_YEAR = 365.25 * SECONDS["day"]
# The units in which a step may be told, the largest first, with their sizes.
_LARGER_UNITS: dict[str, dict[str, int]] = {
    "second": SECONDS,
    "day": {"week": 7},
    "month": {"year": 12, "quarter": 3},
}
_SHORT_UNITS = {"ms": "millisecond", "s": "second", "sec": "second", "min": "minute", "h": "hour"}
_UNIT_IN_A_NAME = re.compile(
    r"(?:t|time|elapsed)[\W_]+(ms|s|sec|min|h)\W*"
    r"|(?:(?:t|time|elapsed)[\W_]+)?((?:milli)?second|minute|hour|day|week|month|quarter|year)s?\W*"
)
_SHORTEST_RANGE = 4


class TimeWords:
    """Where the times have no unit, or there are none, everything is told in steps."""

    def __init__(
        self, time: "TimeInfo | None" = None, column: str | None = None, zone: str | None = None
    ) -> None:
        """`column` is the name of the time column, and `zone` the zone that its times came in."""
        self._time, self._zone = time, zone
        self._size, self._unit = _step(time, column)

    @property
    def steps(self) -> str:
        """What an axis of steps counts: "hours", or "steps of 15 minutes"."""
        return f"{self._unit}s" if self._size == 1 else f"steps of {self.span(1)}"

    def span(self, steps: float) -> str:
        return counted(*self._amount(steps))

    def spans(self, steps: Iterable[int]) -> str:
        """As in "1 hour and 24 hours", or "1 to 5, 24 and 168 hours"."""
        ranges: list[list[int]] = []
        for _, numbered in groupby(enumerate(sorted(steps)), lambda pair: pair[1] - pair[0]):
            run = [step for _, step in numbered]
            ranges += [[run[0], run[-1]]] if len(run) >= _SHORTEST_RANGE else [[own] for own in run]
        amounts = [[self._amount(step) for step in ends] for ends in ranges]
        units = {unit for ends in amounts for _, unit in ends}
        if len(units) > 1 or (all(len(ends) == 1 for ends in ranges) and len(ranges) <= 2):
            return joined([" to ".join(counted(*end) for end in ends) for ends in amounts])
        numbers = [" to ".join(rounded(amount, 9) for amount, _ in ends) for ends in amounts]
        return f"{joined(numbers)} {units.pop()}s"

    def lagged(self, column: str, lags: Iterable[int]) -> str:
        """As in "load 3 hours", or "x1 from 3 hours", where two numbers would run together."""
        return f"{column} {'from ' * column[-1:].isdigit()}{self.spans(lags)}"

    def terms(self, embedding: Embedding, lead: int = 1) -> str:
        """As in "load 1 hour and 24 hours earlier, and temperature 3 hours earlier"."""
        # "Earlier" alone could be taken as earlier than now, which matters for a distant target.
        earlier = "earlier" if lead == 1 else "before it"
        each = [
            f"{self.lagged(column, (lead - offset for offset in offsets))} {earlier}"
            for column, offsets in embedding.items()
        ]
        return joined(each, last=", and ")

    def seasons(self, periods: list[float]) -> str:
        """As in "seasons of 24 hours and 1 week"."""
        each = joined([self._period(period) for period in periods], most=5)
        return f"{'seasons' if periods[1:] else 'a season'} of {each}"

    def time(self, time: "Time") -> str:
        """No finer than the steps need, and in the zone that the series came in."""
        if not isinstance(time, str):
            return f"{time:.15g}"
        if found := self._time and re.fullmatch(r"(\d{4})-(\d\d)-01", time):
            if self._unit == "year" and found[2] == "01":
                return found[1]
            if self._unit in ("month", "quarter", "year"):
                return f"{calendar.month_name[int(found[2])]} {found[1]}"
        zone = ""
        if time.endswith("Z"):
            zone = " UTC"
            with suppress(ValueError, OverflowError):  # Python's years end at 9999.
                local = datetime.fromisoformat(time).astimezone(self.zone)
                time, zone = local.replace(tzinfo=None).isoformat(), f" {local.tzname()}"
        time = time.removesuffix("Z").replace("T", " ")
        if self._unit != "second":
            time = re.sub(r"(?<=:\d\d):00$", "", time)
        return re.sub(r"(\.\d{3})000$", r"\1", time) + zone

    def when(self, time: "Time") -> str:
        """With its preposition: "at 2026-03-02 08:00", "on 2026-03-02" or "in March 2026"."""
        written = self.time(time)
        if not isinstance(time, str):
            return f"at {'time' if self._unit == 'step' else self._unit} {written}"
        return f"{'at' if ':' in written else 'on' if '-' in written else 'in'} {written}"

    def extent(self) -> list[str]:
        """The step and the span, as clauses to follow "1,344 steps"."""
        if not (time := self._time):
            return []
        step = rounded(time.step, 9) if self._unit == "step" else self.span(1)
        return [f"{step} apart", f"from {self.time(time.first)} to {self.time(time.last)}"]

    @property
    def zone(self) -> tzinfo | None:
        """UTC where the series' zone is unknown to this machine."""
        if self._zone and self._zone[0] in "+-":
            return datetime.strptime(self._zone, "%z").tzinfo
        with suppress(ZoneInfoNotFoundError, ValueError):
            return ZoneInfo(self._zone or "UTC")
        return UTC

    def _amount(self, steps: float) -> tuple[float, str]:
        """Seconds and minutes add up to hours. Longer units stay, so 24 hours is not a day."""
        amount = steps * self._size
        if self._unit in ("second", "minute"):
            for unit in "hour", "minute":
                if _is_whole(larger := amount * SECONDS[self._unit] / SECONDS[unit]):
                    return larger, unit
        return amount, self._unit

    def _period(self, steps: float) -> str:
        seconds = steps * self._size * SECONDS.get(self._unit, 0)
        if math.isclose(seconds, _YEAR, rel_tol=1e-3):
            return "1 year"
        if seconds == SECONDS["week"] and self._unit != "day":
            return "1 week"
        amount, unit = self._amount(steps)
        return counted(float(f"{amount:.4g}"), unit)


def _step(time: "TimeInfo | None", column: str | None) -> tuple[float, str]:
    """The size of a step, in the largest unit of which it is a whole number."""
    if not time:
        return 1, "step"
    if time.unit == "number":
        found = _UNIT_IN_A_NAME.fullmatch((column or "").lower())
        return (time.step, found[2] or _SHORT_UNITS[found[1]]) if found else (1, "step")
    for unit, size in _LARGER_UNITS.get(time.unit, {}).items():
        if _is_whole(time.step / size):
            return round(time.step / size), unit
    return time.step, time.unit.replace("_", " ")


def _is_whole(amount: float) -> bool:
    return math.isclose(amount, round(amount))
