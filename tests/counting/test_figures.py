"""The figures of Holstein & Kantz, at the paper's sizes, with its Theiler window of 0."""

import numpy as np
import pytest

from lagsift import MarkovOrder, OptimalEmbedding
from lagsift.systems import autoregressive, generalized_henon, mackey_glass
from tests.support import analyse

NEAR_1_4_SPREADS = int(np.argmin(np.abs(np.geomspace(0.01, 3, 40) - 1.4)))


def best_offsets(values, **fields):
    rows = analyse(OptimalEmbedding(theiler=0, **fields), values).rows
    assert len(rows) == 40
    return [row.embedding.get("x", []) for row in rows]


def test_figure_1_markov_order_of_an_autoregression():
    x = autoregressive(50_000, {0: 0.2, -1: 0.3, -2: 0.4})
    orders = [row.order for row in analyse(MarkovOrder(theiler=0), x).rows]
    assert 14 <= orders.count(3) <= 19
    assert orders[0] in (1, 2)
    assert 7 <= orders[NEAR_1_4_SPREADS] <= 9


def test_figure_2_three_regimes_of_a_sparse_autoregression():
    best = best_offsets(autoregressive(40_000, {0: 0.4, -2: 0.4}))
    assert 14 <= best.count([-2, 0]) <= 23
    assert len(best[0]) == 1
    assert len(best[NEAR_1_4_SPREADS]) >= 5


def test_figure_3_a_longer_series_shows_the_true_set_more_widely():
    lengths = 3000, 50_000
    series = [autoregressive(length, {0: 0.3, -4: 0.3, -6: 0.3}) for length in lengths]
    widths = [best_offsets(x).count([-6, -4, 0]) for x in series]
    assert 5 <= widths[0] <= 9
    assert 11 <= widths[-1] <= 16


@pytest.mark.parametrize("delay", [4, 5, 6, 8, 9])
def test_figure_5_mackey_glass_has_a_hole_up_to_its_delay(delay):
    best = best_offsets(mackey_glass(12_000, delay))
    assert sum(offsets[-2:] == [1 - delay, 0] for offsets in best) >= 36


def test_figure_6_generalized_henon():
    best = best_offsets(generalized_henon(10_000), balance=4)
    exact = best.count([-3, -2])
    assert 1 <= exact <= 4
    assert best[:exact] == [[-3, -2]] * exact
    assert all(len(offsets) > 2 for offsets in best[exact : NEAR_1_4_SPREADS + 1])
