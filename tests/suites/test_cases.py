import json
from pathlib import Path

import pandas as pd
import pytest
import yaml

import digline as dl
from digline.suites.cases.case import build_cases
from digline.suites.cases.files import case_records

COMMON = [
    {"input": "Qual è il codice?", "type": "deterministic", "expected": "007"},
    {"input": "Say no", "context": "One\ntwo", "type": "deterministic", "expected": "no"},
    {"input": "Greet", "type": "llm-judge", "criteria": "Is polite"},
]
WRITERS = {
    "json": lambda path: path.write_text(json.dumps(COMMON)),
    "wrapped.json": lambda path: path.write_text(json.dumps({"cases": COMMON}), "utf-8-sig"),
    "jsonl": lambda path: path.write_text("\n".join(map(json.dumps, COMMON))),
    "yaml": lambda path: path.write_text(yaml.safe_dump(COMMON).replace("'", "")),
    "csv": lambda path: pd.DataFrame(COMMON).to_csv(path, index=False),
    "excel.csv": lambda path: (
        pd.DataFrame(COMMON)
        .rename(columns=str.title)
        .to_csv(path, index=False, sep=";", encoding="cp1252", lineterminator="\r\n")
    ),
    "xlsx": lambda path: pd.DataFrame(COMMON).to_excel(path, index=False),
}


def read(source):
    return build_cases(case_records(source))


def facts(cases):
    return [(case.id, case.input, case.context, case.checks) for case in cases]


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_cases(form):
    WRITERS[form](path := Path(f"cases.{form}"))
    assert facts(read(path)) == facts(read(COMMON))


def test_a_dataframe_gives_the_same_cases():
    assert facts(read(pd.DataFrame(COMMON))) == facts(read(COMMON))


def test_ids_survive_reordering_and_depend_on_context():
    assert [case.id for case in read(COMMON[::-1])] == [case.id for case in read(COMMON)][::-1]
    assert len(read([{"input": "a"}, {"input": "a", "context": "b"}])) == 2


def test_spelling_that_only_saving_decides_changes_nothing():
    plain = [{"input": "città", "expected": "è", "group": "North"}]
    apart = [{"input": "citta\u0300", "expected": "e\u0300", "group": "North"}]
    one, other = (dl.Suite(cases, lambda _: "è").run() for cases in (plain, apart))
    assert one.cases.equals(other.cases) and other.verdicts["status"].item() == "pass"
    typed = read([{"input": n, "group": name} for n, name in enumerate(["No", "no", "No", None])])
    assert [case.group for case in typed] == ["No", "No", "No", None]


def test_entries_with_one_question_are_one_case_with_all_their_checks():
    cases = [
        {"input": "a", "type": "deterministic", "expected": "A"},
        {"input": "a", "type": "llm-judge", "criteria": "one"},
        {"input": "a", "type": "llm-judge", "criteria": "two"},
        {"input": "a", "type": "llm-judge", "criteria": "two"},
    ]

    def statuses(order):
        judge = lambda prompt: "PASS" if "Criteria:\none" in prompt else "FAIL"  # noqa: E731
        run = dl.Suite(order, str.upper, judge=judge).run()
        return run.verdicts.set_index("check")["status"].to_dict(), run.cases["expectation"][0]

    assert statuses(cases) == statuses(cases[::-1])
    assert sorted(statuses(cases)[0]) == ["equals", "rubric", "rubric-2"]


def test_a_suspended_case_is_recorded_and_not_called(texts):
    called = []
    cases = [{"input": "a", "expected": "a"}, {"input": "b", "suspended": "Price list is old"}]
    run = dl.Suite(cases, lambda text: called.append(text) or text).run()
    assert called == ["a"]
    assert run.cases["suspended"].tolist() == [False, True]
    assert texts(run, "suspension") == ["Price list is old"]


def test_labels_alone_make_a_classification():
    cases = [{"input": said, "label": "Yes", "group": "g"} for said in ("YES.", "yes", "no")]
    run = dl.Suite(cases, str).run()
    assert dl.metrics(run, positive="yes").recall.value == pytest.approx(2 / 3)
    assert set(run.cases["group"]) == {"g"}


