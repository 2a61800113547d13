"""Makes a series of typed columns: gives each its role, and each row its step."""

from dataclasses import replace

import numpy as np

from lagsift.base.arrays import Bools, Floats
from lagsift.errors import Refused
from lagsift.reading.codes import blank_codes
from lagsift.reading.groups import find_groups
from lagsift.reading.placing import grouped, on_timeline
from lagsift.reading.table import MAX_MAGNITUDE, MAX_NAME_LENGTH, Column, Reading, listed
from lagsift.reading.times import find_times
from lagsift.series.schema import ColumnRole, Role
from lagsift.series.series import NO_CATEGORY, Series

_MOST_CATEGORIES = 100
_BOOLEAN = ("false", "true")
_LONG_TABLE = {"unique_id": "group", "ds": "time"}
"""The forecasting libraries' names."""


def assemble(columns: list[Column], reading: Reading) -> Series:
    if _LONG_TABLE.keys() < {column.name for column in columns if column.role != "value"}:
        columns = [replace(c, role=_LONG_TABLE.get(c.name, c.role)) for c in columns]
    times = find_times(columns, reading)
    roles: dict[str, Role] = {column.name: "time" for column in (times.columns if times else [])}
    others = [column for column in columns if column.name not in roles]
    groups = find_groups(others, times.stamps if times else None, reading)
    keys = groups.columns if groups else []
    others = [column for column in others if column not in keys]
    measured, values, has_values = _values(others, columns, reading)
    roles |= {column.name: "group" for column in keys}
    roles |= {column.name: "value" for column in measured}
    labelled = {c.name: found for c in others if (found := _category(c, has_values))}
    if ignored := listed([c for c in others if c not in measured and c.name not in labelled]):
        left_out = f"Left out, as neither values, the time nor a group: {ignored}."
        reading.note(
            "columns_ignored",
            f"{left_out} To use one, name it in the option time or the option group.",
        )
    if labelled:
        kept = f"The labels of {listed(list(labelled))} are kept as categories of one series."
        reading.note(
            "categories",
            f"{kept} If they tell separate runs apart, name the column in the option group.",
        )
        values = np.vstack([values, *(codes for codes, _ in labelled.values())])
    width, timeline = len(measured), None
    if times and values.size and not reading.options.row_order:
        values, bounds, labels, timeline = on_timeline(
            values, width, has_values, times, groups, reading
        )
    elif reading.options.resample:
        remedy = "Name them in `time`, without `row_order`."
        raise Refused("invalid_option", f"`resample` needs times. {remedy}")
    else:
        rows, bounds, labels = grouped(np.ones(values.shape[1], np.bool_), groups)
        values = values[:, rows]
    flags = [c.name for c in measured if _is_boolean(c) and not reading.options.resample]
    numbered = [(key.kind, key.quoted) for key in keys] == [("number", False)]
    codes = np.nan_to_num(values[width:], nan=NO_CATEGORY).astype(np.uint8)
    return Series(
        tuple(column.name for column in measured),
        np.ascontiguousarray(values[:width]),
        bounds,
        tuple(labels),
        timeline,
        tuple(ColumnRole(name=c.name, role=roles.get(c.name, "ignored")) for c in columns),
        tuple(reading.notes),
        numbered and all(label.lstrip("-").isdigit() for label in labels),
        {name: words for name, (_, words) in labelled.items()} | dict.fromkeys(flags, _BOOLEAN),
        dict(zip(labelled, map(bytes, codes), strict=True)),
        reading.options.name,
    )


def _values(
    columns: list[Column], table: list[Column], reading: Reading
) -> tuple[list[Column], Floats, Bools]:
    """The columns that hold values, those values, and the rows that have any."""
    numeric = [column for column in columns if column.kind == "number"]
    measured = [column for column in numeric if column.role != "index"] or numeric
    if not measured:
        seen = [f"{c.name!r} holds {str(c.cells[0])[:40]!r}" for c in table[:3] if len(c.cells)]
        raise Refused(
            "no_values",
            f"There is no column of numbers to analyse{': ' if seen else ''}{'; '.join(seen)}. "
            "Part the numbers of a fixed-width layout with a delimiter, leave units out of the "
            "cells, or set `delimiter`, `decimal`, `time` or `group`.",
        )
    values = np.array([column.cells for column in measured])
    has_values = ~np.isnan(values).all(axis=0)
    blank_codes([column.name for column in measured], values, reading)
    if (beyond := (values > MAX_MAGNITUDE) | (values < -MAX_MAGNITUDE)).any():
        place, row = np.unravel_index(np.argmax(beyond), beyond.shape)
        where = f"Column {measured[place].name!r} is {values[place, row]:g} in data row {row + 1}"
        if np.isinf(values[place, row]):
            remedy = "Make it a gap, or upload with `missing=inf,-inf`."
            raise Refused("infinite_value", f"{where}, which cannot be analysed. {remedy}")
        raise Refused("huge_value", f"{where}, past the limit of 1e150. Use larger units.")
    kept = ~np.isnan(values).all(axis=1) | [column.role == "value" for column in measured]
    if kept.any() and not kept.all():
        measured, values = [measured[place] for place in np.flatnonzero(kept)], values[kept]
    return measured, values, has_values


def _category(column: Column, has_values: Bools) -> tuple[Floats, tuple[str, ...]] | None:
    """The codes and labels of text that has few labels, and that varies where there are values."""
    if column.kind != "text" or column.distinct() > min(_MOST_CATEGORIES, has_values.size / 2 + 1):
        return None
    places, labels = column.factorized
    if (
        not has_values.any()
        or not np.ptp(places[has_values])
        or max(map(len, labels)) > MAX_NAME_LENGTH
    ):
        return None
    blank = int(places.min() < 0)
    return places.astype(np.float64) + blank, ("",) * blank + tuple(labels)


def _is_boolean(column: Column) -> bool:
    source = column.source
    if source is None or isinstance(source, np.ndarray):
        return source is not None and source.dtype == np.bool_
    words = {word.lower() for word in source[:100].to_pylist()} - {""}
    return bool(words) and words <= set(_BOOLEAN)
