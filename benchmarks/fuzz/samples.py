"""Small invented files of each kind that digline reads. All of them are sound."""

import gzip
import io
import json
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

import digline as dl
from benchmarks import inputs, tool_files
from benchmarks.fuzz.damage import CLIENT_TEXT

TEXTS = [f"What does {CLIENT_TEXT} owe for order {at}?" for at in range(3)]
SUITE_TOML = """\
title = "Screening"
item = "CV"
items = "CVs"
positive = "yes"
classes = ["yes", "no"]
groups = ["north"]
disclose = ["notes"]
alpha = 0.05
margin = 0.1
fields.total = { tolerance = 0.01 }
tolerances = { recall = 0.01 }
latency = { budget = 9, quantile = 0.95, tolerance = 0.5 }
cost = { budget = 1, currency = "EUR" }
run = { samples = 1, retries = 0, timeout = 5, max_calls = 100 }
checks.tone = { threshold = 0.5, tolerance = 0.02, agreement = { kappa = 0.5, cases = 20 } }
checks.decision = { title = "Decision", noise_free = false }
checks.short = { type = "length", min = 1, max = 90 }
checks.filled = { type = "required_fields", fields = ["a.b"], turn = -1 }
commitments = [
  { metric = "recall", positive = "yes", floor = 0.5, risk = 0.05, new_cases = 200 },
  { metric = "pass_rate", check = "tone", group = "north", floor = 0.5 },
  { metric = "mean", check = "tone", floor = 0.5 },
  { metric = "latency", quantile = 0.9, ceiling = 9 },
]
"""
JUDGE_REPLIES = [
    '{"reason": "It is polite.", "score": 0.9, "details": [{"pass": true, "max": 1}]}',
    '<think>Is it?</think>\n```json\n{"verdict": "fail", "reasoning": "Rude"}\n```',
    "PASS: no issues. The result is 42.\n\n**Final score:** 0.8 / 1",
    "It would be a fail if it said: {}. Verdict - yes",
]
PERIODS = ["2026", "2026-02", "2026-Q1", "2026H1", "2026-02-15", "2026-02-15T09:30:00+02:00"]


def lines(records: list[Any]) -> bytes:
    return "".join(json.dumps(each) + "\n" for each in records).encode()


def saved(table: pd.DataFrame) -> list[bytes]:
    """As JSON Lines, and as CSV with structures in JSON and in Python's spelling."""
    as_json = table.map(lambda cell: json.dumps(cell) if isinstance(cell, dict | list) else cell)
    texts = [each.to_csv(index=False) for each in (table, as_json)]
    return [lines(table.to_dict("records")), *map(str.encode, texts)]


def plain_tables(_: Path) -> list[bytes]:
    """A long and a wide table, in each format."""
    long = pd.DataFrame(
        {"id": list("aabb"), "run": "r", "check": "c", "sample": [0, 1, 0, 1], "status": "pass"}
        | {"score": [0.5, 1, None, 0], "threshold": 0.5, "direction": "lower", "label": "sì"}
        | {"predicted": "no", "group": "g", "latency_ms": 12, "input": f'{CLIENT_TEXT} "b",\nc'}
    )
    wide = pd.DataFrame({"question": TEXTS, "toxicity": 0.1, "f1": "50%", "model": "m"})
    found = []
    for table in (long, wide):
        book = io.BytesIO()
        table.to_excel(book, index=False, engine="xlsxwriter")
        italian = "Titolo\n\n" + table.to_csv(index=False, sep=";", decimal=",")
        texts = [table.to_csv(), table.to_json(), table.to_json(orient="split")]
        texts += [table.to_json(orient="records", lines=lines) for lines in (False, True)]
        found += [text.encode() for text in texts]
        found += [book.getvalue(), table.to_parquet(), gzip.compress(found[-5])]
        found += [italian.encode("cp1252"), italian.encode("utf-16")]
    return found


def other_tools(scratch: Path) -> list[bytes]:
    table, path, found = inputs.results(2, samples=1), scratch / "sample", []
    writers = "promptfoo_json promptfoo_csv inspect_json inspect_archive deepeval pydantic_evals"
    for name in (*writers.split(), "pypi_digline"):
        getattr(tool_files, name)(table, path)
        found.append(path.read_bytes())
    return found


def mlflow(_: Path) -> list[bytes]:
    table = pd.DataFrame(
        {"questions": TEXTS, "outputs": CLIENT_TEXT, "latency": 1.5, "token_count": 40}
        | {"toxicity/v1/score": 0.1, "relevance/v1/score": 4, "relevance/v1/justification": "Why"}
    )
    traces = pd.DataFrame(
        {"trace_id": ["tr-1", "tr-2", "tr-3"], "tone/value": "yes", "tone/rationale": "Why"}
        | {"state": "OK", "request_time": 1_700_000_000_000, "execution_duration": 1500}
        | {"request": [{"question": text} for text in TEXTS], "response": CLIENT_TEXT}
    )
    return [*saved(table), *saved(traces), table.to_json(orient="split", index=False).encode()]


