import re

import pytest

from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
OWN_DATA = ["README.md", "resolution.md", "sdk.md", "lag-selection.md", "forecast.md"]
"""The pages whose examples generate their series, and so can run."""


@pytest.mark.parametrize("page", [p for p in PAGES if p.name in OWN_DATA], ids=lambda p: p.name)
def test_the_examples_run(page, stack, monkeypatch, capsys):
    monkeypatch.setenv("LAGSIFT_URL", stack.url)
    examples = re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)
    assert examples
    for example in examples:
        exec(example, {})
        printed = capsys.readouterr().out
        assert printed
        assert all(shown in printed for shown in re.findall(r"print\(.*\)  # (.*)", example))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
