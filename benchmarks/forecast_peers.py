"""Other libraries' forecasts, fitted and tuned on the values before the holdout."""

import tempfile
from itertools import product
from pathlib import Path

import kedm
import numpy as np
from joblib import Memory
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import RidgeCV
from statsmodels.tsa.ar_model import AutoReg, ar_select_order

LAGS, LONG_LAGS = 30, 400
THETAS = [0, 0.5, 1, 2, 4, 8, 16, 32]

remember = Memory(Path(tempfile.gettempdir()) / "lagsift-peers", verbose=0).cache


def rmse(predicted, actual):
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def autoregression(values, split):
    order = len(ar_select_order(values[:split], LAGS, ic="aic").ar_lags or [])
    constant, *weights = AutoReg(values[:split], order).fit().params
    return constant + sum(w * values[split - 1 - lag : -1 - lag] for lag, w in enumerate(weights))


def long_autoregression(values, split):
    """With as much history as lagsift has by default, and a ridge chosen by cross-validation."""
    lags, spread = min(LONG_LAGS, split // 5), values[:split].std()
    windows = sliding_window_view(values[:-1], lags) / spread
    model = RidgeCV(np.logspace(-8, 3, 12)).fit(windows[: split - lags], values[lags:split])
    return model.predict(windows[split - lags :])


def boosting(values, split):
    windows = sliding_window_view(values[:-1], LAGS)
    model = HistGradientBoostingRegressor(random_state=0)
    return model.fit(windows[: split - LAGS], values[LAGS:split]).predict(windows[split - LAGS :])


def edm(method, values, split, **settings):
    """kEDM's one-step predictions of `values[split:]`."""
    library, span = values[:split], (settings["E"] - 1) * settings["tau"]
    return method(library, values[split - 1 - span : -1], target=library, Tp=1, **settings)


def tune_edm(values, split):
    """The usual, quick way: E and tau by simplex, then theta, on the last fifth before `split`."""
    known, cut = values[:split], split - split // 5

    def best(method, grid):
        return min(
            grid, key=lambda settings: rmse(edm(method, known, cut, **settings), known[cut:])
        )

    delays = best(kedm.simplex, [{"E": e, "tau": t} for e, t in product(range(1, 11), (1, 2, 3))])
    return delays, best(kedm.smap, [delays | {"theta": theta} for theta in THETAS])


def one_step_errors(values):
    split = values.size - values.size // 5
    simplex, smap = tune_edm(values, split)
    predictions = {
        "persistence": values[split - 1 : -1],
        "ar_aic": autoregression(values, split),
        "boosting": boosting(values, split),
        "simplex": edm(kedm.simplex, values, split, **simplex),
        "smap": edm(kedm.smap, values, split, **smap),
    }
    return {name: rmse(predicted, values[split:]) for name, predicted in predictions.items()}


def kernel_ridge(values, split, origins, steps):
    """Gaussian kernel ridge for the next change, iterated, and tuned on 30-step error."""

    def paths(end, starts, count, window, width, penalty):
        points = sliding_window_view(values[: end - 1], window)
        model = KernelRidge(penalty, kernel="rbf", gamma=width / window)
        model.fit(points, np.diff(values[window - 1 : end]))
        path = values[starts[:, None] + np.arange(1 - window, 1)]
        for _ in range(count):
            path = np.column_stack([path, path[:, -1] + model.predict(path[:, -window:])])
        return path[:, window:]

    def error(settings):
        starts = np.arange(split - 400, split - 30, 10)
        actual = values[starts[:, None] + np.arange(1, 31)]
        return np.abs(paths(split - 400, starts, 30, *settings) - actual).mean()

    best = min(product((8, 16, 32), (0.3, 1, 3), (1e-9, 1e-6, 1e-3, 1e-1)), key=error)
    return paths(split, origins, steps, *best)
