import numpy as np
import pandas as pd
import pytest

import digline as dl
from digline.runs.redaction import redact
from digline.runs.rules import CheckRule, Rules
from tests.builders import labelled, run_of, with_rule


def statuses(run):
    return run.verdicts["status"].tolist()


def test_a_rate_never_appears_without_what_was_left_out():
    run = run_of([1] * 80 + [0] * 10 + [np.nan] * 10)
    row = run.summary().loc["score"]
    assert (row["cases"], row["judged"], row["errors"]) == (100, 90, 10)
    drawn = " ".join(text.get_text() for text in run.plot().texts)
    for shown in (repr(run), run._repr_html_(), drawn):
        assert "88.9%" in shown
        assert "90 of 100" in shown


def test_repeating_a_case_does_not_narrow_the_interval():
    once, five = (run_of(np.ones((10, samples))).summary().loc["score"] for samples in (1, 5))
    assert once["low"] == five["low"] == pytest.approx(0.7225, abs=1e-4)
    assert once["high"] == 1


def test_each_case_weighs_one():
    table = pd.DataFrame({"case_id": list("aaab"), "sample": [0, 1, 2, 0], "score": [1, 1, 1, 0]})
    assert dl.load(table).summary().loc["score", "pass_rate"] == 0.5


def test_scores_with_no_threshold_have_no_pass_rate():
    run = run_of([0.2, 1])
    assert statuses(run) == ["scored", "scored"]
    assert np.isnan(run.summary().loc["score", "pass_rate"])
    assert "undefined" in repr(run)


def test_a_run_is_read_again_under_new_rules():
    run = run_of([0.1 + 0.2, 0.7, np.nan])
    assert statuses(with_rule(run, threshold=0.7)) == ["fail", "pass", "error"]
    assert statuses(with_rule(run, threshold=0.3, direction="lower")) == ["pass", "fail", "error"]
    assert statuses(with_rule(run_of([0, 1]), direction="lower")) == ["pass", "fail"]


def test_a_stated_status_survives_a_declared_direction():
    run = dl.load(pd.DataFrame({"case_id": ["a", "b"], "status": ["pass", "fail"]}))
    assert statuses(with_rule(run, direction="lower")) == ["pass", "fail"]


def test_overlaid_rules_keep_what_is_not_declared():
    own = Rules(checks={"a": CheckRule(threshold=0.5, direction="lower")}, positive="yes")
    merged = own.overlaid(Rules(checks={"a": CheckRule(tolerance=0.1)}))
    assert merged.check("a") == CheckRule(threshold=0.5, direction="lower", tolerance=0.1)
    assert merged.positive == "yes"


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"case_id": ["secret", "secret"], "score": [1, 0]}, "duplicate"),
        ({"case_id": ["a", "secret"], "score": [1, np.inf]}, "infinite"),
        ({"case_id": ["a", "a"], "sample": [0, 1], "score": 1, "label": ["x", "secret"]}, "label"),
    ],
)
def test_faults_name_the_row_and_quote_nothing(columns, words):
    with pytest.raises(dl.DiglineError, match=rf"row \d.*{words}") as caught:
        dl.load(pd.DataFrame(columns))
    assert "secret" not in str(caught.value)


def test_redaction_numbers_names_alike_in_every_run():
    first = labelled(["cat", "dog"], ["cat", "secret"], case_id=["ann", "bob"], reason="secret")
    second = labelled(["dog", "cat"], ["dog", "dog"], case_id=["bob", "ann"], group="secret")
    old, new = redact([first, second], classes=["cat"])
    assert old.cases["case_id"].tolist() == new.cases["case_id"].tolist()[::-1]
    assert old.cases["label"].tolist() == ["cat", "class 2"]
    everything = "".join(t.to_csv() for r in (old, new) for t in (r.cases, r.verdicts, r.payload))
    assert not any(word in everything for word in ("ann", "bob", "dog", "secret"))
