"""A new analysis is one folder and one line, exactly as the manual shows it."""

import json
import os
import re
import shutil
import subprocess
import sys

from tests.support import ROOT

USES = """
import numpy as np
import lagsift
from lagsift_cli.main import main
from lagsift.client.schema import JobRequest

x = 0.5 * np.arange(100)
assert "It moves by 0.5 a step." in lagsift.drift(x).to_html()
assert lagsift.batch({"a": x, "b": -x}, analysis=lagsift.Drift()).table()[1] == [
    ["a", 0.5, None, None], ["b", -0.5, None, None]
]
assert lagsift.Client.drift.__doc__.startswith("How fast")
assert JobRequest(series="id", analysis={"kind": "drift"}).analysis == lagsift.Drift()
np.savetxt("x.txt", x + np.arange(100) % 3)
main(["analyze", "x.txt", "--kind=drift", "--json"])
"""


def test_the_manuals_example_reaches_every_interface(tmp_path):
    analyses = shutil.copytree(ROOT / "library" / "lagsift", tmp_path / "lagsift") / "analyses"
    example = re.search(r"```py\n(.*?)```", (ROOT / "docs/architecture.md").read_text(), re.DOTALL)
    _, *pieces = re.split(r"^# (\w+\.py)$", example[1], flags=re.MULTILINE)
    (analyses / "drift").mkdir()
    for name, text in zip(pieces[::2], pieces[1::2], strict=True):
        (analyses / "drift" / name).write_text(text)
    registry = analyses / "registry.py"
    registry.write_text(registry.read_text().replace("KINDS = [", 'KINDS = [\n    "drift",'))

    command, environment = [sys.executable, "-c", USES], os.environ | {"LAGSIFT_URL": ""}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["drift"]["rows"] == [{"change": 0.5}]
