"""Sheets that people fill in month after month, and change as they go."""

import pandas as pd
import pytest
from click.testing import CliRunner

import digline as dl
from digline.cli import main


def sheet(tag, **columns):
    table = pd.DataFrame(columns)
    return table.assign(case_id=[f"{tag}{at:04}" for at in table.index])


@pytest.fixture
def client(tmp_path):
    return dl.Client.init(tmp_path / "client")


def declare(client, text):
    client.suite_path("s").parent.mkdir(exist_ok=True)
    client.suite_path("s").write_text(text, encoding="utf-8")


def accept(client, table, toml):
    declare(client, toml)
    client.add(dl.load(table), "s", date="2026-06-30")
    client.promote("s", by="A")


def imported(client, table, *options):
    path = client.suite_path("s").parents[2] / "month.csv"
    table.to_csv(path, index=False)
    folder = str(path.with_name("client"))
    done = CliRunner().invoke(main, ["-C", folder, "import", str(path), "--suite", "s", *options])
    assert done.exit_code == 0, done.output
    return " ".join(done.output.split())


FLOOR = 'new_cases = true\n[[commitments]]\nmetric = "pass_rate"\nfloor = 0.8\nnew_cases = 150\n'
VERDICTS = (["pass"] * 9 + ["fail"]) * 20


def test_blank_verdicts_on_new_cases_are_asked_about_and_either_answer_settles_it(client):
    accept(client, sheet("a", status=VERDICTS * 2), FLOOR)

    def month(word, tag="b"):
        return dl.load(sheet(tag, status=VERDICTS[:160] + [word] * 40))

    with pytest.raises(dl.DiglineError, match=r"row 161: the verdict is blank \(40 such rows"):
        client.add(month(None), "s")
    client.add(month("pending"), "s", date="2026-07-28")
    assert client.compare().outcome == "not_worse"
    with pytest.raises(dl.DiglineError, match="import that file again"):
        client.label({"b0199": "pass"}, by="A")
    assert "takes the place of" in imported(
        client, sheet("b", status=VERDICTS[:160] + ["pass"] * 40), "--date", "2026-07-28"
    )
    assert client.compare().commitments["total"].tolist() == [200]
    client.add(month("error", "c"), "s", date="2026-08-28")
    assert client.compare().outcome == "worse"


def test_new_cases_that_all_failed_are_not_counted_as_the_accepted_ones():
    before, after = sheet("a", status=VERDICTS * 2), sheet("b", status=["error"] * 200)
    c = dl.compare(dl.load(before), dl.load(after), new_cases=True)
    assert c.outcome == "inconclusive" and "had a result before" not in str(c)


@pytest.mark.parametrize("known", ["declared", "accepted", "no"])
def test_a_placeholder_that_the_suite_knows_is_a_class(client, known):
    labels = ["open", "closed", "pending"]
    first = labels if known == "accepted" else labels[:2]
    toml = 'classes = ["Pending"]' if known == "declared" else ""
    accept(client, sheet("a", predicted=first, label=first), toml)
    table = sheet("b", predicted=["open", "closed", "open"], label=labels)
    assert ("Taken for a label" in imported(client, table)) == (known == "no")
    assert len(client.add(dl.load(table), "s").unlabelled) == (known == "no")


def test_late_labels_may_lose_their_zeros_use_other_words_and_be_placeholders(client):
    client.add(dl.load(sheet("", predicted=["good", "bad"] * 2), columns={"label": None}), "s")
    done = client.label({"0": "Pass", "1": "fail - wrong date", "2": "fail", "3": "TBD"}, by="A")
    assert (done.added, done.placeholders, done.unknown, done.new_classes) == (3, 1, 0, 0)
    assert client.run("s").verdicts["status"].tolist() == ["pass", "pass", "fail", "unlabelled"]


def test_a_judge_that_answers_in_words_is_checked_recorded_and_promoted(client):
    run = dl.load(sheet("", Judge=["Good", "Bad"] * 50), columns={"status": "Judge"})
    labels = pd.DataFrame({"case_id": range(40), "label": ["pass", "fail - wrong date"] * 20})
    judge = dl.agreement(run, labels=labels)
    assert (judge.kappa.value, judge.kappa.total) == (1, 40)
    client.add(run, "s")
    client.save_agreement("s", judge)
    client.promote("s", by="A")
    same = dl.load(sheet("", predicted=["Good", "Bad"], label=["pass", "fail"]))
    assert dl.metrics(same).accuracy.value == 1


@pytest.mark.parametrize(
    ("before", "after", "outcome"),
    [
        ("Accuracy (1-5)", "Accuracy (1-10)", "inconclusive"),
        ("Score (1 to 5)", "Score (out of 10)", "inconclusive"),
        ("Accuracy (1-5)", "Accuracy (out of 5)", "not_worse"),
        ("Accuracy (1-5)", "Accuracy", "not_worse"),
    ],
)
def test_scores_under_another_stated_scale_are_not_compared(client, before, after, outcome):
    scores, check = [5, 4, 4, 3, 2] * 40, before.split()[0].lower()
    floor = '[[commitments]]\nmetric = "pass_rate"\nfloor = 0.5\n'
    accept(client, sheet("q", **{before: scores}), f"[checks.{check}]\nthreshold = 4\n{floor}")
    client.add(dl.load(sheet("q", **{after: scores})), "s")
    c = client.compare()
    assert c.outcome == c.redacted().outcome == outcome
    assert c.commitments["kept"].tolist() == [outcome == "not_worse"]
    if outcome == "inconclusive":
        assert "another scale" in str(c)
        client.promote("s", by="A", accept="A new scale.")
        client.add(dl.load(sheet("q", **{after: scores})), "s")
        assert client.compare().outcome == "not_worse"


def test_a_range_of_days_is_no_scale():
    run = dl.load(sheet("q", **{"Score (1-15 May)": [1, 5]}))
    assert [rule.scale for rule in run.header.rules.checks.values()] == [None]


def test_a_remembered_column_that_is_missing_is_named(client):
    table = sheet("a", predicted=["x", "y"] * 5, Truth=["x", "y"] * 5)
    assert "is missing" not in imported(client, table, "--column", "label=Truth")
    said = imported(client, table.rename(columns={"Truth": "Checked"}))
    assert "remembered as `label`, is missing" in said and "when they come" not in said


def test_a_fields_missing_answers_are_named():
    fields = {
        f"{x} ({side})": [1, 2] for x in ("Rent", "Fee") for side in ("extracted", "expected")
    }
    said = dl.load_all(sheet("a", **fields, **{"HS code (expected)": [7, 8]})).describe()
    assert "'HS code (extracted)' is missing" in said and "--higher" not in said
