from datetime import date, timedelta

import numpy as np
import pytest

from lagsift.series.timeline import Timeline
from tests.reading.checks import axis, columns, groups, info, notes, read, refusal, table

MONTHS = "Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec"


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ("2020/1/30|2020/1/31|2020/2/1", ("2020-01-30", 1, "day")),
        ("1/30/20|1/31/20|2/1/20", ("2020-01-30", 1, "day")),
        ("30-Jan-20|31-Jan-20|01-Feb-20", ("2020-01-30", 1, "day")),
        ("01.02.2020|02.02.2020|03.02.2020", ("2020-02-01", 1, "day")),
        ("Thursday, January 30th, 2020|Jan 31, 2020|1 Feb 2020", ("2020-01-30", 1, "day")),
        ("30. März 2020|31. März 2020|1. April 2020", ("2020-03-30", 1, "day")),
        ("2020年1月30日|2020年1月31日|2020年2月1日", ("2020-01-30", 1, "day")),
        ("20200130|20200131|20200201", ("2020-01-30", 1, "day")),
        ("43860|43861|43862", ("2020-01-30", 1, "day")),
        ("2020-W52|2020-W53|2021-W01", ("2020-12-21", 7, "day")),
        ("2020-01-01|2020-01-29|2020-02-26", ("2020-01-01", 28, "day")),
        ("2020-01-02|2020-01-03|2020-01-06", ("2020-01-02", 1, "business_day")),
        ("2020-01-31|2020-02-29|2020-03-31", ("2020-01-31", 1, "month")),
        ("2020-01-15|2020-02-14|2020-03-16", ("2020-01-15", 1, "month")),
        ("Nov-49|Dec-49|Jan-50", ("1949-11-01", 1, "month")),
        ("Nov-99|Dec-99|Jan-00", ("1999-11-01", 1, "month")),
        ("2019M11|2019M12|2020M01", ("2019-11-01", 1, "month")),
        ("201911|201912|202001", ("2019-11-01", 1, "month")),
        ("11.2019|12.2019|01.2020", ("2019-11-01", 1, "month")),
        ("2019.11|2019.12|2020.01", ("2019-11-01", 1, "month")),
        ("2020Q3|2020-Q4|Q1 2021", ("2020-07-01", 3, "month")),
        ("01/01/2019|01/01/2020|01/01/2021", ("2019-01-01", 12, "month")),
        ("1/13/2020 11:00 PM|1/14/2020 12:00 AM|1/14/2020 1:00 AM", ("2020-01-13T23:00:00", 3600)),
        ("13.01.2020 23:00|13.01.2020 24:00|14.01.2020 01:00", ("2020-01-13T23:00:00", 3600)),
        ("2020-01-13 23:00|2020-01-14|2020-01-14 01:00", ("2020-01-13T23:00:00", 3600)),
        ("2020011323|2020011400|2020011401", ("2020-01-13T23:00:00", 3600)),
        ("20200113:2310|20200114:0010|20200114:0110", ("2020-01-13T23:10:00", 3600)),
        ("1600000000000|1600000060000|1600000120000", ("2020-09-13T12:26:40", 60)),
        ("2020-01-13T00:00Z|2020-01-13T00:05Z|2020-01-13T00:10Z", ("2020-01-13T00:00:00Z", 300)),
        (
            "2020-10-25T02:00+02:00|2020-10-25T02:00+01:00|2020-10-25T03:00+01:00",
            ("2020-10-25T00:00:00Z", 3600),
        ),
        (
            "2020-10-24 00:00+02:00|2020-10-25 00:00+02:00|2020-10-26 00:00+01:00",
            ("2020-10-24", 1, "day"),
        ),
        (
            "2020-01-13 00:00:00.000|2020-01-13 00:00:00.004|2020-01-13 00:00:00.008",
            ("2020-01-13T00:00:00.000000", 0.004),
        ),
        ("23:59:58|23:59:59|00:00:00", (86398, 1, "number")),
        ("0:59.5|1:00.0|1:00.5", (59.5, 0.5, "number")),
        ("0.1|0.2|0.30000000000000004", (0.1, 0.1, "number")),
    ],
)
def test_spellings_of_time(times, expected):
    series = read(table("date,v", [f'"{time}"' for time in times.split("|")], [5, 3, 4]))
    assert columns(series) == {"v": [5, 3, 4]}
    assert axis(series) == (*expected, "second")[:3]


