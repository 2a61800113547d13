"""Where values are missing, and what stands in for them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lagsift.analyses.forecast.columns import filled
from lagsift.analyses.forecast.kernels.bridges import bridge
from lagsift.analyses.forecast.linear import Linear
from lagsift.analyses.forecast.past import FOLDS, LIMIT, Lesson, Past, lags_of
from lagsift.analyses.forecast.plan import DRAWS, SHORT_HISTORY
from lagsift.analyses.plan import MIN_ROWS
from lagsift.analyses.schema import MAX_HISTORY
from lagsift.base.arrays import Bools, Floats, Ints
from lagsift.series.rows import Term
from lagsift.series.series import Series

_WHOLE_LAGS = 3  # A miss from just after a gap is partly the gap's.
_RECENT_LAGS = 2 * SHORT_HISTORY  # An autoregression's latest misses rest on these.
_RUN_UP = 500  # Steps before the oldest term, over which the error of a long gap builds up.
_MOST_VALUES = 4_000_000


class Filler(NamedTuple):
    """The autoregression that fills a column."""

    coefficients: Floats
    """The constant, then those of offsets 0, -1 and so on."""
    error: float
    """The RMS of its misses."""


class Gaps:
    """The series is filled forwards, since no origin may see past itself. For a forecast, the
    origin's gaps are then bridged: filled from all the values up to it, so that they join up with
    what followed them. A smooth series would otherwise seem to jump, and throw the models far off.
    """

    def __init__(self, gappy: Series, terms: Sequence[Term]) -> None:
        """`terms` are all that the models use."""
        self._gappy = gappy
        self._lags = max([_RECENT_LAGS, *(1 - term.offset for term in terms)])
        self.fillers: dict[str, Filler] = {}

    def learn(self, lesson: Lesson, model: Linear) -> None:
        """Take `model` as the filler of the lesson's first column."""
        column = lesson.past.latest.column
        past = lesson.past[preferring(self.whole(lesson.past, lags_of(column, _WHOLE_LAGS)))]
        error = np.sqrt(
            np.mean((model.forecasts(past, lesson.parallel_map) - lesson.futures(past)) ** 2)
        )
        self.fillers[column] = Filler(model.coefficients[FOLDS, :, 0].copy(), error)

    def filled(self) -> Series:
        return filled(self._gappy, {name: own.coefficients for name, own in self.fillers.items()})

    def missing(self, past: Past, terms: Sequence[Term]) -> Bools:
        """Origins by terms."""
        return np.isnan(self._values(past, terms))

    def whole(self, past: Past, terms: Sequence[Term]) -> Bools:
        return ~self.felt(past, terms, 1)[:, 0]

    def felt(self, past: Past, terms: Sequence[Term], steps: int) -> Bools:
        """Origins by steps: has one of the terms, as it moves on, met a gap by then?"""
        onsets = np.full(len(past), steps)
        for step in reversed(range(steps)):
            if moved := [term.shifted(step) for term in terms if term.offset + step <= 0]:
                onsets[self.missing(past, moved).any(axis=1)] = step
        return onsets[:, None] <= np.arange(steps)

    def bridged_batches(self, past: Past) -> Iterator[tuple[Ints, Past]]:
        """The origins that have a gap within reach of the terms, with their places in `past`."""
        oldest = np.maximum(past.origins - self._lags + 1, past.starts)
        touched = np.zeros(len(past), np.bool_)
        for name in self.fillers:
            gaps = np.flatnonzero(np.isnan(self._gappy.column(name)))
            touched |= gaps.searchsorted(oldest) < gaps.searchsorted(past.origins + 1)
        size = max(_MOST_VALUES // (DRAWS * self._lags * len(self.fillers)), 1)
        # There is always one batch, so that a series without gaps warms the kernel too.
        for rows in np.split(np.flatnonzero(touched), range(size, touched.sum(), size)):
            some = self._bridged(past[rows], self._windows(past[rows]), self._lags)
            if rows.size:
                yield rows, some

    def bridged(self, past: Past) -> Past:
        """All the origins at once, so only as far back as any history goes."""
        lags, slips = min(self._lags, MAX_HISTORY), dict[str, Floats]()
        for rows, some in self.bridged_batches(past):
            for name, own in some.slips.items():
                slips.setdefault(name, np.zeros((len(past), lags)))[rows] = own[:, :lags]
        return replace(past, slips=slips)

    def drawn(self, past: Past) -> Past:
        """Each origin `DRAWS` times, with values that its gaps might have had."""
        shape = len(self.fillers), (self._lags + _RUN_UP) // DRAWS + 1, DRAWS, DRAWS
        # The shocks of nearby gaps are orthogonal, so that a few draws suffice.
        blocks = np.linalg.qr(np.random.default_rng(0).normal(size=shape)).Q * DRAWS**0.5
        shocks = blocks.reshape(len(blocks), -1, DRAWS)
        return self._bridged(past, self._windows(past), self._lags, shocks)

    def blanked(self, others: Past, past: Past) -> Past:
        """Each of `others` once for each origin of `past`, with the latest gaps of that origin."""
        reach, windows = _RECENT_LAGS + SHORT_HISTORY, []
        for name in self.fillers:
            terms = lags_of(name, reach)
            pairs = np.where(self.missing(past, terms), np.nan, others.values(terms)[:, None])
            windows.append(pairs.reshape(-1, reach))
        return self._bridged(others.repeated(len(past)), windows, _RECENT_LAGS)

    def _values(self, past: Past, terms: Sequence[Term]) -> Floats:
        return replace(past, series=self._gappy, slips={}).values(terms)

    def _windows(self, past: Past) -> list[Floats]:
        return [self._values(past, lags_of(name, self._lags + _RUN_UP)) for name in self.fillers]

    def _bridged(
        self, past: Past, windows: list[Floats], lags: int, shocks: Floats | None = None
    ) -> Past:
        """For each column, `windows` has origins by lags and `shocks` has gaps by draws."""
        reach, slips = windows[0].shape[1], {}
        shocks = np.zeros((len(windows), reach, 1)) if shocks is None else shocks
        for name, window, own in zip(self.fillers, windows, shocks, strict=True):
            coefficients, error = self.fillers[name]
            forwards, oldest = past.values(lags_of(name, reach)), slice(1 - coefficients.size, None)
            window[:, oldest] = forwards[:, oldest]
            values = np.nan_to_num(bridge(window, coefficients, error * own, lags), copy=False)
            slips[name] = (values.clip(-LIMIT, LIMIT) - forwards[:, None, :lags]).reshape(-1, lags)
        return replace(past.repeated(shocks.shape[2]), slips=slips)


def preferring(whole: Bools, least: float = 0) -> Bools:
    """The rows that needed no filling, if there are enough of them; otherwise all."""
    kept: Bools = whole | (np.count_nonzero(whole, axis=0) < max(least, MIN_ROWS))
    return kept
