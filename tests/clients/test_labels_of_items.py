"""Late and corrected labels that are lists, objects or relevant ids."""

import json

import pandas as pd
import pytest

import digline as dl
from tests.clients.folders import (
    assert_same_numbers,
    configure,
    digline,
    edit,
    travelling_files,
)
from tests.clients.test_labels import add

RULES = "[fields.total]\ntolerance = 0.5\n"


def invoices(wrong=0, *, cases=30, samples=1, prefix="invoice"):
    """The first `wrong` have a total that is 100 too high. The others are 0.25 off."""
    rows = []
    for at in range(cases):
        label = {"total": 1000 + at, "supplier": f"Rossi {at}", "lines": [{"sku": "a"}] * (at % 3)}
        predicted = label | {"total": label["total"] + (100 if at < wrong else 0.25)}
        row = {"case_id": f"{prefix}-{at}", "predicted": predicted, "label": label}
        rows += [row | {"sample": sample} for sample in range(samples)]
    return pd.DataFrame(rows)


def questions(lost=0, cases=30):
    """The first `lost` miss one of their two documents."""
    return pd.DataFrame(
        {
            "case_id": f"question-{at}",
            "retrieved": ["other", f"rossi-{at}a", "none" if at < lost else f"rossi-{at}b"],
            "relevant": [f"rossi-{at}a", f"rossi-{at}b"],
        }
        for at in range(cases)
    )


def assert_same_verdicts(one, other):
    ordered = (
        run.verdicts.sort_values(["case_id", "check", "sample"], ignore_index=True)
        for run in (one, other)
    )
    pd.testing.assert_frame_equal(*ordered)


@pytest.fixture
def agreed(client):
    configure(client, RULES)
    add(client, invoices())
    client.promote(by="Approver")
    return client


@pytest.fixture
def corrected(agreed):
    """Ten totals in which the new version was right, and the labels wrong."""
    add(agreed, invoices(10))
    assert agreed.compare().outcome == "worse"
    fixes = invoices(10)[:10].drop(columns="label").rename(columns={"predicted": "label"})
    done = agreed.label(fixes, by="Labeller")
    assert (done.added, done.corrected, len(done.runs)) == (0, 10, 2)
    return agreed


@pytest.mark.parametrize("unlabelled", ["no column", "empty column"])
@pytest.mark.parametrize(
    ("table", "column", "settings"),
    [
        (invoices(4, samples=2), "label", RULES),
        (invoices(4).assign(status=["ok"] * 29 + ["error"]), "label", ""),
        (questions(4), "relevant", "k = [1, 3]"),
        (questions(4), "relevant", ""),
    ],
    ids=["samples", "failed call", "ranks", "retrieval"],
)
def test_late_labels_give_what_labels_in_the_file_would_have(
    client, tmp_path, table, column, settings, unlabelled
):
    configure(client, settings)
    whole = add(client, table)
    bare = (
        table.drop(columns=column) if unlabelled == "no column" else table.assign(**{column: None})
    )
    assert len(add(client, bare).unlabelled) >= 29
    before = {path: path.read_bytes() for path in travelling_files(client.path)}

    labels = table[["case_id", column]].drop_duplicates("case_id")
    labels[4:14].to_json(tmp_path / "first.jsonl", orient="records", lines=True)
    assert (
        "10 labels added" in digline(client, "label", tmp_path / "first.jsonl", "--by", "A").output
    )
    done = client.label(labels, by="Labeller")
    assert (done.added, done.corrected, done.unchanged) == (20, 0, 10)
    assert client.label(labels, by="Labeller").id is None

    assert_same_verdicts(client.run(), whole)
    copy = dl.Client(client.handover(tmp_path / "copy").path)
    assert_same_verdicts(copy.run(id=2), copy.run(id=1))
    assert copy.verify().ok and client.verify().ok
    assert not any(b"rossi" in path.read_bytes().lower() for path in travelling_files(copy.path))
    assert all(path.read_bytes() == content for path, content in before.items())


