import json
import os
import re
import signal
import subprocess
import sys

import numpy as np
import pytest

import lagsift
from lagsift.analyses.registry import SPECS
from lagsift.systems import autoregressive
from lagsift_cli.main import main

LAGSIFT = [sys.executable, "-m", "lagsift_cli"]


@pytest.fixture
def table(tmp_path):
    path, noise = tmp_path / "plant.csv", np.random.default_rng(1).standard_normal(1000)
    columns = np.column_stack([autoregressive(1000, {0: 0.4, -2: 0.4}), noise])
    np.savetxt(path, columns, delimiter=",", header="flow,noise", comments="")
    return str(path)


@pytest.fixture
def run(stack, monkeypatch, capsys):
    monkeypatch.setenv("LAGSIFT_URL", stack.url)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    return lambda *words: (main(["analyze", *words]), *capsys.readouterr())


def test_analyze_leads_with_the_answer_then_j_star(run, table):
    status, out, _ = run(table, "--target", "flow")
    assert status == 0
    assert out.index("depends on flow 1 ") < out.index("J*(ε)")
    assert len(re.findall(r"\d  1 step and 3 steps earlier ", out)) > 5


def test_one_report_holds_every_answer_before_any_figure(run, table, tmp_path):
    status, _, _ = run(table, "--target=flow", "--json", f"--report={tmp_path / 'r.html'}")
    page = (tmp_path / "r.html").read_text()
    answers = "depends on flow 1 ", "that best predict", "is about"
    assert status == 0
    assert max(map(page.index, answers)) < page.index("<svg")
    assert "<title>plant.csv" in page


@pytest.mark.parametrize("name", ["plant.csv", "no/folder.html", "."])
def test_a_report_cannot_replace_the_data_or_be_lost(run, table, tmp_path, name):
    before = (tmp_path / "plant.csv").read_bytes()
    status, out, error = run(table, "--target=flow", f"--report={tmp_path / name}")
    assert (status, out, error[:18]) == (2, "", "lagsift: --report:")
    assert (tmp_path / "plant.csv").read_bytes() == before


@pytest.mark.parametrize("more", [[], ["--json"]])
def test_a_reader_that_leaves_early_does_not_cost_the_report(stack, table, tmp_path, more):
    command = [
        *LAGSIFT,
        "analyze",
        table,
        "--target=flow",
        "--kind=forecast",
        "--report=r.html",
        *more,
    ]
    env = os.environ | {"LAGSIFT_URL": stack.url, "PYTHONUNBUFFERED": ""}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=env, cwd=tmp_path, text=True, **pipes) as process:
        process.stdout.close()
        assert process.stderr.read().strip() == "The report is in r.html."
    assert process.returncode == 0
    assert "is about" in (tmp_path / "r.html").read_text()


def test_json_holds_the_series_and_each_result(run, table):
    _, out, _ = run(
        table, "--target=flow", "--inputs=noise", "--history=3", "--epsilons=0.5,1", "--json"
    )
    answer = json.loads(out)
    assert answer["series"]["length"] == 1000
    assert answer["lag_selection"]["embedding"] == {"flow": [-2, 0]}
    assert [row["epsilon"] for row in answer["optimal_embedding"]["rows"]] == [0.5, 1]


@pytest.mark.parametrize("kind", SPECS)
def test_every_analysis_is_shown(run, table, kind):
    fields = ["--of", '{"flow": [1]}'] if kind == "entropy" else ["--target", "flow"]
    if SPECS[kind].fewest_columns > 1:
        fields = []
    if kind == "batch":
        kind, fields = "lag_selection", ["--over", "columns"]
    status, out, _ = run(table, "--kind", kind, *fields)
    assert status == 0
    _series, _columns, answer, table, *_ = out.split("\n\n")
    assert "flow" in answer + table
    assert re.match(r"(  .+\n)*  .+\.\n  .+\n  .*\d", table)


@pytest.mark.parametrize("kind", SPECS)
def test_the_function_the_sdk_and_the_command_agree(run, client, table, monkeypatch, kind):
    columns = np.loadtxt(table, delimiter=",", skiprows=1)[:200]
    np.savetxt(table, columns, delimiter=",", header="x,noise", comments="")
    fields = {"target": "x"} if "target" in SPECS[kind].model_fields else {}
    fields |= SPECS[kind].examples[0]
    here = getattr(lagsift, kind)(table, **fields)
    assert getattr(client, kind)(table, **fields) == here
    words = [f"--{k}={v if isinstance(v, str) else json.dumps(v)}" for k, v in fields.items()]
    monkeypatch.delenv("LAGSIFT_URL")
    _, out, _ = run(table, "--json", f"--kind={kind}", *words)
    assert json.loads(out)[kind] == here.model_dump(mode="json")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "Set `--target` to one of ['flow', 'noise']"),
        (["--only-groups=2"], "Name their column in `--group`"),
        (["--target=flow", "--lead=0"], "--lead: Input should be greater"),
        (["--dimensions=2"], "--dimensions goes with --kind delay_selection"),
    ],
)
def test_a_refusal_is_one_message_and_status_2(run, table, words, message):
    status, _, error = run(table, *words)
    assert status == 2
    assert message in error


def test_a_note_names_its_option_as_a_flag(run, tmp_path):
    (tmp_path / "x.csv").write_text("A title\n\na,b\n" + "1,2\n3,5\n" * 20)
    assert "The option --skip-rows " in " ".join(run(str(tmp_path / "x.csv"))[1].split())


def test_before_asking_for_a_target_it_describes_the_columns(run, table):
    assert re.search(r"\n  noise +1,000 ", run(table)[1])


def test_a_missing_file_is_one_message(run):
    status, _, error = run("nowhere.csv")
    assert (status, error.count("\n")) == (1, 1)
    assert "nowhere.csv" in error
