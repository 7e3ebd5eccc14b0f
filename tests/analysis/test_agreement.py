import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import digline as dl
from benchmarks import contract

# 6 TP, 2 FP, 3 FN, 9 TN
LABELS = pd.DataFrame(
    {
        "case_id": [f"c{at}" for at in range(20)],
        "label": ["pass"] * 6 + ["fail"] * 2 + ["pass"] * 3 + ["fail"] * 9,
    }
)
JUDGED = LABELS[["case_id"]].assign(
    score=[0.9] * 7 + [0.6, 0.4, 0.0] + [0.3] * 10, threshold=0.5, reason="why " + LABELS["case_id"]
)
RUN = dl.load(JUDGED)


def test_rates_and_kappa():
    judge = dl.agreement(RUN, "score", labels=LABELS)
    assert (judge.sensitivity.count, judge.sensitivity.total) == (6, 9)
    assert (judge.specificity.count, judge.specificity.total) == (9, 11)
    said = np.where(JUDGED["score"] > 0.5, "pass", "fail")
    assert judge.kappa.value == pytest.approx(cohen_kappa_score(LABELS["label"], said))
    assert judge.corrected_pass_rate.value == pytest.approx(9 / 20)
    assert "sensitivity" in [each.get_text() for each in judge.plot().get_yticklabels()]


@pytest.mark.parametrize("labels_in_the_run", [True, False])
def test_a_judge_s_classes_count_on_the_cases_that_nobody_labelled(labels_in_the_run):
    some = LABELS[::2]
    table = LABELS[["case_id"]].assign(predicted=np.where(JUDGED["score"] > 0.5, "pass", "fail"))
    if labels_in_the_run:
        judge = dl.agreement(dl.load(table.assign(label=some["label"])))
    else:
        judge = dl.agreement(dl.load(table), labels=some)
    by_scores = dl.agreement(RUN, labels=some)
    assert (judge.pass_rate.count, judge.pass_rate.total) == (8, 20)
    assert judge.corrected_pass_rate == by_scores.corrected_pass_rate
    assert (judge.kappa, judge.left_out) == (by_scores.kappa, by_scores.left_out)
    assert set(judge.disagreements["case_id"]) == {"c6", "c8", "c10"}
    assert "8 of 20" in repr(judge)


def test_lower_is_better_judges_pass_low_scores():
    run = dl.load(JUDGED.assign(score=1 - JUDGED["score"], direction="lower"))
    assert dl.agreement(run, labels=LABELS).sensitivity.count == 6


def test_the_surest_disagreements_come_first_with_their_reasons():
    table = dl.agreement(RUN, labels=LABELS).disagreements
    assert table["case_id"].tolist()[:3] == ["c9", "c6", "c10"]
    assert table["reason"].tolist() == ["why " + each for each in table["case_id"]]
    assert dl.agreement(RUN, labels=LABELS.head(6)).disagreements.empty


def test_published_kappas_reproduce(shared):
    folder = shared / "data" / "pandalm"
    run = dl.load(f"{folder / 'runs.csv'}::gpt-3.5-turbo")
    judge = dl.agreement(run, labels=folder / "annotators.csv")
    figures = json.loads((folder / "expected.json").read_text("utf-8"))["published"]
    published = [each["computed"] for each in figures if each["figure"] == "cohen_kappa"]
    assert judge.labellers["kappa"].tolist() == pytest.approx(published, abs=1e-6)
    truth = cohen_kappa_score(run.cases["label"], run.verdicts["predicted"])
    assert judge.kappa.value == pytest.approx(truth)


def test_labellers_vote():
    other = LABELS["label"].mask(LABELS.index < 4, "fail")
    wide = LABELS[["case_id"]].assign(
        **{"Rater 1": LABELS["label"], "Rater 2": other, "notes": "x"}
    )
    long = wide.drop(columns="notes").melt("case_id", var_name="annotator", value_name="label")
    for votes in (wide, long):
        judge = dl.agreement(RUN, labels=votes)
        assert judge.labellers["kappa"][0] == pytest.approx(
            cohen_kappa_score(LABELS["label"], other)
        )
        assert judge.left_out["unlabelled"] == 4
        assert "tied on 4" in repr(judge)


