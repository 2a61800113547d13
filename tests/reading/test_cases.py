"""The kinds of file that are easy to misread in silence."""

import gzip
import io
import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

from lagsift.analyses.plan import resolve_target
from lagsift.errors import Refused
from lagsift.reading.encode import encode
from lagsift.series.series import Series
from tests.reading.checks import axis, columns, groups, info, notes, read, refusal, table
from tests.reading.layouts import DAILY, DAYS, HOURLY, HOURS, A, B, C, N, rows

RNG = np.random.default_rng(1)
UNEVEN = HOURS[0] + pd.to_timedelta(np.cumsum(RNG.integers(30, 400, N)), "s")


@pytest.mark.parametrize(
    "preamble",
    [
        '@ title "Energies"\n@ s0 legend\n',
        "~A DEPTH GR\n",
        "Reactor Pressure Log\n",
        "# made by hand\n",
        "ZONE I=48 F=POINT\n",
        "1000 2 0\n0.5 0.25 1\nBEGIN\n",
        "Site: Oslo Blindern\n",
    ],
)
def test_a_preamble_gives_neither_names_nor_data(preamble):
    assert columns(read(preamble + rows("{a} {b} {c}"))) == {
        "x1": list(A),
        "x2": list(B),
        "x3": list(C),
    }


def test_settings_as_wide_as_the_table_are_not_data():
    keys = "".join(f"Key{n}\t{n}\t{n}\n" for n in range(200))
    body = f"{keys}X\tForce\tResponse\tComment\n" + rows("\t{a}\t{b}")
    assert columns(read(body)) == {"Force": list(A), "Response": list(B)}
    assert read("Rate\t1000\nOperator\tAB\n" + rows("{a}\t{b}")).names == ("x1", "x2")


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Price,Close,Close,Volume\nTicker,P,Q,P\nDate,,,", ("Close P", "Close Q", "Volume P")),
        (",Oslo,,Bern\ndate,min,max,min", ("Oslo min", "Oslo max", "Bern min")),
        ("date,Temp,Temp,Rain\n,°C,°F,mm", ("Temp °C", "Temp °F", "Rain mm")),
    ],
)
def test_header_lines_combine(header, names):
    assert read(f"{header}\n" + rows("{t:%F},{a},{b},{c}", DAYS)).names == names


def test_the_same_names_under_a_new_title_are_a_second_table():
    refusal("several_tables", "a,b\n" + rows("{a},{b}") + "\nBy year\na,b\n1,2\n3,4\n")


def test_a_last_row_of_placeholders_keeps_its_values():
    assert columns(read("a,b,c\n" + rows("{a},{b},{c}") + "5,***,***\n"))["a"] == [*A, 5]


def test_a_short_row_after_empty_lines_keeps_its_place():
    assert columns(read("a,b\n5,2\n\n\n6,0\n4\n7,1\n8,3\n"))["a"] == [5, 6, 4, 7, 8]


def test_a_title_in_the_first_cell_is_no_name():
    assert read("Report,,\n" + rows("{a},{b},{c}")).names == ("x1", "x2", "x3")


def test_a_header_that_repeats_is_no_row():
    assert columns(read(("a,b\n" + rows("{a},{b}")) * 2)) == {"a": [*A, *A], "b": [*B, *B]}


@pytest.mark.parametrize("sort", [False, True])
def test_sensors_are_not_averaged_together(sort):
    frame = pd.DataFrame({"when": UNEVEN, "what": RNG.choice(["T", "H"], N)})
    frame["v"] = np.where(frame["what"] == "T", 20.0, 60.0)
    series = read((frame.sort_values("what") if sort else frame).to_csv(index=False), resample="1h")
    assert set(series.group_labels) == {"T", "H"}
    assert set(series.values[0]) == {20, 60}


