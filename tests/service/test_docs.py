"""The manual's examples run, in a folder that holds the demo's table."""

import os
import re
import runpy
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot

from lagsift import systems
from lagsift_cli.main import main
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SETS_UP = re.compile(r"make |pip |docker |source |lagsift serve|.*-m benchmarks|printf 'REDIS")
"""Lines that install or start something, which other tests cover."""
OWN_PROGRAM = re.compile(r"^(?:lagsift |python examples/)[^|>$\\\n]*$", re.MULTILINE)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def script(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return "\n".join(line for line in lines if not SETS_UP.match(line))


def pages_with(examples):
    return pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)


@pytest.fixture(scope="module")
def demo_table():
    return subprocess.check_output([sys.executable, ROOT / "examples" / "series.py"])


@pytest.fixture
def _as_a_user(stack, demo_table, monkeypatch, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LAGSIFT_URL", stack.url)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    (tmp_path / "demo.csv").write_bytes(demo_table)
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.usefixtures("_as_a_user")
@pages_with(lambda page: blocks(page, "python"))
def test_python_examples_run_and_print_what_their_comments_show(page, capsys):
    names = {}
    for example in blocks(page, "python"):
        exec(example, names)
        printed = capsys.readouterr().out
        assert all(shown in printed for shown in re.findall(r"print\(.*\)  # (.*)", example))
    assert names.keys() & {"lagsift", "Client", "AsyncClient"}


def shortened(system):
    return lambda length, *rest, **options: system(min(length, 1200), *rest, **options)


@pytest.mark.usefixtures("_as_a_user")
@pages_with(script)
def test_shell_examples_run_and_print_what_their_comments_show(page, stack, monkeypatch, capsys):
    """To save time, lagsift's own programs run in this process, and the papers' series are cut."""
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    for name in "autoregressive", "mackey_glass", "generalized_henon":
        monkeypatch.setattr(systems, name, shortened(getattr(systems, name)))
    text = script(page).replace("localhost:8000", stack.url)
    for line in OWN_PROGRAM.findall(text):
        program, *words = shlex.split(line, comments=True)
        if program == "lagsift":
            assert main(words) == 0
        else:
            monkeypatch.setattr(sys, "argv", words)
            runpy.run_path(words[0], run_name="__main__")
    failing = 'curl() { command curl --fail-with-body --noproxy "*" "$@"; }\n'
    command = ["bash", "-euo", "pipefail", "-c", failing + OWN_PROGRAM.sub("", text)]
    run = subprocess.run(command, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr
    printed = " ".join((capsys.readouterr().out + run.stdout).split())
    for shown in re.findall(r"^# (.*)", text, re.MULTILINE):
        assert all(piece in printed for piece in shown.split("…")), shown
    for name in re.findall(r"(?:--report|-o) (\S+)", text):
        assert Path(name).stat().st_size


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
