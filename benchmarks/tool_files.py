"""Invented results in other tools' formats, with the fields that their readers use."""

import zipfile
from itertools import groupby

import orjson
import pandas as pd


def calls(table):
    """The rows of each answer, one for each check."""
    rows = table.assign(passed=table["score"] >= table["threshold"]).itertuples()
    return (list(each) for _, each in groupby(rows, lambda row: (row.case_id, row.sample)))


def write_json(document, path):
    path.write_bytes(orjson.dumps(document))


def write_lines(records, path):
    with path.open("wb") as file:
        file.writelines(orjson.dumps(record) + b"\n" for record in records)


def promptfoo_rows(table):
    for at, rows in enumerate(calls(table)):
        call, passed = rows[0], all(row.passed for row in rows)
        asserted = [
            {"type": "llm-rubric", "metric": row.check, "value": "Is it?", "threshold": 0.5}
            for row in rows
        ]
        parts = [
            {"pass": row.passed, "score": row.score, "reason": row.reason, "assertion": assertion}
            for row, assertion in zip(rows, asserted, strict=True)
        ]
        yield {
            "promptIdx": 0,
            "testIdx": at,
            "prompt": {"raw": f"Answer: {call.input}", "label": "short"},
            "provider": {"id": "invented:small"},
            "vars": {"text": call.input},
            "testCase": {"description": call.case_id, "assert": asserted},
            "response": {"output": call.output},
            "success": passed,
            "score": float(passed),
            "failureReason": int(not passed),
            "namedScores": {row.check: row.score for row in rows},
            "latencyMs": 1000 * call.latency,
            "cost": call.cost,
            "gradingResult": {"pass": passed, "reason": call.reason, "componentResults": parts},
        }


def promptfoo_json(table, path):
    write_json({"results": {"version": 3, "results": list(promptfoo_rows(table))}}, path)


def promptfoo_lines(table, path):
    write_lines(promptfoo_rows(table), path)


def promptfoo_csv(table, path):
    pd.DataFrame(
        {
            "Description": row["testCase"]["description"],
            "text": row["vars"]["text"],
            "[invented:small] short": row["response"]["output"],
            "Status": "PASS" if row["success"] else "FAIL",
            "Score": row["score"],
            "Named Scores": orjson.dumps(row["namedScores"]).decode(),
            "Grader Reason": row["gradingResult"]["reason"],
        }
        for row in promptfoo_rows(table)
    ).to_csv(path, index=False)


INSPECT_HEADER = {"status": "success", "eval": {"task": "invented", "model": "invented/small"}}


def inspect_samples(table):
    for rows in calls(table):
        call = rows[0]
        yield {
            "id": call.case_id,
            "epoch": call.sample + 1,
            "input": call.input,
            "target": call.label,
            "output": {"completion": call.output},
            "scores": {row.check: {"value": row.score, "explanation": row.reason} for row in rows},
            "metadata": {"group": call.group},
            "events": [{"event": "model", "input": call.input, "output": call.output}],
            "model_usage": {"invented/small": {"total_cost": call.cost}},
            "working_time": call.latency,
        }


def inspect_json(table, path):
    write_json(INSPECT_HEADER | {"samples": list(inspect_samples(table))}, path)


def inspect_archive(table, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("header.json", orjson.dumps(INSPECT_HEADER))
        for at, sample in enumerate(inspect_samples(table)):
            archive.writestr(f"samples/{at}.json", orjson.dumps(sample))


def deepeval(table, path):
    def metric(row):
        scored = {"name": row.check, "score": row.score, "threshold": row.threshold}
        return scored | {"success": row.passed, "reason": row.reason, "evaluationModel": "invented"}

    cases = [
        {
            "name": rows[0].case_id,
            "input": rows[0].input,
            "actualOutput": rows[0].output,
            "expectedOutput": rows[0].label,
            "metricsData": list(map(metric, rows)),
        }
        for rows in calls(table)
    ]
    write_json({"testCases": cases}, path)


def pydantic_evals(table, path):
    source = {"name": "LLMJudge", "arguments": {"rubric": "Is it?"}}
    cases = [
        {
            "name": f"{rows[0].case_id} [{rows[0].sample + 1}/5]",
            "source_case_name": rows[0].case_id,
            "inputs": rows[0].input,
            "output": rows[0].output,
            "expected_output": rows[0].label,
            "task_duration": rows[0].latency,
            "assertions": {},
            "scores": {
                row.check: {"value": row.score, "reason": row.reason, "source": source}
                for row in rows
            },
        }
        for rows in calls(table)
    ]
    write_json({"cases": cases, "failures": []}, path)


def pypi_digline(table, path):
    def verdict(row):
        status = "pass" if row.passed else "fail"
        scored = {"assertion": row.check, "score": row.score, "threshold": row.threshold}
        return scored | {"status": status, "reason": row.reason}

    results = [
        {
            "case_id": rows[0].case_id,
            "verdicts": list(map(verdict, rows)),
            "responses": [{"input": rows[0].input, "output": rows[0].output}],
        }
        for rows in calls(table)
    ]
    write_json({"schema_version": 21, "config_hash": "0", "results": results}, path)
