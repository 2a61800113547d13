"""Lags in a series' own units, and long names that stay distinct."""

import numpy as np
import pytest

from lagsift.series.schema import TimeInfo
from lagsift.series.time_words import TimeWords
from lagsift.show.labels import labels, short_names


def words(step, unit, column=None, zone=None):
    return TimeWords(TimeInfo(first=0, last=1, step=step, unit=unit), column, zone)


@pytest.mark.parametrize(
    ("own", "lags", "told"),
    [
        (TimeWords(), [1, 3], "1 step and 3 steps"),
        (words(3600, "second"), [24, 1], "1 hour and 24 hours"),
        (words(3600, "second"), [1, 2, 3, 4, 5, 24, 168], "1 to 5, 24 and 168 hours"),
        (words(900, "second"), [1, 4, 96], "15 minutes, 1 hour and 24 hours"),
        (words(0.25, "second"), [2], "0.5 seconds"),
        (words(7, "day"), [52], "52 weeks"),
        (words(1, "business_day"), [5], "5 business days"),
        (words(3, "month"), [4], "4 quarters"),
        (words(1, "number", "Year"), [11], "11 years"),
        (words(2, "number", "time_ms"), [3], "6 milliseconds"),
        (words(0.1, "number", "t"), [3], "3 steps"),
    ],
)
def test_lags_are_told_in_the_units_of_the_series(own, lags, told):
    assert own.spans(lags) == told


def test_terms_count_back_from_the_target_and_never_run_into_a_name():
    hours = words(3600, "second")
    assert hours.terms({"load": [-23, 0], "temperature": [-2]}) == (
        "load 1 hour and 24 hours earlier, and temperature 3 hours earlier"
    )
    assert hours.terms({"load": [-1]}, lead=6) == "load 7 hours before it"
    assert hours.terms({"x1": [0]}) == "x1 from 1 hour earlier"


@pytest.mark.parametrize(
    ("own", "time", "told"),
    [
        (words(1, "month"), "2026-03-01", "in March 2026"),
        (words(12, "month"), "2026-01-01", "in 2026"),
        (words(1, "day"), "2026-03-01", "on 2026-03-01"),
        (
            words(60, "second", zone="+01:00"),
            "2026-03-01T07:00:00Z",
            "at 2026-03-01 08:00 UTC+01:00",
        ),
        (words(1, "second"), "2026-03-01T07:00:00", "at 2026-03-01 07:00:00"),
    ],
)
def test_a_time_is_no_finer_than_the_steps_and_keeps_its_zone(own, time, told):
    assert own.when(time) == told


def test_long_names_keep_the_words_that_differ():
    names = [f"{own} [MWh] Berechnete Auflösungen" for own in ("Residuallast", "Pumpspeicher")]
    assert [*short_names([*names, "T"], 16).values()] == ["Residuallast…", "Pumpspeicher…", "T"]
    assert [*short_names(["PT08.S1(CO)", "PT08.S2(NMHC)"], 10).values()] == ["…S1(CO)", "…S2(NMHC)"]


@pytest.mark.parametrize("seed", range(20))
def test_similar_names_get_distinct_labels_that_fit(seed):
    rng = np.random.default_rng(seed)
    pieces = ["sensor", "north", "Temperature", "_", " ", "01", "02", "x" * 20, "温度"]
    names = {"".join(rng.choice(pieces, rng.integers(1, 12))) + "z" for _ in range(40)}
    short = short_names(sorted(names), 16)
    assert max(map(len, short.values())) <= 16
    assert len({*labels(sorted(names)).values()}) == len(names)
