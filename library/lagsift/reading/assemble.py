"""Makes a series of typed columns: gives each its role, and each row its step."""

import numpy as np

from lagsift.base.arrays import Floats
from lagsift.errors import Refused
from lagsift.reading.codes import blank_codes
from lagsift.reading.groups import find_groups, grouped
from lagsift.reading.placing import on_timeline
from lagsift.reading.table import MAX_MAGNITUDE, Column, Reading, named
from lagsift.reading.times import find_times
from lagsift.series.schema import ColumnRole, Role
from lagsift.series.series import NO_CATEGORY, Series


def assemble(columns: list[Column], reading: Reading) -> Series:
    times = find_times(columns, reading)
    roles: dict[str, Role] = {column.name: "time" for column in (times.columns if times else [])}
    others = [column for column in columns if column.name not in roles]
    groups = find_groups(others, times.stamps if times else None, reading)
    roles |= {column.name: "group" for column in (groups.columns if groups else [])}
    measured = _value_columns([column for column in others if column.name not in roles], reading)
    roles |= {column.name: "value" for column in measured}
    names = [column.name for column in measured]
    values = np.array([column.cells for column in measured])
    blank_codes(names, values, reading)
    _require_finite(names, values)
    by_time = times and not reading.options.row_order
    if reading.options.resample and not by_time:
        raise Refused(
            "invalid_option", "`resample` needs times. Name them in `time`, without `row_order`."
        )
    timeline = None
    texts = {
        c.name: c.cells.dictionary_encode()
        for c in others
        if c.kind == "text" and c.name not in roles and 1 < c.distinct() <= 50
    }
    if texts := {} if reading.options.resample or reading.options.duplicates else texts:
        values = np.vstack([values, *(np.asarray(text.indices) for text in texts.values())])
    if times and by_time and values.size:
        values, bounds, labels, timeline = on_timeline(values, times, groups, reading)
    else:
        rows, bounds, labels = grouped(np.ones(values.shape[1], np.bool_), groups)
        values = values[:, rows]
    return Series(
        tuple(names),
        np.ascontiguousarray(values[: len(names)]),
        bounds,
        tuple(labels),
        timeline,
        tuple(ColumnRole(name=c.name, role=roles.get(c.name, "ignored")) for c in columns),
        tuple(reading.notes),
        bool(groups and [column.kind for column in groups.columns] == ["number"])
        and all(label.lstrip("-").isdigit() for label in labels),
        {name: tuple(text.dictionary.to_pylist()) for name, text in texts.items()},
        {
            name: np.nan_to_num(codes, nan=NO_CATEGORY).astype(np.uint8).tobytes()
            for name, codes in zip(texts, values[len(names) :], strict=True)
        },
    )


def _value_columns(columns: list[Column], reading: Reading) -> list[Column]:
    numeric = [column for column in columns if column.kind == "number"]
    measured = [column for column in numeric if column.role in (None, "value")]
    measured = measured or [column for column in numeric if column.role == "index"]
    if not measured:
        seen = [f"{c.name!r} holds {str(c.cells[0])[:40]!r}" for c in columns[:3] if len(c.cells)]
        raise Refused(
            "no_values",
            f"There is no column of numbers to analyse{': ' if seen else ''}{'; '.join(seen)}. "
            "Send a table with one, or set `delimiter`, `decimal`, `time` or `group`.",
        )
    if ignored := [column for column in columns if column not in measured]:
        reading.note(
            "columns_ignored",
            f"Left out, as neither values, the time nor a group: {named(ignored)}. "
            "See `time` and `group`.",
        )
    return measured


def _require_finite(names: list[str], values: Floats) -> None:
    beyond = (values > MAX_MAGNITUDE) | (values < -MAX_MAGNITUDE)
    if beyond.any():
        place, row = np.unravel_index(np.argmax(beyond), beyond.shape)
        where = f"Column {names[place]!r} is {values[place, row]:g} in data row {row + 1}"
        if np.isinf(values[place, row]):
            raise Refused(
                "infinite_value",
                f"{where}. Infinite values cannot be analysed: make it a gap, or upload with "
                "`missing=inf,-inf`.",
            )
        raise Refused("huge_value", f"{where}, past the limit of 1e150. Use larger units.")
