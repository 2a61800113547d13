"""Writes the stub files from which editors and type checkers learn each analysis' signature."""

import re
import textwrap
from collections.abc import Callable
from inspect import formatannotation, signature
from pathlib import Path

import lagsift
from lagsift.analyses.registry import RESULTS, SPECS
from lagsift.analyses.signatures import parameters_of
from lagsift.series.schema import ReadOptions

PACKAGE = Path(lagsift.__file__).parent
HEAD = """# Written by `make generate` from the specs. Do not edit.
from collections.abc import Sequence
from typing import Any, Literal, Optional, TypedDict, Union, Unpack

"""
# A TypedDict of keywords may not repeat a parameter, so the names that specs have stand apart.
CLAIMED = {name for spec in SPECS.values() for name in spec.model_fields}
OPTIONS = list(parameters_of(ReadOptions))


def stubs() -> dict[Path, str]:
    imports = "".join(
        f"from {spec.__module__} import {spec.__name__}, {RESULTS[kind].__name__}\n"
        for kind, spec in SPECS.items()
    )
    free = (option for option in OPTIONS if option.name not in CLAIMED)
    reading = "".join(f"    {o.name}: {_short(formatannotation(o.annotation))}\n" for o in free)
    head = f"{HEAD}{imports}\nclass _Reading(TypedDict, total=False):\n{reading}\n"
    names = ["read", *SPECS, *(spec.__name__ for spec in SPECS.values())]
    functions = [
        head.replace("\nclass", "from lagsift.series.series import Series\n\nclass"),
        textwrap.fill(f"__all__ = {names}", 100, subsequent_indent="    ") + "\n\n",
        *(_definition(getattr(lagsift, name)) for name in ["read", *SPECS]),
    ]
    methods = [head]
    for name, prefix in ("Methods", ""), ("AsyncMethods", "async "):
        own = (_definition(getattr(lagsift.Client, kind), prefix) for kind in SPECS)
        methods += [f"class {name}:\n", textwrap.indent("".join(own), "    "), "\n"]
    return {
        PACKAGE / "functions.pyi": "".join(functions),
        PACKAGE / "client" / "methods.pyi": "".join(methods[:-1]),
    }


def _definition(function: Callable[..., object], prefix: str = "") -> str:
    known = signature(function)
    rest = [f"{option}, " for option in OPTIONS if option.name in CLAIMED - {*known.parameters}]
    text = _short(str(known).replace("**reading", f"{''.join(rest)}**reading: Unpack[_Reading]"))
    head = f"{prefix}def {function.__name__}{text}:"
    unbreakable = re.sub("(?<!,) ", "\N{NO-BREAK SPACE}", head)
    lines = textwrap.fill(unbreakable, 96, subsequent_indent=" " * 8, break_long_words=False)
    lines = lines.replace("\N{NO-BREAK SPACE}", " ")
    return f'{lines}\n    """{(function.__doc__ or "").splitlines()[0]}"""\n'


def _short(text: str) -> str:
    return re.sub(r"\b(?:[a-z_]+\.)+(?=[A-Z])", "", text).replace("NoneType", "None")


if __name__ == "__main__":
    for path, text in stubs().items():
        path.write_text(text)
