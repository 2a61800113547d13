"""Results of every kind, plain and awkward, for the tests of what shows them."""

from functools import cache

import numpy as np
from scipy.signal import lfilter

from lagsift import (
    Batch,
    DelaySelection,
    Entropy,
    Forecast,
    LagSelection,
    MarkovOrder,
    Network,
    Nonlinearity,
    OptimalEmbedding,
    PredictionError,
)
from lagsift.reading.read import read_series
from lagsift.series.schema import ReadOptions
from lagsift.systems import autoregressive, lorenz
from tests.support import analyse

X = autoregressive(2000, {0: 0.4, -2: 0.4})
NOISE = np.random.default_rng(3).standard_normal(X.size)
HOSTILE = '<script>alert(1)</script> $\\frac{ "温度" & \x1b[2J`'
TWO = {HOSTILE: X + np.roll(NOISE, 100), "_u$a$": NOISE}
OF_TWO = {"target": HOSTILE, "inputs": ["_u$a$"]}
HOURS = np.datetime64("2026-01-05T00:00") + 60 * np.arange(X.size)
LOAD = lfilter([1], [1, -0.4, 0, -0.4], np.roll(NOISE, 3) + NOISE[::-1])
ROWS = "".join(f"{t},{a},{b}\n" for t, a, b in zip(HOURS, LOAD, NOISE, strict=True))
TOWN = read_series(f"time,load,temperature\n{ROWS}".encode(), ReadOptions(name="town.csv"))
OWN = np.random.default_rng(4).standard_normal((13, 500))
DENSE = {
    f"PT08.S{n} [MWh] at the northern plant": OWN[n] + np.roll(OWN[: min(n, 4)].sum(0), 1)
    for n in range(13)
}
NO_MATCH = {"epsilons": [1e-12]}

CASES = {
    "lags": (LagSelection(), X),
    "dated lags": (LagSelection(target="load", inputs=["temperature"], history=8), TOWN),
    "dated forecast": (Forecast(target="load", horizon=12, holdout=14), TOWN),
    "lags of noise": (LagSelection(), NOISE),
    "lags among 200": (LagSelection(history=200, required={"_u$a$": [-7]}, **OF_TWO), TWO),
    "J*": (OptimalEmbedding(), X),
    "J* among 200": (OptimalEmbedding(history=200, **OF_TWO), TWO),
    "J* at scattered epsilons": (OptimalEmbedding(epsilons=[3, 1e-9, 0.3, 3, 1e6]), X),
    "J* at extreme epsilons": (OptimalEmbedding(epsilons=[1e-200, 1e200]), X),
    "errors of noise": (
        PredictionError(history=3, transform="log_difference"),
        np.exp(NOISE.cumsum() / 9),
    ),
    "J* without pairs": (OptimalEmbedding(**NO_MATCH), X),
    "errors": (PredictionError(embeddings=[{"x": [-2, 0]}, {}]), X * 1e-30),
    "errors without pairs": (PredictionError(**NO_MATCH), X),
    "order": (MarkovOrder(), X.round()),
    "order without pairs": (MarkovOrder(**NO_MATCH), X),
    "entropy": (Entropy(of={HOSTILE: [1]}, given={"_u$a$": [-99]}), TWO),
    "entropy at one epsilon": (Entropy(of={"x": [0]}, epsilons=[0.5]), X),
    "entropy without pairs": (Entropy(of={"x": [0]}, **NO_MATCH), X),
    "delays": (DelaySelection(), lorenz(2000)),
    "many delays": (DelaySelection(dimensions=[*range(1, 9)], delays=[*range(1, 81)]), X[:700]),
    "one delay": (DelaySelection(dimensions=[2], delays=[3]), NOISE),
    "batch": (Batch(analysis=LagSelection(history=5)), TWO | {"flat": 0 * X}),
    "network": (Network(), TWO | {"echo": np.roll(X, 2) + NOISE[::-1], "twin": NOISE + X[::-1]}),
    "dense network": (Network(history=1), DENSE),
    "network of noise": (Network(history=1), {f"n{k}": NOISE[k::20] for k in range(20)}),
    "nonlinearity": (Nonlinearity(), lorenz(500)),
    "linearity": (Nonlinearity(target=HOSTILE, surrogates=19), TWO),
    "forecast": (Forecast(horizon=12, holdout=300, **OF_TWO), TWO),
    "forecast of one step": (Forecast(holdout=1), np.where(NOISE > 1.5, np.nan, X)),
    "longest forecast": (Forecast(horizon=1000, levels=[*range(50, 100, 5)], holdout=999), X * 1e9),
}


@cache
def result_of(case):
    return analyse(*CASES[case])
