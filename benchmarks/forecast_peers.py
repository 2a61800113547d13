"""Other libraries' forecasts, fitted and tuned on the values before the holdout."""

from itertools import product

import kedm
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.ensemble import HistGradientBoostingRegressor
from statsforecast.models import AutoARIMA, AutoETS
from statsmodels.tsa.ar_model import AutoReg, ar_select_order

LAGS = 30
FITTED_VALUES = 3000  # AutoARIMA takes minutes over more.
THETAS = [0, 0.5, 1, 2, 4, 8, 16, 32]


def rmse(predicted, actual):
    return float(np.sqrt(np.mean((predicted - actual) ** 2)))


def autoregression(values, split):
    order = len(ar_select_order(values[:split], LAGS, ic="aic").ar_lags or [])
    constant, *weights = AutoReg(values[:split], order).fit().params
    return constant + sum(w * values[split - 1 - lag : -1 - lag] for lag, w in enumerate(weights))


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


def iterated_smap(values, split, origins, steps):
    _, settings = tune_edm(values, split)
    library, span = values[:split], (settings["E"] - 1) * settings["tau"] + 1
    paths = []
    for origin in origins:
        path = values[origin + 1 - span : origin + 1]
        for _ in range(steps):
            path = np.append(path, kedm.smap(library, path[-span:], target=library, **settings))
        paths.append(path[span:])
    return np.array(paths)


def rolled(model, values, split, origins, steps):
    """A statsforecast model, fitted once and then run up to each origin."""
    model.fit(values[max(split - FITTED_VALUES, 0) : split])
    pasts = (values[max(origin + 1 - FITTED_VALUES, 0) : origin + 1] for origin in origins)
    return np.array([model.forward(past, steps)["mean"] for past in pasts])


def many_step_forecasts(values, season, origins, steps):
    """Origins by steps. The peers are told the season, which lagsift has to find."""
    task = values, values.size - values.size // 5, origins, steps
    return {
        "AutoETS": rolled(AutoETS(season_length=season), *task),
        "AutoARIMA": rolled(AutoARIMA(season_length=season, approximation=True), *task),
        "S-map": iterated_smap(*task),
    }
