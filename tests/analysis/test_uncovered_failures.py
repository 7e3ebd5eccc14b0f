"""Failures that no test covers are told, and block where they could hide a large loss."""

import numpy as np
import pandas as pd
import pytest

import digline as dl
from tests.builders import codes, labelled, run_of, with_rule


@pytest.mark.parametrize(
    ("errors", "now", "settings", "outcome", "found"),
    [
        (37, 0, {}, "inconclusive", {"reference_errors"}),
        (37, 1, {}, "not_worse", set()),
        (11, 0, {}, "inconclusive", {"reference_errors"}),
        (9, 0, {}, "not_worse", {"added_fail"}),
        (9, 0, {"margin": 0.06}, "inconclusive", {"reference_errors"}),
    ],
)
def test_errors_in_the_reference_cannot_hide_a_large_fall(errors, now, settings, outcome, found):
    hit = np.arange(100) < errors
    c = dl.compare(run_of(np.where(hit, np.nan, 1)), run_of(np.where(hit, now, 1)), **settings)
    assert (c.outcome, codes(c)) == (outcome, found)


def test_added_cases_that_fail_are_told_first():
    before, after = run_of(np.ones(200)), run_of(np.arange(210) < 200)
    lines = str(dl.compare(before, after)).splitlines()
    assert lines[0].startswith("NOT WORSE")
    assert "10 cases with no earlier result fail" in lines[1]
    assert not any("Nothing needs to be done" in line for line in lines)
    assert "10 cases with no earlier result fail" in str(dl.rank(before, {"small": after}))


def test_a_margin_names_a_group_that_is_lost_whole(tmp_path):
    case = np.arange(600)
    group = np.where(case < 40, "exotic", "dog")
    before = run_of((case < 40) | (case % 5 > 0), group=group)
    after = run_of((case >= 40) & ((case % 5 > 0) | (case < 370)), group=group)
    c = dl.compare(before, after, margin=0.02)
    assert c.outcome == "not_worse"
    assert "“exotic” went from 100.0% to 0.0%" in str(c).splitlines()[1]
    dl.report(c, tmp_path / "report.html", full=True)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "only once the following is explained" in page
    assert "40 cases stopped passing" in page
    assert "not listed" not in page


def test_answers_that_never_match_their_labels_earn_no_green():
    labels = ["pass", "fail"] * 30
    misread = labelled(labels, ["up", "down"] * 30)
    c = dl.compare(misread, labelled(labels, ["down"] * 60))
    assert (c.outcome, codes(c)) == ("inconclusive", {"nothing_right"})
    assert dl.compare(misread, labelled(labels, labels)).outcome == "not_worse"
    assert dl.compare(run_of(np.zeros(60)), run_of(np.zeros(60))).outcome == "not_worse"


def test_retests_that_could_not_be_judged_are_counted():
    failed = dl.load(pd.DataFrame({"case_id": 0, "sample": range(4), "status": "error"}))
    c = dl.compare(run_of(np.ones(50)), run_of(np.arange(50) > 0), retests=failed)
    assert "4 of the repeated tests could not be judged" in str(c)


def test_a_rule_that_only_the_reference_states_has_not_changed():
    run = run_of(np.linspace(0, 1, 30))
    assert dl.compare(with_rule(run, tolerance=0.1), run).changes.empty
    assert "new_rules" in codes(dl.compare(run, with_rule(run, tolerance=0.1)))


def test_a_ranking_says_whose_cost_is_unknown():
    free, dear = run_of(np.ones(50)), run_of(np.ones(50), cost=0.09)
    title = str(dl.rank(dear, {"local": free, "dear": dear})).splitlines()[0]
    assert title.endswith("is dear. That leaves aside local, with no cost recorded.")


@pytest.mark.parametrize(("having", "outcome"), [(150, "inconclusive"), (4, "not_worse")])
def test_a_field_that_new_documents_lack_blocks_unless_it_was_rare(having, outcome):
    def documents(batch, with_code):
        labels = [{"total": at} | ({"code": "x"} if at < with_code else {}) for at in range(150)]
        ids = [f"{batch}-{at}" for at in range(150)]
        return dl.load(pd.DataFrame({"case_id": ids, "label": labels, "predicted": labels}))

    c = dl.compare(documents("a", having), documents("b", 0), new_cases=True)
    assert c.outcome == outcome
    assert ("The field “code” was measured" in c.headline()) == (outcome == "inconclusive")


def test_a_commitment_on_a_check_that_is_gone_says_so():
    table = pd.DataFrame({"case_id": range(60), "retrieved": "a;b", "relevant": ["a", "c"] * 30})
    before = dl.load(table, k=5)
    terms = {"metric": "mean", "check": "recall_at_5", "floor": 0.3, "new_cases": 60}
    agreed = before.under(dl.Rules(commitments=[terms]))
    c = dl.compare(agreed, dl.load(table, k=7))
    assert c.commitments["lacks"].tolist() == ["check"]
    assert "the new results lack that check" in str(c)


@pytest.mark.parametrize(("errors", "outcome"), [(99, "inconclusive"), (50, "not_worse")])
def test_errors_on_both_sides_are_told_and_block_when_they_are_most(errors, outcome):
    run = run_of(np.where(np.arange(100) < errors, np.nan, 1))
    c = dl.compare(run, run)
    assert c.outcome == outcome
    assert f"{errors} cases have no result, now or before" in str(c).splitlines()[1]
    assert "Nothing needs to be done" not in str(c)


def test_a_check_that_few_cases_have_does_not_block():
    table = pd.DataFrame({"case_id": range(100), "correct": 1, "polite": [1] * 5 + [None] * 95})
    c = dl.compare(dl.load(table), dl.load(table))
    assert (c.outcome, codes(c)) == ("not_worse", {"never_judged"})


@pytest.mark.parametrize(("answer", "outcome"), [("x", "inconclusive"), (None, "not_worse")])
def test_a_field_that_is_extracted_and_never_matches_earns_no_green(answer, outcome):
    labels = [{"total": at, "code": f"c{at}"} for at in range(30)]
    answers = [each | {"code": answer} for each in labels]
    table = pd.DataFrame({"case_id": range(30), "label": labels, "predicted": answers})
    assert dl.compare(dl.load(table), dl.load(table)).outcome == outcome
    ignoring = dl.load(table, fields={"code": {"type": "ignore"}})
    assert dl.compare(ignoring, ignoring).outcome == "not_worse"


@pytest.mark.parametrize("as_answer", [lambda word: word, lambda word: word and {"kind": word}])
@pytest.mark.parametrize("label", ["b", None])
def test_retests_against_another_label_are_refused(as_answer, label):
    def run(labels, answers):
        table = {"label": map(as_answer, labels), "predicted": map(as_answer, answers)}
        return dl.load(pd.DataFrame({"case_id": range(len(labels))} | table))

    sides = run("ab" * 20, "ab" * 20), run("ab" * 20, "bb" + "ab" * 19)
    assert dl.compare(*sides, retests=run("ab", "bb")).outcome == "inconclusive"
    with pytest.raises(dl.DiglineError, match="of 1 case is missing, or is not the candidate's"):
        dl.compare(*sides, retests=run([label, "b"], "bb"))
