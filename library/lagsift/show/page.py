"""Results as HTML that needs nothing else: a whole report, or a notebook's cell."""

import re
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import PurePosixPath
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined

from lagsift.base.text import BEFORE_AN_OPTION, printable
from lagsift.show.spreadsheet import csv_text
from lagsift.show.tables import cell
from lagsift.show.view import Section

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
"""A second guard, beside escaping: the page may run nothing and fetch nothing."""
_MOST_CELLS = 500_000
"""Of a table that the page carries as CSV, which makes about 8 MB."""

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {
    "cell": cell,
    "printable": printable,
    "around_options": re.compile(rf"{BEFORE_AN_OPTION}(\w+)").split,
}


def report(sections: Sequence[Section]) -> str:
    """One page for these results of one series."""
    return _TEMPLATES.get_template("report.html").render(
        sections=[section._asdict() | _drawn(section) | _files(section) for section in sections],
        series=sections[0].series,
        notes=_messages(sections),
        policy=POLICY,
        version=version("lagsift"),
    )


def notebook_cell(section: Section) -> str:
    """With figures where the `plot` extra is installed."""
    fields: dict[str, object] = section._asdict() | {"figures": [], "files": None}
    with suppress(ModuleNotFoundError):
        fields |= _drawn(section)
    return _TEMPLATES.get_template("cell.html").render(section=fields, notes=_messages([section]))


def _drawn(section: Section) -> dict[str, object]:
    from lagsift.show.figures import drawings

    return {"figures": drawings(section.panels())}


def _files(section: Section) -> dict[str, object]:
    """Each table's CSV as a data URL, which needs no script, no server and no key."""
    stem = PurePosixPath((section.series and section.series.name) or "lagsift").stem
    files = {}
    for table in section.tables:
        header, rows = section.data(table.name)
        if len(header) * len(rows) <= _MOST_CELLS:
            parts = dict.fromkeys([stem, section.kind, table.name])
            url = f"data:text/csv;charset=utf-8,{quote(csv_text(header, rows), safe=',:')}"
            files[table.name] = {"name": f"{'-'.join(parts)}.csv", "url": url}
    return {"files": files}


def _messages(sections: Sequence[Section]) -> list[str]:
    return list(dict.fromkeys(note.message for section in sections for note in section.notes))
