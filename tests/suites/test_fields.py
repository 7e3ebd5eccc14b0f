"""The runner's checks that count fields."""

import json
from datetime import date

import pandas as pd
import pytest
from pydantic import BaseModel

import digline as dl

EXPECTED = {"total": 1200.5, "day": "2026-03-05", "lines": [{"price": 2}, {"price": 3}]}
CASES = [{"input": "a", "expected": EXPECTED}]
ANSWER = {"total": "€ 1.200,50", "day": "05/03/2026", "lines": [{"price": "3 EUR"}]}


class Line(BaseModel):
    price: float | None


class Invoice(BaseModel):
    total: float
    day: date
    lines: list[Line]


def run(check, answer=ANSWER, cases=CASES):
    return dl.Suite(cases, lambda _: json.dumps(answer), checks={"c": check}).run()


def counts(found):
    return found.item_counts().set_index("field")[["tp", "fp", "fn"]].T.to_dict("list")


@pytest.mark.parametrize("description", [Invoice, json.dumps(Invoice.model_json_schema())])
def test_a_description_gives_the_types(description):
    found = run({"type": "fields", "value": description})
    assert counts(found) == {"day": [1, 0, 0], "total": [1, 0, 0], "lines.price": [1, 0, 1]}
    assert counts(run("fields"))["day"] == [0, 1, 1]


def test_one_part_of_the_output():
    found = run({"type": "fields", "field": "total", "matching": {"total": {"type": "number"}}})
    assert (counts(found), found.verdicts["status"].item()) == ({"total": [1, 0, 0]}, "pass")


def test_a_failed_call_is_an_error_and_prose_is_an_answer():
    failed = dl.Suite(CASES, lambda _: 1 / 0, checks={"c": "fields"}, retries=0).run()
    assert (failed.verdicts["status"].item(), counts(failed)["total"]) == ("error", [0, 0, 1])
    assert dl.metrics(run("fields", "Sorry.")).recall.value == 0


def test_suite_toml_says_what_is_equal(tmp_path):
    client = dl.Client.init(tmp_path / "acme", name="Acme")
    client.suite_path("s").parent.mkdir()
    client.suite_path("s").write_text(
        '[checks.c]\ntype = "fields"\n[fields.total]\ntolerance = 1\n'
    )
    found = dl.Suite.load(client, "s", cases=CASES, target=lambda _: '{"total": 1200}').run()
    assert counts(found)["total"] == [1, 0, 0]


@pytest.mark.parametrize(
    ("returned", "expected"),
    [
        ({"tp": 3, "fn": 1}, {"items": [3, 0, 1]}),
        ({"a": (1, 0, 1), "b": {"tp": 2}}, {"a": [1, 0, 1], "b": [2, 0, 0]}),
        ({"tp": -1}, {}),
        ({"score": 1}, {}),
    ],
)
def test_a_function_returns_counts(returned, expected):
    found = run(lambda output: returned, cases=[{"input": "a"}])
    assert counts(found) == expected
    assert found.verdicts["status"].item() == ("fail" if expected else "error")


def test_a_function_that_crashes_does_not_improve_a_floor():
    def check(output, case):
        return {"tp": 2 // case.input}

    found = run(check, cases=[{"input": min(n, 1), "id": n} for n in range(4)])
    assert dl.commitment(found, "recall", new_cases=10).measured.value == 0.75


@pytest.mark.parametrize("expected", [EXPECTED, json.dumps(EXPECTED), 1200.5])
def test_equals_with_a_field_takes_that_field_of_what_is_expected(expected):
    cases, check = [{"input": "a", "expected": expected}], {"type": "equals", "field": "total"}
    assert run(check, EXPECTED, cases).verdicts["status"].item() == "pass"
    assert run(check, ANSWER, cases).verdicts["status"].item() == "fail"


@pytest.mark.parametrize("answer", [{}, {"iban": None}, {"iban": "-"}, {"iban": "IT60"}])
def test_a_field_in_which_nothing_is_expected_counts_as_in_a_table(answer):
    answer, label = {"total": 1, **answer}, {"total": 1, "iban": "n/a"}
    cases = [{"input": "a", "expected": label}]
    run = dl.Suite(cases, lambda _: answer, checks={"fields": "fields"}).run()
    table = dl.load(pd.DataFrame({"case_id": ["a"], "predicted": [answer], "label": [label]}))
    assert run.verdicts["counts"].tolist() == table.verdicts["counts"].tolist()
    assert (run.verdicts["status"][0] == "pass") == ("IT60" not in answer.values())
