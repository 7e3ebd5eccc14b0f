"""The first page says what to do, and no sentence contradicts the data."""

import re

import pandas as pd
import pytest

import digline as dl
from digline.analysis.metrics import METRICS, Metric
from digline.cli.ci_formats import junit
from digline.display import numbers
from digline.reporting.document import Report
from digline.runs.rules import Commitment
from tests.builders import run_of
from tests.reporting.pages import results, run, text_of


def read(subject, section, **options):
    return text_of(Report.of(subject, **options).section(section).markup, section)


def committed(made, **terms):
    return made.under(dl.Rules(commitments=[terms]))


@pytest.mark.parametrize(
    ("after", "advice"),
    [
        ([0] * 20 + [1] * 20, "Do not accept this version. Ask the supplier to find and fix"),
        ([1] * 39 + [None], "Do not accept this version yet. Ask the supplier to do the following"),
        ([1] * 40, "You can accept this version. There is nothing to ask"),
        ([1] * 40 + [0] * 100, "only once the following is explained. 100 cases fail a check"),
    ],
)
def test_every_outcome_has_its_recommendation(after, advice):
    assert advice in read(dl.compare(run([1] * 40), run(after)), "cover")


def test_a_breach_is_not_said_to_be_settled_by_fixing_errors():
    scores = [1] * 900 + [0] * 300
    before = committed(run(scores), metric="pass_rate", floor=0.8)
    comparison = dl.compare(before, run([None] * 2 + scores[2:]))
    cover = read(comparison, "cover")
    assert "Do not accept this version. Ask the supplier to meet the commitment that" in cover
    assert "74.8% (898 of 1,200)" in cover
    assert "The 75.0% given elsewhere counts only" in cover
    assert "would not change the answer" in read(comparison, "findings")
    assert not re.search(r"\bp [=<]", read(comparison, "method"))


def test_an_acceptance_with_errors_is_not_ready():
    partial = run([1] * 40 + [None] * 60)
    cover = read(partial, "cover")
    assert "The test is incomplete." in cover
    assert "Do not accept this version yet. 60 of 100 cases could not be judged" in cover
    assert "40 of 40 passed. Another 60 have no result." in read(partial, "checks")


def test_a_new_check_that_fails_is_not_green():
    old = pd.DataFrame({"case_id": range(100), "check": "Tone", "score": 1})
    new = pd.concat([old, old[:10].assign(check="Safety", score=0)])
    comparison = dl.compare(dl.load(old), dl.load(new))
    assert "no earlier result, 10 of 10 fail. New Tone" in read(comparison, "cover")
    assert re.search("Safety +not measured", repr(comparison))
    assert re.search(r'check Safety">\s*<skipped', junit(comparison))
    assert "The two tests differ" in read(comparison, "method")
    assert "“Safety” covers 10 of 100 cases" in read(dl.load(new), "unjudged")


def test_versions_that_share_nothing_are_not_said_to_share_their_cases():
    comparison = dl.compare(run([1, 1], check="a"), run([1, 1], check="b"))
    assert "No case has a result on the same check" in read(comparison, "method")


def test_figures_that_differ_are_spelt_apart():
    comparison = dl.compare(run([100.4] * 9), run([100.1] * 9))
    assert "The average score is 100.1, against 100.4 before." in read(comparison, "checks")
    assert numbers.digits_to_tell(0.90001, 0.90002, "rate") == 2
    assert numbers.digits_to_tell(0.1 + 0.2, 0.3) == 0


def test_a_rise_is_never_a_red_bar():
    before = committed(run_of([[1] * 5] * 40 + [[0] * 5] * 60), metric="pass_rate", floor=0.1)
    report = Report.of(dl.compare(before, run_of([[0] * 5] * 20 + [[1] * 5] * 80)))
    assert report.comparison.outcome == "worse"
    assert "Partly worse" in report.cover().markup
    assert "now bad" not in report.cover().markup + report.checks().markup


