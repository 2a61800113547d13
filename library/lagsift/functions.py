"""A function and a spec class for each analysis in the registry. See `functions.pyi`."""

from typing import Any

from lagsift.analyses.registry import SPECS
from lagsift.analyses.schema import BaseResult
from lagsift.analyses.signatures import as_analysis, split_fields
from lagsift.local import read as read
from lagsift.local import run


def _function(kind: str) -> Any:
    def function(
        data: Any, *, progress: bool = False, threads: int | None = None, **fields: Any
    ) -> BaseResult:
        spec, options = split_fields(kind, fields)
        return run(data, spec, progress=progress, threads=threads, **options)

    return as_analysis(kind, function)


_NAMES = {kind: _function(kind) for kind in SPECS} | {s.__name__: s for s in SPECS.values()}
globals().update(_NAMES)
__all__ = ["read", *_NAMES]
