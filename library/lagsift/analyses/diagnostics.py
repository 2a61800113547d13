"""Notes on what could make an analysis of the past values misleading."""

import numpy as np

from lagsift.analyses.schema import BaseSpec, TargetSpec
from lagsift.base.arrays import Floats
from lagsift.base.schema import Note
from lagsift.base.text import rounded
from lagsift.series.rows import group_range
from lagsift.series.scale import Scale, rounding_step
from lagsift.series.series import Series

_SAMPLE = 50_000

# Rules of thumb. They decide only whether a note is given.
_DRIFT_SHARE = 0.3
_SMALL_STEP = 0.15
_COARSE_STEP = 0.25


def diagnostics(series: Series, name: str, spec: BaseSpec) -> list[Note]:
    """Each suggests only what the spec can do, and has not done already."""
    column = series.column(name)
    steps = np.flatnonzero(~np.isnan(column))
    if steps.size > _SAMPLE:
        steps = np.random.default_rng(0).choice(steps, _SAMPLE)
    scale = Scale.of(column[steps])
    if not scale.spread:
        return []
    first, end = group_range(series, steps)
    values = scale.clipped(column[steps])
    changes = (values - scale.clipped(column[steps - 1]))[steps > first]
    changes = changes[~np.isnan(changes)]

    found = {}
    if (share := _share_between_quarters(values, (steps - first) / (end - first))) > _DRIFT_SHARE:
        remedy = "log_difference" if spec.transform == "log" else "difference"
        remedy = f" To analyse its changes instead, set the option transform to {remedy}."
        found["trend"] = (
            f"Column {name!r} has a trend or a slow drift, which makes up {share:.0%} of its "
            "variance. Past values can then seem to matter through the drift alone."
            f"{remedy * ('difference' not in (spec.transform or ''))}"
        )
    elif changes.size and (change := np.sqrt(np.mean(changes**2))) < _SMALL_STEP:
        further = ", or look further ahead with the option lead" * isinstance(spec, TargetSpec)
        found["oversampled"] = (
            f"Column {name!r} moves by only {rounded(100 * change, 2)}% of its spread in a step, "
            "so the latest values predict the next whatever the dynamics. Take longer steps"
            f"{further}."
        )
    step = rounding_step(column[steps], scale.spread)
    if step and step > _COARSE_STEP * scale.spread:
        found["coarse_rounding"] = (
            f"Column {name!r} moves in steps of {step:.3g}, which is {step / scale.spread:.2g} of "
            "its spread. If that is rounding, it hides finer structure, and older values can "
            "seem to matter because they make up for the lost digits."
        )
    return [Note(code=code, message=message) for code, message in found.items()]


def _share_between_quarters(values: Floats, place: Floats) -> float:
    """The share of the variance that lies between the quarters of a group, beyond chance."""
    quarter = (4 * place).astype(np.int64)
    sums = np.bincount(quarter, values - values.mean())
    between = np.sum(sums**2 / np.maximum(np.bincount(quarter), 1))
    return float((between / max(values.var(), 1e-9) - 3) / values.size)