def test_what_is_cut_says_so_and_keeps_what_differs():
    def side(score, end):
        checks = [f"{'a' * 100}{n}{'z' * 100}" for n in range(7)]
        table = {"case_id": "a", "check": checks, "score": score, "output": "x" * 3000 + end}
        return dl.load(pd.DataFrame(table))

    said = read(dl.compare(side(1, "yes"), side(0, "no")), "cases", full=True)
    assert re.search(r"first 2,800 characters are the same\] …x+yes .* …x+no ", said)
    assert "It did worse on 2 more checks." in said
    assert len(set(re.findall(r"a+…z+(?: \(\d\))?", said))) == 5


@pytest.mark.parametrize(
    ("locale", "name"), [("en", "“unnamed answer A”"), ("it", "«risposta anonima A»")]
)
def test_a_withheld_class_has_a_readable_name(tmp_path, page, locale, name):
    client = dl.Client.init(tmp_path / "acme", "Acme")
    client.add(dl.load(results()), "screening")
    client.promote(by="Demo approver")
    client.add(dl.load(results(broken=16)), "screening")
    made = page(client.compare(), locale=locale)
    assert name in text_of(made, "answers")
    assert not re.search(r"(class|group)-\w{12}", text_of(made.partition('class="method"')[0]))
    assert re.search(rf"{name[1:-1]} class-\w{{12}}", text_of(made, "method"))


@pytest.mark.parametrize("locale", ["en", "it"])
def test_a_metric_with_no_words_is_shown_from_its_definition(monkeypatch, locale):
    misses = Metric(
        name="miss_rate",
        source="classes",
        ratio=lambda t: (t.fn, t.tp + t.fn),
        lower_is_better=True,
    )
    monkeypatch.setitem(METRICS, misses.name, misses)
    comparison = dl.compare(dl.load(results(broken=30)), dl.load(results()), positive="yes")
    comparison.aggregates.loc[0, ["metric", "before", "after"]] = "miss_rate", 0.75, 0.0
    comparison.aggregates.loc[0, ["difference", "low", "high"]] = -0.75, -0.9, -0.5
    assert "miss_rate of yes" in repr(comparison)
    said = read(comparison, "answers", locale=locale, full=True)
    assert re.search(r"Miss rate \w+ .yes. (Better|Migliorato) .*? 0.0%, \w+ 75.0%", said)


def test_a_loss_within_the_margin_is_not_put_down_to_chance():
    after = run([0] * 20 + [1] * 1880 + [0] * 100)
    comparison = dl.compare(run([1] * 1900 + [0] * 100), after, margin=0.03)
    assert "No, not by more than the agreed margin." in read(comparison, "cover")
    assert "20 cases stopped passing" in read(comparison, "cases")
    assert not re.search(r"chance|p =", read(comparison, "cases") + read(comparison, "method"))


def test_a_commitment_that_names_no_check_is_about_the_one_that_predicts(tmp_path, page):
    def two_checks(well_formed, predicted):
        cases = pd.DataFrame({"case_id": range(40), "label": ["yes", "no"] * 20})
        form = cases.assign(check="form", score=well_formed)
        return dl.load(pd.concat([form, cases.assign(check="decision", predicted=predicted)]))

    client = dl.Client.init(tmp_path / "acme", "Acme")
    client.add(two_checks(1, ["yes", "yes", "yes", "no"] * 5 + ["yes", "yes"] * 10), "s")
    client.save_commitments("s", [Commitment(metric="recall", positive="yes", floor=0.9)])
    client.promote(by="Demo approver")
    client.add(two_checks(0, ["no", "yes", "no", "no"] * 5 + ["yes", "yes"] * 10), "s")
    said = text_of(page(client.compare(positive="yes")))
    assert 'the check "Decision" agrees poorly with people' in said
    assert "The place to start: “Form”" not in said


@pytest.mark.parametrize("compared", [True, False])
def test_cases_that_await_their_labels_are_not_said_to_be_judged(page, compared):
    table = pd.DataFrame({"case_id": range(40), "predicted": ["yes", "no"] * 20})
    waiting = dl.load(table.assign(label=table["predicted"].head(30)))
    said = text_of(page(dl.compare(waiting, waiting) if compared else waiting), "unjudged")
    assert "still to come for 10 cases" in said
    assert "Nothing was left out" not in said
