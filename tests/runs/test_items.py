"""What counts as equal, how items are matched, and the text of their counts."""

from datetime import date, datetime
from decimal import Decimal
from itertools import permutations

import numpy as np
import pandas as pd
import pytest

import digline as dl
from digline.runs.items.counts import list_fields, read_counts, rename_fields, write_counts
from digline.runs.items.matching import Matcher, parse_structure
from digline.runs.rules import FieldRule


def count(predicted, expected, **rules):
    matcher = Matcher({name: FieldRule(**rule) for name, rule in rules.items()})
    return matcher.count(matcher.read(predicted), matcher.read(expected))


@pytest.mark.parametrize(
    ("one", "other", "rule", "equal"),
    [
        (1200.5, "1200.50", {}, True),
        (1200.5, "1,200.50", {}, True),
        (1200.5, "1.200,50", {}, True),
        (1200.5, Decimal("1200.500"), {}, True),
        (0.1 + 0.2, "0.3", {}, True),
        (1e-7, "0.0000001", {}, True),
        (3, np.float64(3), {}, True),
        (1200, "1.200", {}, False),
        (1200, "1.200", {"decimal_comma": True}, True),
        (7, "007", {}, False),
        ("007", 7, {}, True),
        ("007", "7", {"type": "text"}, False),
        (7, "007", {"type": "number"}, True),
        ("12345678901234567890", "12345678901234567891", {}, False),
        ("$5", "€5", {}, False),
        ("£1,200.50", 1200.5, {}, True),
        ("-$5", -5, {}, True),
        ("1.200,50 EUR", "1200.5", {}, True),
        ("£500", 500, {"similarity": 0.9}, True),
        ("£500", "500", {"type": "text"}, False),
        (500, "£500", {}, False),
        ("5€50", 550, {}, False),
        ("$5k", 5, {}, False),
        ("5 mg", 5, {}, False),
        (-1200.5, "€ -1.200,50", {"type": "number"}, True),
        (-5, "(5.00)", {"type": "number"}, True),
        (0.5, "$.50", {"type": "number"}, True),
        (5, "-5", {}, False),
        (True, "TRUE", {}, True),
        (True, 1, {}, False),
        ("Acme Srl", " ACME\xa0 srl", {}, True),
        ("Acme", "ACME", {"type": "exact"}, False),
        ("1.1", "1.10", {"type": "text"}, False),
        ("2026-03-05", "5 March 2026", {}, True),
        ("2026-03-05", "Mar. 5th, 2026", {}, True),
        ("2026-08-01", "1º agosto 2026", {}, True),
        ("2026-08-01", "August 1, 2026", {}, True),
        (date(2026, 3, 5), datetime(2026, 3, 5), {}, True),
        ("2026-03-05", "2026-03-05T10:00:00", {}, False),
        ("2026-03-25", "25/03/2026", {}, True),
        ("2026-03-25", "3/25/2026 12:00:00 AM", {}, True),
        ("2026-03-05", "3/5/2026 12:00 AM", {"type": "date", "month_first": True}, True),
        ("2026-03-25", "3/25/2026 12:00:00 PM", {}, False),
        ("2026-03-25", "3/25/2026 0:00", {}, True),
        ("2026-03-25", "2026-03-25 00:00:00+01:00", {}, True),
        ("2026-03-25", "2026-03-25T00:00:00.000000000-0500", {}, True),
        ("2026-03-25", "25-Mar-26", {}, True),
        ("2026-03-25", "25.03.26", {}, False),
        ("2026-03-25", 1774396800000, {}, True),
        ("25 March 2026", 1774396800000.0, {"type": "date"}, True),
        ("2026-03-25", 1774396900000, {}, False),
        ("£432,000,000", 432_000_000, {}, True),
        ("2026-03-05", "05/03/2026", {}, False),
        ("2026-03-05", "05/03/2026", {"type": "date"}, True),
        ("2026-05-03", "05/03/2026", {"month_first": True}, True),
        (100.01, "100", {"tolerance": 0.01}, True),
        (100.02, "100", {"tolerance": 0.01}, False),
        (101, 100, {"relative_tolerance": 0.01}, True),
        ("none", 100, {"tolerance": 1}, False),
        ("Acme Ltd", "Acme Ltd.", {"similarity": 0.85}, True),
        ("Acme Ltd", "Apex Ltd", {"similarity": 0.85}, False),
        ("1000001", 1000002, {"similarity": 0.8}, False),
        ("2026-03-25", "26 March 2026", {"similarity": 0.8}, False),
        ("1000001", "1000002", {"similarity": 0.8, "type": "text"}, True),
        ("\u22125", -5, {}, True),
        ("\u2013120.5", 120.5, {"type": "number"}, False),
        ("€ \u2013120,5", -120.5, {"type": "number"}, True),
        ("\u2212120.5", 120.5, {"type": "number"}, False),
        ("\u2013120.5", -120.5, {}, True),
        ("120 m²", 120, {"type": "number"}, True),
        ("12 m3", 12, {"type": "number"}, True),
        ("2.400 kg/m3", 2400, {"type": "number", "decimal_comma": True}, True),
        ("1m25", 1, {"type": "number"}, False),
        ("3 x 2", 3, {"type": "number"}, False),
        ("2 Mio", 2_000_000, {"type": "number"}, True),
        ("Via Giuseppe Garibaldi 12", "Via Giuseppe Garibaldi 72", {"similarity": 0.9}, False),
        ("Via Giusepe Garibaldi, 12", "Via Giuseppe Garibaldi 12", {"similarity": 0.9}, True),
        ("MSKU 854 1208", "MSKU8541208", {"similarity": 0.8}, True),
        ("1.15727E+03", 1157.27, {}, True),
        ("1E5", 100_000, {}, False),
        ("<5", 5, {"type": "number"}, False),
        (">5", "<5", {"tolerance": 0.1}, False),
        ("≤ 0,50 mg/L", "<=0.5", {"type": "number"}, True),
        ("$1.2 million", 1_200_000, {"type": "number"}, True),
        ("5k", 5, {"type": "number"}, False),
        ("5kg", "5 K", {"type": "number"}, True),
        ("05/03/26", "2026-03-05", {"type": "date"}, True),
        ("05/03/80", "1980-03-05", {"type": "date"}, True),
        ("2026-01-01", 46023, {}, True),
        ("2026-01-02", 46023, {}, False),
        (46023.0, "1 Jan 2026", {}, True),
        ("05/03/2026", "46086.0", {"type": "date"}, True),
        ("2026-01-01", 46023, {"similarity": 0.9}, True),
        ("2026-01-01", "46023", {"type": "text"}, False),
        ("$46023", "2026-01-01", {}, False),
        ("$46023", 46023, {}, True),
        ("2026-02-30", 46083, {}, False),
        ("1.2.26", "2026-02-01", {}, False),
    ],
)
def test_what_counts_as_equal(one, other, rule, equal):
    assert count({"x": one}, {"x": other}, x=rule) == {"x": (1, 0, 0) if equal else (0, 1, 1)}


