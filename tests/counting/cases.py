"""Seeded counting problems with everything that can go wrong."""

from dataclasses import dataclass

import numpy as np

from lagsift.counting.pair_counts import PairCounter
from lagsift.counting.ranks import RankedColumns
from lagsift.series.rows import Term
from lagsift.series.series import Series
from tests.naive import pairs as naive
from tests.support import on_one_clock


@dataclass
class Case:
    columns: dict
    terms: list
    epsilon: float
    theiler: int = 0
    group_lengths: tuple = ()
    starts: tuple = ()
    """The first day of each group, where they share a clock."""

    def __post_init__(self):
        series, self.times = Series.of(self.columns, self.group_lengths), None
        if self.starts:
            series, self.times = on_one_clock(self.columns, self.group_lengths, self.starts)
        self.groups = np.repeat(range(len(series.group_bounds) - 1), np.diff(series.group_bounds))
        self.units = {name: 1.0 + place for place, name in enumerate(self.columns)}
        self.epsilons = {name: self.epsilon * unit for name, unit in self.units.items()}
        self.counter = PairCounter(RankedColumns(series, self.units, self.theiler), self.terms)
        self.matches = self.counter.columns.matches(self.epsilon)

    def brute_force(self, subsets=None, only=None):
        terms = self.counter.terms
        return naive.pair_counts(
            self.columns, self.groups, terms, self.epsilons, self.theiler, subsets, only, self.times
        )


def random_case(seed):
    rng = np.random.default_rng(seed)
    length = int(rng.integers(150, 700))
    names = ["a", "b", "c"][: rng.integers(1, 4)]
    # Whole numbers tie, and lie exactly epsilon apart; tenths do so up to floating-point error.
    decimals = rng.choice([0, 1, 12])
    columns = {name: np.round(2 * rng.standard_normal(length), decimals) for name in names}
    for column in columns.values():
        column[rng.random(length) < rng.choice([0, 0.01, 0.05])] = np.nan
    cuts = np.unique([0, *rng.integers(1, length, rng.choice([0, 1, 6])), length])
    offsets = rng.choice([np.arange(-5, 3), np.arange(-14, 2, 2)])
    terms = {
        Term(str(rng.choice(names)), int(rng.choice(offsets))) for _ in range(rng.integers(1, 10))
    }
    epsilon = float(rng.choice([0.3, 1, 2, 9]))
    theiler, starts = int(rng.choice([0, 1, 25])), rng.integers(40, size=cuts.size - 1).tolist()
    return Case(columns, list(terms), epsilon, theiler, np.diff(cuts).tolist(), starts * (seed % 2))