def test_a_correction_scores_both_sides_again_and_never_silently(corrected, tmp_path):
    comparison = corrected.compare()
    assert comparison.checks[["before", "after"]].iloc[0].tolist() == pytest.approx([2 / 3, 1])
    assert "Without them, the results would be worse" in comparison.headline()
    total = dl.metrics(corrected.reference()[0]).by_field.loc["total"]
    assert total[["tp", "fp", "fn"]].tolist() == [20, 10, 10]
    texts = corrected.run().payload.query("case_id == 'invoice-0' and field == 'expected'")
    assert json.loads(texts["text"].item())["total"] == 1100
    copy = dl.Client(corrected.handover(tmp_path / "copy").path)
    assert_same_numbers(copy.compare(), corrected.compare(travelling=True))
    assert copy.compare().checks["before"].equals(comparison.checks["before"])


def test_reports_from_before_and_after_a_correction_verify(corrected, tmp_path):
    first = dl.report(corrected.compare(), tmp_path / "first.html")
    corrected.label({"invoice-20": {"total": 5}}, by="Labeller")
    second = dl.report(corrected.compare(), tmp_path / "second.html")
    copy = corrected.handover(tmp_path / "copy").path
    assert digline(copy, "verify", "--report", first, "--report", second).exit_code == 0


def test_a_later_run_takes_the_corrections_and_keeps_any_other_label(corrected):
    for later in (invoices(10), invoices(10).assign(label=[None] * 10 + [*invoices().label[10:]])):
        assert corrected.compare(run=dl.load(later)).checks["after"].tolist() == [1]
        add(corrected, later)
        assert corrected.compare().outcome == "not_worse"
    other = invoices(10)
    other.at[0, "label"] = {"total": 7}
    add(corrected, other)
    assert corrected.compare().outcome == "inconclusive"


def test_a_row_for_each_field_changes_only_the_fields_that_it_names(agreed, tmp_path):
    path = tmp_path / "fixes.csv"
    path.write_text(
        "case_id;field;label\ninvoice-1;TOTAL;7,50\ninvoice-1;supplier;\ninvoice-2;Total;\n"
    )
    assert agreed.label(path, by="Labeller").corrected == 1
    counts = agreed.run().item_counts().query("case_id == 'invoice-1'").set_index("field")
    assert counts[["tp", "fp", "fn"]].T.to_dict("list") == {
        "total": [0, 1, 1],
        "supplier": [0, 1, 0],
        "lines.sku": [1, 0, 0],
    }
    inner = pd.DataFrame({"case_id": ["invoice-2"], "field": "lines.sku", "label": "b"})
    with pytest.raises(dl.DiglineError, match="whole label"):
        agreed.label(inner, by="Labeller")


@pytest.mark.parametrize(
    ("answer", "typed", "rules", "status"),
    [
        ("2026-04-02", "02/04/2026", "", None),
        ("2026-04-02", "4/2/26", "", None),
        (12000, "12.000", "", None),
        ("02/04/2026", "02/04/2026", "", "pass"),
        ("2026-05-02", "02/04/2026", "", "fail"),
        ("2026-02-04", "02/04/2026", 'fields.x.type = "date"\n', "fail"),
        (12000, "12.000", "fields.x.decimal_comma = true\n", "pass"),
    ],
)
def test_a_label_that_reads_two_ways_never_fails_a_right_answer(
    client, answer, typed, rules, status
):
    configure(client, rules)
    add(client, pd.DataFrame({"case_id": ["a"], "predicted": [{"x": answer}], "label": [{"x": 0}]}))
    table = pd.DataFrame({"case_id": ["a"], "field": "x", "label": typed})
    if status is None:
        with pytest.raises(dl.DiglineError, match="two ways"):
            client.label(table, by="Labeller")
    else:
        client.label(table, by="Labeller")
        assert client.run().verdicts["status"].item() == status