def test_a_slow_sensor_beside_a_fast_one_is_a_group():
    times = [*HOURS, *(HOURS[::12] + pd.Timedelta("7min"))]
    frame = pd.DataFrame({"when": times, "what": ["T"] * N + ["H"] * 4, "v": [*A, *B[:4]]})
    assert list(groups(read(encode(frame.sort_values("when")), resample="1day"))) == ["T", "H"]


def test_wells_sampled_on_odd_days_are_groups_and_rare_offers_are_not():
    days = DAYS[0] + pd.to_timedelta(np.cumsum(np.arange(N) ** 2 % 7 + 2), "D")
    wells, offers = np.resize(list("pqqpppqpq"), N), np.resize(["none"] * 6 + ["cut"], N)
    assert len(groups(read(table("date,well,v", days, wells, A), resample="1month"))) == 2
    assert not groups(read(table("date,offer,v", days, offers, A), resample="1day"))


def test_numbered_stores_are_not_summed_together():
    body = table("date,store,sold", DAYS.repeat(2), [7, 9] * N, RNG.integers(0, 99, 2 * N))
    assert list(groups(read(body, resample="1week", duplicates="sum"))) == ["7", "9"]


def test_a_state_of_one_series_is_a_category_and_not_a_group():
    offers = RNG.choice(["none", "price", "shelf"], N)
    body = table("date,y,offer,name", DAYS, A, offers, DAYS.day_name())
    assert not groups(read(body, resample="1week"))
    series = Series.from_bytes(read(body).to_bytes())
    assert [column.name for column in info(series).columns] == ["y"]
    assert [series.categories["offer"][int(code)] for code in series.column("offer")] == list(
        offers
    )


def test_final_rows_are_kept_for_their_labels_and_flags():
    sales, holiday = np.where(np.arange(N) < 44, A, np.nan), np.isin(np.arange(N), [9, 46])
    for inputs in holiday, np.where(holiday, "Easter", None):
        frame = pd.DataFrame({"date": DAYS, "y": sales, "holiday": inputs})
        for series in read(encode(frame)), read(frame.to_csv(index=False)):
            assert series.column("holiday").tolist() == holiday.tolist()
            assert resolve_target(series, None) == "y"


def test_labels_that_differ_only_in_white_space_are_one():
    labels = ["North depot", "North\N{NO-BREAK SPACE}depot", " North  depot", "South"] * 2
    assert groups(read(table("site,v", labels, range(8)))) == {"North depot": 6, "South": 2}


