import re
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from sklearn.metrics import cohen_kappa_score

import digline as dl
from digline.runs.rules import CheckRule, Rules
from digline.stats.intervals import rate
from digline.widgets import AgreementPanel, Labeller, ThresholdSlider
from digline.widgets.labelling.plan import count_labels_needed
from tests.widgets.reading import HOSTILE, markup_of, text_of


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ids = [f"{at:03}" for at in range(60)]
    texts = {"input": [f"Question {at}" for at in ids], "output": HOSTILE}
    secrets = {"reason": "Telltale", "judge_note": "Telltale", "threshold": 0.5}
    return pd.DataFrame({"case_id": ids, "score": [0.123, 0.877] * 30} | texts | secrets)


def press(labeller, key):
    return int(re.search(rf'data-pick="(\d+)" data-key="{key}"', markup_of(labeller))[1])


def test_it_is_blind_and_keeps_text_as_text(table):
    labeller = Labeller(dl.load(table), by="Demo labeller")
    assert f"Question {labeller.value}" in text_of(labeller)
    assert HOSTILE in text_of(labeller)
    assert not re.search("Telltale|0.123|0.877|<b>x", markup_of(labeller))


def test_it_resumes_and_a_key_counts_for_the_case_on_screen(table):
    labeller = Labeller(dl.load(table), by="Demo labeller")
    first, twice = labeller.value, press(labeller, "1")
    for pick in (twice, twice):
        labeller._press(pick)
    for key in "sbb2":  # skip one, go back to the first, and change it
        labeller._press(press(labeller, key))
    assert labeller.labels[["case_id", "label"]].to_numpy().tolist() == [[first, "fail"]]
    again = Labeller(dl.load(table.sample(frac=1, random_state=0)))
    assert (again.by.value, again.value) == ("Demo labeller", labeller.value)
    again.by.value = "Second labeller"
    assert again.value == first
    assert Labeller(dl.load(table.assign(output="New")), by="Demo labeller").labels.empty


def test_the_labels_feed_agreement_the_slider_and_the_clause(table, tmp_path):
    client = dl.Client.init(tmp_path / "client", "Newcomer")
    run = client.add(dl.load(table), "s")
    labeller = Labeller(run, by="Demo labeller", client=client)
    assert "the run has fewer" in text_of(labeller)
    labeller.margin.text.value = "15%"
    assert "About 39 more" in text_of(labeller)
    for _ in range(40):
        labeller.give("pass" if int(labeller.value) % 2 or int(labeller.value) < 44 else "fail")
    given = labeller.labels
    kappa = cohen_kappa_score(given["label"] == "pass", given["case_id"].astype(int) % 2)
    assert dl.agreement(run, labels=labeller.path).kappa.value == pytest.approx(kappa)
    assert client.private in labeller.path.parents

    tuning = ThresholdSlider(run, client=client)
    assert tuning.sweep.at(0.5)[["tp", "fp", "fn", "tn"]].sum() == 40
    judge = AgreementPanel(tuning)
    assert judge.value.kappa.value == pytest.approx(kappa)
    tuning.slider.value = 0.1
    judge.save.click()
    assert "Save the threshold first" in text_of(judge)
    labeller.save.click()
    assert "agrees poorly" in dl.commitment(client.run(), "pass_rate", new_cases=60).clause()


def test_classes_go_to_the_stored_run(table, tmp_path):
    client = dl.Client.init(tmp_path / "client", "Newcomer")
    said = table[["case_id", "input", "output"]].assign(predicted=["ham", "spam"] * 30)
    run = client.add(dl.load(said.assign(label=["ham", "spam"] + [None] * 58)), "s")
    labeller = Labeller(run, by="Demo labeller", client=client)
    assert labeller.classes == ["ham", "spam"]
    assert HOSTILE not in text_of(labeller), "a classifier's output gives its answer away"
    for label in ("ham", None, "spam"):
        labeller.give(label)
    labeller.save.click()
    assert "2 labels were added" in text_of(labeller)
    assert client.run().cases["label"].count() == 4
    assert client.label(labeller.path, by="Demo labeller").unchanged == 2


def test_a_damaged_file_is_named_and_left_alone(table):
    labeller = Labeller(dl.load(table), by="Demo labeller")
    labeller.give("pass")
    labeller.path.write_text("{", "utf-8")
    labeller.give("pass")
    for widget in (labeller, Labeller(dl.load(table), by="Demo labeller")):
        assert "Restore it" in text_of(widget)
    assert labeller.path.read_text("utf-8") == "{"


@pytest.mark.parametrize(("share", "margin"), [(0.5, 0.05), (0.8, 0.05), (0.9, 0.03)])
def test_the_number_of_labels_gives_the_wanted_interval(share, margin):
    seen = rate(np.arange(100) < 100 * share, np.ones(100), None)
    needed = count_labels_needed(seen, margin)
    low, high = binomtest(round(share * needed), needed).proportion_ci(method="wilson")
    assert 0.9 * margin < (high - low) / 2 < 1.01 * margin


def test_the_slider_and_the_judge_count_the_same_labels(table, tmp_path):
    client = dl.Client.init(tmp_path / "client", "Newcomer")
    said = table.drop(columns="threshold").assign(label=["no", "yes"] * 30)
    run = client.add(dl.load(said.assign(predicted=said["label"])), "s")
    labeller = Labeller(run, by="Demo labeller", client=client)
    assert "0 of 60 cases, and 60 have a label in all. That gives" in text_of(labeller)
    tuning = ThresholdSlider(run, client=client)
    judge = AgreementPanel(tuning)
    labeller.give("no" if int(labeller.value) % 2 else "yes")
    tuning.slider.value = 0.4
    assert tuning.value == 0.4
    assert tuning.sweep.at(0.4)["accuracy"] == judge.value.accuracy.value == pytest.approx(59 / 60)
    assert "on 1 of the cases, and the run's own on 59" in text_of(tuning)
    judge.save.click()
    assert "Save the threshold first" in text_of(judge)
    tuning.recommend.click()
    tuning.save.click()
    assert "to expect" in text_of(tuning), "the figures to quote outlast the save"


def test_each_page_of_disagreements_has_its_own_text_from_one_reading(table):
    run = dl.load(table.assign(label=["yes", "no"] * 5 + ["no", "yes"] * 25))
    read = Mock(return_value=run.payload)
    tuning = ThresholdSlider(replace(run, read_payload=read))
    judge = AgreementPanel(tuning)
    for threshold in (0.4, 0.6):
        tuning.slider.value = threshold
    judge.disagreements.turn_to(1)
    shown = re.findall(r"Question \d+", text_of(judge.disagreements))
    assert read.call_count == 1
    assert shown == judge.value.disagreements["input"].tolist()[4:8]
    assert len(shown) == 4


@pytest.mark.parametrize(("digest", "pasted"), [(None, True), ("0ddba11", False)])
def test_a_judges_unkeyed_digest_is_not_offered_for_pasting(table, digest, pasted):
    run = dl.load(table.assign(label=["no", "yes"] * 30))
    judged = run.under(Rules(checks={"score": CheckRule(judge=digest)}))
    judge = AgreementPanel(ThresholdSlider(judged))
    judge.save.click()
    assert "Nothing was saved" in text_of(judge)
    assert ("kappa = 1.0" in text_of(judge)) is pasted
