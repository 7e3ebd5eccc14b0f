"""MLflow, Azure AI Evaluation, promptflow, lm-evaluation-harness and OpenAI evals."""

import json
import math

import pandas as pd
import pytest

import digline as dl

QUESTIONS = [f"Question {at}?" for at in range(20)]


def lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def statuses(run):
    return {check: set(rows["status"]) for check, rows in run.verdicts.groupby("check")}


def mlflow_table(correctness=5, toxicity=0.01, tokens=40):
    return pd.DataFrame({"questions": QUESTIONS, "outputs": "out", "latency": 1.5}).assign(
        **{
            "token_count": tokens,
            "toxicity/v1/score": toxicity,
            "answer_correctness/v1/score": correctness,
            "answer_correctness/v1/justification": "Why",
        }
    )


def traces(value="yes", run="a"):
    return pd.DataFrame(
        {
            "trace_id": [f"tr-{run}{at}" for at in range(20)],
            "tone/value": value,
            "tone/rationale": "Why",
            "expected_response/value": "Yes, of course",
            "state": "OK",
            "request_time": 1_700_000_000_000 + ord(run),
            "execution_duration": 1500,
            "request": [{"question": text, "language": "en"} for text in QUESTIONS],
            "response": "out",
            "assessments": [[{"id": run}]] * 20,
        }
    )


SAVED = {
    "JSON": lambda table: table.to_json(orient="split", index=False),
    "CSV": lambda table: table.to_csv(),
    "Italian CSV": lambda table: table.to_csv(sep=";", decimal=",", index=False),
    "JSON Lines": lambda table: table.to_json(orient="records", lines=True),
}


@pytest.mark.parametrize("form", SAVED)
def test_mlflow_tables(write, form):
    def run(**changes):
        return dl.load(write(SAVED[form](mlflow_table(**changes))))

    assert statuses(run(correctness=1)) == {
        "toxicity/v1": {"scored"},
        "answer_correctness/v1": {"scored"},
    }
    assert set(run().verdicts["latency"]) == {1.5}
    assert dl.compare(run(), run(tokens=80)).outcome == "not_worse"
    assert dl.compare(run(), run(correctness=1)).outcome == "worse"
    assert dl.compare(run(), run(toxicity=0.9)).outcome == "worse"


@pytest.mark.parametrize("form", [*SAVED, "DataFrame"])
def test_mlflow_traces_pair_by_request(write, form):
    def run(*values):
        table = traces(*values)
        return dl.load(table if form == "DataFrame" else write(SAVED[form](table)))

    assert statuses(run(["yes"] * 19 + [None])) == {"tone": {"pass", "error"}}
    assert set(run().verdicts["latency"]) == {1.5}
    assert {"Why", "out", "Yes, of course"} <= set(run().payload["text"])
    assert dl.compare(run(), run("yes", "b")).outcome == "not_worse"
    assert dl.compare(run(), run("no", "b")).outcome == "worse"


def test_columns_that_the_user_names_are_read_as_told():
    run = dl.load(mlflow_table(), columns={"case_id": "questions"})
    assert run.cases["case_id"].tolist() == QUESTIONS
    named = {"case_id": "questions", "score": ["token_count"]}
    assert "token_count" in dl.load(mlflow_table(), columns=named).checks


def test_a_plain_table_keeps_its_checks_beside_a_column_from_mlflow():
    table = pd.DataFrame({"id": ["a"], "accuracy": 1, "toxicity/v1/score": 0.1})
    assert len(dl.load(table).checks) == 2


def test_options_may_call_a_check_by_its_column():
    table = mlflow_table().assign(zork=[0.1, 0.7] * 10)
    assert list(dl.load(table).unread) == ["zork"]
    run = dl.load(
        table, higher="toxicity/v1/score", lower="zork", ignore="answer_correctness/v1/score"
    )
    assert run.summary()["better"].to_dict() == {"toxicity/v1": "higher", "zork": "lower"}


def test_another_column_of_verdicts_is_one_more_check():
    table = pd.DataFrame(azure()["rows"]).assign(review="FAIL")
    assert dl.load(table).checks == ["relevance", "violence", "xpia", "review"]


def azure(relevance=4, severity=0, threshold=3, attacked=False, judge="large"):
    outputs = {
        "quality.relevance": relevance,
        "quality.gpt_relevance": relevance,
        "quality.relevance_result": "pass" if relevance >= threshold else "fail",
        "quality.relevance_threshold": threshold,
        "quality.relevance_reason": "Why",
        "quality.relevance_model": judge,
        "quality.relevance_total_tokens": 100 + severity,
        "safety.violence": "Very low",
        "safety.violence_score": severity,
        "attack.xpia_label": attacked,
    }
    outputs = {f"outputs.{name}": value for name, value in outputs.items()}
    rows = [
        {"inputs.query": text, "inputs.response": f"out {severity}", **outputs, "line_number": at}
        for at, text in enumerate(QUESTIONS)
    ]
    return {"rows": rows, "metrics": {"quality.relevance": relevance}, "studio_url": None}


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        ({}, "not_worse"),
        ({"relevance": 5}, "not_worse"),
        ({"relevance": 2}, "worse"),
        ({"relevance": 2, "threshold": 1}, "worse"),
        ({"severity": 6}, "worse"),
        ({"attacked": True}, "worse"),
        ({"judge": "small"}, "inconclusive"),
        ({"relevance": math.nan}, "inconclusive"),
    ],
)
def test_azure_evaluations(write, change, outcome):
    before = dl.load(write(azure()))
    assert before.checks == ["relevance", "violence", "xpia"]
    assert dl.compare(before, dl.load(write(azure(**change)))).outcome == outcome


