"""Prints the series of `make demo`, in which the next value depends on offsets -2 and 0."""

from lagsift.systems import autoregressive

print(*autoregressive(20_000, {0: 0.4, -2: 0.4}), sep="\n")
