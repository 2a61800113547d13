"""How a series is sent, and what the service says of one that it has read."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from numbers import Real
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    ConfigDict,
    Field,
    StrictFloat,
    model_validator,
)

from lagsift.base.schema import Note, Request, Response
from lagsift.base.text import printable
from lagsift.series.time_words import TimeWords

Values = Annotated[list[StrictFloat | None], Field(fail_fast=True)]
Keys = Annotated[list[StrictFloat | str | None], Field(fail_fast=True)]

Time = str | int | float
"""A number, or a date or time in ISO 8601."""


def _as_words(option: Any) -> Any:
    items = [option] if isinstance(option, str | Real) else option
    return ([str(item) for item in items] or ["none"]) if isinstance(items, Iterable) else items


Names = Annotated[list[str], BeforeValidator(_as_words, Sequence[str | float] | str | float)]
"""Each item is one name, label or number, or several with commas between them."""

TimeUnit = Literal["number", "second", "day", "business_day", "month"]
Role = Literal["value", "time", "group", "ignored"]


class InlineSeries(Request):
    """A series written out in JSON. Null is a missing value."""

    values: Values | None = None
    """A lone column, which is named `x`."""
    columns: dict[str, Values] | None = None
    """Several columns of one length, by name."""
    time: Keys | None = None
    """The time of each row: a number, or a date such as `2024-03-01` or `2024-03-01T12:00`."""
    group: Keys | None = None
    """For each row, the label of the run that it belongs to. No lag reaches across two groups."""

    @model_validator(mode="after")
    def _is_one_table(self) -> Self:
        if (self.values is None) == (not self.columns):
            raise ValueError("Give either `values` or `columns`, with at least one column")
        lists = [self.values, self.time, self.group, *(self.columns or {}).values()]
        lengths = {len(cells) for cells in lists if cells is not None}
        if len(lengths) > 1:
            raise ValueError(
                f"The lists differ in length: {sorted(lengths)}. Put null where a value is missing"
            )
        return self


class ReadOptions(Request):
    """How to read a file. Whatever is left out is worked out from the file."""

    model_config = ConfigDict(defer_build=False)  # FastAPI warns of a query model built late.

    name: Annotated[str, Field(max_length=255), AfterValidator(printable)] | None = None
    """What reports call the series. By default the file's name, where it is read from a path."""
    time: Names | None = None
    """The time column, or several such as `Date,Time` or `year,month`; `none` if there is none."""
    group: Names | None = None
    """The column, or several, that tells separate runs apart; `none` if there is none."""
    only_groups: Names | None = None
    """The labels of the groups to keep, such as `2,3,4`."""
    missing: Names | None = None
    """The numbers that stand for a missing value, such as `-999,-99.9`; `none` if none does."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark. The other one is then a thousands separator."""
    dayfirst: bool | None = None
    """Whether 01/02/2024 is the first of February."""
    date_format: str | None = None
    """The spelling of the time column in strptime codes, such as `%y%m%d`."""
    resample: str | None = None
    """Gather the rows into steps of this size: `15min`, `1h`, `1day`, `3months`, or a number."""
    duplicates: Literal["mean", "sum", "first", "last"] | None = None
    """How rows that share a step become one. By default a few are averaged and many refused.
    With `resample` and `sum`, a step with no row is 0."""
    row_order: bool | None = None
    """Take each row as one step, in the order of the file, whatever its time."""
    business_days: bool | None = None
    """Whether Monday is one step after Friday. By default it is if no date is on a weekend."""
    delimiter: Literal["comma", "semicolon", "tab", "pipe", "space"] | None = None
    """What separates the cells of a text table."""
    encoding: str | None = None
    """The encoding of a text file, such as `cp1252`."""
    sheet: str | None = None
    """The sheet to read from a workbook, or the path of a table in JSON. By default the largest."""
    skip_rows: Annotated[int, Field(ge=0, le=10_000_000)] | None = None
    """How many lines or rows to pass over at the top."""
    header: bool | None = None
    """Whether the first row, after `skip_rows`, holds the column names."""
    blank_rows: Literal["gap", "skip"] | None = None
    """What an empty row means in a table without times. By default, blank cells are a gap."""
    wide: bool | None = None
    """Whether time runs along the rows, as with a row for each year and a column for each month,
    or with one series wrapped several values to a line."""


class ColumnInfo(Response):
    """A value column, summed up over the values present, in time order."""

    name: str
    count: int
    mean: float | None
    first: float | None
    last: float | None


class ColumnRole(Response):
    """What a column of the file was taken for."""

    name: str
    role: Role


class TimeInfo(Response):
    """The regular time axis."""

    step: int | float
    """The time from one value to the next, in `unit`."""
    unit: TimeUnit
    first: Time
    last: Time


class GroupInfo(Response):
    """A separate run of the series."""

    label: str
    length: int
    first_time: Time | None
    last_time: Time | None


class SeriesOutline(Response):
    """What a result keeps of its series, to be told in the series' own name and units of time."""

    name: str | None
    length: int
    """The number of steps, gaps included."""
    group_count: int
    time: TimeInfo | None
    time_column: str | None
    """Where the times are plain numbers, their column, whose name may give their unit."""
    zone: str | None
    """The time zone that the times came in."""

    @property
    def words(self) -> TimeWords:
        return TimeWords(self.time, self.time_column, self.zone)

    @property
    def summary(self) -> str:
        groups = f" in {self.group_count:,} groups" * (self.group_count > 1)
        parts = [f"{self.length:,} steps{groups}", *self.words.extent()]
        return f"{self.name or 'The series'}: {', '.join(parts)}."

    def __eq__(self, other: object) -> bool:
        """The same data under another name has an equal result."""
        same = isinstance(other, SeriesOutline)
        return same and vars(self) | {"name": None} == vars(other) | {"name": None}


class SeriesDescription(Response):
    """A series, and how it was read."""

    name: str | None = None
    length: int
    """The number of steps, gaps included."""
    columns: list[ColumnInfo]
    time: TimeInfo | None
    """Null when each row is simply one step."""
    groups: list[GroupInfo]
    """Empty when the series is one run."""
    roles: list[ColumnRole]
    notes: list[Note]
    """Everything that was assumed, each with the option that changes it."""

    @property
    def summary(self) -> str:
        names = ", ".join(column.name for column in self.columns)
        source = f" in {self.name}" if self.name else ""
        column = next((own.name for own in self.roles if own.role == "time"), None)
        parts = [
            f"{self.length:,} steps of {names}{source}",
            *TimeWords(self.time, column).extent(),
        ]
        if self.groups:
            parts.append(f"in {len(self.groups)} groups")
        return printable(f"Read {', '.join(parts)}.")


class SeriesInfo(SeriesDescription):
    """A stored series, and how it was read."""

    id: str
    expires_at: datetime