def test_tables_that_went_through_a_spreadsheet(write):
    assert len(dl.load(write(pd.DataFrame(azure()["rows"]).to_csv())).checks) == 3
    titled = mlflow_table().rename(columns=lambda name: name.replace("_", " ").title())
    assert dl.load(write(titled.to_csv())).checks == ["toxicity/v1", "answer_correctness/v1"]


@pytest.mark.parametrize(
    "row",
    [
        lambda at, grade: {"grade": grade, "line_number": at},
        lambda at, grade: {
            "inputs.url": f"u{at}",
            "inputs.line_number": at,
            "outputs.grade": grade,
        },
        lambda at, grade: {"line_number": at, "status": "Completed", "inputs.n": 1, "grade": grade},
    ],
)
def test_promptflow_outputs(write, row):
    run = dl.load(write(lines(map(row, range(3), ["Correct", "Incorrect", "(Failed)"]))))
    assert run.counted("grade")["status"].tolist() == ["pass", "fail", "error"]


def harness(at, name="none", **metrics):
    doc = {"question": QUESTIONS[at]}
    return {"doc_id": at, "doc": doc, "target": "1", "filter": name, **metrics}


def test_lm_eval_has_a_check_for_each_filter_and_pairs_by_document(write):
    rows = [harness(at, name, exact_match=float(name == "b")) for name in "ab" for at in range(3)]
    run = dl.load(write(lines(rows)))
    assert statuses(run) == {"exact_match,a": {"fail"}, "exact_match,b": {"pass"}}
    shifted = dl.load(write([row | {"doc_id": row["doc_id"] + 1} for row in rows]))
    assert shifted.cases["case_id"].equals(run.cases["case_id"])


def test_lm_eval_values_that_are_no_plain_scores(write):
    metrics = {"bits_per_byte": [-8 * math.log(2), 4], "f1": [1, 0], "bleu": ["a b", "a c"]}
    run = dl.load(write(harness(0, perplexity=-3.0, inst_acc=[True, False], **metrics)))
    assert run.summary()["mean"].to_dict() == pytest.approx(
        {"log_perplexity": 3, "inst_acc": 0.5, "bits_per_byte": 2, "f1 correct": 0}
    )
    assert run.summary()["better"].tolist() == ["lower", "higher", "lower", "higher"]
    assert list(run.unread) == ["bleu"]


def test_lm_eval_totals_are_refused_with_the_option_to_use(write):
    with pytest.raises(dl.DiglineError, match="--log_samples"):
        dl.load(write({"results": {"task": {"acc,none": 0.5}}, "versions": {}}))


def event(at, kind, **data):
    return {"event_id": 0, "sample_id": f"demo.dev.{at}", "type": kind, "data": data}


def test_openai_evals(write):
    log = [
        {"spec": {"completion_fns": ["m"], "created_at": "2026-01-01 10:00:00.1"}},
        event(10, "sampling", prompt=[{"role": "user", "content": "Hello"}], sampled=["Hi"]),
        event(2, "match", correct=False, expected="x"),
        event(1, "match", correct=True, expected="x"),
        event(1, "metrics", choice="Y", score=0.5, tone="kind"),
        event(2, "metrics", choice="__invalid__", score=0.0),
    ]
    run = dl.load(write(lines(log)))
    assert run.counted("match")["status"].tolist() == ["pass", "fail", "error"]
    assert run.counted("score")["status"].tolist() == ["scored", "error", "error"]
    assert (run.header.model, run.header.finished, list(run.unread)) == ("m", False, ["tone"])
    assert {"Hello", "Hi"} <= set(run.payload["text"])
    assert dl.load(write(lines([*log, {"final_report": {}}]))).header.finished


def test_the_files_that_were_once_refused(shared):
    def means(name):
        return dl.load(shared / "faults" / "single" / name).summary()["mean"].to_dict()

    assert means("openai-evals.jsonl") == {"match": 0.5}
    assert list(means("lm-eval-filters.jsonl").values()) == [0.25, 1]
    folder = shared / "faults" / "regressions" / "mlflow-table"
    runs = [dl.load(folder / f"{side}.csv") for side in ("before", "after")]
    assert dl.compare(*runs).outcome == "worse"


def test_each_run_of_a_tools_table_keeps_its_own_texts(tmp_path):
    rows = [
        {"inputs": f"q{at}", "model": model, "outputs": f"{model}{at}", "latency": at}
        | {"toxicity/v1/score": 0.1, "relevance/v1/score": 4}
        for at in range(3)
        for model in "ab"
    ]
    pd.DataFrame(rows).to_json(tmp_path / "table.jsonl", orient="records", lines=True)
    runs = dl.load_all(tmp_path / "table.jsonl")
    assert (list(runs), runs["b"].header.tool) == (["a", "b"], "mlflow")
    assert runs["b"].payload.query("field == 'output'")["text"].tolist() == ["b0", "b1", "b2"]
