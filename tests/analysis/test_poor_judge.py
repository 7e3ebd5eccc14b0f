"""A judge that agrees poorly with people is flagged wherever its numbers are promised."""

from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import digline as dl
from digline.runs.rules import CheckRule, Rules

FLAG = "agrees poorly with people"


def verdicts(wrong, names=("pass", "fail")):
    """200 cases, half of each label; the judge is wrong on `wrong` of each half."""
    score = [0] * wrong + [1] * (100 - wrong) + [1] * wrong + [0] * (100 - wrong)
    labels = [names[0]] * 100 + [names[1]] * 100
    return pd.DataFrame({"case_id": range(200), "score": score, "label": labels})


def floor(run):
    return dl.commitment(run, "pass_rate", new_cases=200)


def page(subject, tmp_path, **options):
    return dl.report(subject, tmp_path / "report.html", **options).read_text("utf-8")


@pytest.mark.parametrize(("wrong", "poor"), [(36, True), (31, True), (30, False), (5, False)])
@pytest.mark.parametrize("names", [("pass", "fail"), ("yes", "no"), (1, 0)])
def test_the_runs_own_labels_are_enough(wrong, poor, names):
    table = verdicts(wrong, names)
    run, kappa = dl.load(table), cohen_kappa_score(table["score"], table["label"] == names[0])
    assert dl.agreement(run).poor is poor
    for text in (repr(dl.agreement(run)), repr(floor(run)), floor(run).clause()):
        assert (FLAG in text and f"was {kappa:.2g}," in text) is poor
    assert ("concorda poco" in floor(run).clause("it")) is poor


def test_labels_about_something_else_flag_nothing():
    assert FLAG not in floor(dl.load(verdicts(50, ("yes", "no")))).clause()


def test_a_saved_floor_takes_the_flag_to_the_consultants_report(tmp_path):
    client = dl.Client.init(tmp_path / "client", "Newcomer")
    client.save_commitments("s", [floor(client.add(dl.load(verdicts(50)), "s"))])
    client.promote(by="Demo approver")
    copy = dl.Client(client.handover(tmp_path / "copy").path)
    assert FLAG in floor(copy.reference()).clause()
    assert FLAG in page(copy.reference(), tmp_path)
    month = f"{client.add(dl.load(verdicts(50)), 's').header.time:%Y-%m}"
    assert FLAG in dl.statement(client, month, tmp_path / "statement.html").read_text("utf-8")


def test_separate_labels_are_recorded_as_numbers_and_decide_nothing(tmp_path):
    table = verdicts(36)
    loose = dl.load(table.drop(columns="label"))
    labels = table[["case_id", "label"]]
    assert FLAG not in floor(loose).clause()
    assert FLAG in floor(dl.agreement(loose, labels=labels).apply(loose)).clause()

    client = dl.Client.init(tmp_path / "client", "Newcomer")
    run = client.add(loose, "s")
    client.promote(by="Demo approver")
    client.save_agreement("s", dl.agreement(run, labels=labels))
    assert "agreement = {kappa = 0.28, cases = 200}" in client.suite_path("s").read_text("utf-8")
    client.add(loose, "s")
    assert client.compare().outcome == "not_worse"
    assert client.compare().changes.empty
    assert FLAG in page(client.compare(), tmp_path)
    assert "è stata 0,28" in page(client.compare(), tmp_path, locale="it")
    client.promote(by="Demo approver")
    assert client.verify()

    client.save_agreement("s", dl.agreement(run, labels=labels.assign(label=table["score"])))
    assert FLAG not in page(client.reference(), tmp_path)


@pytest.mark.parametrize(("check", "poor"), [("score", True), ("faithfulness", False)])
def test_a_bare_graded_score_is_held_to_its_labels_even_at_chance(check, poor):
    table = verdicts(50, (1, 0)).assign(check=check, threshold=5, latency_s=range(1, 201))
    run = dl.load(table.assign(score=3 + 5 * table["score"]))
    assert (FLAG in floor(run).clause()) is poor
    assert FLAG not in dl.commitment(run, "latency", new_cases=200).clause()


