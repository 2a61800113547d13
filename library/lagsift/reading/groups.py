"""Which columns tell the rows of different things apart, and the group of each row."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np

from lagsift.base.arrays import Ints
from lagsift.errors import Refused
from lagsift.reading.calendar import FEW_DUPLICATES, Stamps, duplicates, share
from lagsift.reading.table import (
    MAX_NAME_LENGTH,
    Column,
    Reading,
    chosen,
    factorize,
    listed,
    require_within,
    stated_columns,
)
from lagsift.reading.words import TIME_MEANINGS, meaning, plain

_MAX_GROUPS = 1_000_000
_IDENTIFIER = re.compile(r"(?i:(^|[ _.])id|_nbr)$|[a-z](Id|ID)$")
_CYCLIC = re.compile(r"(?i)(mon|tues?|wed|thu|fri)(\w*day)?|q\d|spring|summer|autumn|fall|winter")


@dataclass(frozen=True)
class Groups:
    columns: list[Column]
    labels: list[str]
    numbers: Ints
    """The place in `labels` of each row's group, or -1 for a row that is left out."""


def find_groups(columns: list[Column], stamps: Stamps | None, reading: Reading) -> Groups | None:
    """`columns` are those that are not the time. Groups keep the order in which they appear."""
    options = reading.options
    keys = stated_columns(columns, "group", options.group)
    if not keys and not options.group and (keys := _likely_keys(columns, stamps)):
        split = f"The rows are split into groups by {listed(keys)}, and no lag reaches across them."
        reading.note("groups", split, option="group")
    if not keys and options.only_groups:
        raise Refused("unknown_group", "There are no groups. Name their column in `group`.")
    if not keys or not len(keys[0].cells):
        return None
    numbers, firsts = _numbered(keys)
    remedy = "Send fewer groups, or choose another column in `group`."
    require_within(f"By {listed(keys)} there are", len(firsts), _MAX_GROUPS, "groups", remedy)
    words = [np.array(k.factorized[1], object)[k.factorized[0][firsts]].tolist() for k in keys]
    labels = list(map(" / ".join, zip(*words, strict=True)))
    _check_labels(Groups(keys, labels, numbers), columns, reading)
    if options.only_groups:
        wanted = set(chosen("only_groups", options.only_groups, labels, "group"))
        numbers = np.where(np.array([label in wanted for label in labels])[numbers], numbers, -1)
    return Groups(keys, labels, numbers)


def _likely_keys(columns: list[Column], stamps: Stamps | None) -> list[Column]:
    periods = {*TIME_MEANINGS, "season"}
    free = [c for c in columns if c.role in (None, "index") and meaning(c.name) not in periods]
    if len(columns) < 2 or not free:
        return []
    shared = stamps is not None and duplicates(stamps) > FEW_DUPLICATES
    declared, possible = [], []
    for column in sorted(free, key=lambda column: column.kind != "text"):
        text, identifies = column.kind == "text", bool(_IDENTIFIER.search(column.name))
        says_so = meaning(column.name) == "group" or column.role == "index"
        if not (says_so or identifies or shared or text) or not _is_labels(column, columns):
            continue
        numbers = column.factorized[0][column.factorized[0] >= 0]
        changes, count = np.count_nonzero(np.diff(numbers)), numbers.max() + 1
        in_turns = np.array_equal(numbers, np.arange(numbers.size) % count)
        if (says_so and text) or (
            (says_so or identifies) and (shared or changes < count or in_turns)
        ):
            declared.append(column)
            continue
        cyclic = _CYCLIC.fullmatch(column.factorized[1][0])
        if stamps is None:
            likely = changes < count or (in_turns and not cyclic and count not in (7, 12))
        elif shared:
            likely = (
                text or np.ptp(np.bincount(numbers)) <= 1 or changes < max(count, numbers.size / 10)
            )
        else:
            likely = not cyclic and _run_side_by_side(column.factorized[0], stamps, in_turns)
        possible += [column] if likely else []
    if stamps is not None and shared and (possible or len(declared) > 1):
        return _fewest_keys([*declared, *possible], stamps) or declared
    return declared or possible[:1]


