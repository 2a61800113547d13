"""The manual's examples run, in a folder that holds the demo's table."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from matplotlib import pyplot

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SETS_UP = re.compile(r"make |pip |docker |source |lagsift serve|.*-m benchmarks|printf 'REDIS")
"""Lines that install or start something, which other tests cover."""


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def script(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return "\n".join(line for line in lines if not SETS_UP.match(line))


def pages_with(examples):
    return pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)


@pytest.fixture
def _as_a_user(stack, monkeypatch, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LAGSIFT_URL", stack.url)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    subprocess.run("python examples/series.py > demo.csv", shell=True, check=True)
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


@pytest.mark.usefixtures("_as_a_user")
@pages_with(script)
def test_shell_examples_run_and_print_what_their_comments_show(page, stack):
    failing = 'curl() { command curl --fail-with-body --noproxy "*" "$@"; }\n'
    text = failing + script(page).replace("localhost:8000", stack.url)
    run = subprocess.run(["bash", "-euo", "pipefail", "-c", text], capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr
    for shown in re.findall(r"^# (.*)", text, re.MULTILINE):
        assert all(piece in " ".join(run.stdout.split()) for piece in shown.split("…")), shown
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
