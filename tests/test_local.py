"""Analyses as functions, in the caller's process."""

import inspect
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import lagsift
from lagsift.analyses.registry import RESULTS, SPECS
from lagsift.base.blas import one_blas_thread
from lagsift.systems import autoregressive
from library.stubs import stubs

X = autoregressive(600, {0: 0.4, -2: 0.4})
DAYS = pd.date_range("2024-01-01", periods=X.size)


def python(code, **environment):
    command = [sys.executable, "-c", code]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize("kind", SPECS)
@pytest.mark.parametrize("owner", [lagsift, lagsift.Client, lagsift.AsyncClient])
def test_signature_and_help_show_every_field(owner, kind):
    function, fields = getattr(owner, kind), SPECS[kind].model_fields
    signature = inspect.signature(function)
    assert signature.return_annotation is RESULTS[kind]
    assert "Annotated" not in str(signature)
    for name in fields.keys() - {"kind"}:
        assert f"\n{name}\n" in function.__doc__
        if not fields[name].is_required():
            default = fields[name].get_default(call_default_factory=True)
            assert signature.parameters[name].default == default


def test_the_stubs_for_editors_are_current():
    for path, text in stubs().items():
        assert path.read_text() == text, "Run `make generate`."


def test_reading_options_go_beside_the_spec_and_take_lists():
    frame = pd.DataFrame({"year": DAYS.year, "month": DAYS.month, "day": DAYS.day, "x": X})
    frame = pd.concat(
        [frame.assign(site=site) for site in ("a, north", "b", "c")], ignore_index=True
    )
    frame.iloc[5, 3] = -7.5
    options = {
        "time": ["year", "month", "day"],
        "only_groups": ["a, north", "c"],
        "missing": [-7.5],
    }
    series = lagsift.read(frame, group="site", **options)
    described = series.describe()
    assert [group.label for group in described.groups] == ["a, north", "c"]
    assert described.columns[0].count == 2 * X.size - 1
    assert lagsift.markov_order(frame, group="site", **options) == lagsift.markov_order(series)
    with pytest.raises(TypeError, match="read already"):
        lagsift.markov_order(series, missing=0)


def test_a_refusal_is_the_one_that_the_service_gives(monkeypatch):
    with pytest.raises(lagsift.Refused) as refusal:
        lagsift.lag_selection({"a": X, "b": X})
    assert (refusal.value.status, refusal.value.code) == (422, "target_needed")
    monkeypatch.setenv("LAGSIFT_MAX_WORK", "1e-6")
    with pytest.raises(lagsift.Refused, match="LAGSIFT_MAX_WORK"):
        lagsift.lag_selection(X)
    with pytest.raises(ValueError, match="histroy"):
        lagsift.lag_selection(X, histroy=3)


@pytest.mark.parametrize("threads", [0, -1, 1.5, "2"])
def test_threads_must_be_a_count(threads):
    with pytest.raises(ValueError, match="`threads`"):
        lagsift.markov_order(X, threads=threads)


def test_what_multiprocessing_sends_survives_pickling():
    def sent(value):
        return pickle.loads(pickle.dumps(value))

    assert all(sent(getattr(lagsift, kind)) is getattr(lagsift, kind) for kind in SPECS)
    series, spec = lagsift.read(pd.Series(X, DAYS)), lagsift.MarkovOrder(history=2)
    assert sent(lagsift.run(sent(series), sent(spec))) == lagsift.run(series, spec)
    assert sent(lagsift.Refused("too_short", "Why.")).code == "too_short"


def test_embed_gives_vectors_and_targets_with_times():
    frame = pd.DataFrame({"x": X, "u": -X}, index=DAYS)
    frame.iloc[10, 0] = np.nan
    embedded = lagsift.embed(frame, {"x": [-2, 0], "u": [-1]}, target="x", lead=2)
    expected = pd.DataFrame(
        {"x[-2]": frame.x.shift(4), "x[0]": frame.x.shift(2), "u[-1]": frame.u.shift(3)}
    )
    expected = expected.assign(x=frame.x).dropna()
    assert list(embedded.index) == list(expected.index)
    assert embedded.to_dict("list") == expected.to_dict("list")


def test_embed_keeps_groups_apart():
    table = {"run": ["a"] * 3 + ["b"] * 3, "x": [1.5, 2, 3, 4, 5, 6]}
    embedded = lagsift.embed(table, {"x": [-1]}, group="run")
    assert embedded.reset_index().to_numpy().tolist() == [["a", 2, 1.5, 3], ["b", 5, 4, 6]]


@pytest.mark.parametrize("progress", [False, True])
def test_ctrl_c_stops_the_work_and_its_threads(progress, capsys):
    endless = np.random.default_rng(0).standard_normal(300_000)
    lagsift.optimal_embedding(X)

    def interrupt():
        while not any(t.name.startswith("lagsift") for t in threading.enumerate()):
            threading.Event().wait(0.01)
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    threading.Thread(target=interrupt).start()
    with pytest.raises(KeyboardInterrupt):
        lagsift.optimal_embedding(endless, pairs="all", progress=progress)
    for thread in threading.enumerate():
        if thread.name.startswith("lagsift"):
            thread.join(10)
            assert not thread.is_alive()
    assert ("optimal_embedding" in capsys.readouterr().err) == progress


def test_blas_has_one_thread_until_the_last_of_overlapping_calls_ends():
    first, second = one_blas_thread(), one_blas_thread()
    with one_blas_thread():
        pass
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(1) as other:
        before = blas_threads()
        other.submit(first.__enter__).result()
        with second:
            other.submit(first.__exit__, None, None, None).result()
            assert blas_threads() == {1}
        assert blas_threads() == before


def test_a_call_changes_nothing_global_and_loads_no_server():
    python("""
import logging, os, sys, warnings
import lagsift
assert not {"numba", "pandas", "scipy", "pyarrow", "matplotlib"} & sys.modules.keys()
import numba, numpy, pandas, scipy.linalg, scipy.special
def state():
    logs = logging.root.level, [*logging.root.handlers]
    numba_settings = {k: v for k, v in vars(numba.config).items() if k.isupper()}
    return dict(os.environ), numba_settings, logs, numpy.geterr()
before = state()
lagsift.markov_order(numpy.random.default_rng(0).normal(size=300))
assert state() == before
assert not {"redis", "celery", "fastapi", "httpx2"} & sys.modules.keys()
assert "Client" in dir(lagsift) and lagsift.Job and not hasattr(lagsift, "Clint")
""")


def test_only_the_first_process_compiles_and_it_says_so(tmp_path):
    code = """
import numpy as np
from lagsift.counting.kernels.matches import match_intervals
match_intervals(np.arange(3.0), np.arange(3), np.arange(3), 1.0, np.zeros((3, 2), np.uint32))
"""
    assert "Compiling" in python(code, NUMBA_CACHE_DIR=str(tmp_path)).stderr
    assert len([*tmp_path.rglob("*.nbc")]) == 1
    assert python(code, NUMBA_CACHE_DIR=str(tmp_path)).stderr == ""
    (tmp_path / "file").touch()
    assert "Cannot keep" in python(code, NUMBA_CACHE_DIR=str(tmp_path / "file")).stderr
