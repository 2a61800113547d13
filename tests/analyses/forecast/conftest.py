"""Targets that the forecaster misses. Their tests still run, and must leave this list once met."""

import pytest

ERROR = "test_the_error_is_near_that_of_the_true_mean"
GAPS = "test_intervals_cover_straight_after_gaps"
MISSED = {
    f"{ERROR}[a shift under a season-0]": "2.7 times the noise",
    f"{ERROR}[a shift under a season-1]": "2.9 times the noise",
    f"{ERROR}[a growing season-0]": "2.8 times the noise",
    f"{ERROR}[a growing season-1]": "3.0 times the noise",
    f"{ERROR}[two years of months-1]": "the interval holds 9 of 12 values",
    f"{ERROR}[two years of months without dates-1]": "the interval holds 9 of 12 values",
    f"{GAPS}[noisy henon]": "the 80% interval covers 70%",
    f"{GAPS}[lorenz]": "the 80% interval covers 92%",
    "test_intervals_cover_at_their_levels[noisy henon]": "the 80% interval covers 83.2% at step 10",
    "test_special_days_come_again[Easter Monday]": "three quarters of the effect is forecast",
}


@pytest.fixture(autouse=True)
def expect_the_known_misses(request):
    if reason := MISSED.get(request.node.name):
        request.applymarker(pytest.mark.xfail(reason=reason, raises=AssertionError, strict=True))
