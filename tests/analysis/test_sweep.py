import json
import math

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as sk

import digline as dl
from benchmarks import contract
from digline.display.charts.canvas import svg
from digline.runs.redaction import redact
from digline.runs.rules import CheckRule, Rules

TABLE = contract.invented_scores(np.random.default_rng(0), 300).round(1)
SWEEP = dl.sweep(dl.load(TABLE))
KINDS = ("rates", "precision_recall", "roc", "distribution", "reliability")


def sampled():
    rng = np.random.default_rng(1)
    table = pd.concat([TABLE.assign(sample=at) for at in range(3)]).sample(frac=0.8, random_state=1)
    return table.assign(score=(table["score"] + rng.normal(0, 0.3, len(table))).round(1))


@pytest.mark.parametrize("table", [TABLE, sampled()])
def test_it_agrees_with_scikit_learn(table):
    found = dl.sweep(dl.load(table))
    given = table["label"], table["score"]
    weight = {"sample_weight": 1 / table.groupby("case_id")["score"].transform("size")}
    precision, recall, thresholds = sk.precision_recall_curve(*given, **weight)
    assert found.table["threshold"].tolist() == thresholds.tolist()
    assert found.table["precision"].tolist() == pytest.approx(precision[:-1])
    assert found.table["recall"].tolist() == pytest.approx(recall[:-1])
    assert found.at(0.55)["f1"] == pytest.approx(sk.f1_score(given[0], given[1] >= 0.55, **weight))
    assert found.roc_area == pytest.approx(sk.roc_auc_score(*given, **weight))
    assert found.average_precision == pytest.approx(sk.average_precision_score(*given, **weight))


def test_published_roc_areas_reproduce(shared):
    folder = shared / "data" / "llmbar"
    expected = json.loads((folder / "expected.json").read_text("utf-8"))["derived_not_published"]
    runs = dl.load_all(folder / "ratings.csv")
    for name, area in expected["ratings_roc_auc"].items():
        assert dl.sweep(runs[name], "score").roc_area == pytest.approx(area, abs=5e-5)


