"""Rows whose label, verdict or score is not there."""

import pandas as pd
import pytest

import digline as dl


def load(**columns):
    table = pd.DataFrame(columns)
    return dl.load(table.assign(case_id=[f"c{at}" for at in table.index]))


def statuses(**columns):
    return load(**columns).verdicts["status"].tolist()


@pytest.mark.parametrize("word", ["#N/A", "n/a", "-", "?", "TBC", "tbd", "Pending"])
def test_a_placeholder_is_a_label_to_come_unless_it_is_predicted(word):
    labels = ["a", "b", word]
    assert statuses(predicted=["a", "a", "b"], label=labels) == ["pass", "fail", "unlabelled"]
    assert statuses(predicted=["a", word, "b"], label=labels) == ["pass", "fail", "fail"]


@pytest.mark.parametrize(
    "labels", [["a", "b", "NA"], ["a", "b", "None"], ["a", "a", "pending"], ["a", "+", "-"]]
)
def test_a_class_that_is_never_predicted_is_still_missed(labels):
    assert statuses(predicted=["a"] * 3, label=labels)[-1] == "fail"


def test_a_column_of_nothing_but_placeholders_has_no_labels_yet():
    assert statuses(predicted=["a", "a"], label=["TBD", "TBD"]) == ["unlabelled"] * 2


def test_placeholders_are_accounted_for_and_never_travel():
    table = pd.DataFrame({"id": [*"wxyz"], "predicted": [*"abab"], "label": ["a", "b", "TBD", "?"]})
    assert "still to come, in 2 cases: '?', 'tbd'" in dl.load_all(table).describe()
    redacted = dl.compare(dl.load(table), dl.load(table)).redacted()
    assert not redacted.candidate.header.placeholders


def test_a_system_that_stops_predicting_a_class_called_pending_is_worse():
    labels = ["open", "closed", "pending"] * 40
    before = load(predicted=labels, label=labels)
    after = load(
        predicted=["open", "closed", "open", "open", "closed", "closed"] * 20, label=labels
    )
    assert dl.compare(before, after, new_cases=True).outcome == "worse"


@pytest.mark.parametrize("word", ["none", "-", "N/A", "TBD"])
def test_a_placeholder_is_no_relevant_id(word):
    run = load(retrieved=["a;b", "c;d"], relevant=["b", word])
    assert run.unlabelled.tolist() == ["c1"]


def test_an_id_that_is_retrieved_is_no_placeholder():
    assert load(retrieved=["todo;b", "c;d"], relevant=["b", "todo"]).unlabelled.empty


def test_a_document_awaits_its_label_only_if_no_field_has_one():
    whole = load(predicted=['{"n": 1}'] * 3, label=['{"n": 1}', "TBD", "TBD"])
    assert whole.unlabelled.tolist() == ["c1", "c2"]
    pairs = load(n_pred=[1, 2, 3], n_true=[1, "?", "?"], to_pred=[*"abc"], to_true=["a", "?", "c"])
    assert pairs.verdicts["status"].tolist() == ["pass", "unlabelled", "fail"]


@pytest.mark.parametrize("column", ["status", "Result", "score"])
def test_a_pending_verdict_is_to_come_and_a_blank_one_is_an_error(column):
    run = load(**{column: ["pass", "fail", "pending", "TBD", None, "error"]})
    assert run.verdicts["status"].tolist() == ["pass", "fail", *["unlabelled"] * 2, *["error"] * 2]
    assert run.header.blank_rows == (5,)


def test_a_blank_beside_an_error_message_is_in_no_doubt():
    assert not load(status=["pass", None], error=[None, "timed out"]).header.blank_rows


def test_a_call_that_is_pending_is_not_left_out():
    with pytest.raises(dl.DiglineError, match="unknown word"):
        load(status=["completed", "pending"])


def test_no_score_is_invented_among_graded_ones():
    graded = load(status=["pass", "pass", "pass", "fail"], score=[None, 0.8, 0.9, None])
    assert graded.verdicts["status"].tolist() == ["error", "pass", "pass", "error"]
    assert graded.summary()["mean"].tolist() == [pytest.approx(0.85)]
    bare = load(status=["pass", "fail", "partial"])
    assert bare.verdicts["score"].tolist() == [1, 0, 0.5]