def test_wrong_missing_invented_and_rightly_empty():
    predicted = {"wrong": 1, "missing": " ", "invented": 0, "empty": [], "tags": ["a", "a", "b"]}
    expected = {"wrong": 2, "missing": "x", "empty": np.nan, "tags": ("a", "b", "b", "c")}
    assert count(predicted, expected) == {
        "wrong": (0, 1, 1),
        "missing": (0, 0, 1),
        "invented": (0, 1, 0),
        "tags": (2, 1, 2),
    }


def test_lines_get_the_best_assignment_whatever_their_order():
    rng = np.random.default_rng(0)
    for _ in range(100):
        mine, theirs = (rng.integers(3, size=(4, 3)) for _ in range(2))
        best = max((mine[list(order)] == theirs).sum() for order in permutations(range(4)))
        lines = [[dict(zip("abc", row, strict=True)) for row in each] for each in (mine, theirs)]
        found = count({"lines": lines[0]}, {"lines": lines[1]})
        assert np.sum(list(found.values()), axis=0).tolist() == [best, 12 - best, 12 - best]
        assert found == count({"lines": lines[0][::-1]}, {"lines": lines[1][::-1]})


def test_values_on_the_wrong_line_are_wrong():
    found = count(
        [{"name": "a", "code": "x", "n": 2}, {"name": "b", "code": "y", "n": 1}],
        [{"name": "a", "code": "x", "n": 1}, {"name": "b", "code": "y", "n": 2}],
    )
    assert found == {"name": (2, 0, 0), "code": (2, 0, 0), "n": (0, 2, 2)}


