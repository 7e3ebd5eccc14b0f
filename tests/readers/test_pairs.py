"""A complete pair of columns is a field, whatever else its name could mean."""

import pandas as pd
import pytest

import digline as dl
from digline.display.shell import quote

CASES = range(60)
WORDS = ["S275", "S355", "304L"] * 20
GRADES = [1, 2, 3, 4, 5] * 12
WEIGHTS = [900 + 37 * at for at in CASES]
MILLS = [f"Mill {at}" for at in CASES]
BASE = pd.DataFrame({"case_id": CASES, "Mill (extracted)": MILLS, "Mill (expected)": MILLS})
TWO = BASE.assign(**{"Heat (extracted)": MILLS[::-1], "Heat (expected)": MILLS[::-1]})


def sides(predicted, truth, values, base=BASE):
    """A table in which the prediction is right, and one in which half of it is wrong."""
    right = base.assign(**{predicted: values, truth: values})
    wrong = [
        value if at % 2 else value * 10 if isinstance(value, int) else values[at + 1]
        for at, value in enumerate(values)
    ]
    return right, right.assign(**{predicted: wrong})


def compare(before, after, **options):
    return dl.compare(dl.load(before, **options), dl.load(after, **options))


@pytest.mark.parametrize("values", [WORDS, GRADES, ["pass", "fail"] * 30])
@pytest.mark.parametrize("stem", ["Status", "Verdict", "Grade", "Score", "Label", "Category"])
@pytest.mark.parametrize(
    "spelling",
    [("{} (extracted)", "{} (expected)"), ("{}", "{} (expected)"), ("{}_pred", "{}_true")],
)
def test_the_name_of_a_role_may_be_that_of_a_field(spelling, stem, values):
    wrong = sides(*(each.format(stem) for each in spelling), values)[1]
    run = dl.load(wrong)
    assert run.checks == ["fields"] and run.unread.columns.empty
    assert dl.metrics(run).by_field["recall"].to_dict() == {"mill": 1, stem.lower(): 0.5}


def test_options_set_aside_only_what_they_name():
    tables = sides("Status (extracted)", "Status (expected)", WORDS, TWO)
    assert compare(*tables, columns={"status": None}).outcome == "worse"
    assert compare(*tables, ignore="Status (extracted)").outcome == "not_worse"
    scores = sides("Score (extracted)", "Score (expected)", GRADES, TWO)[0]
    assert dl.load(scores, ignore="Score (extracted)").checks == ["fields"]


def test_a_lone_pair_is_classes():
    tables = sides("Status (extracted)", "Status (expected)", WORDS, BASE[["case_id"]])
    assert dl.metrics(dl.load(tables[1])).accuracy.value == 0.5


@pytest.mark.parametrize(
    "names",
    [
        ("Gross kg", "Gross kg (expected)"),
        ("Gross kg (AI)", "Gross kg (correct)"),
        ("Gross kg (extracted)", "Gross kg"),
        ("Gross (kg)", "Gross (kg) [ground truth]"),
    ],
)
def test_brackets_that_are_plain_make_a_pair(names):
    run = dl.load(sides(*names, WEIGHTS)[1])
    assert dl.metrics(run).by_field.loc["gross_kg", "recall"] == 0.5


@pytest.mark.parametrize("values", [WEIGHTS, MILLS[1:] + MILLS[:1]])
@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize(
    "names",
    [
        ("Gross kg", "Expected gross kg"),
        ("Year", "Expected year"),
        ("Batch (model)", "Batch (human)"),
        ("Weight", "Gross kg (expected)"),
        ("Gross kg read", "Gross kg on paper"),
        ("Grade (extracted)", "Steel (expected)"),
    ],
)
def test_other_names_are_told_to_be_paired(names, turned, values):
    right, wrong = (x.iloc[:, ::-1] if turned else x for x in sides(*names, values, TWO))
    assert compare(right, right).outcome == "not_worse"
    hints = [each.hint for each in compare(right, wrong).findings if each.code == "unread"]
    assert hints and all("total_expected" in hint for hint in hints)


def test_a_lone_number_beside_its_label_is_offered_no_direction():
    tables = sides("Gross kg", "Expected gross kg", WEIGHTS, BASE[["case_id"]].assign(score=1))
    assert compare(*tables).findings[0].hint.startswith(f"--column {quote('predicted=Gross kg')}")


def test_correct_is_a_label_or_a_verdict_as_the_other_columns_show():
    table = sides("Paid (AI)", "Paid (correct)", ["yes", "no"] * 30, BASE[["case_id"]])[1]
    run = dl.load(table.assign(**{"Kg (AI)": WEIGHTS, "Kg (correct)": WEIGHTS}))
    assert dl.metrics(run).by_field["recall"].to_dict() == {"kg": 1, "paid": 0.5}
    run = dl.load(TWO.assign(total_pred=WEIGHTS, total_correct=[0, 1] * 30))
    assert set(run.checks) == {"fields", "total_correct"}


@pytest.mark.parametrize(
    ("base", "names", "checks"),
    [
        (BASE[["case_id"]], ("score", "expected_score"), {"score"}),
        (TWO, ("score", "expected_score"), {"score", "fields"}),
        (BASE[["case_id"]], ("predicted_score", "expected_score"), {"predicted_score"}),
        (TWO, ("actual_accuracy", "target_accuracy"), {"actual_accuracy", "fields"}),
    ],
)
def test_a_score_beside_what_was_hoped_for_stays_a_score(base, names, checks):
    assert set(dl.load(sides(*names, GRADES, base)[0]).checks) == checks


def test_the_usual_names_of_classes_stay_classes():
    run = dl.load(sides("predicted_label", "expected_label", WORDS)[1])
    assert run.checks == ["score"] and dl.metrics(run).accuracy.value == 0.5
