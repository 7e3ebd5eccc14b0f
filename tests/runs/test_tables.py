"""Positions of names, and the memory that tables share."""

import numpy as np
import pandas as pd
import pytest

import digline as dl
from digline.runs.tables import encode, shared

NAMES = [f"case {at}" for at in range(1500)]
REPEATED = [name for name in NAMES for _ in range(3)]


@pytest.mark.parametrize(
    "values",
    [
        NAMES,
        REPEATED,
        NAMES * 2,
        REPEATED[3:],
        ["other", *REPEATED[3:]],
        [*REPEATED[:9], None, *REPEATED[9:]],
        [*REPEATED[:9], "other", *REPEATED[9:]],
        [NAMES[0], NAMES[2], NAMES[1], *NAMES[3:]],
        [None] * 2000,
        [],
    ],
)
def test_many_names_are_found_in_any_order(values):
    pieces = [pd.Series(part, dtype="str") for part in (values[:700], values[700:])]
    expected = pd.Index(NAMES).get_indexer(values)
    np.testing.assert_array_equal(encode(pd.concat(pieces), NAMES), expected)


def test_editing_one_run_leaves_another_as_it_was():
    edited, other = (dl.load(pd.DataFrame({"case_id": ["a", "b"], "score": 1})) for _ in range(2))
    edited.verdicts.loc[0, ["cost", "predicted", "sample"]] = 3.0, "yes", 7
    edited.cases.loc[0, "suspended"] = True
    assert other.verdicts[["cost", "predicted"]].isna().all(axis=None)
    assert other.verdicts["sample"].tolist() == [0, 0]
    assert not other.cases["suspended"].any()


def test_columns_that_share_memory_stay_apart():
    first, second, third = (shared("id", pd.Series(list(each))) for each in ("ab", "ab", "ac"))
    second[0] = "edited"
    assert [each.tolist() for each in (first, third)] == [["a", "b"], ["a", "c"]]
