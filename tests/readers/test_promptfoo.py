import json

import pytest

import digline as dl


def part(kind, passed=True, score=None, reason="why", **assertion):
    score = float(passed) if score is None else score
    return {
        "pass": passed,
        "score": score,
        "reason": reason,
        "assertion": {"type": kind} | assertion,
    }


def row(text, *parts, description=None, **more):
    passed = all(each["pass"] for each in parts)
    return {
        "promptIdx": 0,
        "testIdx": 0,
        "prompt": {"raw": f"SECRET rule: {text}", "label": "SECRET rule: {{text}}"},
        "provider": {"id": "openai:small"},
        "vars": {"text": text},
        "testCase": {
            "description": description,
            "assert": [each["assertion"] for each in parts if "assertion" in each],
        },
        "response": {"output": "out"},
        "success": passed,
        "score": float(passed),
        "failureReason": 0 if passed else 1,
        "gradingResult": {"pass": passed, "componentResults": list(parts)},
    } | more


@pytest.fixture
def save(write):
    return lambda *rows, **top: write({"results": {"version": 3, "results": rows}} | top, "x.json")


def statuses(run):
    return dict(zip(run.verdicts["check"], run.verdicts["status"], strict=True))


@pytest.mark.parametrize("numbered", [False, True])
def test_cases_without_names_pair_by_content(save, numbered):
    def run(*texts):
        return dl.load(
            save(
                *(
                    row(
                        text,
                        part("equals", text != "NEW", value=text),
                        testIdx=at,
                        description=f"Row #{at + 1}" * numbered,
                    )
                    for at, text in enumerate(texts)
                )
            )
        )

    comparison = dl.compare(run("A", "B", "C"), run("NEW", "A", "C"))
    cases = comparison.cases.query("check == 'equals'")
    changes = dict(zip(cases["case_id"].str.split().str[0], cases["change"], strict=True))
    assert changes == {"A": "same", "B": "removed", "C": "same", "NEW": "added"}


def test_repeats_are_samples_but_tests_that_share_a_description_are_cases(save):
    run = dl.load(save(*(row(text, description="same") for text in "AAB")))
    assert run.by_case()["samples"].tolist() == [2, 1]
    assert run.checks == ["(overall)"]


def test_assertions_of_one_type_or_one_metric(save):
    parts = [part("contains"), part("contains", False)]
    parts += [part("regex", metric="m", weight=3), part("equals", False, metric="m")]
    run = dl.load(save(row("A", *parts)))
    assert statuses(run) == {
        "contains": "pass",
        "contains 2": "fail",
        "m": "fail",
        "(overall)": "fail",
    }
    assert run.summary().loc["m", "mean"] == 0.75


def test_the_children_of_a_set_count_once(save):
    children = [part("contains"), part("regex", False)]
    whole = {"pass": True, "score": 0.5, "componentResults": children}
    whole["metadata"] = {"assertionSet": {"type": "assert-set", "metric": "any"}}
    run = dl.load(save(row("A", whole, *children, success=True, failureReason=0)))
    assert statuses(run) == {
        "any": "pass",
        "contains": "pass",
        "regex": "fail",
        "(overall)": "pass",
    }


@pytest.mark.parametrize(
    "mark", [{"metadata": {"graderError": True}}, {"reason": "API call error: timed out"}]
)
def test_a_judge_outage_is_an_error(save, mark):
    run = dl.load(save(row("A", part("contains"), part("llm-rubric", False) | mark)))
    assert statuses(run) == {"contains": "pass", "llm-rubric": "error", "(overall)": "error"}


def test_thresholds_never_overturn_its_verdicts(save):
    first = row("A", part("latency", threshold=5000), part("llm-rubric", score=1, threshold=0.9))
    run = dl.load(save(first, row("B", part("llm-rubric", score=0.8))))
    assert set(run.verdicts["status"]) == {"pass"}
    assert [rule.threshold for rule in run.header.rules.checks.values()] == [None] * 3