HOURLY = ("2004-03-13T23:00:00", 3600, "second")
MONTHLY = ("1999-11-01", 1, "month")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("Date;Time;v|13/03/2004;23.00.00;5|14/03/2004;00.00.00;3|14/03/2004;01.00.00;4", HOURLY),
        ("time v|2004-03-13 23:00 5|2004-03-14 00:00 3|2004-03-14 01:00 4", HOURLY),
        ("3/13/2004 11:00 PM 5|3/14/2004 12:00 AM 3|3/14/2004 1:00 AM 4", HOURLY),
        ("date,hour,v|2004-03-13,23,5|2004-03-13,24,3|2004-03-14,1,4", HOURLY),
        ("date,time,v|2004-03-13,2300,5|2004-03-14,0,3|2004-03-14,100,4", HOURLY),
        ("No,year,month,day,hour,v|1,2004,3,13,23,5|2,2004,3,14,0,3|3,2004,3,14,1,4", HOURLY),
        ("#YY MM DD hh v|#yr mo dy hr m|2004 3 13 23 5|2004 3 14 0 3|2004 3 14 1 4", HOURLY),
        ("YR MON v|1999 11 5|1999 12 3|2000 1 4", MONTHLY),
        ("v,Month,Year|5,Nov,1999|3,Dec,1999|4,Jan,2000", MONTHLY),
        ("SEAS YR v|OND 1999 5|NDJ 1999 3|DJF 2000 4", MONTHLY),
        ("1999;11;1999.873;5|1999;12;1999.958;3|2000;01;2000.042;4", MONTHLY),
        ("30 12 2019 5|31 12 2019 3|1 1 2020 4", ("2019-12-30", 1, "day")),
        ("year,doy,v|2019,364,5|2019,365,3|2020,1,4", ("2019-12-30", 1, "day")),
        ("v,when,sunrise|5,2020-01-01,8:01|3,2020-01-02,8:00|4,2020-01-03,7:58", ("2020-01-01",)),
        ("Year,v|1700,5|1701,3|1702,4", (1700, 1, "number")),
    ],
)
def test_time_in_other_columns(body, expected):
    series = read(body.replace("|", "\n"))
    assert series.values.tolist() == [[5, 3, 4]]
    assert axis(series)[: len(expected)] == expected


@pytest.mark.parametrize("header", ["a,b", "T,b", "time,b", "day,b"])
def test_the_first_column_is_not_assumed_to_be_time(header):
    series = read(table(header, [0.4, 0.9, 0.2, 0.7, 0.1, 0.5], [1, 5, 2, 6, 3, 9]))
    assert (len(series.names), axis(series)) == (2, None)


def test_an_unnamed_ramp_is_the_time_and_a_named_one_is_a_value():
    ramp, noise = [0, 2, 4, 6, 8, 10, 14], [1.5, 3, 2, 7, 1, 4, 2]
    assert columns(read(table("", ramp, noise))) == {"x2": [1.5, 3, 2, 7, 1, 4, None, 2]}
    assert read(table("", ramp, noise), time="none").names == ("x1", "x2")
    assert read(table("dose,v", ramp, noise)).names == ("dose", "v")
    assert axis(read(table("dose,v", ramp, noise), time="dose")) == (0, 2, "number")


def test_day_and_month_that_cannot_be_told_apart():
    body = "date,v\n01/02/2020,5\n02/02/2020,3\n03/02/2020,4\n"
    assert "`dayfirst`" in refusal("ambiguous_date", body)
    assert axis(read(body, dayfirst=True)) == ("2020-02-01", 1, "day")
    assert axis(read(body, dayfirst=False)) == ("2020-01-02", 1, "month")
    refusal("ambiguous_date", "date,v\n13/01/2020,5\n01/14/2020,3\n")


