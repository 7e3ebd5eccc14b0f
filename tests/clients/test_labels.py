import json

import numpy as np
import pandas as pd
import pytest

import digline as dl
from tests.clients.folders import (
    assert_same_numbers,
    configure,
    digline,
    edit,
    list_signer,
    ssh_key,
    travelling_files,
)


def tickets(wrong=0, *, prefix="ticket", cases=40, shift=0):
    """The first `wrong` cases are misclassified."""
    at = np.arange(cases)
    label, other = (np.where((at + shift + k) % 2, "refund", "fraud") for k in (0, 1))
    ids = [f"{prefix}-{each}" for each in at]
    return pd.DataFrame(
        {"case_id": ids, "predicted": np.where(at < wrong, other, label), "label": label}
    )


def add(client, table, **options):
    return client.add(dl.load(table), "s", **options)


@pytest.fixture
def agreed(client):
    add(client, tickets())
    client.promote(by="Approver")
    return client


@pytest.fixture
def corrected(agreed):
    """Twelve cases that both versions got wrong or right the other way round."""
    add(agreed, tickets(12))
    assert agreed.compare().outcome == "worse"
    fixes = tickets(12)[:12].drop(columns="label").rename(columns={"predicted": "label"})
    done = agreed.label(fixes, by="Labeller", note="Mrs Rossi checked them")
    assert (done.added, done.corrected, len(done.runs)) == (0, 12, 2)
    return agreed


def test_late_labels_give_what_labels_in_the_file_would_have(agreed, tmp_path):
    later = tickets(2)
    add(agreed, later.drop(columns="label"))
    waiting = agreed.compare()
    assert (waiting.outcome, waiting.findings[0].code) == ("inconclusive", "unlabelled")
    assert "labels to come: 40" in digline(agreed, "log").output
    with pytest.raises(dl.DiglineError, match="still to come"):
        agreed.promote(by="Approver", accept="why")
    before = {path: path.read_bytes() for path in travelling_files(agreed.path)}

    later[:10].to_csv(tmp_path / "first.csv", index=False)
    said = digline(agreed, "label", tmp_path / "first.csv", "--suite", "s", "--by", "Labeller")
    assert "10 labels added" in said.output
    assert "still lacks 30 labels" in said.output
    assert agreed.run().summary().iloc[0][["errors", "pass_rate"]].tolist() == [0, 0.8]
    assert {each.code for each in agreed.compare().findings}.isdisjoint({"removed", "unjudged"})
    assert agreed.label(later, by="Labeller").added == 30
    assert agreed.label(later, by="Labeller").id is None

    assert_same_numbers(agreed.compare(), agreed.compare(run=dl.load(later)))
    assert agreed.history().runs["pass_rate"].tolist() == [1, 0.95]
    assert all(path.read_bytes() == content for path, content in before.items())


def test_a_correction_scores_both_sides_again_and_never_silently(corrected, tmp_path):
    comparison = corrected.compare()
    assert comparison.checks[["before", "after"]].to_numpy().tolist() == [[0.7, 1.0]]
    assert comparison.outcome == "not_worse"
    for each in (comparison, comparison.redacted(), corrected.compare(run=corrected.run())):
        assert "Without them, the results would be worse" in each.headline()
        assert "Labeller corrected the right answers for 12 cases" in repr(each)
    assert "by Labeller: 0 added, 12 corrected" in digline(corrected, "log").output
    (entry,) = json.loads(digline(corrected, "log", "--json").output)["suites"][0]["labels"]
    assert entry["corrected"] == 12
    assert digline(corrected, "compare", "--json").exit_code == 0
    page = dl.report(comparison, tmp_path / "report.html").read_text("utf-8")
    assert "Labeller corrected" in page
    assert "would be worse" in page


def test_a_later_run_with_the_old_labels_is_corrected_too(corrected):
    add(corrected, tickets(12))
    assert corrected.compare().checks["after"].tolist() == [1.0]


def test_the_copy_agrees_and_no_text_travels(corrected, tmp_path):
    corrected.label({"ticket-30": "complaint about Rossi"}, by="Labeller")
    assert "complaint about rossi" in corrected.run().cases["label"].tolist()
    copy = dl.Client(corrected.handover(tmp_path / "copy").path)
    assert copy.verify()
    assert corrected.verify()
    assert_same_numbers(copy.compare(), corrected.compare(travelling=True))
    assert copy.compare().checks["after"].equals(corrected.compare().checks["after"])
    text = b"".join(path.read_bytes() for path in travelling_files(copy.path)).lower()
    assert not any(word in text for word in (b"rossi", b"ticket-", b"fraud"))
    with pytest.raises(dl.DiglineError, match="consultant's copy"):
        copy.label({"ticket-1": "fraud"}, by="Labeller")