def test_another_rubric_or_expected_value_is_a_change_of_rules(save):
    def run(rubric, value):
        judged = part("llm-rubric", value=rubric)
        return dl.load(save(row("A", judged, part("contains", value=value)), row("B", judged)))

    assert dl.compare(run("polite", "x"), run("polite", "x")).outcome == "not_worse"
    assert dl.compare(run("polite", "x"), run("anything", "x")).outcome == "inconclusive"
    assert dl.compare(run("polite", "x"), run("polite", "")).outcome == "inconclusive"


def test_no_name_or_setting_holds_a_prompt_or_a_key(save):
    address = "https://example.com/hook/SECRET?key=SECRET"
    config = {"headers": {"Authorization": "SECRET"}, "apiKey": "SECRET", "temperature": 0}
    plain = {"raw": "SECRET words", "label": "SECRET words"}
    named = part("contains", metric="{{text}}")
    path = save(
        row("SECRET", named, provider={"id": address}, namedScores={"SECRET": 1}),
        row("A", promptIdx=1, prompt=plain, provider={"id": "exec: run --key SECRET"}),
        config={"providers": [{"id": address, "config": config}]},
    )
    runs = dl.load_all(path)
    assert list(runs) == ["https / prompt 1", "exec / prompt 2"]
    assert runs["https / prompt 1"].header.settings == {"temperature": 0}
    assert "SECRET" not in str([(run.header, run.checks) for run in runs.values()])


def old(text, **more):
    kept = {
        key: value
        for key, value in row(text, part("contains")).items()
        if key in ("vars", "gradingResult", "response", "success", "score")
    }
    return kept | {"provider": {"id": "m"}, "prompt": {"raw": text, "display": "{{text}}"}} | more


def test_version_2_rows(write):
    broken = old("B", success=False, gradingResult=None, error="down", response={"error": "down"})
    failed = old(
        "C",
        success=False,
        error="no",
        gradingResult={"componentResults": [part("contains", False)]},
    )
    run = dl.load(write({"results": {"version": 2, "results": [old("A"), broken, failed]}}))
    assert run.counted("contains")["status"].tolist() == ["pass", "error", "fail"]


def test_version_2_table_tells_like_providers_apart(write):
    cells = [
        {"pass": True, "score": 1, "text": "out", "provider": "m", "gradingResult": {"pass": True}},
        {"pass": False, "score": 0, "text": "down\n---\n", "provider": "m"},
    ]
    table = {
        "head": {"prompts": [{"raw": "{{text}}", "display": "{{text}}"}] * 2, "vars": ["text"]},
        "body": [{"description": "one", "vars": ["A"], "outputs": cells}],
    }
    runs = dl.load_all(
        write({"results": {"version": 2, "results": [old("A")] * 2, "table": table}})
    )
    assert [statuses(run)["(overall)"] for run in runs.values()] == ["pass", "error"]
    assert runs["m / prompt 1"].cases["case_id"].tolist() == ["one"]


def test_an_older_csv(write):
    run = dl.load(
        write(
            "text,[m] SECRET {{text}}\n"
            'A,"[PASS] (1.00, tone: 0.90)\n\nfine\n\nPass Reason: good"\n'
            'B,"[FAIL] (0.29, tone: 0.20)\n\nrude\n\nFail Reason: bad"\n'
            'C,"[FAIL] (0.00)\n\ntimed out"\n'
        )
    )
    assert run.counted("(overall)")["status"].tolist() == ["pass", "fail", "error"]
    assert run.summary().loc["tone", ["mean", "errors"]].tolist() == [pytest.approx(0.55), 1]
    assert {"rude", "bad"} <= set(run.payload["text"])


def test_csv_and_lines_name_a_case_alike(write):
    text = "text,[m] p,Status,Score,Named Scores,Grader Reason,Comment\n'=1+1,out,PASS,1.00,,ok,\n"
    lines = "\n".join([json.dumps(row("=1+1"))] * 2)
    assert dl.load(write(text)).cases["case_id"].equals(dl.load(write(lines)).cases["case_id"])


def test_a_mistyped_field_names_the_result(save):
    with pytest.raises(dl.DiglineError, match=r"x\.json, result 2: a field is missing") as refusal:
        dl.load(save(row("A"), row("B", score="SECRET")))
    assert "SECRET" not in str(refusal.value)
