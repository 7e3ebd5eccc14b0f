"""Rows whose label, verdict or score is not there."""

import pandas as pd
import pytest

import digline as dl
from digline.clients.store.rematching import rematch
from digline.readers.options import ReadOptions
from digline.runs.rules import FieldRule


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


def test_a_document_awaits_its_label_while_any_field_does():
    whole = load(predicted=['{"n": 1}'] * 3, label=['{"n": 1}', "TBD", "TBD"])
    assert whole.unlabelled.tolist() == ["c1", "c2"]
    pairs = load(n_pred=[1, 2, 3], n_true=[1, "?", "?"], to_pred=[*"abc"], to_true=["a", "?", "c"])
    assert pairs.verdicts["status"].tolist() == ["pass", "unlabelled", "unlabelled"]


def documents(form, predicted, label, field="n", status=None, **options):
    """A run with one field as given, and another that is always right."""
    table = pd.DataFrame({"case_id": [f"c{at}" for at in range(len(label))]})
    table = table.assign(status=status) if status else table
    if form == "pairs":
        own = {f"{field}_pred": predicted, f"{field}_true": label}
        table = table.assign(**own, to_pred="x", to_true="x")
    elif form == "objects":
        said, wanted = ([{field: x, "to": "x"} for x in side] for side in (predicted, label))
        table = table.assign(predicted=said, label=wanted)
    else:
        other = table.assign(field="to", predicted="x", label="x")
        table = pd.concat([table.assign(field=field, predicted=predicted, label=label), other])
    return dl.load(table, **options)


FORMS = pytest.mark.parametrize("form", ["pairs", "objects", "rows"])


@FORMS
@pytest.mark.parametrize("word", ["TBD", "?", "pending", "#N/A", "not reviewed"])
def test_a_placeholder_in_one_field_is_not_its_right_value(form, word):
    labels = ["a", word] * 20
    silent, extracting = (documents(form, ["a", x] * 20, labels) for x in (None, "b"))
    assert extracting.verdicts["status"].tolist() == ["pass", "unlabelled"] * 20
    assert list(extracting.header.placeholders.values()) == [word.lower()] * 20
    assert dl.compare(silent, extracting).outcome == "not_worse"


@FORMS
def test_a_word_that_a_field_really_holds_is_no_placeholder(form):
    labels = ["a", "pending", "pending"]
    assert documents(form, ["a", "pending", "a"], labels).unlabelled.empty
    assert documents(form, ["a"] * 3, labels, field="payment_status").unlabelled.empty
    assert documents(form, ["a"] * 3, labels, fields={"n": {"type": "ignore"}}).unlabelled.empty


def test_a_late_label_completes_a_document_and_keeps_its_other_fields(tmp_path):
    client = dl.Client.init(tmp_path / "client")
    client.add(documents("pairs", ["a", "b"], ["a", "TBD"]), "s")
    late = pd.DataFrame({"case_id": ["c1"], "field": "n"})
    with pytest.raises(dl.DiglineError, match="still be a placeholder"):
        client.label(late.assign(label="?"), by="A")
    client.label(late.assign(label="b"), by="A")
    assert dl.metrics(client.run("s")).by_field["tp"].to_dict() == {"n": 2, "to": 2}


def test_a_system_that_stops_giving_such_a_word_is_not_passed():
    labels = ["a", "b", "TBD"] * 20
    stopped = documents("pairs", ["a", "b", "a"] * 20, labels)
    assert dl.compare(documents("pairs", labels, labels), stopped).outcome != "not_worse"


@FORMS
@pytest.mark.parametrize("word", ["-", "n/a", "\u2014"])
def test_a_dash_in_one_field_says_that_nothing_is_expected(form, word):
    run = documents(form, ["a", None, "N/A", "b"], ["a", word, word, word])
    assert run.verdicts["status"].tolist() == ["pass", "pass", "pass", "fail"]
    assert dl.metrics(run).by_field.loc["n", ["tp", "fp", "fn"]].tolist() == [1, 1, 0]


def test_a_minus_sign_is_a_value_beside_a_plus_or_in_an_exact_field():
    signs = documents("pairs", ["+", None], ["+", "-"])
    exact = documents("pairs", ["a", None], ["a", "-"], fields={"n": {"type": "exact"}})
    for run in signs, exact:
        assert run.verdicts["status"].tolist() == ["pass", "fail"]


@FORMS
def test_the_labels_of_a_pending_document_are_drafts(form):
    run = documents(form, ["a", "b"], ["a", "draft"], status=["scored", "pending"])
    assert run.verdicts["status"].tolist() == ["pass", "unlabelled"]
    again = rematch(run, ReadOptions(fields={"n": FieldRule(type="exact")}))
    assert again.verdicts["status"].tolist() == ["pass", "unlabelled"]


def test_a_pending_row_has_no_class_and_no_relevant_ids_yet():
    status = ["scored", "scored", "pending"]
    assert statuses(predicted=[*"aaa"], label=[*"abb"], status=status) == [
        "pass",
        "fail",
        "unlabelled",
    ]
    ranked = load(retrieved=["a;b"] * 3, relevant=["a", "b", "draft"], status=status)
    assert ranked.unlabelled.tolist() == ["c2"]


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
