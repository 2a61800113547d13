"""Analyses in this process. They need the extra `local`, which is imported at the first call."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from numbers import Integral
from typing import TYPE_CHECKING, Any

from lagsift.analyses.executor import Executor
from lagsift.analyses.plan import resolve_target
from lagsift.analyses.planning import MAX_WORK, make_plan
from lagsift.analyses.run import Analysis, analysis_for
from lagsift.analyses.schema import BaseResult, BaseSpec, SearchSpec
from lagsift.analyses.signatures import takes_reading_options
from lagsift.base.resources import available_cores
from lagsift.reading.encode import default_options, encode
from lagsift.series.rows import Term, rows_of, terms_of
from lagsift.series.schema import ReadOptions
from lagsift.series.series import Series
from lagsift.show.progress import progress_bar

if TYPE_CHECKING:
    import pandas as pd

_BAR_SECONDS = 0.1


@takes_reading_options
def read(data: Any, **options: Any) -> Series:
    """Read a series once, for several analyses. Its `describe()` says how it was read."""
    if isinstance(data, Series):
        if options:
            raise TypeError(f"This series has been read already, so {[*options]} cannot apply.")
        return data
    with _needing_extra():
        from lagsift.reading.read import read_series

        return read_series(encode(data), ReadOptions(**default_options(data) | options))


def run(
    data: Any, spec: BaseSpec, *, progress: bool = False, threads: int | None = None, **options: Any
) -> BaseResult:
    """Run the analysis of a spec, by default on all the cores. Ctrl-C stops it."""
    if not isinstance(spec, BaseSpec):
        raise TypeError("`spec` must be a spec, such as lagsift.Forecast(horizon=12).")
    if threads is not None and (not isinstance(threads, Integral) or threads < 1):
        raise ValueError(f"`threads` must be a whole number, 1 or more, not {threads!r}.")
    with _needing_extra():
        from lagsift.base.blas import one_blas_thread

    with one_blas_thread():
        series = read(data, **options)
        plan = make_plan(spec, series, float(os.environ.get("LAGSIFT_MAX_WORK") or MAX_WORK))
        with _needing_extra():
            analysis = analysis_for(spec.kind, plan, series)
        executor = Executor(threads or available_cores(), plan.work)
        return _with_bar(spec.kind, executor, analysis) if progress else executor.run(analysis)


def _with_bar(kind: str, executor: Executor, analysis: Analysis[Any, Any, Any]) -> BaseResult:
    with ThreadPoolExecutor(1) as thread, closing(executor), progress_bar(kind, "") as show:
        running = thread.submit(executor.run, analysis)
        while not wait([running], _BAR_SECONDS).done:
            show(executor.progress, "")
        return running.result()


def embed(
    data: Any,
    embedding: dict[str, list[int]],
    *,
    target: str | None = None,
    lead: int = 1,
    **options: Any,
) -> "pd.DataFrame":
    """The delay vectors and their targets, to fit a model of your own to.

    Each term is a column such as `load[-23]`, and the target is the last, under its own name. The
    index is the target's time, or else its place in the series, after its group if there are any.
    Rows with a gap are left out. Other keywords are the options of `read`.
    """
    series = read(data, **options)
    spec = SearchSpec(kind="embed", target=target, lead=lead, candidates=embedding)
    terms, future = terms_of(spec.candidates or {}), Term(resolve_target(series, target), spec.lead)
    rows = rows_of(series, [*terms, future])
    named = {f"{column}[{offset}]": (column, offset) for column, offset in terms}
    columns = {
        name: series.column(column)[rows + offset]
        for name, (column, offset) in (named | {future.column: future}).items()
    }
    from lagsift.series.frames import indexed_frame

    return indexed_frame(series, rows + spec.lead, columns)


@contextmanager
def _needing_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        remedy = "Install lagsift with its `local` extra, or use a server with `lagsift.Client`."
        raise ModuleNotFoundError(f"{error}. {remedy}", name=error.name) from None
