import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from lagsift_service.app import create_app
from lagsift_store.settings import Settings
from tests.support import ROOT

CONTRACT = ROOT / "openapi" / "openapi.json"


def test_the_committed_contract_is_current():
    assert json.loads(CONTRACT.read_text()) == create_app(Settings()).openapi(), (
        "Run `make generate`."
    )


@pytest.mark.skipif(not shutil.which("npm"), reason="needs Node.js")
def test_a_generated_typescript_client_has_real_types(tmp_path):
    def run(command):
        done = subprocess.run(command.split(), cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr

    shutil.copy(CONTRACT, tmp_path)
    shutil.copy(Path(__file__).parent / "typescript" / "client.ts", tmp_path)
    packages = "openapi-typescript@7.13.0 openapi-fetch@0.15.0 typescript@5.9.3"
    run(f"npm install --prefix=. --prefer-offline --ignore-scripts --no-audit --no-fund {packages}")
    # Without the flag, a field that has a default would be required of the caller.
    tools = "node_modules/.bin"
    run(f"{tools}/openapi-typescript openapi.json -o lagsift.ts --default-non-nullable=false")
    options = "--target es2022 --module preserve --strict --noEmit --skipLibCheck"
    run(f"{tools}/tsc {options} client.ts")
    assert not re.search(r'"[a-z]+/[a-z+]+": unknown', (tmp_path / "lagsift.ts").read_text())


def test_health(http):
    assert http.get("/healthz").json() == http.get("/readyz").json() == {"status": "ok"}


def test_generated_requests_get_no_500_and_no_answer_outside_the_contract(stack, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    options = f"--checks={checks},response_schema_conformance", "--seed=1", "--max-examples=6"
    options += ("--phases=examples,fuzzing,stateful",)
    command = [sys.executable, "-m", "schemathesis.cli", "run", CONTRACT, f"--url={stack.url}"]
    run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr
    assert re.search(r"\d{3,} generated", run.stdout)
