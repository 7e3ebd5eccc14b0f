"""The gate on a fresh sample."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import digline as dl
from tests.builders import codes, labelled, run_of, with_rule


def sample(passed, cases, first=0, **columns):
    scores = {"score": 1 * (np.arange(cases) < passed)}
    return dl.load(pd.DataFrame({"case_id": first + np.arange(cases), **scores, **columns}))


@pytest.mark.parametrize(("passed", "cases"), [(340, 400), (165, 200), (24, 30), (12, 15)])
def test_its_p_value_is_near_fishers(passed, cases):
    c = dl.compare(sample(360, 400), sample(passed, cases), new_cases=True)
    exact = stats.fisher_exact([[360, 40], [passed, cases - passed]], alternative="greater")
    assert c.p_value == pytest.approx(exact.pvalue, rel=0.15)
    assert c.checks.loc["score", ["cases", "left_out", "removed"]].tolist() == [cases, 0, 0]


@pytest.mark.parametrize(
    ("passed", "declared", "outcome"),
    [
        (358, True, "not_worse"),
        (358, None, "inconclusive"),
        (200, True, "worse"),
        (200, None, "worse"),
    ],
)
def test_runs_with_nothing_in_common(passed, declared, outcome):
    c = dl.compare(sample(360, 400), sample(passed, 400, first=1000), new_cases=declared)
    assert (c.outcome, c.redacted().outcome) == (outcome, outcome)
    assert ("--new-cases" in repr(c)) == (declared is None)
    assert "missing" not in repr(c)


def test_a_commitment_on_new_cases_implies_it_for_a_fresh_sample_only():
    rules = dl.Rules(commitments=[{"metric": "pass_rate", "floor": 0.8, "new_cases": 200}])
    before = sample(360, 400).under(rules)
    assert dl.compare(before, sample(180, 200, first=1000)).outcome == "not_worse"
    assert dl.compare(before, sample(359, 400)).paired


def test_ids_that_recur_by_accident_are_other_cases():
    rng = np.random.default_rng(0)
    before, after = (labelled(truth, truth) for truth in rng.choice(["yes", "no"], (2, 100)))
    c = dl.compare(before, after, new_cases=True, positive="yes")
    assert (c.outcome, c.aggregates["after"].tolist(), len(c.cases)) == ("not_worse", [1] * 4, 100)


def test_a_fall_in_recall_is_found():
    truth = np.array(["yes"] * 40 + ["no"] * 360)
    before = labelled(truth, np.where(np.arange(400) >= 380, "yes", truth))
    c = dl.compare(
        before,
        labelled(truth, np.where(np.arange(400) < 20, "no", truth)),
        new_cases=True,
        positive="yes",
    )
    assert c.aggregates.set_index("metric").loc["recall", "outcome"] == "worse"


def grouped(easy, hard, loss=0.0):
    group = np.repeat(["easy", "hard"], [easy, hard])
    scores = np.r_[np.arange(easy) < (0.95 - loss) * easy, np.arange(hard) < (0.5 - loss) * hard]
    return run_of(scores, group=group)


def test_it_says_when_the_mix_explains_a_fall():
    c = dl.compare(grouped(360, 40), grouped(200, 200), new_cases=True)
    assert (c.outcome, "mix" in codes(c)) == ("worse", True)
    assert "mix" not in codes(dl.compare(grouped(360, 40), grouped(360, 40, 0.2), new_cases=True))


def test_an_easier_mix_hides_no_loss():
    c = dl.compare(grouped(200, 200), grouped(360, 40, 0.15), new_cases=True)
    assert c.checks.loc["score", "difference"] > 0 and c.outcome == "worse"


def test_new_cases_are_judged_by_the_accepted_threshold():
    scores = np.linspace(0.5, 1, 200)
    c = dl.compare(
        with_rule(run_of(scores), threshold=0.6), run_of(scores, threshold=0.1), new_cases=True
    )
    assert c.checks.loc["score", "difference"] == 0


def test_what_was_not_read_or_not_judged_blocks():
    before = sample(90, 100)
    unread = sample(90, 100, zest=np.linspace(0, 1, 100))
    assert codes(dl.compare(before, unread, new_cases=True)) == {"unread"}
    assert "errors" in codes(dl.compare(before, run_of([1] * 70 + [np.nan] * 30), new_cases=True))
    two = dl.load(pd.DataFrame({"case_id": range(100), "accuracy": 1, "relevance": 1}))
    one = dl.load(pd.DataFrame({"case_id": range(100), "accuracy": 1}))
    assert "absent" in codes(dl.compare(two, one, new_cases=True))


def test_latency_goes_through_the_same_test():
    rng = np.random.default_rng(0)
    before, same, slower = (
        run_of(np.ones(200), latency=rng.lognormal(at, 0.3, 200)) for at in (0, 0, 0.4)
    )
    before = before.under(dl.Rules(latency={"tolerance": 0.1}))
    assert [dl.compare(before, each, new_cases=True).outcome for each in (same, slower)] == [
        "not_worse",
        "worse",
    ]


def test_a_margin_is_not_met_by_a_precision_that_became_undefined():
    label = np.where(np.arange(300) < 2, "yes", "no")
    before = pd.DataFrame({"case_id": range(300), "label": label, "predicted": label})
    after = before.assign(predicted="no")
    c = dl.compare(dl.load(before), dl.load(after), positive="yes", margin=0.05)
    assert c.outcome == "inconclusive"
    assert c.aggregates.set_index("metric")["outcome"]["precision"] == "inconclusive"
