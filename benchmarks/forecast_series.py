"""The series on which forecasts are scored. The last fifth of each is held out."""

import json
from functools import cache
from pathlib import Path

import numpy as np

import lagsift
from lagsift import systems
from lagsift.reading.read import read_series
from lagsift.series.schema import ReadOptions

DATA = Path(__file__).parents[2] / "shared/data"


def forecast(values, **spec):
    """In this process: the service gives the same result."""
    return lagsift.forecast(values, threads=2, **spec)


def paths_from(result, origins):
    """Origins by steps, from a backtest."""
    found = {(row.index - row.step, row.step): row.value for row in result.predictions}
    steps = range(1, result.settings.horizon + 1)
    return np.array([[found[origin, step] for step in steps] for origin in origins])


def geometric_mean(ratios):
    return np.exp(np.log(ratios).mean())


@cache
def recorded(folder):
    """The peers' scores."""
    if not DATA.exists():
        raise SystemExit(f"Skipped: the series and the peers' scores are not in {DATA}.")
    return json.loads((DATA / folder / "peers.json").read_text())


def reference():
    names = recorded("forecast")["series"]
    return {name: np.loadtxt(DATA / f"forecast/{name}.txt") for name in names}


def other_series():
    """Other stretches and columns of the same files, and other seeds and systems."""
    known, body, air = reference(), "santafe_B_heart_breath_oxygen.txt", "AirQualityUCI.csv"
    return {
        "laser_middle": known["laser"][3000:7000],
        "nmr_middle": known["nmr_amplitude"][1500:4000],
        "sunspots_middle": known["sunspots"][800:2700],
        "nino34_early": known["nino34"][:600],
        "co2_trend": _column("co2_mm_mlo.txt", "x6"),
        "load_hourly_2015": _column("pjm_EKPC_hourly.csv", "EKPC_MW")[18_000:24_000],
        "heart_rate_last": _column(body, "x1")[20_000:26_000],
        "chest_volume_later": _column(body, "x2")[12_000:18_000],
        "load_daily_early": known["load_daily"][:1500],
        "air_humidity": _column(air, "RH")[:6000],
        "air_benzene": _column(air, "C6H6")[:6000],
        "henon6_noisy": noisy(systems.generalized_henon(5000, delay=6, seed=2), 0.02),
        "mackey_glass_noisy": noisy(systems.mackey_glass(5000, delay=5, seed=2), 0.03),
        "lorenz": systems.lorenz(20_000, seed=2)[::5],
    }


@cache
def _file(name):
    return read_series((DATA / "files" / name).read_bytes(), ReadOptions())


def _column(file, start):
    """Gaps are interpolated, because the peers cannot take them."""
    series = _file(file)
    values = series.column(next(name for name in series.names if name.startswith(start)))
    present = np.flatnonzero(~np.isnan(values))
    return np.interp(np.arange(values.size), present, values[present])


def noisy(values, share, seed=0):
    return values + share * values.std() * np.random.default_rng(seed).standard_normal(values.size)
