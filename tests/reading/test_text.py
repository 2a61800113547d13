import numpy as np
import pandas as pd
import pytest

from tests.reading.checks import axis, columns, info, notes, read, refusal

CLEAN = "date,Größe,n\n2021-03-13,1234.5,7\n2021-03-14,-0.25,8\n2021-03-15,17.0,3\n"
GERMAN = "date;Größe;n\n13.03.2021;1.234,5;7\n14.03.2021;-0,25;8\n15.03.2021;17,0;3\n"
HEADER, ROWS = CLEAN.split("\n", 1)

SAVED_AGAIN = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "doubled returns": CLEAN.replace("\n", "\r\r\n"),
    "double spacing": CLEAN.replace("\n", "\n\n"),
    "no last newline": CLEAN.strip(),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "windows-1252": CLEAN.encode("cp1252"),
    "semicolons": CLEAN.replace(",", ";"),
    "pipes": CLEAN.replace(",", " | "),
    "aligned": CLEAN.replace(",", " \t  ").replace("\n", " \r\n  "),
    "padded": CLEAN.replace(",", ", "),
    "quoted": '"' + CLEAN.strip().replace(",", '", "').replace("\n", '"\n"') + '"',
    "german": GERMAN,
    "french": GERMAN.replace("1.234", "1\N{NARROW NO-BREAK SPACE}234"),
    "swiss": CLEAN.replace("1234", "1'234"),
    "thousands": CLEAN.replace("1234.5", '"1,234.5"'),
    "accounts": CLEAN.replace("1234.5", '"$1,234.50"').replace("-0.25", "($0.25)"),
    "typeset minus": CLEAN.replace("-0.25", "\N{MINUS SIGN}0.25"),
    "full width": CLEAN.replace("17", "\N{FULLWIDTH DIGIT ONE}\N{FULLWIDTH DIGIT SEVEN}"),
    "fortran": CLEAN.replace("1234.5", "1.2345D+03"),
    "separator line": "sep=;\r\n" + GERMAN,
    "titles": "Plant 4, west wing\nExported 2021-04-01\n\n" + CLEAN,
    "station": "latitude,longitude\n52.5,13.4\n\n" + CLEAN,
    "units": f"{HEADER}\n,kg,-\n{ROWS}",
    "headings": f"Price,Größe,n\nTicker,ABC,ABC\nDate,,\n{ROWS}",
    "comments": '# a "remark\n% another, 5\n' + CLEAN.replace("8\n", "8\n# break\n"),
    "header in a comment": "# made by hand\n# " + CLEAN,
    "footer": CLEAN + "\nTotal,1251.25,18\nSource: our own meters, 2021\n",
    "date in the footer": CLEAN + "\n2024-12-24\n",
    "empty rows": CLEAN.replace("8\n", "8\n,,\n") + ",,\n" * 500,
    "empty columns": "," + CLEAN.replace("\n", ",,\n,"),
    "trailing delimiter": f"{HEADER}\n" + ROWS.replace("\n", ",\n"),
    "wrapped header": CLEAN.replace("Größe", '"Größe\n"'),
    "newest first": "\n".join([HEADER, *ROWS.split()[::-1]]),
    "markdown": "```\n|" + f"{HEADER}\n---,---,---\n{ROWS}".replace(",", "|").replace("\n", "|\n|"),
}


