"""Which groups are forecast, from which origins, and what each fit may learn from."""

from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from lagsift.analyses.plan import MIN_ROWS
from lagsift.base.arrays import Bools, Ints
from lagsift.errors import Refused
from lagsift.series.rows import times_of
from lagsift.series.series import Series
from lagsift.series.transform import Transform, takes_difference

FEWEST_VALUES = 3
MOST_ANALOGUES = 1_000_000
"""How many of a group's latest steps any model sees."""

_FEW_GROUPS, _LONG_GROUP = 12, 2000  # Other groups are nonlinear only through the pooled model.
_MOST_CUTOFFS = 3
_MOST_PREDICTIONS = 50_000
_MOST_INTERVALS = 100_000
_STEPS_OF_A_FIT = 300  # What any fit costs.
_MOST_RUNS = 256
_STEPS_IN_A_RUN = 5000


class Part(NamedTuple):
    """A run of groups, each fitted alone; or, with a `cutoff`, one model of all the groups."""

    backtest: bool
    groups: range = range(0)
    cutoff: int | None = None
    """Its place among the `cutoffs`."""


class Tasks:
    """Groups are numbered, and steps are places in the whole series."""

    def __init__(
        self,
        series: Series,
        target: str,
        holdout: int | None,
        horizon: int,
        levels: int,
        group: str | None,
    ) -> None:
        self._series, self.holdout, labels = series, holdout or 0, series.group_labels
        self._present = np.flatnonzero(~np.isnan(series.column(target)))
        self.starts, places = (
            series.group_bounds[:-1],
            self._present.searchsorted(series.group_bounds),
        )
        self._first = places[:-1]
        last = np.append(self._present, 0)[places[1:] - 1]
        self._ends = np.where(np.diff(places) > 0, last + 1, self.starts)
        self.lengths = self._ends - self.starts
        self.thorough: Bools = (self.lengths >= _LONG_GROUP) | (self.starts.size <= _FEW_GROUPS)
        """The groups that get lag selection and nonlinear models of their own."""
        self.asked = np.ones(self.starts.size, np.bool_)
        if group is not None:
            if group not in labels:
                remedy = f"Choose from {list(labels[:20])}" if labels else "Leave it out"
                raise Refused(
                    "unknown_group",
                    f"The series has no group {group!r}. {remedy}; the column of labels is named "
                    "when the series is read.",
                )
            self.asked = np.array(labels) == group
        self.wanted: Bools = self.asked & (self.counts(backtest=False) >= FEWEST_VALUES)
        """The groups that are asked for, and have enough values."""
        room = min(_MOST_PREDICTIONS, _MOST_INTERVALS // levels) // horizon
        self.most_origins = max(room // max(int(self.wanted.sum()), 1), 1)
        """Of one group's backtest, so that the result stays small."""

    def require_some(self, transform: Transform | None, by_lags: bool) -> None:
        fewest = (MIN_ROWS + 1 if by_lags else FEWEST_VALUES) + takes_difference(transform)
        counts = self.counts(backtest=True)
        if (counts[self.asked] < fewest).all():
            has = "The longest group has" if self.asked.sum() > 1 else "The series has"
            raise Refused(
                "too_short",
                f"{has} {self.counts(False)[self.asked].max()} values, too short: this "
                f"forecast needs at least {fewest + self.holdout}. Send a longer series"
                f"{', or lower `holdout`' if self.holdout else ''}.",
            )

    def ends(self, backtest: bool) -> Ints:
        """The step after the last that each group's own fit may learn from."""
        ends: Ints = np.maximum(self._ends - self.holdout * backtest, self.starts)
        return ends

    def counts(self, backtest: bool) -> Ints:
        counts: Ints = self._present.searchsorted(self.ends(backtest)) - self._first
        return counts

    def fitted(self, backtest: bool) -> Bools:
        return self.wanted & (self.counts(backtest) >= FEWEST_VALUES)

    def origins(self, group: int, backtest: bool) -> Ints:
        end = self._ends[group]
        if not backtest:
            return np.array([end - 1])
        first, last = self._present.searchsorted([end - 1 - self.holdout, end - 1])
        return self._present[first:last][evenly(last - first, self.most_origins)]

    def cutoffs(self, backtest: bool) -> Ints:
        """A pooled model sees nothing after the time of any origin that it serves. So where groups
        end at different times there are several, and each group takes the latest that it may.
        """
        times = np.sort(self._last_times(backtest)[self.fitted(backtest)])
        return np.unique(times[np.arange(_MOST_CUTOFFS) * times.size // _MOST_CUTOFFS])

    def served(self, backtest: bool, cutoff: int) -> Ints:
        places = self.cutoffs(backtest).searchsorted(self._last_times(backtest), "right") - 1
        return np.flatnonzero(self.fitted(backtest) & (places == cutoff))

    def ends_by(self, time: int, backtest: bool = True) -> Ints:
        """`ends`, with no step later than this time."""
        if (clock := self._series.shared_clock) is None:
            return self.ends(backtest)
        return np.minimum(self.ends(backtest), self.starts + np.maximum(time + 1 - clock, 0))

    @cached_property
    def pools(self) -> bool:
        return bool(np.count_nonzero(self.counts(backtest=False) >= FEWEST_VALUES) > 1)

    def parts(self) -> dict[Part, float]:
        """With their costs, in steps."""
        parts = {}
        for backtest in [False, True][: 1 + bool(self.holdout)]:
            spent = np.append(
                0, np.cumsum((self.lengths + _STEPS_OF_A_FIT) * self.fitted(backtest))
            )
            count = int(np.clip(spent[-1] // _STEPS_IN_A_RUN, 1, _MOST_RUNS))
            edges = np.unique(spent.searchsorted(np.linspace(0, spent[-1], count + 1)))
            for first, end in pairwise(edges.tolist()):
                parts[Part(backtest, range(first, end))] = float(spent[end] - spent[first])
            for cutoff in range(self.cutoffs(backtest).size * self.pools):
                parts[Part(backtest, cutoff=cutoff)] = float(min(spent[-1], 80_000))
        return parts

    def _last_times(self, backtest: bool) -> Ints:
        """Separate trials are all alike in this."""
        if self._series.shared_clock is None:
            return np.zeros_like(self.starts)
        return times_of(self._series, self.starts) + self.ends(backtest) - self.starts - 1


def evenly(count: int, most: int) -> Ints:
    """At most so many places below `count`, with no fixed stride to fall in step with a season."""
    if count <= most:
        return np.arange(count)
    spots = np.arange(most) + np.arange(most) * (5**0.5 - 1) / 2 % 1
    places: Ints = (spots * count / most).astype(np.int64)
    return places.compress(np.diff(places, prepend=-1))
