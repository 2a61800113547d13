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
GENERATED = ("henon", "mackey_glass", "lorenz")
SEASONS = {"co2": 12, "nino": 12, "load_hourly": 24, "air": 24}
SEASONS |= dict.fromkeys(["load_daily", "residual_load", "pumped_storage"], 7)


def forecast(values, **spec):
    """In this process: the service gives the same result."""
    return lagsift.forecast(values, threads=2, **spec)


def recorded_errors():
    """The peers' one-step errors on the reference series."""
    if not DATA.exists():
        raise SystemExit(f"Skipped: the series are not in {DATA}.")
    series = json.loads((DATA / "forecast/peers.json").read_text())["series"]
    return {name: entry["rmse"] for name, entry in series.items()}


def reference():
    return {name: np.loadtxt(DATA / f"forecast/{name}.txt") for name in recorded_errors()}


def second():
    """Other stretches and columns of the same files, and other seeds and systems."""
    known, body, air = reference(), "santafe_B_heart_breath_oxygen.txt", "AirQualityUCI.csv"
    return {
        "laser_early": known["laser"][:5000],
        "nmr_early": known["nmr_amplitude"][:3000],
        "sunspots_early": known["sunspots"][:2000],
        "nino34_total": _column("nino34_long.txt", "TOTAL"),
        "co2_early": known["co2"][:480],
        "load_hourly_2013": _column("pjm_EKPC_hourly.csv", "EKPC_MW")[:8000],
        "heart_rate_later": _column(body, "x1")[10_000:18_000],
        "chest_volume": _column(body, "x2")[:8000],
        "blood_oxygen": _column(body, "x3")[:8000],
        "melbourne_early": known["melbourne"][:2500],
        "residual_load": _column("smard_load_daily_de.csv", "Residuallast"),
        "pumped_storage": _column("smard_load_daily_de.csv", "Pumpspeicher"),
        "air_temperature": _column(air, "T"),
        "air_sensor": _column(air, "PT08.S1"),
        "henon_noisy": noisy(systems.henon(5000, seed=1), 0.1),
        "mackey_glass_9": systems.mackey_glass(5000, delay=9, seed=1),
        "lorenz_noisy": noisy(systems.lorenz(15_000, seed=1)[::3], 0.02),
    }


def third():
    """More of the same, as a check on choices that were made with the other two."""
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


SETS = {"reference": reference, "second": second, "third": third}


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