@pytest.mark.parametrize("body", SAVED_AGAIN.values(), ids=SAVED_AGAIN)
def test_a_file_saved_another_way_gives_the_same_series(body):
    series = read(body)
    assert columns(series) == {"Größe": [1234.5, -0.25, 17], "n": [7, 8, 3]}
    assert axis(series) == ("2021-03-13", 1, "day")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("  86 \n 141 \n  95 \n", {"x": [86, 141, 95]}),
        ("# two words\n3.6\n# more\n4.3\n", {"x": [3.6, 4.3]}),
        ("A title\n\n3.6\n4.3\n", {"x": [3.6, 4.3]}),
        ("3,1,4,1,5", {"x": [3, 1, 4, 1, 5]}),
        ("v\n1.5\n\n2.5\nNA\n#DIV/0!\n3.5\n\n", {"v": [1.5, None, 2.5, None, None, 3.5]}),
        ("v\n3,5\n2,75\n", {"v": [3.5, 2.75]}),
        ("3,5\n2,05\n", {"x": [3.5, 2.05]}),
        ("v\n1 234,5\n999,1\n", {"v": [1234.5, 999.1]}),
        ("a,b\n3,5\n2,75\n", {"a": [3, 2], "b": [5, 75]}),
        ("123 456\n111 222\n", {"x1": [123, 111], "x2": [456, 222]}),
        ("1,5 2,7\n0,2 1,1\n", {"x1": [1.5, 0.2], "x2": [2.7, 1.1]}),
        ("a,b\nfault,2.5\n1.5,3.5\n7,1", {"a": [None, 1.5, 7], "b": [2.5, 3.5, 1]}),
        ("a,b\n5,2\nfault,3\n4,1\n7,0", {"a": [5, None, 4, 7], "b": [2, 3, 1, 0]}),
        ("A report\n12 May 2024\n\n3.6\n4.3\n1.5\n2.5", {"x": [3.6, 4.3, 1.5, 2.5]}),
        ("a,b\n5,2\n4\n7,1\n", {"a": [5, 4, 7], "b": [2, None, 1]}),
        ("a,a,=b\n5,2,1\n4,1,0\n", {"a": [5, 4], "a_2": [2, 1], "=b": [1, 0]}),
        ("5 2.5\n4 1.5 *\n7 0.5\n", {"x1": [5, 4, 7], "x2": [2.5, 1.5, 0.5]}),
        ('"a" "b"\n"1" 0.5 0.3\n"2" 0.7 0.1\n', {"a": [0.5, 0.7], "b": [0.3, 0.1]}),
        (",0\n0,1.5\n1,2.5\n", {"0": [1.5, 2.5]}),
        ('v\n1\n2\n""\n', {"v": [1, 2, None]}),
        ("Min temp  Max temp\n1  5\n3  4\n", {"Min temp": [1, 3], "Max temp": [5, 4]}),
        ("Site,Oslo\nYear,2020\n\na,b\n5,2\n4,1\n", {"a": [5, 4], "b": [2, 1]}),
        ("on\nTRUE\nFALSE\n", {"on": [1, 0]}),
        ("a;b\n1,234;0,5\n2,345;1\n", {"a": [1.234, 2.345], "b": [0.5, 1]}),
    ],
)
def test_layouts(body, expected):
    assert columns(read(body)) == expected


@pytest.mark.parametrize(
    "body",
    [
        "a,b\n5,2\n\n4,1\n7,3\n",
        "\n\na,b\r\n\r\n5,2\r\n  \r\n4,1\r\n7,3\r\n\r\n",
        "a,b\n\n5,2\n\n4,1\n\n\n7,3\n\n",
        '"a\n",b\n5,2\n\n4,1\n7,3',
        "a b\n5 2\n4 1\n\n\n7 3\n",
        "a,b\n-,-\n5,2\n4,1\n7,3\n",
        "a,b\nkg,1\n5,2\n4,1\n7,3\n",
        "a,b\n1,m/s\n5,2\n4,1\n7,3\n",
        "a,b\n5,2 # checked\n4,1\n7,3\n",
        "a\t\tb\n5\t2\n4\t\t\t1\n\t7\t3\n",
        "a\tb\r\n5\t\t2\r\n4\t\t1\r\n7\t\t3\r\n",
        "a b\n5* 2\n4 1#\n7 3 Provisional\n",
        "a\tb\n5 p\t2 \n4 \t1 be\n7 \t3 \n",
        "a\tb\n5\t2\n4\t1\n7\t3\n".encode("utf-16-le"),
        "a\tb\n5\t2\n4\t1\n7\t3\n".encode("utf-16-be"),
    ],
)
def test_a_table_without_times_typed_another_way(body):
    assert columns(read(body)) == {"a": [5, 4, 7], "b": [2, 1, 3]}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("a,b\n5,2\n\n,\n\n4,1\n", {"a": [5, None, 4], "b": [2, None, 1]}),
        ("a,b\n-,-\n5,-\n4,1\n", {"a": [None, 5, 4], "b": [None, None, 1]}),
        ("a\tb\tc\n5\t\t2\n\t4\t1\n", {"a": [5, None], "b": [None, 4], "c": [2, 1]}),
        ("Net sales\n\n5\n\n\n\n4\n\n7\n\n", {"Net sales": [5, None, 4, 7]}),
        ("v\n5\n\n4\n\n\n7\n", {"v": [5, None, 4, None, None, 7]}),
    ],
)
def test_blank_cells_stay_gaps(body, expected):
    assert columns(read(body)) == expected


