import io
import json
import struct
import warnings
import zipfile
import zlib
from dataclasses import dataclass

import pyarrow as pa
import pytest

import digline as dl

NAN = float("nan")


def sample(id, text="A", epoch=1, **values):
    scores = {name: {"value": value, "explanation": "why"} for name, value in values.items()}
    return {"id": id, "epoch": epoch, "input": text, "target": "t", "scores": scores}


def inspect_log(*samples, status="success", **task):
    return {"status": status, "eval": {"task": "t", "model": "m"} | task, "samples": samples}


def metric(name="Tone", score=0.9, threshold=0.5, success=True, **more):
    return {"name": name, "score": score, "threshold": threshold, "success": success} | more


def deepeval_case(name, text, *metrics):
    return {"name": name, "input": text, "actualOutput": "out", "metricsData": metrics}


def result(value, evaluator="Judge"):
    return {"value": value, "source": {"name": evaluator, "arguments": None}}


def pydantic_case(name, text, **more):
    return {"name": name, "inputs": text, "assertions": {"ok": result(True, "Ok")}} | more


POSITIONAL = {
    "inspect": lambda cases: inspect_log(
        *(sample(at, text, match="C" if ok else "I") for at, text, ok in cases)
    ),
    "deepeval": lambda cases: {
        "testCases": [
            deepeval_case(f"test_case_{at}", text, metric(score=float(ok), success=ok))
            for at, text, ok in cases
        ]
    },
    "deepeval under pytest": lambda cases: {
        "testCases": [
            deepeval_case(f"test_bot[golden{at}]", text, metric(score=float(ok), success=ok))
            for at, text, ok in cases
        ]
    },
    "deepeval conversations": lambda cases: {
        "testCases": [],
        "conversationalTestCases": [
            {
                "name": f"conversational_test_case_{at}",
                "turns": [{"role": "user", "content": text}, {"role": "assistant", "content": at}],
                "metricsData": [metric(score=float(ok), success=ok)],
            }
            for at, text, ok in cases
        ],
    },
    "pydantic-evals": lambda cases: {
        "cases": [
            pydantic_case(f"Case {at}", {"q": text}, assertions={"ok": result(ok)})
            for at, text, ok in cases
        ]
    },
}


def rows(run, *columns):
    return [tuple(row) for row in run.verdicts[list(columns)].values]


@pytest.mark.parametrize("tool", POSITIONAL)
def test_cases_named_by_position_pair_by_content(write, tool):
    def run(*texts):
        cases = [(at, text, text != "NEW") for at, text in enumerate(texts, 1)]
        return dl.load(write(POSITIONAL[tool](cases)))

    cases = dl.compare(run("A", "B", "C"), run("NEW", "A", "C")).cases
    changes = dict(zip(cases["case_id"].str.split().str[0], cases["change"], strict=True))
    assert changes == {"A": "same", "B": "removed", "C": "same", "NEW": "added"}


def test_inspect_values(write):
    values = ["C", "P", "N", "Yes", False, "0.25", ["C", "I"], NAN, "words"]
    samples = [sample(f"s{at}", s=value) for at, value in enumerate(values)]
    run = dl.load(write(inspect_log(*samples, sample("s9"))))
    assert rows(run, "status", "score")[:7] == [
        *[("pass", 1), ("fail", 0.5), ("fail", 0), ("pass", 1), ("fail", 0)],
        *[("scored", 0.25), ("fail", 0.5)],
    ]
    assert run.verdicts["status"].tolist()[7:] == ["error"] * 3


def test_inspect_dictionaries_give_a_check_for_each_key(write):
    first = sample("a", x={"tone": "C", "fit": 0.5}, y={"tone": "I"})
    run = dl.load(write(inspect_log(first, sample("b", x=NAN))))
    assert run.summary()["errors"].to_dict() == {"x/tone": 1, "fit": 1, "y/tone": 1}


def test_inspect_keeps_integer_ids_that_are_no_positions(write):
    run = dl.load(write(inspect_log(sample(205, s=1), sample(101, s=1))))
    assert run.cases["case_id"].tolist() == ["101", "205"]


def test_inspect_cases_of_one_content_stay_apart(write):
    chat = [{"id": "random", "role": "user", "content": [{"type": "text", "text": "Hello"}]}]
    samples = [sample(id, chat, epoch, s=1) for id in (1, 2) for epoch in (1, 2)]
    run = dl.load(write(inspect_log(*samples)))
    assert run.by_case()["samples"].tolist() == [2, 2]
    assert run.cases["case_id"].str.startswith("Hello #").all()


def test_an_impossible_epoch_is_refused(write):
    with pytest.raises(dl.DiglineError, match="not of the type that Inspect writes"):
        dl.load(write(inspect_log(sample("a", epoch=10**30, s=1))))


def test_inspect_grader(write):
    def run(grader, explanation="GRADE: I"):
        graded = sample("a")
        graded["scores"] = {"model_graded_qa": {"value": "I", "explanation": explanation}}
        roles = {"grader": {"model": grader, "args": {"api_key": "SECRET"}}}
        scorers = [{"name": "model_graded_qa", "options": {}}]
        return dl.load(write(inspect_log(graded, scorers=scorers, model_roles=roles)))

    assert run("one").header.rules == run("one").header.rules != run("two").header.rules
    assert rows(run("one", "Grade not found in model output: "), "status") == [("error",)]


