"""Invented files and client folders of any size, made once and kept."""

import shutil
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

import digline as dl
from benchmarks import simulated, tool_files
from digline.demo import invoices
from digline.demo.audits import invent_tickets

CHECKS = ("decision", "fit", "tone", "facts", "format")
SUITE = "bench"
APPROVER = "Benchmark"
CASES_OF_A_CLIENT, CASES_OF_A_RUN, CASES_OF_A_NAME = 2000, 200, 20
WORDS = (
    "the order left our warehouse on Thursday and should arrive soon, but invoice shows a second "
    "charge that we will refund once customer confirms address café delivery was late because"
)
CAPTURE_CHECKS = """
[checks]
private = { type = "no_personal_data" }
answered = { type = "no_question_or_refusal" }
prose = { type = "no_leaked_structure" }
short = { type = "length", max = 900 }
"""
AUDITED_SUITE = """\
new_cases = true
positive = "fraud"

[[commitments]]
metric = "accuracy"
floor = 0.8
new_cases = 200

[[commitments]]
metric = "recall"
floor = 0.8
new_cases = 200
"""


def prose(rng, count, sentences):
    """Distinct texts, of about 75 characters a sentence."""
    pool = pd.Series([" ".join(each) + ". " for each in rng.choice(WORDS.split(), (2000, 12))])
    parts = (pool.take(rng.integers(len(pool), size=count)).array for _ in range(sentences))
    return sum(parts, start=next(parts))


