"""Metrics, the gate, noise and floors on answers with several items."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import digline as dl
from benchmarks import extraction
from digline.demo import invoices
from digline.runs.rules import Commitment
from digline.widgets.explorer.case_view import case_view
from tests.builders import HOSTILE, codes

ENTITIES = Path(__file__).parents[3] / "shared/data/entities"
needs_entities = pytest.mark.skipif(not ENTITIES.is_dir(), reason="needs ../shared")


def run_of(predicted, label, **columns):
    table = {"case_id": range(len(label)), "predicted": predicted, "label": label, **columns}
    return dl.load(pd.DataFrame(table))


@pytest.fixture(scope="module")
def releases():
    return [dl.load(each) for each in invoices.tables()]


@needs_entities
def test_real_entities():
    runs = dl.load_all(ENTITIES / "runs.jsonl")
    for name, expected in json.loads((ENTITIES / "expected.json").read_text("utf-8")).items():
        found = dl.metrics(runs[name])
        assert found.by_field[["tp", "fp", "fn"]].to_dict("index") == expected["by_field"]
        assert found.recall.count == expected["tp"]
        assert found.precision.total == expected["tp"] + expected["fp"]
    c = dl.compare(runs["gpt-4o-2024-05-13"], runs["gpt-4o-mini"])
    precision = c.aggregates.iloc[0]
    assert (c.outcome, precision["outcome"]) == ("worse", "worse")
    assert precision[["before", "after"]].tolist() == pytest.approx([0.421, 0.351], abs=5e-4)
    assert "fields that lost most are “CLIMATE-MODELS”" in repr(c)


def test_multi_label_figures_equal_scikit_learns():
    truth, said = np.random.default_rng(0).random((2, 200, 4)) < 0.3
    lists = ([np.flatnonzero(row).tolist() for row in each] for each in (said, truth))
    found = dl.metrics(run_of(*lists))
    micro = sk.precision_recall_fscore_support(truth, said, average="micro")[:3]
    assert [found.precision.value, found.recall.value, found.f1.value] == pytest.approx(micro)
    assert found.wholly_right.value == pytest.approx(sk.accuracy_score(truth, said))
    objects = ([dict.fromkeys(np.flatnonzero(row), True) for row in each] for each in (said, truth))
    by_label = dl.metrics(run_of(*objects)).by_field[["precision", "recall", "f1"]]
    assert np.allclose(by_label.T, sk.precision_recall_fscore_support(truth, said)[:3])


def test_neither_items_that_fail_together_nor_repeats_narrow_an_interval():
    def recall(items, samples=1):
        said = [list(range(items)) if case % 5 else [] for case in range(50)] * samples
        keys = {"case_id": [*range(50)] * samples, "sample": np.repeat(range(samples), 50)}
        found = dl.metrics(run_of(said, [list(range(items))] * len(said), **keys))
        assert found.by_field["recall_low"].item() == pytest.approx(found.recall.low)
        return found.recall.value, found.recall.low, found.recall.high

    assert recall(10) == pytest.approx(recall(1))
    assert recall(10, samples=3) == pytest.approx(recall(1))


def test_the_gate_names_the_field_that_fell(releases):
    for c in dl.compare(*releases), dl.compare(*releases, new_cases=True):
        worse = c.aggregates[c.aggregates["outcome"] == "worse"]
        assert (c.outcome, set(worse["field"].dropna())) == ("worse", {"total"})
        assert "valori attesi di «total»" in " ".join(each.text("it") for each in c.findings)
    assert dl.compare(releases[0], releases[0]).outcome == "not_worse"


def test_a_loss_in_documents_that_were_never_wholly_right_is_seen():
    label = [{"a": 1, "b": 2, "c": 3}] * 40
    before = run_of([{"a": 1, "b": 2}] * 40, label)
    after = run_of([{"a": 1, "b": 2}] * 38 + [{"a": 1}] * 2, label)
    assert dl.compare(before, after).outcome == "inconclusive"


def test_looser_equality_or_other_labels_are_other_rules():
    before, after = invoices.tables(30)
    reference = dl.load(before)
    assert "other_rules" in codes(
        dl.compare(reference, dl.load(after, fields={"total": {"type": "ignore"}}))
    )
    assert "other_rules" in codes(
        dl.compare(reference, dl.load(after.assign(label=after["predicted"])))
    )
    assert dl.compare(reference, dl.load(before, fields=["total"])).outcome == "not_worse"


def test_noise_covers_each_field():
    rng = np.random.default_rng(0)
    found = dl.noise(extraction.draw_run(rng, extraction.draw_documents(rng, 30), samples=3))
    assert found.aggregates.loc["recall of field_3", "field"] == "field_3"
    assert found.aggregates.loc["recall", "between_runs"] > 0


def test_a_floor_on_a_field_is_kept_breached_and_worded(releases):
    proposal = dl.commitment(releases[0], "recall", field="total", new_cases=200)
    assert 0.85 < proposal.floor < proposal.measured.value
    assert 'for the field "total"' in proposal.clause()
    assert "per il campo «total»" in proposal.clause("it")
    reference = releases[0].under(dl.Rules(commitments=(proposal.terms,)))
    states = [dl.compare(reference, run).commitments["state"].item() for run in releases]
    assert states == ["kept", "breached"]
    trend = dl.trend(reference, releases)
    assert "expected values of “total”" in " ".join(each.text() for each in trend.findings)
    limits = {
        (row["metric"], row["class"])
        for row in trend.table.to_dict("records")
        if trend.limit_of(row)
    }
    assert limits == {("recall", "total")}
    with pytest.raises(dl.DiglineError, match="no field 'totl'"):
        dl.commitment(releases[0], "recall", field="totl", new_cases=200)


@pytest.mark.parametrize("metric", ["precision", "recall", "accuracy"])
def test_failed_calls_count_against_a_floor(metric):
    label = [{"x": [1, 2]}] * 10
    rules = dl.Rules(commitments=(Commitment(metric=metric, field="x", floor=0.9),))
    failing = run_of(label, label, status=["ok"] * 8 + ["error"] * 2)
    row = dl.compare(run_of(label, label).under(rules), failing).commitments.iloc[0]
    assert (row["value"], row["unjudged"], row["state"]) == (0.8, 2, "breached")


def test_floors_on_documents_of_many_items_hold_their_risk():
    rng, breaches = np.random.default_rng(0), []

    def draw(documents):
        items = rng.integers(1, 9, documents)
        return rng.binomial(items, rng.beta(2, 0.5, documents)), items

    for _ in range(25):
        run = run_of(*([list(range(n)) for n in each] for each in draw(150)))
        floor = dl.commitment(run, "recall", new_cases=150).floor
        breaches += [np.divide(*np.sum(draw(150), axis=1)) < floor for _ in range(100)]
    assert 0.015 < np.mean(breaches) < 0.09


def test_only_counts_and_declared_fields_travel(tmp_path):
    label = [{"total": "PLANTED-1", "PLANTED field": "PLANTED-2"}] * 40
    before, after = run_of(label, label), run_of([{"PLANTED invention": "PLANTED-3"}] * 40, label)
    client = dl.Client.init(tmp_path / "acme", name="Acme")
    client.add(before, "s")
    path = client.suite_path("s")
    path.write_text('fields = ["total"]\n' + path.read_text("utf-8"))
    client.promote(by="Approver")
    client.add(after, "s")
    copy = dl.Client(client.handover(tmp_path / "copy").path)
    inside, outside = client.compare(), copy.compare()
    assert "PLANTED field" in set(inside.aggregates["field"])
    assert "total" in set(outside.aggregates["field"])
    assert (inside.outcome, inside.p_value) == (outside.outcome, outside.p_value)
    dl.report(inside, tmp_path / "stored.html")
    dl.report(dl.compare(before, after), tmp_path / "loose.html", locale="it")
    assert "It finds 0 of every 100 values of “total”" in (tmp_path / "stored.html").read_text(
        "utf-8"
    )
    files = [each for each in tmp_path.rglob("*") if each.is_file() and "private" not in each.parts]
    assert [each for each in files if b"planted" in each.read_bytes().lower()] == []


def test_the_explorer_shows_a_case_field_by_field():
    label = [{"kept": "same", HOSTILE: "wanted"}]
    sides = {
        "Before": [run_of(label, label)],
        "Now": [run_of([{"kept": "same", "new": HOSTILE}], label)],
    }
    table = str(case_view("0", "fields", sides)).partition("Whole texts")[0]
    assert table.index(">missed<") < table.index("kept") > table.index(">invented<")
    assert "<b>x</b>" not in table
