"""The links into one target."""

import math
from itertools import chain
from typing import NamedTuple

import numpy as np

from lagsift.analyses.network.design import Design, Regression
from lagsift.analyses.network.granger import Evidence, granger_tests
from lagsift.analyses.network.parents import with_parents, without_source
from lagsift.base.arrays import Floats
from lagsift.base.parallel import ParallelMap

_SAME_STEP_LEVEL = 0.01  # At which a relation at lag 0 is allowed for in the other tests.
_FURTHER_LAG_LEVEL = 0.01
# These bound the work.
_MOST_LAGS = 5
_MOST_SAME_STEP = 10
_CHUNK_VALUES = 100_000


class Incoming(NamedTuple):
    """What one source says of the target."""

    information: float
    standard_error: float
    p_value: float
    lags: list[int]
    profile: list[float]
    same_step_information: float
    same_step_p_value: float


def links_into(design: Design, target: int, parallel_map: ParallelMap) -> dict[int, Incoming]:
    (parents,) = parallel_map(lambda _: with_parents(design, target), [None])
    sources = [source for source in range(len(design.functions)) if source != target]
    same_step = _same_step(parents, sources)

    # The sources that the regression does not draw on are tested together.
    drawn = {column for terms in parents.regressors for column, _ in terms}
    others = [source for source in sources if source not in drawn]
    size = max(_CHUNK_VALUES // design.functions[0].size, 1)
    chunks = [others[first : first + size] for first in range(0, len(others), size)]
    tested = parallel_map(
        lambda chunk: granger_tests(parents, design.lagged(chunk, target)), chunks
    )
    tests = dict(zip(others, chain.from_iterable(tested), strict=True))

    def incoming(source: int) -> Incoming:
        model = parents if source in tests else without_source(parents, source)
        return _incoming(
            model, source, tests.get(source) or _lagged(model, source), same_step[source]
        )

    return dict(zip(sources, parallel_map(incoming, sources), strict=True))


def _same_step(parents: Regression, sources: list[int]) -> dict[int, Evidence]:
    """What is new in each source at lag 0 must matter with the others at lag 0, and without."""
    design = parents.design
    tests = dict(
        zip(sources, granger_tests(parents, _now(design, sources, parents.target)), strict=True)
    )
    related = [source for source in sources if tests[source].p_value < _SAME_STEP_LEVEL]
    related.sort(key=lambda source: -tests[source].profile[0])
    for source in related if related[1:] else []:
        others = [other for other in related[:_MOST_SAME_STEP] if other != source]
        given = parents.plus({((other, 0),): design.innovations[other, :3] for other in others})
        (test,) = granger_tests(given, _now(design, [source], parents.target))
        tests[source] = max(tests[source], test, key=lambda own: own.p_value)
    return tests


def _now(design: Design, sources: list[int], target: int) -> Floats:
    functions = design.innovations[sources, None]
    return np.concatenate([functions, functions[:, :, :1] * design.functions[target, 1, 0]], axis=2)


def _incoming(model: Regression, source: int, test: Evidence, same_step: Evidence) -> Incoming:
    design = model.design
    if same_step.p_value < _SAME_STEP_LEVEL:
        # The source's past may only foretell its present. But its present may be an effect of the
        # target, and conditioning on an effect makes false links. So both tests must pass.
        beside = model.plus({((source, 0),): design.functions[source, 0]})
        if (other := _lagged(beside, source)).p_value > test.p_value:
            model, test = beside, other
    lags, information = _lags(model, source, test)
    # The variance of a Gaussian estimate of information follows from its noncentral chi-squared.
    size = max(model.size, 1) / test.inflation
    error = math.sqrt(-math.expm1(-2 * information) / size + len(lags) / 2 / size**2)
    profile = test.profile.round(6).tolist()
    return Incoming(
        information,
        error,
        test.p_value,
        lags,
        profile,
        float(same_step.profile[0]),
        same_step.p_value,
    )


def _lags(model: Regression, source: int, first: Evidence) -> tuple[list[int], float]:
    """By forward selection: the strongest lag and those that add to it, and their information."""
    lags, information, test = set(), 0.0, first
    for _ in range(_MOST_LAGS):
        lag = test.strongest + 1
        lags.add(lag)
        information += float(test.profile[test.strongest])
        if test.p_value > _FURTHER_LAG_LEVEL:
            break
        model = model.plus(
            {((source, lag),): model.design.lagged([source], model.target)[0, lag - 1]}
        )
        if (test := _lagged(model, source)).p_value > _FURTHER_LAG_LEVEL:
            break
    return sorted(lags), max(information, first.together)


def _lagged(model: Regression, source: int) -> Evidence:
    return granger_tests(model, model.design.lagged([source], model.target))[0]