def results(cases, *, seed=0, checks=3, samples=5, text=True):
    """A run's plain table. Runs of two seeds differ by noise, and by 1% of cases if one is odd."""
    suite, rng = np.random.default_rng(cases), np.random.default_rng(seed)
    chances = suite.permutation(simulated.pass_probabilities(suite, cases))
    label = suite.random(cases) < 0.5
    chances[: seed % 2 * cases // 100] = 0.005
    shape = (cases, samples)
    call = {"cost": rng.normal(2e-3, 2e-4, shape).round(5), "latency": rng.gamma(9, 0.15, shape)}
    call |= {"latency": call["latency"].round(2), "threshold": 0.5}
    parts = []
    for check in CHECKS[:checks]:
        right = simulated.draw(rng, chances, samples)
        said = (right == 1) == label[:, None]
        graded = ((said if check == "fit" else right) + rng.random(shape)) / 2
        scores = right if check == "decision" else graded.round(3)
        parts.append(simulated.table(scores, check, said=said, **call))
    table = pd.concat(parts).sort_index(kind="stable")
    case, answer = table["case_id"].to_numpy(), table.index.to_numpy()
    classes = pd.array(["no", "yes"], dtype="str")
    table = table.reset_index(drop=True).assign(
        case_id=("ticket-" + pd.Series(range(cases)).astype("str")).array.take(case),
        predicted=classes.take(table["said"].to_numpy(int)),
        label=classes.take(label[case].astype(int)),
        group=pd.array([f"desk {at}" for at in range(8)], dtype="str").take(case % 8),
    )
    table["predicted"] = table["predicted"].where(table["check"] == "decision")
    if text:
        table["input"] = prose(suite, cases, 3).take(case)
        table["output"] = prose(rng, cases * samples, 5).take(answer)
        table["reason"] = prose(rng, len(table), 2)
    return table.drop(columns="said")


def draw_names(prefix, rng, cases, shape):
    """Names of which there are more, the more cases there are."""
    return np.char.add(
        prefix, rng.integers(max(cases // CASES_OF_A_NAME, 2), size=shape).astype(str)
    )


def many_classes(cases, seed):
    """A classifier with thousands of classes and groups, right nine times in ten."""
    suite, rng = np.random.default_rng(cases), np.random.default_rng(seed)
    label, group = (draw_names(prefix, suite, cases, cases) for prefix in ("topic ", "shop "))
    predicted = np.where(rng.random(cases) < 0.9, label, draw_names("topic ", rng, cases, cases))
    return pd.DataFrame(
        {"case_id": range(cases), "predicted": predicted, "label": label, "group": group}
    )


def many_fields(cases, seed):
    """Answers with five of thousands of fields, each right nine times in ten."""
    fields = draw_names("field ", np.random.default_rng(cases), cases, (cases, 5)).tolist()
    values = np.where(np.random.default_rng(seed).random((cases, 5)) < 0.9, "right", "wrong")
    predicted = [
        dict(zip(*each, strict=True)) for each in zip(fields, values.tolist(), strict=True)
    ]
    label = [dict.fromkeys(each, "right") for each in fields]
    return pd.DataFrame({"case_id": range(cases), "predicted": predicted, "label": label})


def rankings(cases, seed):
    """Ten passages retrieved of twenty, of which three are relevant."""
    passages = np.char.add("passage-", np.arange(20 * cases).astype(str)).reshape(cases, 20)
    retrieved = np.random.default_rng(seed).permuted(passages, axis=1)[:, :10].tolist()
    return pd.DataFrame(
        {"case_id": range(cases), "retrieved": retrieved, "relevant": passages[:, :3].tolist()}
    )


def write_lines(table, path):
    table.to_json(path, orient="records", lines=True)


def write_labels(cases, path):
    """A label for every case of `results`, one in a hundred of them corrected."""
    table = results(cases, checks=1, samples=1, text=False)[["case_id", "label"]]
    table.loc[::100, "label"] = "no"
    write_csv(table, path)


def write_csv(table, path):
    pyarrow.csv.write_csv(pa.Table.from_pandas(table, preserve_index=False), path)


def write_ods(table, path):
    def cell(value):
        kind, text = ("string", "string-value") if isinstance(value, str) else ("float", "value")
        return f'<table:table-cell office:value-type="{kind}" office:{text}="{value}"/>'

    rows = (table.columns, *table.itertuples(index=False))
    body = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in rows)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        book.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        book.writestr("content.xml", f'<table:table table:name="results">{body}</table:table>')


def write_log(cases, path):
    """One record in a hundred fails."""
    rng = np.random.default_rng(0)
    pairs = zip(prose(rng, cases, 3).tolist(), prose(rng, cases, 5).tolist(), strict=True)
    records = (
        {"input": asked, "output": said if at % 100 else "Please call +39 312 345 6789."}
        for at, (asked, said) in enumerate(pairs)
    )
    tool_files.write_lines(records, path)


def make_client(path, first, *later):
    """A client with an approved run, and later ones."""
    client = dl.Client.init(path, name="Invented")
    client.suite_path(SUITE).parent.mkdir()
    client.suite_path(SUITE).write_text('positive = "yes"\n', encoding="utf-8")
    client.add(first, SUITE)
    client.promote(SUITE, by=APPROVER)
    for run in later:
        client.add(run, SUITE)
    return client


def two_runs(cases, **options):
    return (dl.load(results(cases, seed=seed, **options)) for seed in (0, 1))


def make_history(cases, path):
    """A new reference after every 50 runs."""
    run = dl.load(results(CASES_OF_A_RUN))
    client = make_client(path, run)
    for number in range(2, cases // CASES_OF_A_RUN + 1):
        client.add(replace(run, header=replace(run.header, model=f"v{number // 50}")), SUITE)
        if number % 50 == 1:
            client.promote(SUITE, by=APPROVER)


def make_portfolio(cases, path):
    runs = list(two_runs(min(cases, CASES_OF_A_CLIENT), text=False))
    for number in range(max(1, cases // CASES_OF_A_CLIENT)):
        make_client(path / f"client-{number}", *runs)


def make_audits(cases, path, runs_a_month=1):
    """A year of runs on new cases, under two commitments."""
    client = dl.Client.init(path)
    client.add(dl.load(invent_tickets(0, cases)), SUITE, date="2025-12-15")
    client.suite_path(SUITE).write_text(AUDITED_SUITE, encoding="utf-8")
    client.promote(by=APPROVER)
    for month in range(1, 13):
        sample = invent_tickets(month, runs_a_month * cases)
        for part in range(runs_a_month):
            run = dl.load(sample[part::runs_a_month])
            client.add(run, SUITE, date=f"2026-{month:02}-{5 + 10 * part:02}")


def make_helpdesk(_, path):
    file = dl.Client.init(path, name="Invented").suite_path(SUITE)
    file.parent.mkdir()
    file.write_text(CAPTURE_CHECKS, encoding="utf-8")


def table_as(write, **options):
    return lambda cases, path: write(results(cases, **options), path)


def before_and_after(name, table):
    """The makers of two files, from a function of the number of cases and a seed."""
    write = write_csv if name.endswith(".csv") else write_lines
    return {
        f"{side}-{name}": lambda cases, path, seed=seed: write(table(cases, seed), path)
        for seed, side in enumerate(("before", "after"))
    }


ITALIAN = {"sep": ";", "decimal": ",", "encoding": "cp1252", "index": False}
BARE = {"checks": 5, "samples": 1, "text": False}
MAKERS = {
    "before.csv": table_as(write_csv, checks=1),
    "after.csv": table_as(write_csv, checks=1, seed=1),
    "one-before.csv": table_as(write_csv, checks=1, samples=1),
    "one-after.csv": table_as(write_csv, checks=1, samples=1, seed=1),
    "excel.csv": table_as(lambda table, path: table.to_csv(path, **ITALIAN), checks=1),
    "table.parquet": table_as(pd.DataFrame.to_parquet, checks=1),
    "table.jsonl": table_as(write_lines, checks=1),
    "table.json": table_as(lambda table, path: table.to_json(path, orient="records"), checks=1),
    "table.xlsx": table_as(lambda t, path: t.to_excel(path, index=False), checks=1, samples=1),
    "table.ods": table_as(write_ods, checks=1, samples=1),
    "promptfoo.json": table_as(tool_files.promptfoo_json, samples=1),
    "promptfoo.jsonl": table_as(tool_files.promptfoo_lines, samples=1),
    "promptfoo.csv": table_as(tool_files.promptfoo_csv, samples=1),
    "inspect.eval": table_as(tool_files.inspect_archive, samples=1),
    "inspect.json": table_as(tool_files.inspect_json, samples=1),
    "deepeval.json": table_as(tool_files.deepeval, samples=1),
    "pydantic-evals.json": table_as(tool_files.pydantic_evals, samples=1),
    "pypi-digline.json": table_as(tool_files.pypi_digline, samples=1),
    **before_and_after("classes.csv", many_classes),
    **before_and_after("fields.jsonl", many_fields),
    **before_and_after("invoices.jsonl", lambda cases, seed: invoices.tables(cases)[seed]),
    **before_and_after("retrieval.jsonl", rankings),
    "labels.csv": write_labels,
    "log.jsonl": write_log,
    "audits": make_audits,
    "frequent-audits": lambda cases, path: make_audits(cases, path, runs_a_month=3),
    "client": lambda cases, path: make_client(path, *two_runs(cases)),
    "helpdesk": make_helpdesk,
    "history": make_history,
    "portfolio": make_portfolio,
    "wide-client": lambda cases, path: make_client(path, *two_runs(10 * cases, **BARE)),
}


def make(path, cases):
    """Make the input of this name. It takes its place only when it is whole."""
    unfinished = path.parent / "unfinished"
    shutil.rmtree(unfinished, ignore_errors=True)
    unfinished.mkdir(parents=True)
    MAKERS[path.name](cases, unfinished / path.name)
    (unfinished / path.name).rename(path)