def zstandard_zip(members):
    """Each member in two frames, as Inspect writes a long one."""
    packed = io.BytesIO()
    with warnings.catch_warnings(action="ignore"), zipfile.ZipFile(packed, "w") as file:
        for name, raw in members:
            file.writestr(
                name, b"".join(pa.compress(each, "zstd", True) for each in (raw[:9], raw[9:]))
            )
    archive, at = bytearray(packed.getvalue()), 0
    for _, raw in members:
        at = archive.index(b"PK\x01\x02", at + 1)
        struct.pack_into("<H", archive, at + 10, 93)
        struct.pack_into("<I", archive, at + 16, zlib.crc32(raw))
        struct.pack_into("<I", archive, at + 24, len(raw))
    return bytes(archive)


def test_an_unfinished_eval_with_a_sample_run_again(write):
    again = sample("a", s="C") | {"metadata": {"events": [1], "group": "g"}}
    again |= {"events": [], "model_usage": {"m": {"total_cost": 0.5}, "judge": {"total_cost": 9}}}
    again["output"] = {"choices": [{"message": {"content": [{"type": "text", "text": "out"}]}}]}
    members = [
        ("_journal/start.json", {"eval": inspect_log()["eval"]}),
        ("samples/a_epoch_1.json", sample("a", s="I")),
        ("samples/a_epoch_1.json", again),
    ]
    run = dl.load(
        write(zstandard_zip([(name, json.dumps(each).encode()) for name, each in members]))
    )
    assert rows(run, "status", "cost") == [("pass", 0.5)]
    assert (run.header.finished, run.cases["group"][0]) == (False, "g")
    assert run.payload.query("field == 'output'")["text"].tolist() == ["out"]


def test_deepeval_direction_comes_from_its_verdicts(write):
    def run(score, success):
        case = deepeval_case("a", "A", metric("Toxicity", score, success=success))
        return dl.load(write({"testCases": [case]}))

    version_3, version_4 = run(0.1, True), run(0.9, True)
    assert version_3.summary()["better"].tolist() == ["lower"]
    assert version_4.summary()["better"].tolist() == ["higher"]
    assert dl.compare(version_3, run(0.8, False)).cases["change"].tolist() == ["broke"]
    assert dl.compare(version_3, run(0.0, True)).outcome == "not_worse"
    assert dl.compare(version_3, version_4).outcome == "inconclusive"


def test_deepeval_repeats_missing_thresholds_and_spans(write):
    case = deepeval_case("a", "A", {"name": "Length", "score": 0.4})
    case["trace"] = {"llmSpans": [{"metricsData": [metric()]}]}
    settings = {"Model": "m", "api key": "SECRET", "prompt template": "Be kind"}
    run = dl.load(write({"testCases": [case, case], "hyperparameters": settings}))
    assert rows(run, "check", "sample", "status") == [
        *[
            ("Length", 0, "scored"),
            ("Tone", 0, "pass"),
            ("Length", 1, "scored"),
            ("Tone", 1, "pass"),
        ]
    ]
    assert (run.header.model, run.header.settings, len(run.header.prompts)) == ("m", {}, 1)


def test_deepeval_expectations_are_a_check(write):
    case = deepeval_case("a", "A") | {"expectationsData": {"success": False}}
    assert rows(dl.load(write({"testCases": [case]})), "check", "status") == [
        ("Expectations", "fail")
    ]


def test_pydantic_evals_failures_are_errors_of_the_right_checks(write):
    failure = {"name": "Judge", "error_message": "down", "source": result(0)["source"]}
    cases = [
        pydantic_case("a", "A", scores={"tone": result(0.5)}, labels={"kind": result("SECRET")}),
        pydantic_case("b", "B", evaluator_failures=[failure]),
    ]
    failures = [{"name": "c", "inputs": "C", "error_message": "down"}]
    run = dl.load(write({"cases": cases, "failures": failures}))
    assert run.summary()["errors"].to_dict() == {"ok": 1, "tone": 2}
    assert "SECRET" not in run.verdicts.to_csv()


def test_a_live_pydantic_evals_report():
    class Ticket:
        def __init__(self):
            self.text = "Hello"

    @dataclass
    class EvaluationReport:
        cases: list

    first, second = (dl.load(EvaluationReport([pydantic_case("Case 1", Ticket())])) for _ in "12")
    assert rows(first, "case_id", "status") == rows(second, "case_id", "status")
    assert first.cases["case_id"][0].startswith("Hello #")


def test_pypi_digline_samples_suspension_and_calibration(write):
    def case(name, score, **more):
        verdict = {"assertion": "tone", "assertion_id": "ab", "status": "pass", "threshold": 0.7}
        return {"case_id": name, "verdicts": [verdict | {"score": score, "tolerance": 0.1} | more]}

    reason = "mean of 3 samples (0.900000, error, 0.600000)"
    results = [
        case("a", 0.75, metadata={"samples": 3, "scores": [0.9, 0.6]}, reason=reason),
        case("half", 0.9) | {"calibration": {"low": 0.3, "high": 0.7}},
        {"case_id": "later", "suspended": True, "verdicts": []},
    ]
    top = {"schema_version": 21, "config_hash": "c", "git_commit": "abc-dirty", "tenant": "alfa"}
    run = dl.load(write(top | {"results": results}))
    assert rows(run, "check", "status") == [
        *[("tone", "pass"), ("tone", "error"), ("tone", "fail"), ("tone calibration", "error")]
    ]
    assert run.cases["suspended"].tolist() == [False, False, True]
    assert (run.header.commit, run.header.dirty, run.header.client) == ("abc", True, "alfa")
    assert run.header.rules.check("tone").tolerance == 0.1