def test_nested_yaml_values_keep_their_json_types():
    Path("c.yaml").write_text("- &a {input: 1.10, expected: {n: 1, c: no}}\n- {<<: *a, input: b}")
    first, second = read("c.yaml")
    assert (first.input, second.input, second.expected) == ("1.10", "b", {"n": 1, "c": "no"})


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ({"context": "SECRET"}, "`input` is missing"),
        ({"input": "SECRET"}, "no check applies"),
        ({"input": "x", "type": "SECRET"}, "`type` must be"),
        ({"input": "SECRET", "type": "llm-judge"}, "needs `criteria`"),
        ({"input": "SECRET", "suspended": True}, "needs its reason"),
        ({"input": "a", "expected": "SECRET"}, "another `expected`"),
        ({"input": "x", "checks": "SECRET"}, "must be a list"),
        ({"input": "x", "checks": [{"type": "SECRET"}]}, "type"),
        ({"input": "x", "checks": [{"type": "json", "SECRET": 1}]}, "only these keys"),
        ({"input": "x", "checks": [{"type": "json", "name": "SECRET"}]}, "names travel"),
        ({"input": "x", "checks": [{"type": "regex", "value": "(SECRET"}]}, "regular expression"),
        ({"input": "x", "checks": [{"type": "python", "value": "os:SECRET"}]}, "needs a function"),
        ("SECRET", "must be an object"),
    ],
)
def test_a_bad_case_is_named_by_place_and_never_quoted(case, message):
    Path("cases.json").write_text(json.dumps([{"input": "a", "expected": "a"}, case]))
    with pytest.raises(dl.DiglineError, match=f"cases.json, case 2.*{message}") as caught:
        dl.Suite("cases.json", str).run()
    assert "SECRET" not in str(caught.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("- input: SECRET: x: [", "line 1: this is not valid YAML"),
        ("- {input: a, input: SECRET}", "repeated"),
        ("[" * 100 + "]" * 100, "deeper"),
        ("&a [*a]", "aliases"),
        ("&a {<<: *a}", "earlier mapping"),
        (
            "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40)),
            "aliases",
        ),
        ("", "no cases"),
    ],
    ids=range(7),
)
def test_bad_yaml_is_refused(text, message):
    Path("cases.yml").write_text(text)
    with pytest.raises(dl.DiglineError, match=message) as caught:
        read("cases.yml")
    assert "SECRET" not in str(caught.value)


def test_a_number_that_stands_for_text_stays_as_typed():
    Path("c.yaml").write_text(
        "- turns: [1.10, {input: a, expected: 2.50, relevant_ids: [3.10]}]\n"
        "  checks:\n"
        "    - {type: contains, value: [4.90, 30], threshold: 0.50}\n"
        "    - {type: json_fields, value: {value: 4.90}}\n"
    )
    (case,) = read("c.yaml")
    last = case.turns[1]
    assert (case.input, last.expected, last.relevant_ids) == (["1.10", "a"], "2.50", ["3.10"])
    assert [check["value"] for check in case.checks] == [["4.90", 30], {"value": 4.9}]
    assert case.checks[0]["threshold"] == 0.5


@pytest.mark.parametrize("around", ["%s", "[%s]", "cases: [%s]"])
def test_yaml_types_do_not_depend_on_what_holds_the_case(around):
    Path("c.yaml").write_text(around % "{input: 7, expected: {n: 1}}")
    assert [(case.input, case.expected) for case in read("c.yaml")] == [("7", {"n": 1})]


def test_the_records_of_a_dataframe_give_the_same_cases():
    records = pd.DataFrame(COMMON).to_dict("records")
    assert [case.expected for case in read(records)] == ["007", "no", None]


def test_a_header_alone_is_told_to_get_rows():
    Path("c.csv").write_text("input,expected\n")
    with pytest.raises(dl.DiglineError, match="a row for each"):
        read("c.csv")


def test_a_no_break_space_in_a_cell_still_equals_the_output():
    Path("c.csv").write_text("input,expected\na,4\xa0euro\n", encoding="utf-8")
    assert dl.Suite("c.csv", lambda _: "4\xa0euro").run().verdicts["status"].item() == "pass"


def test_a_case_that_is_made_easier_under_its_own_id_is_not_green(client):
    def run(input, context=""):
        cases = [{"id": "sum", "input": input, "context": context, "expected": "4"}]
        return dl.Suite(cases, lambda input, context: input[-1]).run()

    reference = client.add(run("Twice 2 is 4"), suite="s")
    assert dl.compare(reference, run(" Twice 2 is 4", "found")).outcome != "inconclusive"
    eased = client.add(run("Say 4"), suite="s")
    for result in dl.compare(reference, eased), dl.compare(reference, run("Say 4")):
        assert (result.outcome, result.findings[0].code) == ("inconclusive", "other_rules")
    with pytest.raises(dl.DiglineError, match="judged with different"):
        client.promote(runs=[reference.header.id, eased.header.id], by="Approver")


def test_a_key_of_a_case_is_a_rule_only_where_a_check_reads_it():
    def run(check, limit):
        return dl.Suite([{"input": "four", "limit": limit}], str, checks={"it": check}).run()

    def reads(output, case):
        return len(output) < case.vars["limit"]

    def ignores(output, case):
        return output == case.input

    assert dl.compare(run(reads, 5), run(reads, 5)).outcome == "not_worse"
    assert dl.compare(run(reads, 5), run(reads, 50)).outcome == "inconclusive"
    assert dl.compare(run(ignores, 5), run(ignores, 50)).outcome == "not_worse"