@pytest.mark.parametrize("clustered", [False, True])
def test_a_row_is_what_the_run_gives_under_that_threshold(clustered):
    table = sampled()
    run = dl.load(
        table.assign(cluster=table["score"].groupby(table["case_id"]).transform("first") // 0.3)
        if clustered
        else table
    )
    row = dl.sweep(run).at(0.7)
    under = run.under(Rules(checks={"score": CheckRule(threshold=0.7)}))
    for name in ("precision", "recall", "f1", "accuracy"):
        rate = getattr(dl.metrics(under, positive=1), name)
        assert row[[name, f"{name}_low", f"{name}_high"]].tolist() == pytest.approx(
            [rate.value, rate.low, rate.high]
        )
    assert row["pass_rate_low"] == pytest.approx(under.summary()["low"].iloc[0])


def test_lower_is_better_mirrors_higher():
    mirrored = dl.sweep(dl.load(TABLE.assign(score=-TABLE["score"], direction="lower")))
    assert mirrored.roc_area == SWEEP.roc_area
    assert mirrored.at(-0.55)["tp"] == SWEEP.at(0.55)["tp"]
    assert mirrored.recommend().threshold == -SWEEP.recommend().threshold
    assert "or lower passes" in repr(mirrored)


def test_straddling_and_changing_cases():
    scores = [0.1, 0.2, 0.4, 0.6, 0.8, 0.9]
    table = pd.DataFrame({"case_id": list("aabbcc"), "sample": [0, 1] * 3, "score": scores})
    found = dl.sweep(dl.load(table))
    assert found.table["straddling"].tolist() == pytest.approx([0, 1 / 3] * 3)
    assert found.at(0.5)["pass_rate"] == 0.5
    assert found.at(7)["pass_rate"] == 0
    moved = found.changing(0.5, 0.95)[["case_id", "before", "after"]]
    assert moved.to_numpy().tolist() == [["c", 1, 0], ["b", 0.5, 0]]
    assert SWEEP.table["straddling"].isna().all()
    with pytest.raises(dl.DiglineError, match="labelled cases"):
        found.recommend()


def test_each_goal_gets_its_best_threshold():
    table = SWEEP.table

    def row(**goal):
        return SWEEP.at(SWEEP.recommend(**goal).threshold)

    assert row()["f1"] == table["f1"].max()
    assert row(precision=0.9)["recall"] == table.query("precision >= 0.9")["recall"].max()
    assert row(recall=0.9)["precision"] == table.query("recall >= 0.9")["precision"].max()
    assert row(costs=(1, 4))[["fp", "fn"]] @ [1, 4] == (table["fp"] + 4 * table["fn"]).min()


def test_a_choice_is_a_short_number_that_rereads_the_run():
    run = dl.load(contract.invented_scores(np.random.default_rng(2), 2000))
    found = dl.sweep(run)
    choice = found.recommend()
    assert len(repr(choice.threshold)) <= 7
    assert dl.metrics(choice.apply(run), positive=1).f1.value == pytest.approx(
        found.table["f1"].max()
    )
    assert choice.f1.value < found.table["f1"].max()


def test_an_unreachable_goal_is_said_to_be_so():
    run = dl.load(pd.DataFrame({"case_id": range(4), "score": [2, 2, 3, 3], "label": [0, 1, 0, 1]}))
    choice = dl.sweep(run).recommend(precision=0.9)
    assert not choice.reachable
    assert math.isnan(choice.threshold)
    assert "The highest is 50.0%" in repr(choice)
    with pytest.raises(dl.DiglineError, match="another goal"):
        choice.apply(run)


def test_quoted_figures_lose_most_of_their_optimism():
    errors = contract.quoting_errors(contract.invented_splits(100, 40)).loc["recall 0.8", "recall"]
    assert abs(errors["quoted"]) < errors["uncorrected"] / 2


def test_the_scores_never_choose_the_positive_class():
    run = redact([dl.load(TABLE)])[0]
    assert dl.sweep(run).positive is None
    assert "name the one that should pass" in repr(dl.sweep(run))
    pseudonym = run.cases["label"][TABLE["label"] == 1].iloc[0]
    assert dl.sweep(run, positive=pseudonym).roc_area == SWEEP.roc_area


@pytest.mark.parametrize("label", ["yes", "no"])
def test_one_class_has_no_areas_and_no_best_threshold(label):
    found = dl.sweep(dl.load(TABLE.assign(label=label)), positive="yes")
    assert np.isnan([found.average_precision, found.roc_area]).all()
    with pytest.raises(dl.DiglineError, match="No judged case has"):
        found.recommend()


def test_errors_and_unlabelled_cases_are_counted_out():
    table = TABLE.assign(score=TABLE["score"].mask(TABLE.index < 3))
    found = dl.sweep(dl.load(table.drop(columns="label")), labels=TABLE[["case_id", "label"]][:100])
    assert found.left_out == {"unlabelled": 200, "unjudged": 3, "suspended": 0, "error_samples": 3}
    assert found.table.iloc[0][["tp", "fp"]].sum() == 97


@pytest.mark.parametrize(
    "goal", [{"precision": 90}, {"costs": 3}, {"precision": 0.5, "recall": 0.5}]
)
def test_bad_goals_are_refused(goal):
    with pytest.raises(dl.DiglineError, match=next(iter(goal))):
        SWEEP.recommend(**goal)


@pytest.mark.parametrize("kind", KINDS)
def test_charts_keep_names_as_text(kind):
    table = TABLE.assign(check=r"$\odd{$", label=TABLE["label"].map({1: r"_$\b{$", 0: "b"}))
    for rows in (table, table.head(1), table.head(2).assign(score=[0.3, 0.1 + 0.2])):
        ax = dl.sweep(dl.load(rows), positive=r"_$\b{$").plot(kind=kind, threshold=0.5)
        assert ax.has_data()
        assert "<svg" in svg(ax.figure)


@pytest.mark.parametrize(
    "scores", [[0.5, 0.571, 0.6, 0.889, 1.0], [1, 2, 4, 5], [0.3], [0.3, 0.1 + 0.2], [0, 1e-300, 9]]
)
def test_the_histogram_holds_every_case(scores):
    run = dl.load(pd.DataFrame({"case_id": range(len(scores)), "score": scores}))
    (bars,) = dl.sweep(run).plot(kind="distribution").patches
    assert bars.get_data().values.sum() == len(scores)


def test_a_judge_of_pure_noise_is_not_recommended():
    rng = np.random.default_rng(0)
    table = {"case_id": range(120), "score": rng.random(120), "label": rng.random(120) < 0.85}
    sweep = dl.sweep(dl.load(pd.DataFrame(table)))
    assert not sweep.recommend().useful
    assert "Do not use" in repr(sweep.recommend())
    assert "no better than chance" in repr(sweep)