def test_an_exact_match_gives_way_where_that_lets_more_values_match():
    assert count({"x": [1, 2]}, {"x": [2, 3]}, x={"tolerance": 1}) == {"x": (2, 0, 0)}


def test_whole_objects_and_ignored_fields():
    one, other = ({"e": [{"text": "Rome", "type": kind}], "note": kind} for kind in ("LOC", "ORG"))
    assert count(one, other, e={"whole": True}, note={"type": "ignore"}) == {"e": (0, 1, 1)}


def test_a_tolerance_holds_inside_a_whole_object():
    mine = {"r": [{"test": "Na", "v": 140.004}, {"test": "K", "v": 5}, {"test": "Hb"}]}
    theirs = {"r": [{"test": "K", "v": 4}, {"test": "Na", "v": 140}, {"test": "Hb", "v": 13}]}
    for rules in (
        {"r": {"whole": True}, "r.v": {"tolerance": 0.01}},
        {"r": {"whole": True, "tolerance": 0.01}},
        {"r": {"whole": True}, "*": {"tolerance": 0.01}},
        {"*": {"whole": True, "tolerance": 0.01}},
    ):
        assert count(mine, theirs, **rules) == {"r": (1, 2, 2)}


def test_the_rule_of_an_object_holds_for_its_fields_that_have_none():
    mine, theirs = ({"p": {"a": n, "b": n}, "c": n} for n in (1, 2))
    found = count(mine, theirs, **{"p": {"tolerance": 1}, "p.b": {}})
    assert found == {"p.a": (1, 0, 0), "p.b": (0, 1, 1), "c": (0, 1, 1)}
    loose = {"p": FieldRule(tolerance=1)}
    assert Matcher(loose).digest != Matcher(loose | {"p.b": FieldRule()}).digest


@pytest.mark.parametrize("text", ['{"a": [1]}', "{'a': [1]}", 'Here:\n```json\n{"a": [1]}\n```'])
def test_structures_in_text(text):
    assert parse_structure(text) == {"a": [1]}


def test_counts_survive_any_name():
    names = ["", 'a"b', "c\\", '\\"', ":[1,2,3],", "é\n\t"]
    counts = {name: (at, 1, 20) for at, name in enumerate(names)}
    column = pd.Series(
        [None, write_counts(counts), "{}", write_counts({"": (7, 0, 0)})], dtype="str"
    )
    found = read_counts(column)
    assert (found.fields, found.row.tolist()) == (names, [1] * 6 + [3])
    assert found.counts[0].tolist() == [0, 1, 2, 3, 4, 5, 7]
    renamed = rename_fields(column, lambda fields: [f'{each}"' for each in fields])
    assert list_fields(renamed) == [f'{each}"' for each in names]
    assert rename_fields(renamed, lambda fields: [each[:-1] for each in fields]).equals(column)


@pytest.mark.parametrize("columns", [("retrieved", "relevant"), ("predicted", "label")])
def test_the_escape_of_half_a_character_is_read(columns):
    table = pd.DataFrame([[1, '["a", "b"]', r'["a", "\ud800"]']], columns=["case_id", *columns])
    assert 0.5 in dl.load(table).verdicts["score"].tolist()