@pytest.mark.parametrize("wrong", [0, 36])
def test_a_kappa_holds_only_at_its_own_threshold(tmp_path, wrong):
    outdated, table = "only at another pass mark", verdicts(wrong)
    labels = table[["case_id", "label"]]
    client = dl.Client.init(tmp_path / "client", "Newcomer")
    client.add(dl.load(table.drop(columns="label").assign(score=0.2 + 0.6 * table["score"])), "s")
    client.save_threshold("s", "score", 0.5)
    client.save_agreement("s", dl.agreement(client.run(), labels=labels))
    client.promote(by="Demo approver")
    assert outdated not in floor(client.run()).clause()

    client.save_threshold("s", "score", 0.1)
    assert outdated in floor(client.run()).clause()
    assert outdated not in page(client.reference(), tmp_path)

    client.save_agreement("s", dl.agreement(client.run(), labels=labels))
    assert "(Cohen's kappa) was 0," in floor(client.run()).clause()
    accepted = page(client.reference(), tmp_path)
    assert outdated not in accepted
    assert (FLAG in accepted) is bool(wrong)


def judged_by(judge, table):
    rules = Rules(checks={"score": CheckRule(judge=judge)})
    return dl.load(table.drop(columns="label")).under(rules)


@pytest.mark.parametrize("wrong", [0, 36])
@pytest.mark.parametrize("stored", [True, False])
def test_a_kappa_holds_only_for_its_own_judge(tmp_path, wrong, stored):
    outdated, table = "or with another judge", verdicts(wrong)
    labels = table[["case_id", "label"]]
    client, loose = dl.Client.init(tmp_path / "client", "Newcomer"), judged_by("0ddba11", table)
    run = client.add(loose, "s")
    client.save_agreement("s", dl.agreement(run if stored else loose, labels=labels))
    assert "0ddba11" not in client.suite_path("s").read_text("utf-8")
    client.promote(by="Demo approver")
    first = page(client.reference(), tmp_path)
    assert outdated not in first
    assert (FLAG in first) is bool(wrong)

    client.add(judged_by("ca11ab1e", table), "s")
    assert outdated in floor(client.run()).clause()
    client.promote(by="Demo approver", accept="The judge was replaced.")
    copy = dl.Client(client.handover(tmp_path / "copy").path)
    for folder in (client, copy):
        second = page(folder.reference(), tmp_path)
        assert outdated in second
        assert FLAG not in second

    client.save_agreement("s", dl.agreement(client.run(), labels=labels))
    assert outdated not in page(client.reference(), tmp_path)
    assert client.verify()


def test_an_applied_kappa_stays_with_its_judge_through_redaction_and_storage(tmp_path):
    table = verdicts(36)
    loose = judged_by("0ddba11", table)
    loose = dl.agreement(loose, labels=table[["case_id", "label"]]).apply(loose)
    stored = dl.Client.init(tmp_path / "client", "Newcomer").add(loose, "s")
    assert FLAG in page(loose, tmp_path)
    assert FLAG in floor(stored).clause()
    assert "0ddba11" not in Path(stored.header.source).read_text("utf-8")


def test_a_kappa_holds_only_in_its_own_direction():
    table = verdicts(0)
    run = dl.load(table.drop(columns="label").assign(score=0.2 + 0.6 * table["score"]))
    run = run.under(Rules(checks={"score": CheckRule(threshold=0.5)}))
    run = dl.agreement(run, labels=table[["case_id", "label"]]).apply(run)
    for direction, outdated in (("higher", False), ("lower", True)):
        turned = run.under(Rules(checks={"score": CheckRule(direction=direction)}))
        assert ("another pass mark" in floor(turned).clause()) is outdated