@pytest.mark.parametrize(
    ("shares", "accuracies"),
    [
        ([0.5, 0.5], [0.85] * 3),
        ([0.5, 0.5], [0.85] * 2),
        ([0.1, 0.9], [0.85] * 3),
        ([0.3, 0.7], [0.98, 0.7, 0.7]),
        ([0.5, 0.3, 0.2], [0.7] * 4),
    ],
)
def test_the_ceiling_is_what_a_perfect_judge_scores(shares, accuracies):
    rng, cases, classes = np.random.default_rng(0), 20_000, len(shares)
    truth = rng.choice(classes, cases, p=shares)
    slips = [(rng.random(cases) > each) * rng.integers(1, classes, cases) for each in accuracies]
    votes = pd.DataFrame({f"label_{at}": (truth + by) % classes for at, by in enumerate(slips)})
    run = dl.load(pd.DataFrame({"case_id": range(cases), "predicted": truth, "score": 1}))
    judge = dl.agreement(run, labels=votes.assign(case_id=range(cases)))
    assert judge.ceiling == pytest.approx(judge.kappa.value, abs=0.03)


def test_one_labeller_sets_no_ceiling():
    assert np.isnan([dl.agreement(RUN, labels=LABELS).ceiling]).all()
    assert np.isnan(dl.agreement(dl.load(JUDGED.merge(LABELS))).ceiling)


def test_a_judge_that_is_always_wrong_is_not_turned_round():
    labels = LABELS.assign(label=["grounded", "invented"] * 10)
    run = dl.load(labels.assign(score=[0, 1] * 10))
    assert dl.agreement(run, positive="grounded").kappa.value == -1
    with pytest.raises(dl.DiglineError, match="`positive`"):
        dl.agreement(run)


def test_labels_join_from_a_file_as_people_save_it(tmp_path):
    rows = [f"{case.upper()} ;{label.title()}" for case, label in LABELS.to_numpy()]
    path = tmp_path / "labels.csv"
    path.write_bytes(
        "\r\n".join(["Review", "", "ID;Etichetta", *rows, "secret;Pass"]).encode("utf-8-sig")
    )
    judge = dl.agreement(RUN, labels=path)
    assert judge.kappa == dl.agreement(RUN, labels=LABELS).kappa
    assert judge.unmatched.to_numpy().tolist() == [[24, "secret"]]
    assert "(24)" in repr(judge)
    assert "secret" not in repr(judge)
    LABELS.to_excel(tmp_path / "labels.xlsx", index=False)
    assert dl.agreement(RUN, labels=tmp_path / "labels.xlsx").kappa == judge.kappa


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        (None, "needs people's labels"),
        (LABELS.assign(case_id="x" + LABELS["case_id"]), "none of its case ids"),
        (LABELS.rename(columns={"label": "opinion"}), "needs the columns"),
        (pd.concat([LABELS, LABELS.head(1).assign(label="fail")]), "row 21.*row 1 "),
        (LABELS.assign(label=None), "no row has a label"),
    ],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(dl.DiglineError, match=message):
        dl.agreement(RUN, labels=labels)


def test_the_column_with_the_runs_ids_may_have_any_name():
    sheet = LABELS.rename(columns={"case_id": "Ref"}).assign(Notes="none")
    assert dl.agreement(RUN, labels=sheet).kappa == dl.agreement(RUN, labels=LABELS).kappa
    numbered = dl.load(JUDGED.assign(case_id=range(20)))
    for run, doubtful in ((RUN, sheet), (numbered, sheet.assign(Ref=range(20)))):
        with pytest.raises(dl.DiglineError, match="ids to `case_id`"):
            dl.agreement(run, labels=doubtful.assign(Next=LABELS["case_id"]))


