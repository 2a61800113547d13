"""Results as HTML that needs nothing else: a whole report, or a notebook's cell."""

from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import version
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from lagsift.schemas.analysis import BaseResult
from lagsift.schemas.series import SeriesInfo
from lagsift.show.summaries import summarise, summarise_series
from lagsift.show.tables import cell, printable, tables_of
from lagsift.show.views import VIEWS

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


def report(results: Sequence[BaseResult], series: SeriesInfo | None = None, name: str = "") -> str:
    """One page for these results. `name` is what the series is called."""
    from lagsift.plots import drawings

    sections = [_section(result, drawings(result)) for result in results]
    return _TEMPLATES.get_template("report.html").render(
        sections=sections,
        title=name or sections[0]["question"],
        series=series and summarise_series(series),
        notes=_messages(results),
        policy=POLICY,
        version=version("lagsift"),
    )


def notebook_cell(result: BaseResult) -> str:
    """With figures where the `plot` extra is installed."""
    figures = []
    with suppress(ModuleNotFoundError):
        from lagsift.plots import drawings

        figures = drawings(result)
    template = _TEMPLATES.get_template("cell.html")
    return template.render(section=_section(result, figures), notes=_messages([result]))


def _section(result: BaseResult, figures: Sequence[object]) -> dict[str, Any]:
    return {
        "kind": result.kind,
        "question": VIEWS[result.kind].question,
        "answer": summarise(result),
        "figures": figures,
        "tables": list(tables_of(result)),
        "settings": dict(result.settings),
    }


def _messages(results: Sequence[BaseResult]) -> list[str]:
    return list(dict.fromkeys(note.message for result in results for note in result.notes))
