"""Prints an example table: eight weeks of a made-up town's hourly load, and its temperature."""

from datetime import datetime, timedelta

import numpy as np

from lagsift.systems import autoregressive

HOURS = 8 * 7 * 24

temperature = 8 + 4 * np.sin(np.arange(HOURS) * np.pi / 12) + 0.7 * autoregressive(HOURS, {0: 0.9})
# The load follows its last hour and the same hour of the day before, and the cold of 3 hours ago.
load = 500 + 8 * np.random.default_rng(1).standard_normal(HOURS)
for now in range(23, HOURS - 1):
    cold = 8 - temperature[now - 2]
    load[now + 1] += 0.5 * (load[now] - 500) + 0.3 * (load[now - 23] - 500) + 5 * cold

print("time,load,temperature")
for hour in range(HOURS):
    time = datetime(2026, 1, 5) + timedelta(hours=hour)
    print(f"{time:%Y-%m-%d %H:%M},{load[hour]:.1f},{temperature[hour]:.1f}")