def azure(_: Path) -> list[bytes]:
    graded = {"": 4, "_result": "pass", "_threshold": 3, "_reason": CLIENT_TEXT, "_model": "m"}
    outputs = {f"outputs.quality.relevance{key}": value for key, value in graded.items()}
    outputs |= {"outputs.safety.violence": "Very low", "outputs.safety.violence_score": 0}
    rows = [{"inputs.query": text, **outputs, "line_number": at} for at, text in enumerate(TEXTS)]
    flow = [{"line_number": at, "status": "Completed", "grade": "Correct"} for at in range(3)]
    whole = {"rows": rows, "metrics": {"quality.relevance": 4}, "studio_url": None}
    return [json.dumps(whole).encode(), lines(flow), *saved(pd.DataFrame(rows))]


def lm_eval(_: Path) -> list[bytes]:
    metrics = {"acc": 1.0, "bits_per_byte": [-5.5, 4], "f1": [1, 0], "perplexity": -3.0}
    metrics |= {"inst_acc": [True, False], "bleu": ["a b", "a c"]}
    rows = [
        {"doc_id": at, "doc": {"question": text}, "target": "1", "filter": name, **metrics}
        | {"resps": [[CLIENT_TEXT]], "filtered_resps": [CLIENT_TEXT], "metrics": list(metrics)}
        for name in ("strict", "loose")
        for at, text in enumerate(TEXTS[:2])
    ]
    return [lines(rows), json.dumps(rows).encode()]


def openai_evals(_: Path) -> list[bytes]:
    events = {
        "sampling": {"prompt": [{"role": "user", "content": TEXTS[0]}], "sampled": [CLIENT_TEXT]},
        "match": {"correct": True, "expected": CLIENT_TEXT, "picked": "x"},
        "metrics": {"choice": "Y", "score": 0.5},
    }
    log: list[Any] = [{"spec": {"completion_fns": ["m"], "created_at": "2026-01-01 10:00:00.1"}}]
    for at in range(2):
        log += [
            {"event_id": at, "sample_id": f"demo.dev.{at}", "type": kind, "data": data}
            for kind, data in events.items()
        ]
    return [lines([*log, {"final_report": {"accuracy": 1}}])]


def items(_: Path) -> list[bytes]:
    answer = {"total": "10.50", "day": "2026-03-01", "rows": [{"who": CLIENT_TEXT, "n": 2}]}
    objects = {"id": [1, 2], "predicted": [answer, {}], "label": [answer | {"total": 3}, answer]}
    lists = {"id": [1, 2], "predicted": [[CLIENT_TEXT, "b"], []], "label": [["b"], [CLIENT_TEXT]]}
    long = {"id": [1, 1, 2], "field": ["a", "b", "a"], "predicted": "3", "label": CLIENT_TEXT}
    return [file for each in (objects, lists, long) for file in saved(pd.DataFrame(each))]


def retrieval(_: Path) -> list[bytes]:
    retrieved = [["a", CLIENT_TEXT], [{"id": "a"}, {"id": 7}], [["a", 0.9], ["b", 0.1]]]
    relevant = [[CLIENT_TEXT], {"a": 3, "7": 1}, "a; c"]
    return saved(pd.DataFrame({"id": [1, 2, 3], "retrieved": retrieved, "relevant": relevant}))


def dates(_: Path) -> list[bytes]:
    days = [["2026-03-02", "2026-03-31 02:00+02:00"], ["3/2/2026 9:30", "3/31/2026"]]
    days += [["2.3.2026", "31.03.2026"], [1772409600, 1774915200], [46083.5, 46112]]
    tables = (pd.DataFrame({"id": [1, 2], "date": each, "score": 1}) for each in days)
    return [file for table in tables for file in saved(table)[:2]]


def cases() -> list[tuple[str, bytes]]:
    own = [{"type": "regex", "value": "owe"}, {"type": "length", "max": 90}]
    own += [{"type": "json_schema", "value": {"type": "object", "required": ["a"]}}]
    records = [
        {"id": "a", "input": TEXTS[0], "context": ["x", "y"], "expected": "A", "checks": own},
        {"input": TEXTS[1], "type": "deterministic", "expected": {"a": 1}, "label": "yes"},
        {"input": TEXTS[1], "type": "llm-judge", "criteria": CLIENT_TEXT, "group": "north"},
        {"input": {"q": TEXTS[2]}, "tools": [{"name": "t", "arguments": {"n": 1}}], "tone": "x"},
        {"turns": ["Hi", {"input": TEXTS[0], "expected": "B"}], "cluster": "c"},
        {"input": "r", "relevant_ids": ["a", "b"], "checks": [{"type": "ndcg", "k": 2}]},
        {"input": "s", "suspended": CLIENT_TEXT},
    ]
    table = pd.DataFrame(records).astype(object)
    return [
        ("cases.json", json.dumps({"cases": records}).encode()),
        ("cases.jsonl", lines(records)),
        ("cases.yaml", yaml.safe_dump(records).encode()),
        ("cases.yaml", b"- &a {input: x, expected: y}\n- <<: *a\n  input: |\n    z\n"),
        ("cases.csv", saved(table.where(table.notna(), None))[2]),
    ]


