"""The two criteria against a twin, an outside implementation and closed forms."""

import ennemi
import numpy as np
import pytest
from scipy.linalg import toeplitz

from lagsift import systems
from lagsift.base import parallel
from tests.analyses.delay_selection.support import analyse, estimates, field, laser
from tests.naive.mutual_information import information
from tests.support import on_one_clock

AR = {0: 0.4, -2: 0.4}
SERIES = {
    "ar": lambda length: systems.autoregressive(length, AR),
    "henon": systems.henon,
    "lorenz": systems.lorenz,
    "cauchy": lambda length: np.random.default_rng(0).standard_cauchy(length),
}


def assert_equals_twin(values, result, groups=None, times=None):
    settings = result.settings
    options = settings.lead, settings.neighbors, settings.theiler, groups, times
    twin = np.array([information(values, r.dimension, r.delay, *options) for r in result.rows])
    np.testing.assert_allclose(estimates(result), twin[:, :2], rtol=0, atol=1e-4)
    np.testing.assert_array_equal(field(result, "row_count"), twin[:, 2])


@pytest.mark.parametrize("name", SERIES)
def test_equals_the_twin(name):
    values = SERIES[name](500)
    assert_equals_twin(values, analyse(values, dimensions=[1, 2, 5, 24], delays=[1, 7], theiler=0))