def test_reports_from_before_and_after_a_correction_verify(corrected, tmp_path):
    first = dl.report(corrected.compare(), tmp_path / "first.html")
    corrected.label({"ticket-20": "refund", "ticket-21": "fraud"}, by="Labeller")
    second = dl.report(corrected.compare(), tmp_path / "second.html")
    assert digline(corrected, "verify", "--report", first, "--report", second).exit_code == 0
    max(corrected.path.glob("s/labels/*")).unlink()
    assert digline(corrected, "verify", "--report", first).exit_code == 0
    assert digline(corrected, "verify", "--report", second).exit_code == 2


@pytest.mark.parametrize("damage", ["author", "row", "text", "first", "last"])
def test_a_damaged_or_missing_record_is_found(corrected, damage):
    corrected.label({"ticket-20": "refund"}, by="Labeller")
    add(corrected, tickets())
    first, last = sorted(corrected.path.glob("s/labels/*"))
    if damage == "author":
        edit(first, "Labeller", "Somebody", redo_digests=True)
    elif damage == "row":
        edit(first, "\tclass-", "\tclass-0")
    elif damage == "text":
        edit(first, "\tclass-", "\tRossi ", redo_digests=True)
        (corrected.private / "key").unlink()
    else:
        (first if damage == "first" else last).unlink()
    assert not corrected.verify()
    assert digline(corrected, "compare").exit_code == 2


def test_samples_that_reuse_their_ids_keep_their_own_labels(client):
    configure(client, "new_cases = true")
    add(client, tickets())
    client.promote(by="Approver")
    months = [tickets(4, shift=1), tickets(8)]
    for month in months:
        add(client, month.drop(columns="label"))
    with pytest.raises(dl.DiglineError, match="--run"):
        client.label(months[0], by="Labeller")
    client.label(months[0], by="Labeller", runs=2)
    assert client.label(months[1], by="Labeller").corrected == 0
    assert client.history().runs["pass_rate"].tolist() == [1, 0.9, 0.8]
    pooled = client.compare(run=[2, 3])
    assert pooled.checks["after"].tolist() == pytest.approx([0.85])
    assert len(pooled.candidate.cases) == 80


def test_a_correction_is_signed_where_approvals_are(agreed, tmp_path):
    key = ssh_key(tmp_path / "key")
    list_signer(agreed, "Labeller", key)
    agreed.promote(by="Labeller", sign=key)
    with pytest.raises(dl.DiglineError, match="--sign"):
        agreed.label({"ticket-0": "refund"}, by="Labeller")
    agreed.label({"ticket-0": "refund"}, by="Labeller", sign=key)
    assert dl.Client(agreed.handover(tmp_path / "copy").path).verify()
    next(agreed.path.glob("s/labels/*.sig")).unlink()
    assert not agreed.verify()


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ({"case_id": ["ticket-1"] * 2, "label": ["Rossi", "fraud"]}, "row 2.*another label"),
        ({"case_id": ["ticket-1"], "label": [{"name": "Rossi"}]}, "Give a class"),
        ({"case_id": ["Rossi"], "label": ["fraud"]}, "None of the 1 cases"),
        ({"case_id": ["ticket-1"], "queue": ["fraud"]}, "no column `label`"),
        ({"case_id": ["ticket-1"], "label": [None]}, "no labels"),
    ],
)
def test_bad_labels_are_refused_without_their_text(agreed, rows, problem):
    with pytest.raises(dl.DiglineError, match=problem) as refusal:
        agreed.label(pd.DataFrame(rows), by="Labeller")
    assert "Rossi" not in str(refusal.value)
    assert not list(agreed.path.glob("s/labels/*"))


def test_labels_take_the_predictions_spelling_and_leave_a_confidence_alone(client):
    rows = {"id": range(4), "predicted": ["yes", "no"] * 2, "score": [0.9, 0.2, 0.6, 0.4]}
    add(client, pd.DataFrame(rows))
    done = client.label({0: True, 1: True, 2: True, 3: False, 9: True}, by="Labeller")
    assert (done.added, done.unknown, done.new_classes) == (4, 1, 0)
    assert client.run().cases["label"].tolist() == ["yes", "yes", "yes", "no"]
    assert client.run().verdicts["score"].tolist() == rows["score"]


def test_several_runs_are_pooled_and_their_report_verifies(agreed, tmp_path):
    add(agreed, tickets(20))
    add(agreed, tickets(0))
    both = ("--run", 2, "--run", 3)
    said = digline(agreed, "compare", *both)
    assert "75.0%" in said.output
    assert "pooled" in said.output
    assert digline(agreed, "compare", "--run", 2, "--run", 2).exit_code == 2
    assert digline(agreed, "report", *both, "-o", tmp_path / "r.html").exit_code == 0
    assert digline(agreed, "verify", "--report", tmp_path / "r.html").exit_code == 0
