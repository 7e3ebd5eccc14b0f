"""Time and peak memory of each feature, and how they grow with the input. Needs POSIX.

    python -m benchmarks.features [--only WORD ... | --summary] [--cases N ...] [--cpu]
                                  [--folder DIR]

Scores are noisy. An input has about 220 characters, an output 370 and a reason 150. A call from
Python is timed alone, after a small one has paid for the imports; a command is timed whole. Memory
is the whole process's, and never shows as less than Python with pandas takes. Sheets and other
tools' files have one sample: with five, at 100,000 cases, they would take minutes.
The inputs take some minutes to make and about 7 GB, and are kept in DIR.
The exit code is 1 where a cost outgrows the input by a fifth, or the largest gate passes 4 GB.
"""

import argparse
import os
import resource
import shutil
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import pandas as pd

import digline as dl
from benchmarks import inputs
from benchmarks.timing import DIGLINE, Cost, measure

MOST_GROWTH = 1.2  # times that of the input
MOST_MEGABYTES = 4000
WARM_UP = 200
FOLDER = Path(tempfile.gettempdir()) / "digline-features"


@dataclass(frozen=True)
class Call:
    """`act` is timed, on what `prepare` makes of the inputs' paths."""

    shape: str
    source: str
    """The names of its inputs, between spaces."""
    act: object
    prepare: object = Path

    @property
    def sources(self):
        return self.source.split()

    def cost(self, folder):
        given = self.prepare(*(folder / each for each in self.sources))
        wall, cpu = time.perf_counter(), time.process_time()
        self.act(given)
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        return Cost(wall, cpu, peak / 1024 ** (2 if sys.platform == "darwin" else 1))


@dataclass(frozen=True)
class Command:
    """A command line, whose words may name inputs."""

    shape: str
    line: str
    exits: tuple = (0,)

    @property
    def sources(self):
        return [word for word in self.line.split() if word in inputs.MAKERS]

    def cost(self, folder):
        with linked(folder, self.sources) as scratch:
            return measure(DIGLINE, *self.line.split(), cwd=scratch, exits=self.exits)


@contextmanager
def linked(folder, names):
    """A scratch folder with these inputs. digline replaces files whole, so links keep them safe."""
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        for name in names:
            if (folder / name).is_dir():
                shutil.copytree(folder / name, Path(scratch, name), copy_function=os.link)
            else:
                os.link(folder / name, Path(scratch, name))
        yield scratch


def load(source):
    return dl.load(source).payload


def latest(path):
    return dl.Client(path).run()


def both(path):
    return dl.Client(path).reference(), latest(path)


def analysis(act, prepare=latest):
    """Results are partly lazy, so showing one is timed too."""
    return Call(STORED, "client", lambda given: repr(act(given)), prepare)