@pytest.mark.parametrize("seed", range(20))
def test_equals_the_twin_with_any_lead_window_gaps_and_groups(seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(120, 200, size=random.integers(1, 4)).tolist()
    values = systems.autoregressive(sum(lengths), AR, seed)
    values[random.random(values.size) < random.choice([0, 0.05])] = np.nan
    clock = on_one_clock(values, lengths, random.integers(30, size=len(lengths)))
    series, days = clock if seed % 2 else (values, None)
    result = analyse(
        series,
        lengths,
        dimensions=random.integers(1, 7, size=2).tolist(),
        delays=[int(random.integers(1, 6))],
        lead=int(random.integers(1, 9)),
        neighbors=int(random.integers(1, 10)),
        theiler=int(random.integers(20)),
    )
    assert_equals_twin(values, result, np.repeat(range(len(lengths)), lengths), days)


def test_a_window_wider_than_the_groups_compares_only_across_them():
    values = systems.lorenz(600)
    result = analyse(values, [200] * 3, dimensions=[3], delays=[4], theiler=10**7)
    assert_equals_twin(values, result, np.repeat(range(3), 200))


@pytest.mark.parametrize("name", ["ar", "henon"])
@pytest.mark.parametrize("outlier", [9999, -1e12, 1e150])
def test_a_far_outlier_costs_no_precision(name, outlier):
    values = SERIES[name](1000)
    values[400] = outlier
    result = analyse(values, dimensions=[2, 3], delays=[1], theiler=0)
    # Beyond 1e16 the twin's own float64 cannot tell the outlier's distances apart.
    values[400] = np.clip(outlier, -1e9, 1e9)
    assert_equals_twin(values, result)


@pytest.mark.parametrize("name", ["ar", "henon", "lorenz"])
def test_equals_ennemi(name):
    values = SERIES[name](2000)
    [row] = analyse(values, dimensions=[2], delays=[5], lead=3, theiler=0).rows
    older, latest, target = values[:-8], values[5:-3], values[8:]

    def outside(first, second, **options):
        return ennemi.estimate_mi(first, second, k=4, preprocess=False, **options).item()

    assert row.input_information == pytest.approx(outside(older, latest), abs=1e-4)
    [row] = analyse(values[5:], dimensions=[1], delays=[1], lead=3, theiler=0).rows
    assert row.target_information == pytest.approx(outside(target, latest), abs=1e-4)


def test_equals_the_closed_form_for_gaussians():
    def log_volume(offsets):
        correlations = toeplitz(0.7 ** np.arange(20))
        return np.linalg.slogdet(correlations[np.ix_(offsets, offsets)])[1] / 2

    values = systems.autoregressive(20_000, {0: 0.7})
    for row in analyse(values, dimensions=[2, 3], delays=[1, 2, 6], lead=2).rows:
        inputs = [2 + term * row.delay for term in range(row.dimension)]
        about_target = log_volume(inputs) - log_volume([0, *inputs])
        assert abs(row.input_information + log_volume(inputs)) < 3 * row.input_error < 0.06
        assert abs(row.target_information - about_target) < 3 * row.target_error < 0.03


@pytest.mark.parametrize(
    "system", [systems.henon, lambda n, seed: systems.autoregressive(n, AR, seed)]
)
def test_errors_match_the_spread_over_realisations(system):
    results = [analyse(system(1000, seed), dimensions=[2, 5], delays=[2]) for seed in range(100)]
    spread = np.std([estimates(result) for result in results], axis=0)
    errors = [[field(r, "input_error"), field(r, "target_error")] for r in results]
    np.testing.assert_allclose(np.mean(errors, axis=0).T / spread, 1, atol=0.35)


def independent(kind, length, seed):
    random = np.random.default_rng(seed)
    return {
        "white": random.standard_normal(length),
        "dice": random.integers(1, 7, length),
        "rain": random.exponential(size=length) * (random.random(length) < 0.2),
    }[kind]


@pytest.mark.parametrize("kind", ["white", "dice", "rain"])
def test_independent_data_stay_within_the_chance_level(kind):
    spec = {"dimensions": [2, 5, 20], "delays": [1, 9]}
    results = [analyse(independent(kind, 1000, seed), **spec) for seed in range(40)]
    for criterion in "input", "target":
        shares = np.array(
            [
                field(r, f"{criterion}_information") / field(r, f"{criterion}_chance_level")
                for r in results
            ]
        )
        assert np.mean(np.abs(shares) < 1) > 0.93
        assert shares.std() > 0.25


def test_dice_give_about_zero():
    assert np.abs(estimates(analyse(independent("dice", 5000, 0)))).max() < 0.05


def test_white_noise_gives_about_zero_in_ten_dimensions_with_a_wide_window():
    result = analyse(independent("white", 2000, 0), dimensions=[10], theiler=50)
    assert np.abs(estimates(result)).max() < 0.1


def test_a_cycle_of_symbols_carries_its_entropy():
    [row] = analyse(np.tile([3, 1, 4, 15, 9], 600), dimensions=[3], delays=[2]).rows
    assert row.target_information == pytest.approx(np.log(5), abs=0.05)
    assert row.input_information == pytest.approx(2 * np.log(5), abs=0.05)


def test_fine_rounding_changes_little():
    values = systems.autoregressive(5000, {0: 0.9})
    exact, rounded = (analyse(x, delays=[1, 5]) for x in (values, values.round(1)))
    np.testing.assert_allclose(estimates(rounded), estimates(exact), atol=0.03)


def test_levels_that_differ_by_rounding_error_are_one_level():
    whole = independent("dice", 2000, 0)
    differenced = np.diff(np.cumsum(whole * 0.1), prepend=0)
    assert len(set(differenced)) > 6
    np.testing.assert_allclose(
        estimates(analyse(differenced)), estimates(analyse(whole)), atol=1e-4
    )


@pytest.mark.parametrize("change", [lambda x: x * 1000, lambda x: x + 1e9, lambda x: x * 1e-100])
@pytest.mark.parametrize(
    "make",
    [
        lambda: systems.lorenz(2000),
        lambda: systems.autoregressive(2000, AR).round(1),
        lambda: np.append(independent("dice", 2000, 0), 9999.0),
        laser,
    ],
)
def test_units_do_not_matter(make, change):
    original, changed = (analyse(x, delays=[1, 2, 5, 9, 17]) for x in (make(), change(make())))
    np.testing.assert_allclose(estimates(changed), estimates(original), atol=5e-4)
    assert changed.best == original.best


def test_runs_and_threads_give_the_same_result():
    values = systems.autoregressive(20_000, AR).round(1)
    first, *others = (
        analyse(values, threads=n, dimensions=[2, 8], delays=[1, 2]) for n in (1, 1, 3)
    )
    assert others == [first, first]


def test_chunks_add_up_to_the_whole(monkeypatch):
    values = systems.henon(500)
    whole = analyse(values, delays=[2])
    monkeypatch.setattr(parallel, "_CHUNK_SECONDS", 1e-5)
    np.testing.assert_allclose(estimates(analyse(values, delays=[2])), estimates(whole), atol=1e-12)


def test_the_seed_matters_only_where_there_are_ties():
    values = systems.autoregressive(1000, AR)
    assert analyse(values, seed=1).rows == analyse(values, seed=2).rows
    assert analyse(values.round(), seed=1).rows != analyse(values.round(), seed=2).rows
