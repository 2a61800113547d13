"""The `lagsift` command. Each role imports its own libraries only when it is run."""

import importlib
import os
import signal
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from pathlib import Path

# Kernels run on the worker's own threads; a second pool under each would fight them for cores.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import lagsift
from lagsift.analyses.registry import SPECS
from lagsift.errors import SetupError
from lagsift.series.schema import ReadOptions
from lagsift_cli.flags import add_flags

_MODULES = {"analyze": "analyze", "backup": "backup", "restore": "backup"}


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    # So that a polite kill unwinds, and stops the children, as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    module = _MODULES.get(arguments.command, "servers")
    try:
        command = getattr(importlib.import_module(f"lagsift_cli.{module}"), arguments.command)
        return int(command(arguments))
    except ModuleNotFoundError as error:
        extra = "`server` extra"
        if module == "analyze":
            extra = "`local` extra, or point LAGSIFT_URL at a server"
        return _fail(f"No module named {error.name!r}. Install lagsift with its {extra}.")
    except (lagsift.Refused, SetupError) as error:
        return _fail(str(error), status=2)
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (lagsift.LagsiftError, OSError) as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT


def _fail(message: str, status: int = 1) -> int:
    print(f"lagsift: {message}", file=sys.stderr)
    return status


def _parser() -> ArgumentParser:
    parser = ArgumentParser("lagsift", description="Which past values of a time series matter.")
    parser.add_argument("--version", action="version", version=lagsift.__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    analyze = commands.add_parser(
        "analyze",
        help="analyse a file",
        description="Analyse a file, on the server at LAGSIFT_URL or else in this process.",
        usage="%(prog)s FILE [--target COLUMN] [--report FILE] [--json] [options]",
    )
    analyze.add_argument("file", type=Path, metavar="FILE", help="a table; - for standard input")
    analyze.add_argument("--json", action="store_true", help="print the whole results as JSON")
    analyze.add_argument("--report", type=Path, metavar="FILE", help="write a page with figures")
    analyze.add_argument("--kind", action="append", choices=SPECS, help="an analysis; repeatable")
    add_flags(analyze.add_argument_group("the analysis"), SPECS.values(), "spec")
    add_flags(analyze.add_argument_group("reading the file"), [ReadOptions], "read")

    serve = commands.add_parser("serve", help="run Redis, the API and workers on this machine")
    api = commands.add_parser("api", help="run the API alone")
    for server in serve, api:
        server.add_argument("--host", default="127.0.0.1", help="default: %(default)s")
        server.add_argument("--port", type=int, default=8000, help="default: %(default)s")
    serve.add_argument("--workers", type=_positive, default=1, help="jobs at once; default: 1")
    api.add_argument("--fd", type=int, help=SUPPRESS)
    worker = commands.add_parser("worker", help="run a worker alone")
    worker.add_argument("--threads", type=_positive, help="default: one for each core")
    worker.add_argument("--heartbeat-file", type=Path, help="touched every 2 s while healthy")
    backup = commands.add_parser("backup", help="save all series and jobs in a file")
    restore = commands.add_parser("restore", help="add the series and jobs of a backup")
    for command in backup, restore:
        command.add_argument("file", type=Path, metavar="FILE", help="a ZIP file")
    for command in serve, backup, restore:
        command.add_argument("--data-dir", type=Path, help="where Redis keeps series and results")
    return parser


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("give a whole number, 1 or more")
    return int(text)