def test_settings_beside_the_units_do_not_make_a_step():
    assert columns(read("a,b,gain\nkg,m,0.001\n" + "5,2,\n" * 20))["a"] == [5] * 20


def test_empty_lines_are_gaps_on_request():
    assert columns(read("a,b\n5,2\n\n4,1\n", blank_rows="gap"))["a"] == [5, None, 4]


def test_a_row_of_totals_needs_no_label():
    assert columns(read("a,b\n" + "5,2\n" * 6 + "30,12\n")) == {"a": [5] * 6, "b": [2] * 6}
    assert columns(read("a\n" + "5\n" * 6 + "\n30\n")) == {"a": [5] * 6}
    assert columns(read("a,b\n" + "5,2\n" * 6 + "30,2\n"))["a"][-1] == 30
    assert columns(read("1\n1\n2\n4\n8\n"))["x"][-1] == 8


def test_a_short_row_among_aligning_tabs_is_refused():
    refusal("uneven_rows", "a\tb\tc\n5\t\t2\t1\n4\t\t3\n7\t1\t\t\t2\n6\t1\t2\n")


@pytest.mark.parametrize(
    ("above", "name"),
    [
        ("Readings:", "x"),
        ('Sales report\n""', "x"),
        ("Plant 4\nSaved on 2024-03-01", "x"),
        ("Water drawn from the west well each day", "x"),
        ("Sales report\nsales", "sales"),
        ('Sales report\n""\nsales', "sales"),
        ("Net sales (in thousands of euros a day)", "Net sales (in thousands of euros a day)"),
    ],
)
def test_a_title_over_a_lone_column_is_not_its_name(above, name):
    assert columns(read(f"{above}\n5\n4\n7\n")) == {name: [5, 4, 7]}


def test_a_header_of_numbers():
    noise = np.random.default_rng(0).normal(size=(40, 3))
    for names in [0, 1, 2], [400, 500, 600]:
        body = pd.DataFrame(noise, columns=names).to_csv(index=False)
        assert columns(read(body)) == dict(zip(map(str, names), noise.T.tolist(), strict=True))
    for values in noise[:, :1], noise[:, :2], (noise[:, 0] + 50).astype(int), (noise > 0) * 2:
        body = pd.DataFrame(values).to_csv(index=False)
        assert "`header`" in refusal("ambiguous_header", body)
        assert read(body, header=True).values.T.ravel().tolist() == values.ravel().tolist()


@pytest.mark.parametrize("values", [np.sin(np.arange(60) / 7), np.arange(60) ** 2 % 7])
def test_data_may_start_at_zero(values):
    assert read("\n".join(f"{value:g}" for value in values)).values[0] == pytest.approx(
        values, 1e-5
    )


def test_a_date_of_last_update_is_not_the_time():
    series = read("updated,period,v\n12/03/24,2001,5\n12/03/24,2002,4\n12/03/24,2003,7\n")
    assert (columns(series), axis(series)) == ({"v": [5, 4, 7]}, (2001, 1, "number"))


