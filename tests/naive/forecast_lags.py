"""Lagged values and gap filling, on Python lists."""

import math


def term_value(column, offset, origin, start, ahead):
    timeline = [column[start]] * len(column) + [*column[start : origin + 1]]
    return ahead[offset - 1] if offset > 0 else timeline[offset - 1]


def filled_group(values, constant, weights):
    leading, seen = [], []
    for value in values:
        if not math.isnan(value):
            seen.append(value)
        elif seen:
            latest = [*reversed(seen), *[seen[0]] * len(weights)]
            seen.append(constant + sum(w * x for w, x in zip(weights, latest, strict=False)))
        else:
            leading.append(0.0)
    return leading + seen