def labels() -> dict[str, list[bytes]]:
    """For each suite of `folder`."""
    ids = [f"{CLIENT_TEXT}-{at}" for at in range(3)]
    by_input = pd.DataFrame({"input": TEXTS, "corrected_label": "no"})
    classes = {"case_id": ids, "label": ["no", "yes", "no"]}
    objects = {"case_id": [1, 2], "label": [{"total": 4, "rows": [{"who": CLIENT_TEXT}]}, {}]}
    fields = {"case_id": [1, 1, 2], "field": ["total", "day", "rows"]}
    fields |= {"label": [10.5, "2026-03-02", [{"who": CLIENT_TEXT, "n": 1}]]}
    relevant = {"case_id": [1, 2, 3], "relevant": [["a", CLIENT_TEXT], {"7": 2}, "b; c"]}
    tables = {"screening": [classes, by_input], "items": [objects, fields], "search": [relevant]}
    return {
        suite: [file for table in each for file in saved(pd.DataFrame(table))]
        for suite, each in tables.items()
    }


def logs() -> list[bytes]:
    call = {"id": "1", "type": "function", "function": {"name": "t", "arguments": '{"n": 1}'}}
    asked = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": TEXTS[0]}]
    answer = {"role": "assistant", "content": CLIENT_TEXT, "tool_calls": [call]}
    blocks = [{"type": "text", "text": CLIENT_TEXT}, {"type": "tool_use", "name": "t", "input": {}}]
    responses = [
        {"choices": [{"message": answer, "finish_reason": "stop"}], "usage": {"prompt_tokens": 1}},
        {"type": "message", "role": "assistant", "content": blocks, "model": "m"},
        {
            "body": {
                "output": [{"type": "message", "content": [blocks[0] | {"type": "output_text"}]}]
            }
        },
    ]
    flat = {"input": TEXTS, "output": CLIENT_TEXT, "cost": 0.1, "latency_ms": 12}
    flat |= {"timestamp": "2026-03-02T10:00:00Z", "retrieved": [["a"]] * 3, "context": "x"}
    nested = {"request": [{"model": "m", "messages": asked}] * 3, "response": responses}
    return [*saved(pd.DataFrame(flat)), *saved(pd.DataFrame(nested))]


def screening(broken: int, day: str) -> dl.Run:
    label = ["yes", "no"] * 6
    shared = {"case_id": [f"{CLIENT_TEXT}-{at}" for at in range(12)], "label": label, "date": day}
    shared |= {"group": ["north", "north", "south"] * 4, "output": CLIENT_TEXT, "latency": 1.5}
    shared |= {"cost": 0.01, "zork": [0.1, 0.7] * 6}
    decision = {"check": "decision", "predicted": ["no"] * broken + label[broken:]}
    tone = {"check": "tone", "score": 0.9, "threshold": 0.5}
    table = pd.concat([pd.DataFrame(shared | each) for each in (decision, tone)], ignore_index=True)
    return dl.load(table)


def folder(path: Path) -> dl.Client:
    """In today's format: suites of classes, items and rankings, with each kind of record."""
    client = dl.Client.init(path, name="Acme")
    with (path / "client.toml").open("a", encoding="utf-8") as file:
        file.write('[report]\nconsultancy = "Firm"\ncolour = "#33557a"\n')
    client.add(screening(0, "2026-01-15"), "screening")
    client.suite_path("screening").write_text(SUITE_TOML, encoding="utf-8")
    january = pd.Timestamp("2026-01-20", tz="UTC").to_pydatetime()
    client.promote("screening", by="Approver", note="Agreed", time=january)
    client.add(screening(3, "2026-02-15"), "screening")
    client.label({f"{CLIENT_TEXT}-1": "yes"}, "screening", by="Labeller", note="Late")
    (path.parent / "items.jsonl").write_bytes(items(path)[0])
    client.add(extracted := dl.load(path.parent / "items.jsonl"), "items")
    client.promote("items", by="Approver", time=january)
    client.add(extracted, "items")
    client.label({"2": {"total": 7}}, "items", by="Labeller")
    client.add(extracted, "items")
    client.withdraw(3, "items", by="Approver", reason="Twice")
    (path.parent / "search.jsonl").write_bytes(retrieval(path)[0])
    client.add(found := dl.load(path.parent / "search.jsonl", k=2), "search")
    client.suite_path("search").write_text("k = [2]\n", encoding="utf-8")
    client.promote("search", by="Approver", time=january)
    client.add(found, "search")
    client.label({"1": ["a"]}, "search", by="Labeller")
    return client