@pytest.mark.parametrize("spelling", ["01/{month}/{year}", "{month}/01/{year}"])
def test_even_spacing_tells_day_from_month(spelling):
    dates = [spelling.format(month=n % 12 + 1, year=2019 + n // 12) for n in range(24)]
    series = read(table("date,v", dates, range(24)))
    assert axis(series) == ("2019-01-01", 1, "month")
    assert "date_order" in notes(series)


def test_date_format():
    body = "date,v\nJan 30,5\nJan 31,3\nFeb 1,4\n"
    assert "`date_format`" in refusal("ambiguous_date", body)
    assert axis(read(body, date_format="%b %d")) == ("1900-01-30", 1, "day")
    packed = read("d,v\n091231,5\n100101,3\n", time="d", date_format="%y%m%d")
    assert axis(packed) == ("2009-12-31", 1, "day")
    refusal("unreadable_time", "date,v\nd1x,5\nd2x,3\n")


def test_stated_time_columns():
    body = "a,b,v\n1999,11,5\n1999,12,3\n2000,1,4\n"
    assert axis(read(body, time="a,b")) == MONTHLY
    assert "'a', 'b', 'v'" in refusal("unknown_column", body, time="when")


def test_disorder_a_clock_change_and_an_absent_hour():
    hours = [f"2020-10-25 {hour:02}:00" for hour in (3, 0, 1, 2, 2, 5)]
    series = read(table("t,v", hours, [4, 1, 2, 10, 20, 6]))
    assert columns(series) == {"v": [1, 2, 15, 4, None, 6]}
    assert {"reordered", "duplicate_times", "absent_times"} <= notes(series).keys()
    assert columns(read(table("t,v", hours, [4, 1, 2, 10, 20, 6]), duplicates="last"))["v"][2] == 20


def test_business_days_keep_holidays_as_gaps():
    days = [date(2024, 12, 19) + timedelta(n) for n in (0, 1, 4, 5, 7, 8, 11)]
    body = table("date,v", days, range(7))
    assert columns(read(body)) == {"v": [0, 1, 2, 3, None, 4, 5, 6]}
    assert info(read(body)).time.last == "2024-12-30"
    assert read(body, business_days=False).length == 12


def test_rounded_times_are_regular():
    times = np.round(np.arange(2000) / 256, 3)
    series = read(table("t,v", times, np.arange(2000) % 7))
    assert (series.length, series.timeline.step) == (2000, pytest.approx(1 / 256, rel=1e-4))


@pytest.mark.parametrize(
    "times",
    [
        np.cumsum(np.random.default_rng(0).uniform(0.8, 1.2, 200)),
        np.cumsum(np.random.default_rng(0).integers(1, 6, 200)),
        np.r_[np.arange(100), np.arange(100, 200, 2)],
        np.r_[np.arange(50), 49.5, np.arange(50, 100)],
    ],
    ids=["drifting", "random", "slowing", "one stray"],
)
def test_irregular_times_are_refused(times):
    body = table("t,v", times, np.arange(len(times)) % 7)
    assert "resample" in refusal("irregular_time", body)
    assert read(body, row_order=True).length == len(times)


def test_resampling():
    body = table("t,v", [f"2020-01-31 {t}" for t in ("0:10", "0:47", "1:05", "3:59")], [1, 2, 5, 7])
    assert columns(read(body, resample="1h")) == {"v": [1.5, 5, None, 7]}
    assert axis(read(body, resample="1h")) == ("2020-01-31T00:00:00", 3600, "second")
    assert columns(read(body, resample="2 hours", duplicates="sum")) == {"v": [8, 7]}
    assert axis(read(body, resample="1week")) == ("2020-01-27", 7, "day")
    assert axis(read(body, resample="3months")) == ("2020-01-01", 3, "month")
    refusal("invalid_option", body, resample="5")


def test_gaps_that_would_expand_past_the_limit():
    body = table("t,v", [0, 1, 2, 3, 1e12], range(5))
    assert "1000000000000" in refusal("too_large", body, resample="1")
    seconds = [*(f"2020-01-01 00:00:0{n}" for n in range(4)), "2091-01-01 00:00:00"]
    assert "2091" in refusal("too_large", table("t,v", seconds, range(5)))


@pytest.mark.parametrize("spelling", ["%y%m%d", "%Y%j"])
def test_numbers_that_may_spell_dates(spelling):
    days = [(date(2019, 12, 1) + timedelta(n)).strftime(spelling) for n in range(90)]
    body = table("date,v", days, range(90))
    assert "`date_format`" in refusal("irregular_time", body)
    assert axis(read(body, date_format=spelling)) == ("2019-12-01", 1, "day")


def test_rows_without_a_time():
    series = read(table("t,v", [0, 1, "", 3, 4], range(5)))
    assert columns(series) == {"v": [0, 1, None, 3, 4]}
    assert "data row 3" in notes(series)["rows_without_time"]
    refusal("unreadable_time", table("t,v", [0, 1, "", "", 4, 5], range(6)))


@pytest.mark.parametrize(
    "body",
    [
        f"Year,{MONTHS},Mean\n2000,{{}},6.5\n2001,{{}},18.5\n",
        f"Index\n  {MONTHS},YEAR\n2000,{{}},6.5\n2001,{{}},18.5\n".replace(",", " "),
        " 2000 2001\n2000 {}\n2001 {}\n -99.99\n An index, made in 2002\n",
    ],
)
def test_a_row_for_each_year(body):
    rows = [("," if "Year" in body else " ").join(map(str, range(n, n + 12))) for n in (1, 13)]
    series = read(body.format(*rows))
    assert columns(series) == {"x": list(range(1, 25))}
    assert axis(series) == ("2000-01-01", 1, "month")
    assert len(read(body.format(*rows), wide=False).names) >= 12


def test_a_row_for_each_day():
    hours = [f"{hour:02}:00" for hour in range(24)]
    rows = [["date", *hours], ["2020-01-01", *range(24)], ["2020-01-02", *range(24, 48)]]
    series = read("\n".join(",".join(map(str, row)) for row in rows))
    assert columns(series) == {"x": list(range(48))}


def test_times_along_the_header():
    series = read("Land,Code,2000,2001,2002,2003,2004,2005\nA,a,1,2,3,4,5,6\nB,b,6,5,,3,2,1\n")
    assert columns(series) == {"A": [1, 2, 3, 4, 5, 6], "B": [6, 5, None, 3, 2, 1]}
    assert axis(series) == (2000, 1, "number")


def test_runs_without_times():
    body = table("run,x", np.repeat(range(20), 30), np.arange(600) / 7)
    assert groups(read(body)) == {str(run): 30 for run in range(20)}
    assert read(body, group="none").names == ("run", "x")


def test_runs_and_times_without_names():
    body = table("", np.repeat([1, 2], 20), [*range(20)] * 2, np.arange(40) / 7)
    assert (groups(read(body)), read(body).names) == ({"1": 20, "2": 20}, ("x3",))


def test_interleaved_groups_keep_their_own_times():
    series = read(table("t,city,v", [1, 2, 2, 3, 3, 5], ["B", "NA"] * 3, [1, 2, 3, 4, 5, 6]))
    assert groups(series) == {"B": 3, "NA": 4}
    assert columns(series) == {"v": [1, 3, 5, 2, 4, None, 6]}
    assert [group.first_time for group in info(series).groups] == [1, 2]


@pytest.mark.parametrize("stray", ["ZÜRICH", "Zürich.", "Zu\N{COMBINING DIAERESIS}rich"])
def test_a_label_spelt_two_ways_is_reported(stray):
    series = read(table("site,v", [stray, *["Zürich"] * 3, *["Oslo"] * 4], [5, 4, 7, 1] * 2))
    assert groups(series) == {stray: 1, "Zürich": 3, "Oslo": 4}
    assert repr(stray) in notes(series)["similar_groups"]


def test_groups_by_two_columns():
    body = table("t,shop,item,v", [0, 1, 2] * 4, "aaaaaabbbbbb", "pppqqqpppqqq", range(12))
    assert list(groups(read(body))) == ["a / p", "a / q", "b / p", "b / q"]


def test_times_that_restart_without_a_label_are_refused():
    assert "`group`" in refusal("duplicate_times", table("t,v", [*range(10)] * 2, range(20)))


def test_groups_with_different_steps():
    body = table("day,n,set", [*range(6), *range(0, 12, 2)], np.arange(12) / 2, [1] * 6 + [2] * 6)
    detail = refusal("mixed_steps", body)
    assert all(option in detail for option in ("only_groups=", "resample=2", "row_order=true"))
    assert groups(read(body, only_groups="2")) == {"2": 6}
    assert groups(read(body, resample="2")) == {"1": 3, "2": 6}
    assert groups(read(body, row_order=True)) == {"1": 6, "2": 6}
    refusal("unknown_group", body, only_groups="3")


@pytest.mark.parametrize(
    ("timeline", "expected"),
    [
        (Timeline("month", 1, (648,), day_of_month=31), ["2024-01-31", "2024-02-29", "2024-03-31"]),
        (Timeline("business_day", 1, (0,)), ["1970-01-01", "1970-01-02", "1970-01-05"]),
        (Timeline("number", 0.1, (0.1,)), [0.1, 0.2, 0.3]),
    ],
)
def test_times_of_steps(timeline, expected):
    assert [timeline.time_at(0, steps) for steps in range(3)] == expected