def test_samples_that_reuse_their_ids_keep_their_own_labels(client):
    configure(client, f"new_cases = true\n{RULES}")
    add(client, invoices())
    client.promote(by="Approver")
    month = invoices(3).assign(predicted=lambda t: t["predicted"][::-1].array)
    month["label"] = month["label"][::-1].array
    with pytest.raises(dl.DiglineError, match="under other ids"):
        add(client, month.drop(columns="label"))
    add(client, month.drop(columns="label"), new_sample=True)
    assert client.label(month, by="Labeller").corrected == 0
    assert client.history().runs["pass_rate"].tolist() == [1, 0.9]
    with pytest.raises(dl.DiglineError, match="--run"):
        client.label({"invoice-1": {"total": 5}}, by="Labeller")


@pytest.mark.parametrize("obstacle", ["private file", "other rules"])
def test_a_run_that_cannot_be_matched_again_is_named_and_clears_nothing(agreed, obstacle):
    fix = {"invoice-0": {"total": 5}}
    if obstacle == "private file":
        next(agreed.private.glob("payload/s/0001-*")).unlink()
    else:
        configure(agreed, RULES.replace("0.5", "0.6"))
    with pytest.raises(dl.DiglineError, match=f"cannot be scored again.*{obstacle}"):
        agreed.label(fix, by="Labeller")
    add(agreed, invoices())
    assert "Run 0001" in repr(agreed.label(fix, by="Labeller"))
    assert agreed.compare().outcome != "not_worse"


def test_the_names_of_a_correction_survive_the_loss_of_a_runs_private_file(corrected):
    next(corrected.private.glob("payload/s/0001-*")).unlink()
    assert corrected.compare().outcome == "not_worse"


def test_text_in_a_record_is_refused(corrected):
    (path,) = corrected.path.glob("s/labels/*")
    edit(path, '{"field-', '{"Rossi field-', redo_digests=True)
    (corrected.private / "key").unlink()
    assert "column counts" in corrected.verify().problems[0]


@pytest.mark.parametrize(
    ("rows", "problem"),
    [
        ({"label": ['{"supplier": "Rossi"']}, "row 1.*not valid JSON"),
        ({"label": ["Rossi"]}, "row 1.*not valid JSON"),
        ({"label": [{"a": "Rossi"}, {"a": "b"}]}, "row 2.*another label"),
        ({"field": ["total", None], "label": ["Rossi"] * 2}, "row 2: field is empty"),
        ({"relevant": [["Rossi"]]}, "gives relevant ids"),
    ],
)
def test_bad_labels_are_refused_without_their_text(agreed, rows, problem):
    with pytest.raises(dl.DiglineError, match=problem) as refusal:
        agreed.label(pd.DataFrame(rows).assign(case_id="invoice-1"), by="Labeller")
    assert "Rossi" not in str(refusal.value)
    assert not list(agreed.path.glob("s/labels/*"))


def test_relevant_ids_are_corrected_on_both_sides(client):
    add(client, questions())
    client.promote(by="Approver")
    add(client, questions(15))
    assert client.compare().outcome == "worse"
    fixes = {f"question-{at}": f"rossi-{at}a" for at in range(15)}
    assert client.label(fixes, by="Labeller").corrected == 15
    recall = client.compare().checks.loc["recall_at_k"]
    assert recall[["before", "after"]].tolist() == [1, 1]
    with pytest.raises(dl.DiglineError, match="row 1: give a list of the relevant ids"):
        client.label({"question-0": {"a": "high"}}, by="Labeller")


@pytest.mark.parametrize(("make", "column"), [(invoices, "label"), (questions, "relevant")])
def test_last_months_lists_do_not_land_on_this_month(client, make, column):
    january = make()
    february = january[::-1].assign(case_id=january["case_id"].array)
    configure(client, "new_cases = true")
    add(client, january.assign(**{column: None}), date="2026-01-20")
    client.label(january[["case_id", column]], by="Labeller")
    add(client, february.assign(**{column: None}), date="2026-02-20", new_sample=True)
    for rows in (january, january[:10]):
        with pytest.raises(dl.DiglineError, match="these very labels already"):
            client.label(rows[["case_id", column]], by="Labeller")
    assert client.label(february[["case_id", column]], by="Labeller").added == 30
