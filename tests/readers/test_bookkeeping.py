"""The columns that a team keeps beside its results."""

import pandas as pd
import pytest

import digline as dl

TABLE = pd.DataFrame({"case_id": range(40), "score": [0.5, 1] * 20})
INITIALS = ["OZ", "BQ"]


def compare(names, values, **options):
    """The same results, beside columns that have the values in another order."""
    tables = (TABLE.assign(**dict.fromkeys(names, each * 20)) for each in (values, values[::-1]))
    return dl.compare(*(dl.load(each, **options) for each in tables))


@pytest.mark.parametrize(
    ("names", "values"),
    [
        (["Checked by", "Reviewed by", "QA"], INITIALS),
        (["Week", "Batch no", "Sprint"], [11, 12]),
        (["Month", "Mese"], ["March", "April"]),
    ],
)
def test_who_and_when_do_not_block(names, values):
    assert compare(names, values).outcome == "not_worse"


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("QA", ["OK", "NG"]),
        ("QA", ["OK", "BAD"]),
        ("QA", [1, 5]),
        ("Answered by", ["bot", "human"]),
        ("Off by", [0, 3]),
        ("Checked?", ["yes", "no"]),
        ("Complaints per week", [0, 3]),
    ],
)
def test_what_could_be_a_result_is_watched(name, values):
    assert compare([name], values).outcome != "not_worse"


def test_a_direction_is_offered_only_for_words_that_it_can_read():
    finding = compare(["Channel"], ["email", "fax"]).findings[0]
    assert finding.hint.startswith("--ignore Channel;") and "higher" not in finding.remedy()
    assert compare(["Fit"], ["high", "low"]).findings[0].hint.startswith("--higher Fit")


def test_the_refusal_of_a_workflow_status_names_an_option_that_works():
    with pytest.raises(dl.DiglineError, match=r"--ignore Status \(in Python, ignore='Status'\)"):
        compare(["Status"], ["Done", "In review"])
    assert compare(["Status"], ["Done", "In review"], ignore="Status").outcome == "not_worse"