def test_labels_are_read_in_the_judges_classes():
    run = dl.load(JUDGED.assign(predicted=np.where(JUDGED["score"] > 0.5, "yes", "no")))
    italian = LABELS.replace({"pass": "Sì", "fail": "no"})
    assert dl.agreement(run, labels=italian).kappa == dl.agreement(RUN, labels=LABELS).kappa
    with pytest.raises(dl.DiglineError, match="no class in common"):
        dl.agreement(run, labels=LABELS)
    run = dl.load(JUDGED.assign(predicted=np.where(JUDGED["score"] > 0.5, "good", "bad")))
    for positive in (None, "pass", "good"):
        judge = dl.agreement(run, labels=LABELS, positive=positive)
        assert judge.estimates == dl.agreement(RUN, labels=LABELS).estimates


@pytest.mark.parametrize("positive", [None, "pass"])
def test_a_label_that_is_no_verdict_is_left_out_and_a_synonym_counts(positive):
    typed = LABELS.assign(label=["unsure", "?", "passs", "OK", *LABELS["label"][4:]])
    judge = dl.agreement(RUN, labels=typed, positive=positive)
    assert judge.kappa == dl.agreement(RUN, labels=LABELS[3:]).kappa
    assert "3 of its rows (1, 2, 3)" in repr(judge)
    assert "passs" not in repr(judge)
    assert dl.sweep(RUN, labels=typed, positive=positive).recommend().recall.total == 6


@pytest.mark.parametrize(
    "labels",
    [
        ["pass"] * 9 + ["partial"] + ["fail"] * 10,
        ["pass"] * 9 + ["borderline"] * 5 + ["fail"] * 6,
        ["1"] * 9 + ["2"] + ["0"] * 10,
    ],
)
def test_a_real_third_class_is_kept(labels):
    table = LABELS.assign(label=labels)
    judge = dl.agreement(RUN, labels=table, positive=labels[0])
    assert judge.kappa.total == 20
    assert "There are 3 labels" in repr(judge)
    with pytest.raises(dl.DiglineError, match="3 different labels"):
        dl.sweep(RUN, labels=table).recommend()


def test_ids_that_lost_their_leading_zeros_are_matched():
    run = dl.load(JUDGED.assign(case_id=[f"{at:04}" for at in range(20)]))
    judge = dl.agreement(run, labels=LABELS.assign(case_id=range(20)))
    assert judge.kappa == dl.agreement(RUN, labels=LABELS).kappa


def lenient(known):
    rng = np.random.default_rng(0)
    actual = rng.random(5000) < 0.7
    said = actual | (rng.random(5000) < 0.3)
    label = pd.Series(actual * 1).where(known(said))
    return dl.agreement(
        dl.load(pd.DataFrame({"case_id": range(5000), "score": said * 1, "label": label}))
    )


def test_a_few_labels_correct_a_lenient_judge():
    judge = lenient(lambda said: np.arange(5000) < 300)
    corrected = judge.corrected_pass_rate
    assert corrected.low < 0.7 < corrected.high < judge.pass_rate.low
    labels_alone = 2 * 1.96 * (0.7 * 0.3 / 300) ** 0.5
    assert corrected.high - corrected.low < 0.75 * labels_alone
    assert not judge.notes


def test_labels_that_are_not_random_are_flagged():
    assert "random part" in lenient(lambda said: ~said | (np.arange(5000) < 50)).notes[0]


def test_intervals_cover():
    # 60 trials have a standard error of 3 points each; the benchmark holds each to 93.
    assert contract.covering(30, 60).mean() >= 93


def test_a_verdict_in_doubt_is_left_out_and_so_is_an_error_but_only_once():
    run = dl.load(pd.DataFrame({"case_id": range(12), "score": [None, 1, *[0, 1] * 5]}))
    labels = pd.DataFrame({"case_id": range(12), "label": ["pass", "pass?", *["fail", "pass"] * 5]})
    assert (
        "This rests on 10 labelled cases. It leaves out 1 case with no label and 1 case that could "
        "not be judged. In all, 1 answer ended in an error."
    ) in str(dl.agreement(run, labels=labels))