@pytest.mark.parametrize(
    ("body", "point", "comma"),
    [
        ('v\n"1,234"\n987\n', [1234, 987], [1.234, 987]),
        ("t;v\n0;1.234\n1;2.345\n", [1.234, 2.345], [1234, 2345]),
        ("v\n1.234\n987\n", [1.234, 987], [1234, 987]),
        ("1,234\n7,345\n", [1234, 7345], [1.234, 7.345]),
    ],
)
def test_an_ambiguous_decimal_mark_must_be_given(body, point, comma):
    assert "`decimal`" in refusal("ambiguous_decimal", body)
    assert read(body, decimal=".").values[0].tolist() == point
    assert read(body, decimal=",").values[0].tolist() == comma


def test_lines_that_may_be_two_columns_or_one_number():
    body = "3,5\n2,75\n"
    assert "delimiter=comma" in refusal("ambiguous_decimal", body)
    assert columns(read(body, delimiter="comma")) == {"x1": [3, 2], "x2": [5, 75]}


def test_a_late_cell_settles_the_decimal_mark():
    assert (
        read("t;v\n" + "".join(f"{t};5\n" for t in range(3000)) + "3000;2,5").values[0, -1] == 2.5
    )


def test_words_among_numbers_are_gaps_and_are_reported():
    series = read("v,remark\n1.5,ok\n?0.2,odd\n2.5,ok\n3.5,fine\n")
    assert columns(series) == {"v": [1.5, None, 2.5, 3.5]}
    assert "'?0.2'" in notes(series)["non_numeric"]
    assert {role.name: role.role for role in info(series).roles} == {
        "v": "value",
        "remark": "ignored",
    }


@pytest.mark.parametrize(
    ("body", "options", "expected"),
    [
        ("2\n7\n1\n8\n", {"skip_rows": 1}, {"x": [7, 1, 8]}),
        ("0\n1.5\n2.5\n", {"header": True}, {"0": [1.5, 2.5]}),
        ("Run\n1.5\n2.5\n", {"header": False}, {"x": [1.5, 2.5]}),
        ("1\n2\n\n5\n", {"blank_rows": "skip"}, {"x": [1, 2, 5]}),
        ("Вес\n1\n2\n".encode("cp1251"), {"encoding": "cp1251"}, {"Вес": [1, 2]}),  # noqa: RUF001
    ],
)
def test_options(body, options, expected):
    assert columns(read(body, **options)) == expected


@pytest.mark.parametrize(
    ("code", "body"),
    [
        ("uneven_rows", "date,v\n2020-01-01,1,5\n2020-01-02,2,5\n"),
        ("uneven_rows", "a,b\n1,2\n3,4\n5,1,234\n6,7\n"),
        ("uneven_rows", "a b c\n1 2 3\n4   6\n7 8 9\n"),
        ("unclosed_quote", 'd,v\n2020-01-01,"1\n2020-01-02,2\n2020-01-03,3\n'),
        ("several_tables", "a,b\n" + "1.5,2\n" * 9 + "\nc,d\n" + "7.5,1\n" * 9),
        ("no_values", ""),
        ("no_values", "only words\nand more words\n"),
        ("no_values", "date,city\n2020-01-01,Oslo\n2020-01-02,Bern\n"),
        ("unreadable", "<!DOCTYPE html><p>1</p>"),
        ("unreadable", b"\x1f\x8b\x08\x00"),
        ("unreadable", bytes(range(256))),
        ("huge_value", "1\n1e200\n"),
        ("too_large", ("1.5," * 3000 + "\n") * 2),
    ],
)
def test_refusals(code, body):
    refusal(code, body)


def test_an_infinity_is_refused_by_column_and_row():
    body = "a,b\n1,2\n3,-inf\n"
    assert "'b' is -inf in data row 2" in refusal("infinite_value", body)
    assert columns(read(body, missing="inf,-inf"))["b"] == [2, None]
