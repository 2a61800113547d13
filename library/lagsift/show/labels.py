"""Users' names made short and still distinct; and as labels, never read as mathematics."""

import re
import textwrap
from collections import defaultdict
from collections.abc import Iterable, Sequence

from lagsift.base.text import printable
from lagsift.series.time_words import TimeWords

_WORD = re.compile(r"(?:[A-Z]?[^\W\d_A-Z]+|[A-Z]+)\d*")
_AROUND_A_CUT = re.compile(r"[\s_.,:/(\[-]*…[\W_]*")
_MOST_ON_TWO_LINES = 7


def short_names(names: Iterable[str], most: int) -> dict[str, str]:
    """Those of over `most` characters keep the words that tell them from the others."""
    short = {name: name for name in names}
    short |= _shortened([name for name in short if len(name) > most], most)
    for alike in _repeats(short):
        short |= {name: f"{short[name][: most - 4]} #{n}" for n, name in enumerate(alike, 1)}
    return short


def labels(names: Iterable[str], width: int = 16, lines: int = 1) -> dict[str, str]:
    short = short_names(names, width * lines - 2 * (lines - 1))
    return {name: _as_text(label, width, lines) for name, label in short.items()}


def label(name: str, width: int = 30, lines: int = 2) -> str:
    """For a name that stands alone, as on an axis."""
    return labels([name], width, lines)[name]


def term_labels(
    terms: Sequence[tuple[str, int]], columns: Iterable[str], words: TimeWords
) -> list[str]:
    """For pairs of a column and a lag. Each is told from all the `columns`, drawn or not."""
    few = len(terms) <= _MOST_ON_TWO_LINES
    named = labels([*columns, *(column for column, _ in terms)], 24 if few else 16)
    between, after = ("\n", " earlier") if few else (", ", "")
    return [f"{named[column]}{between}{words.span(lag)}{after}" for column, lag in terms]


def _shortened(names: list[str], most: int) -> dict[str, str]:
    """Without the words that all share; and so on, among any that still look the same."""
    words = [set(_WORD.findall(name)) for name in names]
    shared = set.intersection(*words) if names[1:] else set()
    short = {}
    for name in names:
        own = _AROUND_A_CUT.sub("…", _WORD.sub(lambda w: "…" if w[0] in shared else w[0], name))
        own = name if own == "…" else own
        short[name] = (
            own if len(own) <= most else f"{own[: most - most // 3 - 1]}…{own[-(most // 3) :]}"
        )
    for alike in _repeats(short):
        if len(alike) < len(names):
            short |= _shortened(alike, most)
    return short


def _repeats(short: dict[str, str]) -> list[list[str]]:
    """The sets of names that have one label."""
    names = defaultdict(list)
    for name, label in short.items():
        names[label].append(name)
    return [alike for alike in names.values() if alike[1:]]


def _as_text(label: str, width: int, lines: int) -> str:
    """Matplotlib hides a label that starts with _, and reads one with $ as mathematics."""
    label = printable(label)
    rows = textwrap.wrap(label, width)
    if len(rows) > lines:
        rows = [label[start : start + width] for start in range(0, len(label), width)]
    label = re.sub("\n…$", "…", "\n".join(rows))
    return "\N{ZERO WIDTH SPACE}" * label.startswith("_") + label.replace("$", r"\$")