def with_retests(path):
    """Both runs, and four more samples of one case in a hundred."""
    reference, candidate = both(path)
    again = inputs.results(len(candidate.cases) // 100, seed=2, samples=4, text=False)
    return reference, candidate, dl.load(again.drop(columns=["label", "group"]))


def compared(**settings):
    return analysis(lambda runs: dl.compare(*runs, **settings), both)


def opened(name, prepare=latest, shape="3 x 5", source="client"):
    """A widget, until it first shows its results."""

    def widget(given):
        from digline import widgets

        return getattr(widgets, name)(given)

    return {f"widget {name}": Call(shape, source, widget, prepare)}


def tuning(path):
    from digline.widgets import ThresholdSlider

    return ThresholdSlider(latest(path), "fit")


def from_files(what, shape, name):
    """The features that are timed on each other kind of answer."""
    before, after = f"before-{name}", f"after-{name}"
    return {
        f"load {what}": Call(shape, before, load),
        f"metrics of {what}": Call(shape, before, lambda run: repr(dl.metrics(run)), dl.load),
        f"compare {what}": Call(
            shape,
            f"{before} {after}",
            lambda runs: repr(dl.compare(*runs)),
            lambda *paths: list(map(dl.load, paths)),
        ),
        f"`compare` of {what}": Command(shape, f"compare {before} {after}", ANY_OUTCOME),
        f"`report` of {what}": Command(shape, f"report {before} {after} -o report.html"),
    }


TABLE, SHEET, TOOL, STORED = "1 x 5", "1 x 1", "3 x 1", "3 x 5"
RUNS = f"{STORED}, in runs of {inputs.CASES_OF_A_RUN} cases"
CLIENTS = f"{STORED}, in clients of {inputs.CASES_OF_A_CLIENT:,} cases"
WIDE = "5 x 1, ten times the cases, no text"
YEAR = "1 x 1, in each of 12 runs"
NAMES = f"1 x 1, one for every {inputs.CASES_OF_A_NAME} cases"
BLOCKED, ANY_OUTCOME = (1, 3), (0, 1, 3)
FEATURES = {
    "load a DataFrame": Call(TABLE, "table.parquet", load, pd.read_parquet),
    "load CSV": Call(TABLE, "before.csv", load),
    "load CSV, Windows-1252, decimal commas": Call(TABLE, "excel.csv", load),
    "load Parquet": Call(TABLE, "table.parquet", load),
    "load JSON Lines": Call(TABLE, "table.jsonl", load),
    "load JSON": Call(TABLE, "table.json", load),
    "load xlsx": Call(SHEET, "table.xlsx", load),
    "load ods": Call(SHEET, "table.ods", load),
    "load promptfoo JSON": Call(TOOL, "promptfoo.json", load),
    "load promptfoo JSON Lines": Call(TOOL, "promptfoo.jsonl", load),
    "load promptfoo CSV": Call(TOOL, "promptfoo.csv", load),
    "load Inspect .eval": Call(TOOL, "inspect.eval", load),
    "load Inspect JSON": Call(TOOL, "inspect.json", load),
    "load DeepEval": Call(TOOL, "deepeval.json", load),
    "load pydantic-evals": Call(TOOL, "pydantic-evals.json", load),
    "load PyPI's digline": Call(TOOL, "pypi-digline.json", load),
    "open a stored run": Call(STORED, "client", latest),
    "metrics": analysis(dl.metrics),
    "compare": compared(),
    "compare with a margin": compared(margin=0.02),
    "compare new cases": compared(new_cases=True),
    "compare with retests": analysis(lambda r: dl.compare(*r[:2], retests=r[2]), with_retests),
    "rank three candidates": analysis(
        lambda runs: dl.rank(runs[0], dict.fromkeys("abc", runs[1]), margin=0.02), both
    ),
    "explain": analysis(dl.explain, lambda path: dl.compare(*both(path))),
    "noise": analysis(dl.noise),
    "sweep and recommend": analysis(lambda run: dl.sweep(run, "fit").recommend(precision=0.7)),
    "agreement": analysis(lambda run: dl.agreement(run, "fit")),
    "commitment": analysis(lambda run: dl.commitment(run, "recall")),
    "commitment to a mean": analysis(
        lambda run: dl.commitment(run, "mean", check="tone", new_cases=200)
    ),
    "commitment to a latency": analysis(
        lambda run: dl.commitment(run, "latency", quantile=0.95, new_cases=200)
    ),
    "commitment to a field": Call(
        SHEET,
        "before-invoices.jsonl",
        lambda run: repr(dl.commitment(run, "recall", field="total", new_cases=200)),
        dl.load,
    ),
    "trend": Call(YEAR, "audits", lambda path: repr(dl.Client(path).trend())),
    "portfolio": Call(CLIENTS, "portfolio", lambda path: repr(dl.portfolio(path))),
    "history": Call(RUNS, "history", lambda path: repr(dl.Client(path).history())),
    "`log` of a history": Command(RUNS, "-C history log"),
    "`verify` of a history": Command(RUNS, "-C history verify"),
    "`import` of CSV": Command(TABLE, "-C client import after.csv --suite new"),
    "`promote`": Command(STORED, "-C client promote --by Benchmark --accept invented"),
    "`label`": Command(STORED, "-C client label labels.csv --by Benchmark"),
    "`withdraw`": Command(STORED, "-C client withdraw 2 --by Benchmark --reason invented"),
    "`compare` with a trend": Command(YEAR, "-C audits compare", ANY_OUTCOME),
    "`report --period`": Command(YEAR, "-C audits report --period 2026 -o statement.html"),
    "`verify`": Command(STORED, "-C client verify"),
    "`handover`": Command(STORED, "-C client handover copy"),
    "`compare` of stored runs": Command(STORED, "-C client compare", BLOCKED),
    "`compare` of two CSV files": Command(TABLE, "compare before.csv after.csv", BLOCKED),
    "`report`": Command(STORED, "-C client report -o report.html"),
    "`report --full`": Command(STORED, "-C client report --full -o report.html"),
    "`capture`": Command("4 x 1", "-C helpdesk capture log.jsonl --suite bench"),
    "`compare` of large stored runs": Command(WIDE, "-C wide-client compare", ANY_OUTCOME),
    **opened("Explorer", lambda path: dl.compare(*both(path))),
    **opened("ThresholdSlider"),
    **opened("NoiseInspector"),
    **opened("ContractSliders"),
    **opened("AgreementPanel", tuning),
    **opened("Labeller"),
    **opened("TrendPanel", dl.Client, YEAR, "audits"),
    **opened("StatementPanel", dl.Client, YEAR, "audits"),
    **from_files("invoices", SHEET, "invoices.jsonl"),
    **from_files("retrieval", "5 x 1", "retrieval.jsonl"),
    **from_files("many classes", NAMES, "classes.csv"),
    **from_files("many fields", NAMES, "fields.jsonl"),
}
del FEATURES["metrics of retrieval"]  # its scores are checks, and it has no labels
SUMMARY = (
    "`import` of CSV",
    "`compare` of stored runs",
    "`report`",
    "`report --full`",
    "`label`",
    "`report --period`",
    "`compare` of invoices",
    "`compare` of retrieval",
    "`compare` of many classes",
)


def apart(function, *arguments):
    """Call in a new process, which neither inherits a peak of memory nor leaves one."""
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def costs_of(name, folders):
    return [FEATURES[name].cost(folder) for folder in folders]


def prepared(root, cases, sources):
    """The folder that holds these inputs at this size."""
    for source in sources:
        if not (path := root / str(cases) / source).exists():
            apart(inputs.make, path, cases)
    return root / str(cases)


def measured(name, root, sizes):
    feature = FEATURES[name]
    every = [WARM_UP, *sizes] if isinstance(feature, Call) else sizes
    folders = [prepared(root, cases, feature.sources) for cases in every]
    return (
        apart(costs_of, name, folders)[1:] if isinstance(feature, Call) else costs_of(name, folders)
    )


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--only", nargs="+", default=[""], help="words of the features' names")
    parser.add_argument("--summary", action="store_true", help="the rows of docs/speed.md")
    parser.add_argument("--cases", type=int, nargs="+", default=[200, 10_000, 100_000])
    parser.add_argument("--cpu", action="store_true", help="CPU time, for a busy machine")
    parser.add_argument("--folder", type=Path, default=FOLDER)
    options = parser.parse_args()
    sizes, missed = sorted(options.cases), False
    names = [n for n in FEATURES if any(word.lower() in n.lower() for word in options.only)]
    last = sizes[-2:]
    heads = ["feature", "checks x samples", *(f"{cases:,} cases" for cases in sizes)]
    heads.append(f"growth from {last[0]:,}: time, memory")
    print(f"| {' | '.join(heads)} |\n|{'---|' * len(heads)}")
    for name in SUMMARY if options.summary else names:
        costs = measured(name, options.folder.resolve(), sizes)
        if options.cpu:
            costs = [Cost(each.cpu_seconds, each.cpu_seconds, each.megabytes) for each in costs]
        small, large = costs[-len(last)], costs[-1]
        growth = large.seconds / small.seconds, large.megabytes / small.megabytes
        over = max(growth) > MOST_GROWTH * last[-1] / last[0]
        over |= FEATURES[name].shape == WIDE and large.megabytes > MOST_MEGABYTES
        missed |= over
        verdict = "{:.1f}, {:.1f}".format(*growth) + ", MISSED" * over
        cells = (f"{each.seconds:.2f} s, {each.megabytes:,.0f} MB" for each in costs)
        row = [name, FEATURES[name].shape, *cells, verdict]
        print(f"| {' | '.join(row)} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
