"""Time and peak memory of each feature, and how they grow with the input. Needs POSIX.

    python -m benchmarks.features [--only WORD ...] [--cases N ...] [--cpu] [--folder DIR]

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
    """`act` is timed, on what `prepare` makes of the input's path."""

    shape: str
    source: str
    act: object
    prepare: object = Path

    @property
    def sources(self):
        return [self.source]

    def cost(self, folder):
        given = self.prepare(folder / self.source)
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


TABLE, SHEET, TOOL, STORED = "1 x 5", "1 x 1", "3 x 1", "3 x 5"
RUNS = f"{STORED}, in runs of {inputs.CASES_OF_A_RUN} cases"
CLIENTS = f"{STORED}, in clients of {inputs.CASES_OF_A_CLIENT:,} cases"
WIDE = "5 x 1, ten times the cases, no text"
BLOCKED = (1, 3)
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
    "compare": analysis(lambda runs: dl.compare(*runs), both),
    "noise": analysis(dl.noise),
    "sweep and recommend": analysis(lambda run: dl.sweep(run, "fit").recommend(precision=0.7)),
    "agreement": analysis(lambda run: dl.agreement(run, "fit")),
    "commitment": analysis(lambda run: dl.commitment(run, "recall")),
    "portfolio": Call(CLIENTS, "portfolio", lambda path: repr(dl.portfolio(path))),
    "history": Call(RUNS, "history", lambda path: repr(dl.Client(path).history())),
    "`log` of a history": Command(RUNS, "-C history log"),
    "`verify` of a history": Command(RUNS, "-C history verify"),
    "`import` of CSV": Command(TABLE, "-C client import after.csv --suite new"),
    "`promote`": Command(STORED, "-C client promote --by Benchmark --accept invented"),
    "`verify`": Command(STORED, "-C client verify"),
    "`handover`": Command(STORED, "-C client handover copy"),
    "`compare` of stored runs": Command(STORED, "-C client compare", BLOCKED),
    "`compare` of two CSV files": Command(TABLE, "compare before.csv after.csv", BLOCKED),
    "`report`": Command(STORED, "-C client report -o report.html"),
    "`report --full`": Command(STORED, "-C client report --full -o report.html"),
    "`capture`": Command("4 x 1", "-C helpdesk capture log.jsonl --suite bench"),
    "`compare` of large stored runs": Command(WIDE, "-C wide-client compare", BLOCKED),
}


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
    for name in names:
        costs = measured(name, options.folder.resolve(), sizes)
        if options.cpu:
            costs = [Cost(each.cpu_seconds, each.cpu_seconds, each.megabytes) for each in costs]
        small, large = costs[-len(last)], costs[-1]
        growth = large.seconds / small.seconds, large.megabytes / small.megabytes
        over = max(growth) > MOST_GROWTH * last[-1] / last[0]
        over |= FEATURES[name].shape == WIDE and large.megabytes > MOST_MEGABYTES
        missed |= over
        verdict = "{:.1f}, {:.1f}".format(*growth) + ", MISSED" * over
        row = [name, FEATURES[name].shape, *map(str, costs), verdict]
        print(f"| {' | '.join(row)} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
