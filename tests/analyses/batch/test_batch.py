import numpy as np
import pandas as pd
import pytest
from pydantic import TypeAdapter, ValidationError

import lagsift
from lagsift import Batch, Entropy, LagSelection, MarkovOrder, Refused
from lagsift.analyses.batch import plan as batch_plan
from lagsift.analyses.batch import run as batch_run
from lagsift.analyses.executor import Executor
from lagsift.analyses.planning import load_plan
from lagsift.analyses.registry import RESULTS, SPECS
from lagsift.analyses.run import analysis_for
from lagsift.systems import autoregressive
from tests.support import as_series, plan

STORES = {7: autoregressive(200, {0: 0.7}), 8: autoregressive(150, {}, 1), 9: np.arange(5.0)}
TABLE = pd.concat(
    pd.DataFrame({"day": pd.date_range("2024-01-01", periods=x.size), "store": label, "x": x})
    for label, x in STORES.items()
).reset_index(drop=True)
SERIES = lagsift.read(TABLE, group="store")
QUICK = MarkovOrder(history=2, epsilons=[1])


def answer(result):
    return result.model_dump(exclude={"notes"})


@pytest.mark.parametrize("kind", [kind for kind in SPECS if "target" in SPECS[kind].model_fields])
def test_each_item_is_what_it_would_be_alone(kind):
    spec = SPECS[kind](seed=3, transform="difference", **SPECS[kind].examples[0])
    result = lagsift.batch(SERIES, analysis=spec)
    first, _, short = result.items
    alone = lagsift.run(TABLE[TABLE.store == 7], spec, group="store")
    assert (first.label, answer(first.result), first.error) == ("7", answer(alone), None)
    assert (short.label, short.result is None) == ("9", kind != "forecast")
    assert kind == "forecast" or short.error.code == "too_short"
    stored = result.model_dump_json()
    assert RESULTS["batch"].model_validate_json(stored) == result
    assert len(stored) < plan(Batch(analysis=spec), SERIES).result_bytes
    assert list(result.to_pandas().label.unique()) == [7, 8, 9]


def test_over_columns_each_is_the_target_in_turn():
    cause = autoregressive(400, {}, 1)
    columns = {"cause": cause, "effect": np.roll(cause, 2) + 0.5 * autoregressive(400, {}, 2)}
    result = lagsift.batch(columns, analysis={"kind": "lag_selection", "inputs": [*columns]})
    found = {item.label: item.result.embedding for item in result.items}
    assert (result.settings.over, found) == ("columns", {"cause": {}, "effect": {"cause": [-1]}})


def test_an_empty_answer_and_a_refusal_are_rows():
    result = lagsift.batch(SERIES, analysis=LagSelection(history=5))
    header, rows = result.table()
    found, empty, refused = (dict(zip(header, row, strict=True)) for row in rows)
    assert (found["label"], found["offset"], found["error"]) == (7, 0, None)
    assert empty == dict.fromkeys(header) | {"label": 8}
    assert (refused["offset"], refused["error_code"]) == (None, "too_short")
    assert "needs at least" in refused["error"]
    assert result.to_pandas("items").embedding.tolist() == [{"x": [0]}, {}, None]
    assert "2 of 3 groups" in result.summary
    assert "'9' was refused" in result.summary
    with pytest.raises(ValueError, match="evidence"):
        result.table("forecast")


def test_a_batch_in_which_every_item_is_refused_keeps_its_columns():
    result = lagsift.batch(as_series(np.arange(10.0), [5, 5]), analysis=QUICK)
    assert result.to_pandas()[["label", "order", "error_code"]].to_numpy().tolist() == [
        [label, None, "too_short"] for label in "01"
    ]


def test_a_fault_in_one_item_costs_only_that_item(monkeypatch, caplog):
    def faulty(kind, planned, series):
        return 1 / 0 if series.group_labels == ("7",) else analysis_for(kind, planned, series)

    monkeypatch.setattr(batch_run, "analysis_for", faulty)
    codes = [item.error and item.error.code for item in lagsift.batch(SERIES, analysis=QUICK).items]
    assert codes == ["internal_error", None, "too_short"]
    assert "ZeroDivisionError" in caplog.text


@pytest.mark.parametrize(
    ("data", "fields", "code"),
    [
        (STORES[7], {"analysis": QUICK, "over": "groups"}, "no_groups"),
        (SERIES, {"analysis": MarkovOrder(target="y")}, "unknown_column"),
        (SERIES, {"analysis": MarkovOrder(target="x"), "over": "columns"}, "conflicting_fields"),
        (SERIES, {"analysis": Entropy(of={"x": [0]}), "over": "columns"}, "conflicting_fields"),
        (as_series(np.arange(100_001.0), [1] * 100_001), {"analysis": QUICK}, "too_many_items"),
    ],
)
def test_what_no_item_could_answer_is_refused_at_once(data, fields, code):
    with pytest.raises(Refused) as refusal:
        plan(Batch(**fields), data)
    assert refusal.value.code == code


@pytest.mark.parametrize(
    "fields", [{"analysis": Batch(analysis=QUICK)}, {"analysis": QUICK, "transform": "log"}]
)
def test_a_batch_holds_no_batch_and_no_field_of_its_analysis(fields):
    with pytest.raises(ValidationError):
        Batch(**fields)


def test_admission_plans_only_a_few_of_many_items(monkeypatch):
    planned, make_plan = [], batch_plan.make_plan
    monkeypatch.setattr(batch_plan, "make_plan", lambda *a: planned.append(a) or make_plan(*a))
    values = np.random.default_rng(0).standard_normal(3_000_000)
    few, many = (plan(Batch(analysis=QUICK), values[: 30 * n], [30] * n) for n in (100, 100_000))
    assert len(planned) == 10
    assert many.work == pytest.approx(1000 * few.work, rel=0.2)


def test_threads_and_workers_do_not_change_the_result(monkeypatch):
    monkeypatch.setattr(batch_plan, "_MOST_PARTS", 7)
    lengths = np.random.default_rng(0).integers(10, 90, 40).tolist()
    series, spec = as_series(autoregressive(sum(lengths), {0: 0.5}), lengths), Batch(analysis=QUICK)
    whole = lagsift.run(series, spec, threads=1)
    assert [item.label for item in whole.items] == [*map(str, range(40))]
    assert lagsift.run(series, spec, threads=3) == whole

    stored, partials = plan(spec, series).model_dump_json(), {}
    for shard in range(3):
        analysis, executor = analysis_for("batch", load_plan("batch", stored), series), Executor(1)
        executor.prepare(analysis)
        codec = TypeAdapter(dict[int, analysis.partial_type])
        partials |= codec.validate_json(codec.dump_json(executor.run_shards(analysis, [shard], 3)))
        executor.close()
    assert len(partials) == 7
    assert analysis.merge_numbered(partials) == whole
