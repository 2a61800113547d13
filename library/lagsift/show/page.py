"""Results as HTML that needs nothing else: a whole report, or a notebook's cell."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from lagsift.base.text import printable
from lagsift.series.schema import SeriesDescription
from lagsift.show.tables import cell
from lagsift.show.view import Section

POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
"""A second guard, beside escaping: the page may run nothing and fetch nothing."""

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "."),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters |= {"cell": cell, "printable": printable}


def report(
    sections: Sequence[Section], series: SeriesDescription | None = None, name: str = ""
) -> str:
    """One page for these results. `name` is what the series is called."""
    return _TEMPLATES.get_template("report.html").render(
        sections=[section._asdict() | {"figures": _figures(section)} for section in sections],
        title=name or sections[0].question,
        series=series and series.summary,
        notes=_messages(sections),
        policy=POLICY,
        version=version("lagsift"),
    )


def notebook_cell(section: Section) -> str:
    """With figures where the `plot` extra is installed."""
    fields: dict[str, object] = section._asdict() | {"figures": []}
    with suppress(ModuleNotFoundError):
        fields["figures"] = _figures(section)
    return _TEMPLATES.get_template("cell.html").render(section=fields, notes=_messages([section]))


def _figures(section: Section) -> Sequence[object]:
    from lagsift.show.figures import drawings

    return drawings(section.panels())


def _messages(sections: Sequence[Section]) -> list[str]:
    return list(dict.fromkeys(note.message for section in sections for note in section.notes))
