"""Running the analysis, and its pieces, in this process."""

from lagsift import LagSelection
from lagsift.analyses.lag_selection.sample import Sample
from lagsift.series.rows import Term
from lagsift.series.scale import Scale
from tests import support


def analyse(data, groups=(), threads=1, **spec):
    return support.analyse(LagSelection(**spec), data, groups, threads)


def scales_of(series):
    return {name: Scale.of(series.column(name)) for name in series.names}


def sample_of(data, groups=(), theiler=0):
    series = support.as_series(data, groups)
    return Sample(series, Term("x", 1), scales_of(series), theiler, None, 0, map)


def codes(result):
    return [note.code for note in result.notes]
