"""lagsift as others install it, outside the checkout."""

import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from uv import find_uv_bin

from tests.service.support import SMALL
from tests.support import ROOT


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(
        sys.executable,
        "-m",
        "hatchling",
        "build",
        "--target=wheel",
        f"--directory={folder}",
        cwd=ROOT,
    )
    return next(folder.glob("*.whl"))


def test_the_wheel_holds_every_file_of_the_packages(wheel):
    packages = [path.parent for path in ROOT.glob("*/lagsift*/__init__.py")]
    files = [(package, file) for package in packages for file in package.rglob("*.*")]
    wanted = {
        str(file.relative_to(package.parent)) for package, file in files if file.suffix != ".pyc"
    }
    assert len(packages) == 5
    assert "lagsift_service/static/index.html" in wanted
    with zipfile.ZipFile(wheel) as archive:
        assert wanted <= set(archive.namelist())


def test_the_lowest_versions_that_are_allowed_work(wheel, tmp_path):
    uv, python = find_uv_bin(), tmp_path / "env" / "bin" / "python"
    run(uv, "venv", f"--python={sys.executable}", tmp_path / "env", cwd=tmp_path)
    install = uv, "pip", "install", f"--python={python}", "--only-binary=:all:"
    wanted = "-r", ROOT / "pyproject.toml", "--extra=server", "--resolution=lowest-direct"
    run(*install, *wanted, cwd=tmp_path)
    run(*install, "--no-deps", wheel, cwd=tmp_path)
    pd.DataFrame({"load": SMALL}).to_excel(tmp_path / "x.xlsx", index=False)
    demo = python, ROOT / "examples" / "through_service.py"
    assert "J*(ε)" in run(*demo, "analyze", "x.xlsx", "--report=r.html", cwd=tmp_path)


def test_without_extras_it_is_a_light_client_that_can_analyze(wheel, stack, tmp_path):
    uv, python = find_uv_bin(), tmp_path / "env" / "bin" / "python"
    run(uv, "venv", f"--python={sys.executable}", tmp_path / "env", cwd=tmp_path)
    run(uv, "pip", "install", f"--python={python}", wheel, cwd=tmp_path)
    listed = run(uv, "pip", "list", f"--python={python}", "--format=json", cwd=tmp_path)
    installed = {package["name"] for package in json.loads(listed)}
    assert not installed & {"numba", "celery", "fastapi", "redis", "pandas", "matplotlib"}

    np.savetxt(tmp_path / "x.txt", SMALL)
    command = [python.with_name("lagsift"), "analyze", "x.txt"]
    assert "J*(ε)" in run(*command, cwd=tmp_path, env=os.environ | {"LAGSIFT_URL": stack.url})
    alone = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "`local` extra" in alone.stderr
    drawn = subprocess.run([*command, "--report=r.html"], cwd=tmp_path, capture_output=True)
    assert b"`plot` extra" in drawn.stderr
    cell = f"import lagsift; print(lagsift.Client({stack.url!r}).forecast('x.txt')._repr_html_())"
    assert "<table>" in run(python, "-c", cell, cwd=tmp_path)
