"""Lists as programs write them into a cell."""

import numpy as np
import pandas as pd
import pytest

import digline as dl
from digline.runs.items.equality import normalise
from digline.runs.items.matching import parse_structure
from digline.runs.rules import FieldRule


def recall(retrieved, relevant, k=1):
    table = pd.DataFrame({"retrieved": retrieved, "relevant": relevant})
    run = dl.load(table.assign(case_id=range(len(table))), k=k)
    return run.counted(f"recall_at_{k}")["score"].tolist()


@pytest.mark.parametrize(
    "value",
    [
        ["doc0", "it's a [b], c", 'say "d"'],
        [f"document-{at}" for at in range(40)],
        [100, 0, -200],
        [1.0, -2.5, 1e-9],
        [True, False],
        [["a", "b"], ["c", "d"]],
        [{"id": "a b", "score": 1}, {"id": "c", "score": 2}],
    ],
)
def test_an_array_is_read_as_numpy_prints_it(value):
    assert parse_structure(str(np.array(value))) == value
    assert parse_structure(str({"all": np.array(value)})) == {"all": value}


def test_numpy_scalars_and_missing_values_are_read():
    assert parse_structure(str([np.str_("a"), np.int64(3), float("nan")])) == ["a", 3, None]


@pytest.mark.parametrize("text", ["[1 200, 3 400]", "[10-20]", "[see note]", "[1, ...]", "[f(1)]"])
def test_other_text_in_brackets_stays_text(text):
    assert parse_structure(text) == text


def test_a_table_that_went_through_parquet_gives_the_same_scores_as_csv(tmp_path):
    table = pd.DataFrame(
        {
            "case_id": ["a", "b"],
            "retrieved": [["faq", "d1"], ["x", "y"]],
            "relevant": [["d1", "d2"], ["d3"]],
            "predicted": [{"tags": ["p", "q"]}, {"tags": ["r", "s"]}],
            "label": [{"tags": ["q", "p"]}, {"tags": ["r", "t"]}],
        }
    )
    table.to_parquet(tmp_path / "run.parquet")
    pd.read_parquet(tmp_path / "run.parquet").to_csv(tmp_path / "run.csv", index=False)
    pd.testing.assert_frame_equal(dl.load(tmp_path / "run.csv").verdicts, dl.load(table).verdicts)


@pytest.mark.parametrize("columns", [("retrieved", "relevant"), ("predicted", "label")])
def test_an_array_that_numpy_cut_short_is_refused(columns):
    cells = dict(zip(columns, [str(np.arange(2000)), "[7]"], strict=True))
    with pytest.raises(dl.DiglineError, match=f"row 1, column '{columns[0]}'.*tolist"):
        dl.load(pd.DataFrame([{"case_id": "a", **cells}]))


def test_numbers_that_always_rise_may_be_distances():
    near, far = {"a": 0.1, "x": 0.3, "y": 0.5}, {"x": 0.2, "b": 0.9, "y": 0.4}
    with pytest.raises(dl.DiglineError, match="may be distances"):
        recall([near, near], ["a", "a"])
    assert recall([near, far], ["y", "b"]) == [1, 1]


def test_spaces_separate_codes_and_never_the_words_of_a_title():
    assert recall(["d1 d2 d3", "d4", "d5 faq.md"], ["d2 d9", "d4", "faq.md"], k=2) == [0.5, 1, 1]
    assert recall(["Manual 4", "Manual 9"], ["Manual 4", "Manual 5"], k=2) == [1, 0]
    assert recall(["A1 2024", "A1 2025"], ["A1 2024", "A1 2026"], k=2) == [1, 0]


@pytest.mark.parametrize(
    ("written", "rule", "plain"),
    [
        ("O\u2019Neil \u201cJr\u201d", {}, 'o\'neil "jr"'),
        ("Thursday, 5 March 2026", {}, "2026-03-05"),
        ("giovedì 5 marzo 2026", {"type": "date"}, "2026-03-05"),
        ("20260305", {"type": "date"}, "2026-03-05"),
        (20260305.0, {"type": "date"}, "2026-03-05"),
        ("20261305", {"type": "date"}, "20261305"),
        ("20260305", {}, "20260305"),
    ],
)
def test_typography_and_the_form_of_a_date_do_not_matter(written, rule, plain):
    assert normalise(written, FieldRule(**rule)) == plain


@pytest.mark.parametrize("cell", [{"a", "b"}, "{'a:1', 'b'}", "{1, 2}"])
def test_a_set_is_no_ranking(cell):
    with pytest.raises(dl.DiglineError, match="row 2, column 'retrieved': this is a set"):
        recall([["a"], cell], ["a", "b"])


@pytest.mark.parametrize("dtype", ["float32", "Float32"])
def test_a_number_of_single_precision_equals_its_decimal_label(tmp_path, dtype):
    weights = [0.1, 12345.67, None]
    table = {"case_id": range(3), "kg_predicted": pd.array(weights, dtype), "kg_expected": weights}
    frame = pd.DataFrame(table | {"ship_predicted": "a", "ship_expected": "a"})
    frame.to_parquet(tmp_path / "run.parquet")
    for source in (frame, tmp_path / "run.parquet"):
        assert dl.load(source).verdicts["score"].tolist() == [1, 1, 1]
    assert frame["kg_predicted"].dtype == dtype