def _fewest_keys(keys: list[Column], stamps: Stamps) -> list[Column]:
    """Those that tell apart as many rows that share a time as all of them do, if they tell any."""
    moments = np.unique(stamps, return_inverse=True)[1]

    def repeated(some: list[Column]) -> float:
        return duplicates(np.sort(_numbered(some)[0] * len(stamps) + moments) * 1.0)

    least = repeated(keys)
    for key in keys[::-1]:
        fewer = [other for other in keys if other is not key]
        keys = fewer if fewer and repeated(fewer) <= least + 1e-3 else keys
    return keys if least < 0.9 * duplicates(stamps) else []


def _is_labels(column: Column, columns: list[Column]) -> bool:
    if not any(other.kind == "number" for other in columns if other is not column):
        return False
    fractional = column.kind == "number" and (np.floor(column.cells) < column.cells).any()
    if fractional or column.distinct() > len(column.cells) / 2 + 1:
        return False
    numbers, labels = column.factorized
    return share(numbers >= 0) > 0.5 and 2 <= len(labels) <= int(np.sum(numbers >= 0)) / 2


def _run_side_by_side(numbers: Ints, stamps: Stamps, in_turns: bool) -> bool:
    """Do the labels name things that are measured alongside each other, at times of their own?

    The other case is a state of one thing, such as a holiday: its rows fill one regular grid, or
    its label lasts from row to row. The thresholds are judgement, and not fitted.
    """
    known = np.flatnonzero(~np.isnan(stamps) & (numbers >= 0))
    order = known[np.argsort(stamps[known], kind="stable")]
    changes = share(np.diff(numbers[order]) != 0)
    if changes > 2 * share(np.diff(numbers[known]) != 0):  # The file keeps each label together.
        return True
    if order.size < 3 or (numbers < 0).any():
        return False
    shares = np.bincount(numbers) / numbers.size
    regularity, usual = _regularity(stamps[order])
    days = usual / np.timedelta64(1, "D") if stamps.dtype.kind == "M" else 0
    if regularity > 0.6 or days == 1:
        # Shifts come in turns too, but take a day to come round.
        own, _ = _regularity(stamps[order[numbers[order] == shares.argmax()]])
        return bool(days * shares.size < 0.8 and (in_turns or own > regularity))
    return bool(changes > 0.75 * (1 - shares @ shares) and (days < 1 or shares.max() < 0.7))


def _regularity(stamps: Stamps) -> tuple[float, Any]:
    """The share of the gaps that are near the usual one, and that gap."""
    gaps = np.diff(stamps) if stamps.size > 1 else stamps - stamps
    usual = np.quantile(gaps, 0.5, method="lower") if gaps.size else 0
    return share(np.abs(gaps - usual) <= usual / 8), usual


def _numbered(keys: list[Column]) -> tuple[Ints, Ints]:
    """Each row's group, or -1 if one of its labels is blank; and the first row of each group."""
    rows = np.flatnonzero(np.all([key.factorized[0] >= 0 for key in keys], axis=0))
    places, numbers = np.zeros(rows.size, np.int64), np.full(len(keys[0].cells), -1)
    for key in keys:
        places, firsts = factorize(places * len(key.factorized[1]) + key.factorized[0][rows])
    numbers[rows] = places
    return numbers, rows[firsts]


def _check_labels(groups: Groups, columns: list[Column], reading: Reading) -> None:
    keys, labels, rows = groups.columns, groups.labels, np.flatnonzero(groups.numbers < 0)
    numeric = [column for column in columns if column.kind == "number" and column not in keys]
    has_values = rows[np.any([rows < 0, *(~np.isnan(c.cells[rows]) for c in numeric)], axis=0)]
    if has_values.size or not labels:
        cause = f"Data row {[*has_values[:1], 0][0] + 1} has no group in {listed(keys)}."
        raise Refused("missing_group", f"{cause} Label every row, or set `group=none`.")
    require_within("A group's label has", max(map(len, labels)), MAX_NAME_LENGTH, "characters")
    # Labels that look alike are not merged, since `Aa` and `AA` may well be different runs.
    bare = [plain(label).rstrip(".") for label in labels]
    counts = Counter(bare)
    if alike := [label for label, word in zip(labels, bare, strict=True) if counts[word] > 1]:
        cause = "Labels that differ only in case, accents or a last point are separate groups"
        reading.note("similar_groups", f"{cause}: {listed(alike)}. Spell each run one way.")
