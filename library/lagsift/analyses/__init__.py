"""One folder for each analysis, named in `registry.py`.

For the kind `my_kind`, the folder holds:

    schema.py   `MyKind`, the spec, and `MyKindResult`
    plan.py     `plan_my_kind(spec, series)`, which needs only NumPy
    run.py      `MyKindAnalysis`, which may use Numba
    show.py     `VIEW`: its answer in words, and its tables
    figures.py  `panels(result)`, which needs matplotlib
"""

from importlib import import_module
from typing import Any


def load(kind: str, module: str, name: str) -> Any:
    """One of those names. Its module is imported only now, so each role loads only what it uses."""
    name = name.format(kind=kind, Kind=kind.title().replace("_", ""))
    return getattr(import_module(f"{__name__}.{kind}.{module}"), name)