def test_valid_utf8_is_read_as_such():
    body = table("t,gas,v", np.arange(N) // 2, ["CO₂", "CH₄"] * 24, A)
    assert list(groups(read(body))) == ["CO₂", "CH₄"]


def test_escapes_never_survive():
    frame = pd.DataFrame({"run": ["\x1b]0;x\x07a\x9b", "b\x00\u202e"] * 24, "\x1b[31mv\x07": A})
    for body in encode(frame), frame.to_parquet(), frame.to_json(orient="records"):
        assert (read(body).names, read(body).group_labels) == (("v",), ("a", "b"))


@pytest.mark.parametrize(
    "prices",
    [
        [4.99, 9.99, 14.99, 19.99, 24.99, 99.99],
        [5, 8, 10, 20, 25, 99.99],
        [*np.arange(3, 25, 0.75), 99.99],
        [*range(9, 300, 10), 999],
    ],
)
def test_a_price_is_a_price(prices):
    assert read(encode(prices * 20)).values[0].tolist() == prices * 20


def test_a_value_below_a_limit_is_low():
    series = read("v\n<1\n<1\n< 0.5\n7\n>100\n")
    assert columns(series) == {"v": [0.5, 0.5, 0.25, 7, 100]}
    assert "3 cells" in notes(series)["below_limit"]


def test_rows_and_columns_without_values_count_for_nothing():
    events = "2021-02-28 23:10:00,,Started,\n2021-03-01 00:04:33,,Logged,\n"
    end = "2021-03-02 23:50:00,,Stopped,\n2021-03-03 00:00:00,,,\n"
    series = read("time,v,event,notes\n" + events + rows("{t},{a},,") + end)
    assert (columns(series), axis(series)) == ({"v": list(A)}, HOURLY)


def test_a_step_with_no_row_sums_to_zero():
    body = table("date,v", DAYS[[0, 0, 2, 3, 5]], [1, 2, 4, "", 5])
    assert columns(read(body, resample="1day", duplicates="sum")) == {"v": [3, 0, 4, None, 0, 5]}


def test_two_digit_years_stay_in_order():
    months = pd.date_range("1966-01-01", periods=N, freq="MS")
    series = read(table("date,v", months.strftime("%y%m%d"), A), date_format="%y%m%d")
    assert (columns(series), axis(series)) == ({"v": list(A)}, ("1966-01-01", 1, "month"))


def test_days_with_offsets_follow_the_local_calendar():
    days = DAYS.tz_localize("Europe/Berlin").strftime("%d.%m.%Y %H:%M %z")
    series = read(table("date,v", days, A), date_format="%d.%m.%Y %H:%M %z")
    assert (axis(series), series.timeline.zone) == (DAILY, "+02:00")


@pytest.mark.parametrize("spelling", [None, "%G%V", "%Y%V", "%Y%W", "%Y%U"])
def test_week_numbers(spelling):
    weeks = pd.date_range("2019-01-07", periods=160, freq="7D").strftime("%G%V")
    series = read(table("week,v", weeks, range(160)), date_format=spelling)
    assert (series.length, axis(series)) == (160, ("2019-01-07", 7, "day"))


def test_epidemiological_weeks():
    body = table("year,week,v", [2014] * 4 + [2015] * 2, [50, 51, 52, 53, 1, 2], range(6))
    assert (read(body).length, axis(read(body))) == (6, ("2014-12-07", 7, "day"))


def test_months_keep_their_day():
    body = table("date,v", ["2016-01-30", "2016-02-29", "2016-03-30"], [5, 3, 4])
    assert read(body).timeline.time_at(0, 4) == "2016-05-30"


FRAME = pd.DataFrame({"v": A}, DAYS.rename("date"))
PAIRS = list(zip(DAYS.strftime("%F"), A, strict=True))
JSON = {
    "records": FRAME.reset_index().to_json(orient="records", date_format="iso"),
    "lines": FRAME.reset_index().to_json(orient="records", date_format="iso", lines=True),
    **{form: FRAME.to_json(orient=form, date_format="iso") for form in ("split", "index", "table")},
    "columns": FRAME.to_json(date_format="iso"),
    "pairs": json.dumps(PAIRS),
    "pairs on lines": "\r".join(map(json.dumps, PAIRS)),
    "Unix pairs": json.dumps([[day.value // 10**6, a] for day, a in zip(DAYS, A, strict=True)]),
    "named rows": json.dumps([["date", "v"], *PAIRS]),
    "keys": json.dumps(dict(PAIRS)),
    "gzip": gzip.compress(FRAME.to_csv().encode()),
}


@pytest.mark.parametrize("body", JSON.values(), ids=JSON)
def test_json_and_gzip(body):
    assert (read(body).values.tolist(), axis(read(body))) == ([list(A)], DAILY)


@pytest.mark.parametrize(
    "index",
    [
        pd.period_range("2020-01", periods=N, freq="M"),
        pd.period_range("2020-01", periods=N, freq="Q", name="quarter"),
        pd.RangeIndex(1950, 1950 + N, name="year"),
        HOURS.tz_localize("America/New_York"),
        pd.MultiIndex.from_product([["a", "b"], DAYS[:24]]),
    ],
)
def test_parquet_reads_as_its_frame_does(index):
    frame = pd.DataFrame({"v": A, "blob": [bytes([255, n]) for n in range(N)]}, index)
    stored, sent = read(frame.to_parquet()), read(encode(frame))
    assert (info(stored), stored.timeline) == (info(sent), sent.timeline)
    assert stored.timeline
    assert columns(stored) == {"v": list(A)}


def test_ids_that_are_text_stay_text():
    series = read(encode({"unique_id": ["007", "007", "7"], "ds": [1, 2, 1], "y": [5, 3, 4]}))
    assert (series.group_labels, series.integer_groups) == (("007", "7"), False)


def test_a_long_count_beside_whole_numbers_is_two_columns():
    assert read(table("", range(700), np.arange(700) % 7)).names == ("x2",)


def parquet_of(frame):
    body = io.BytesIO()
    pl.from_pandas(frame).write_parquet(body)
    return body.getvalue()


@pytest.mark.parametrize(
    "sent",
    [encode, lambda f: encode(pl.from_pandas(f)), lambda f: f.to_csv(index=False), parquet_of],
)
@pytest.mark.parametrize("ids", [[7], [201901, 201902, 202001], [2**60 + 1, 2**60 + 2], ["a", "b"]])
@pytest.mark.parametrize("times", [DAYS, np.arange(20_000, 20_000 + N)], ids=["dates", "integers"])
def test_long_tables_go_in_as_they_are(sent, ids, times):
    parts = [
        {"unique_id": id, "ds": times[n : 3 * n + 2], "y": A[n : 3 * n + 2]}
        for n, id in enumerate(ids)
    ]
    frame = pd.concat(map(pd.DataFrame, parts))
    series = read(sent(frame))
    assert groups(series) == {str(id): 2 * n + 2 for n, id in enumerate(ids)}
    assert columns(series) == {"y": frame["y"].tolist()}
    assert series.integer_groups == isinstance(ids[0], int)
    assert axis(series) == (DAILY if times is DAYS else (20_000, 1, "number"))


@pytest.mark.parametrize("zone", ["Europe/Berlin", "UTC", "+05:30"])
def test_the_time_zone_is_kept(zone):
    hours = pd.date_range("2021-03-27", periods=N, freq="h", tz=zone)
    series = read(encode(pd.Series(A, hours)))
    assert (series.timeline.zone, series.timeline.utc, series.length) == (zone, True, N)
    assert pd.Timestamp(axis(series)[0]) == hours[0]
    days = read(encode(pd.Series(1, hours)), resample="1day", duplicates="sum")
    assert columns(days) == {"x": pd.Series(1, hours).resample("D").sum().tolist()}


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (
            "Dear Ann,\n\nWe sold 120 units in April and more in May.\n\nYours,\nBo\n2024\n",
            "not a table",
        ),
        ("12 High Street\nOxford\n3 May 2024\n\nDear Ann,\nSee you at 5.\n", "not a table"),
        ("# Tool\n\nVersion 2\n\n1. Download\n2. Unzip\n3. Run\n\nMIT licence\n", "not a table"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "a picture, not a table"),
        (b"BM" + bytes(range(256)), "not a table"),
        ("a    b    c\n1    2    3\n4         6\n7    8    9\n", "fixed-width"),
        (rows("{t:%Y%m%d}-{a}-{b}", DAYS), "fixed-width"),
    ],
)
def test_what_is_no_table_is_told_so(body, words):
    with pytest.raises(Refused, match=words):
        read(body)


def dated(dates):
    return table("date,v", dates, A[: len(dates)])


STRAY = [*HOURS[:47], pd.Timestamp("2029-03-01")]
MIXED = table(
    "date,site,v",
    [*DAYS, *pd.date_range("2021-03-01", periods=N, freq="MS")],
    ["p"] * N + ["q"] * N,
    [*A, *B],
)
TWO_TABLES = "a,b\n" + rows("{b},{c}") + "\nc,d\n" + rows("{a},{c}")
# For each refusal, a file, and the options that its message must offer with the length they give.
REMEDIES = [
    ("ambiguous_decimal", 'v\n"1,234"\n987\n', [({"decimal": "."}, 2)]),
    ("ambiguous_decimal", "3,5\n2,75\n", [({"decimal": ","}, 2), ({"delimiter": "comma"}, 2)]),
    ("ambiguous_date", dated(["01/02/2020", "02/02/2020"]), [({"dayfirst": True}, 2)]),
    (
        "ambiguous_date",
        dated(DAYS.strftime("%d-%b")),
        [({"date_format": "%d-%b"}, N), ({"time": "none"}, N)],
    ),
    (
        "ambiguous_header",
        "0,1\n" + rows("{a},{b}"),
        [({"header": True}, N), ({"header": False}, N + 1)],
    ),
    (
        "ambiguous_layout",
        rows("{a} {a}") + "20.5",
        [({"wide": True}, 2 * N + 1), ({"wide": False}, N)],
    ),
    (
        "unreadable_time",
        dated(DAYS.strftime("d%jy%Y")),
        [({"date_format": "d%jy%Y"}, N), ({"time": "none"}, N)],
    ),
    ("unreadable_time", dated([*DAYS[:9], "", ""]), [({"row_order": True}, 11)]),
    (
        "irregular_time",
        dated(DAYS.strftime("%y%m%d")),
        [({"date_format": None}, N), ({"row_order": None}, N)],
    ),
    ("irregular_time", dated(UNEVEN), [({"resample": None}, None), ({"time": None}, N)]),
    ("irregular_time", dated(STRAY), [({"row_order": None}, N)]),
    (
        "duplicate_times",
        dated([*DAYS[:9]] * 2),
        [({"duplicates": None}, 9), ({"row_order": None}, 18)],
    ),
    (
        "mixed_steps",
        MIXED,
        [({"only_groups": None}, N), ({"resample": None}, N + 2), ({"row_order": None}, 2 * N)],
    ),
    ("missing_group", table("run,v", ["a", "a", "", "b", "b"], range(5)), [({"group": None}, 5)]),
    ("several_tables", TWO_TABLES, [({"skip_rows": N + 2}, N)]),
    ("several_tables", json.dumps({"p": PAIRS, "q": PAIRS}), [({"sheet": "q"}, N)]),
    ("uneven_rows", "Plant,West\n" + rows("{a},{b},{c}"), [({"header": False}, N)]),
    ("infinite_value", "1\ninf\n2\n", [({"missing": None}, 3)]),
    ("no_values", "It is not very long\n" * 3 + "5\n4\n", [({"skip_rows": 3}, 2)]),
    ("unreadable", "温度、\n1\n2\n".encode("shift_jis"), [({"encoding": "shift_jis"}, 2)]),
]


@pytest.mark.parametrize(("code", "body", "remedies"), REMEDIES, ids=[r[0] for r in REMEDIES])
def test_a_remedy_works_on_its_file(code, body, remedies):
    """An option given as None takes the value that the message spells out."""
    detail = refusal(code, body)
    for options, length in remedies:
        ((name, value),) = options.items()
        assert f"`{name}" in detail
        value = re.search(f"`{name}=(.*?)`", detail)[1] if value is None else value
        series = read(body, **{name: value})
        assert series.length == length or (length is None and series.timeline)


def test_plain_input_does_not_import_pandas():
    script = """
import sys, lagsift
lagsift.read([1.5, 2, None]); lagsift.read({"t": [1, 2, 3], "v": [5, 3, 4]})
assert "pyarrow" not in sys.modules
lagsift.read(b"Title\\n\\nd,site,v\\n2020-01-01,a,1.5\\n2020-01-01,b,\\n2020-01-02,a,3")
lagsift.read(b"d;v\\n13.01.2020 10:00;1,5\\n13.01.2020 11:00;<2\\n")
lagsift.read(b"1 2\\n\\n3 4\\n")
assert "pandas" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
