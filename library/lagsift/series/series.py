"""A series: named columns on one regular grid of steps, with gaps and groups."""

import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, ConfigDict

from lagsift.base.arrays import Floats, Ints
from lagsift.base.schema import Note
from lagsift.errors import Refused
from lagsift.series.schema import (
    ColumnInfo,
    ColumnRole,
    GroupInfo,
    SeriesDescription,
    SeriesOutline,
    Time,
    TimeInfo,
)
from lagsift.series.timeline import Timeline

_FORMAT_VERSION = 1
_PREFIX = struct.Struct("<II")  # The format version, and the size of the header.
NO_CATEGORY = 255
"""The code of a step that has no row."""


class _Header(BaseModel):
    """Everything but the values, which follow it as raw float64."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    names: tuple[str, ...]
    group_bounds: list[int]
    group_labels: tuple[str, ...]
    timeline: Timeline | None
    roles: tuple[ColumnRole, ...]
    notes: tuple[Note, ...]
    integer_groups: bool = False
    categories: dict[str, tuple[str, ...]] = {}
    category_codes: dict[str, bytes] = {}
    name: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Series:
    """Groups lie end to end, each in time order. A gap is NaN and is never closed up."""

    names: tuple[str, ...]
    values: Floats
    """Columns by steps."""
    group_bounds: Ints
    """Group g covers the steps from `group_bounds[g]` up to `group_bounds[g + 1]`."""
    group_labels: tuple[str, ...] = ()
    """Empty when the series is one run."""
    timeline: Timeline | None = None
    roles: tuple[ColumnRole, ...] = ()
    """What each column of the file was taken for."""
    notes: tuple[Note, ...] = ()
    """What was assumed in reading it."""
    integer_groups: bool = False
    """Whether the labels came as integers, so that `int(label)` gives the caller's own id. The
    column that held them has the role `group` in `roles`."""
    categories: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """The labels of each column that has only a few, such as a holiday's name, for use as an input.

    `column(name)` gives each step's place among the labels, or NaN where there is no row. A blank
    cell has the label "". Columns of text are not in `names`; those of true and false are.
    """
    category_codes: dict[str, bytes] = field(default_factory=dict)
    """Those places, a byte for each step, for the columns of text. Read them through `column`."""
    name: str | None = None
    """What reports call it, such as the name of its file."""

    def __post_init__(self) -> None:
        # Stored values come read-only, and Numba would compile apart for any that were not.
        self.values.flags.writeable = False

    @classmethod
    def of(cls, columns: Mapping[str, ArrayLike], group_lengths: Sequence[int] = ()) -> Self:
        values = np.array(list(columns.values()), dtype=np.float64)
        return cls(tuple(columns), values, np.cumsum([0, *(group_lengths or [values.shape[1]])]))

    @property
    def length(self) -> int:
        return int(self.values.shape[1])

    def column(self, name: str) -> Floats:
        if name in self.category_codes:
            codes = np.frombuffer(self.category_codes[name], np.uint8)
            return np.where(codes == NO_CATEGORY, np.nan, codes)
        if name not in self.names:
            known = [*self.names, *self.category_codes]
            raise Refused(
                "unknown_column", f"The series has no value column {name!r}. Choose from {known}."
            )
        column: Floats = self.values[self.names.index(name)]
        return column

    def group(self, number: int) -> Self:
        """One group as a series of its own, with its label and its times."""
        first, end = self.group_bounds[number : number + 2]
        line = self.timeline
        return replace(
            self,
            values=self.values[:, first:end].copy(),
            group_bounds=np.array([0, end - first]),
            group_labels=self.group_labels[number : number + 1],
            timeline=line and replace(line, starts=line.starts[number : number + 1]),
            category_codes={name: codes[first:end] for name, codes in self.category_codes.items()},
        )

    @cached_property
    def shared_clock(self) -> Ints | None:
        """How many steps after the earliest group each one starts; None for separate trials.

        Groups with times share a clock, unless the times are plain numbers that restart: most
        groups then begin no later than 1, or than one step. Years and Unix times do not.
        """
        line = self.timeline
        if line is None or len(line.starts) < 2:
            return None
        starts = np.array(line.starts)
        if line.unit == "number" and np.median(starts) <= max(line.step, 1):
            return None
        steps: Floats = np.rint((starts - starts.min()) / line.step)
        return steps.clip(max=2**62).astype(np.int64)

    def describe(self) -> SeriesDescription:
        """The columns, times and groups, and what was assumed in reading them."""
        lengths = np.diff(self.group_bounds).tolist()
        spans: Sequence[tuple[Time | None, Time | None]] = [(None, None)] * len(lengths)
        if line := self.timeline:
            groups = np.arange(len(lengths))
            ends = line.written(np.tile(groups, 2), np.append(0 * groups, np.subtract(lengths, 1)))
            firsts, lasts = ends[: len(lengths)], ends[len(lengths) :]
            spans = list(zip(firsts, lasts, strict=True))
        return SeriesDescription(
            name=self.name,
            length=self.length,
            columns=list(map(_summary, self.names, self.values)),
            time=self._time_info(),
            groups=[
                GroupInfo(label=label, length=length, first_time=first, last_time=last)
                for label, length, (first, last) in zip(
                    self.group_labels, lengths, spans, strict=False
                )
            ],
            roles=list(self.roles),
            notes=list(self.notes),
        )

    def outline(self) -> SeriesOutline:
        line, columns = self.timeline, (own.name for own in self.roles if own.role == "time")
        return SeriesOutline(
            name=self.name,
            length=self.length,
            group_count=self.group_bounds.size - 1,
            time=self._time_info(),
            time_column=next(columns, None) if line and line.unit == "number" else None,
            zone=line.zone if line else None,
        )

    def _time_info(self) -> TimeInfo | None:
        if (line := self.timeline) is None:
            return None
        starts, steps = np.array(line.starts), np.diff(self.group_bounds) - 1
        earliest, latest = starts.argmin(), (starts + steps * line.step).argmax()
        first, last = line.written(np.array([earliest, latest]), np.array([0, steps[latest]]))
        step = int(line.step) if line.step % 1 == 0 else line.step
        return TimeInfo(step=step, unit=line.unit, first=first, last=last)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickled as it is stored, so that its values come back read-only."""
        return self.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<Series {self.describe().summary!r}>"

    def to_bytes(self) -> bytes:
        header = _Header.model_validate(self, from_attributes=True).model_dump_json().encode()
        header += b" " * (-len(header) % 8)  # Keeps the values aligned.
        values = np.ascontiguousarray(self.values, dtype="<f8").ravel()
        return b"".join([_PREFIX.pack(_FORMAT_VERSION, len(header)), header, values.data])

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        """The values are a read-only view of `stored`."""
        version, size = _PREFIX.unpack_from(stored)
        if version != _FORMAT_VERSION:
            raise Refused(
                "unknown_format",
                f"The series is stored in format {version}, and this release of lagsift reads "
                f"format {_FORMAT_VERSION}. Run one release everywhere, and upload it again.",
            )
        end = _PREFIX.size + size
        header = _Header.model_validate_json(stored[_PREFIX.size : end])
        values = np.frombuffer(stored, dtype="<f8", offset=end).reshape(len(header.names), -1)
        fields = dict(header)
        fields.update(values=values, group_bounds=np.array(header.group_bounds))
        return cls(**fields)


def _summary(name: str, column: Floats) -> ColumnInfo:
    present = column[~np.isnan(column)]
    if not present.size:
        return ColumnInfo(name=name, count=0, mean=None, first=None, last=None)
    return ColumnInfo(
        name=name, count=present.size, mean=present.mean(), first=present[0], last=present[-1]
    )
