import json
import re
import subprocess
import sys

from lagsift_service.app import create_app
from lagsift_store.settings import Settings
from tests.support import ROOT

CONTRACT = ROOT / "openapi" / "openapi.json"


def test_the_committed_contract_is_current():
    assert json.loads(CONTRACT.read_text()) == create_app(Settings()).openapi(), (
        "Run `make generate`."
    )


def test_the_docs_page_needs_no_other_server(http, stack):
    links = re.findall(r'(?:src|href)="([^"]+)"', http.get("/docs").text)
    assert len(links) == 3
    assert all(link.startswith(stack.url) and http.get(link).is_success for link in links)


def test_health(http):
    assert http.get("/healthz").json() == http.get("/readyz").json() == {"status": "ok"}


def test_generated_requests_get_no_500_and_no_answer_outside_the_contract(stack, tmp_path):
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    options = f"--checks={checks},response_schema_conformance", "--seed=1", "--max-examples=25"
    command = [sys.executable, "-m", "schemathesis.cli", "run", CONTRACT, f"--url={stack.url}"]
    run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr
    assert re.search(r"\d{3,} generated", run.stdout)
