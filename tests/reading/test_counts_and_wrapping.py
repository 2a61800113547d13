"""Files as old Fortran programs write them: a count at the top, or several values to a line."""

import numpy as np
import pytest

from tests.reading.checks import columns, notes, read, refusal, workbook

NOISE = np.random.default_rng(0).normal(size=603).round(4)
WAVE = (np.sin(np.arange(603) / 9) + NOISE / 50).round(4)
WHOLE = np.random.default_rng(1).integers(0, 200, 100)


def lines(values, width=1, delimiter=" ", end="\n"):
    rows = (values[start : start + width] for start in range(0, len(values), width))
    return "".join(delimiter.join(map(str, row)) + end for row in rows)


def lorenz(stride):
    states = [np.array([1.0, 1.0, 20.0])]
    for _ in range(200 * stride):
        x, y, z = states[-1]
        states.append(
            states[-1] + 0.01 * np.array([10 * (y - x), x * (28 - z) - y, x * y - 2.7 * z])
        )
    return np.array(states[::stride]).round(4)


@pytest.mark.parametrize(
    ("top", "name"),
    [
        ("603", "x"),
        ("   603\n", "x"),
        ("603 1", "x"),
        ("6.03e+02", "x"),
        ("# laser\n603", "x"),
        ("Run 4: laser\n603", "x"),
        ("603\nflow", "flow"),
        ("flow\n603", "flow"),
    ],
)
def test_a_count_over_a_lone_column(top, name):
    assert columns(read(f"{top}\n{lines(NOISE)}")) == {name: NOISE.tolist()}


def test_a_count_far_from_whole_numbers_or_in_a_workbook():
    values = (WHOLE % 10).tolist()
    assert columns(read("100\n" + lines(values))) == {"x": values}
    assert columns(read(workbook(Data=[[100], *zip(values)]))) == {"x": values}


@pytest.mark.parametrize("delimiter", " ,;\t")
@pytest.mark.parametrize("top", [["300"], ["300", "2"]])
def test_a_count_over_several_columns(top, delimiter):
    series = read(f"{delimiter.join(top)}\n{lines(NOISE[:600], 2, delimiter)}")
    assert series.values.T.ravel().tolist() == NOISE[:600].tolist()


def test_a_count_that_may_be_a_value_is_refused():
    body = "100\n" + lines(WHOLE)
    detail = refusal("ambiguous_header", body)
    assert all(option in detail for option in ("`skip_rows`", "`header`"))
    assert columns(read(body, skip_rows=1)) == {"x": WHOLE.tolist()}
    assert columns(read(body, header=False)) == {"x": [100, *WHOLE]}


def test_a_value_may_equal_the_count():
    assert columns(read("v\n100\n" + lines(WHOLE))) == {"v": [100, *WHOLE]}
    assert columns(read(lines(range(100, -1, -1)))) == {"x": list(range(100, -1, -1))}


@pytest.mark.parametrize(("length", "width"), [(600, 4), (601, 5), (603, 8), (600, 12), (603, 12)])
@pytest.mark.parametrize(
    ("delimiter", "end"), [("   ", "\n"), ("\t", "\r\n"), (",", "\n"), (", ", ",\n")]
)
def test_a_wrapped_series_that_runs_on_from_line_to_line(length, width, delimiter, end):
    series = read(lines(WAVE[:length], width, delimiter, end))
    assert columns(series) == {"x": WAVE[:length].tolist()}
    assert "option wide" in notes(series)["wide"]


def test_titles_footers_and_gaps_of_a_wrapped_series():
    body = f"Laser: run 4 of 1987\n\n{lines([*WAVE[:9], 'NA', *WAVE[10:]], 6)}\nEnd of run 4\n"
    assert columns(read(body)) == {"x": [*WAVE[:9], None, *WAVE[10:]]}


@pytest.mark.parametrize(("length", "width"), [(600, 6), (603, 6), (603, 2)])
def test_a_count_shows_that_noise_is_wrapped(length, width):
    body = f"{length}\n{lines(NOISE[:length], width)}"
    assert columns(read(body)) == {"x": NOISE[:length].tolist()}


@pytest.mark.parametrize(
    ("values", "width"),
    [(NOISE, 2), (NOISE[:27], 12), (np.cos(np.arange(603) * np.pi / 6) + NOISE / 9, 12)],
)
def test_a_short_last_line_is_refused_if_nothing_settles_it(values, width):
    body = lines(values, width)
    assert columns(read(body, wide=True)) == {"x": values.tolist()}
    assert "`wide=true`" in refusal("ambiguous_layout", body)


def test_wrapped_noise_is_settled_by_wide():
    body = lines(NOISE, 5)
    assert "`wide=false`" in refusal("ambiguous_layout", body)
    assert read(body, wide=False).values.T.ravel().tolist() == NOISE[:600].tolist()
    body = lines(NOISE[:600], 5)
    assert "option wide" in notes(read(body))["columns"]
    assert columns(read(body, wide=True)) == {"x": NOISE[:600].tolist()}


@pytest.mark.parametrize(
    "table",
    [
        lorenz(1),
        lorenz(10),
        lorenz(10)[:, :2],
        NOISE[:600].reshape(-1, 3),
        NOISE[:600].reshape(-1, 4).cumsum(axis=0),
        NOISE[:600].reshape(-1, 4) / 20 + NOISE[:150, None],
        np.lib.stride_tricks.sliding_window_view(WAVE, 4),
    ],
)
def test_unnamed_columns_stay_columns(table):
    assert read(lines(table.ravel(), table.shape[1])).values.T.tolist() == table.tolist()


def test_a_table_cut_short_stays_a_table():
    assert read(lines(lorenz(10).ravel()[:-1], 3)).values.T.tolist() == lorenz(10)[:-1].tolist()
    for top in "a b c", "# a b c", "0 1 2":
        assert read(f"{top}\n{lines(NOISE[:-1], 3)}").names == tuple(top.split()[-3:])


def test_a_title_as_wide_as_a_wrapped_line():
    body = "Laser output data\n" + lines(WAVE, 3)
    assert columns(read(body, header=False)) == {"x": WAVE.tolist()}
