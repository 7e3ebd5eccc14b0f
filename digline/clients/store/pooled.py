"""Several stored runs as one measurement."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from digline.analysis.pooling import judges_differ, pool_runs
from digline.errors import DiglineError
from digline.runs.labels import identify_labels
from digline.runs.run import Run
from digline.runs.tables import encode
from digline.runs.unread import FAULT, no_unread


def _labelled_cases(run: Run) -> pd.DataFrame:
    return run.cases[["case_id", "expectation"]].assign(label=identify_labels(run))


def find_repeated(runs: Sequence[Run], batches: Sequence[object]) -> list[pd.Series]:
    """For each run, the ids of the cases that an earlier run of another batch had too.

    Samples may each number their cases from 1, so only agreeing labels show that a case recurs.
    """
    cases = pd.concat(map(_labelled_cases, runs), ignore_index=True)
    case, label = (pd.factorize(cases[name])[0] for name in ("case_id", "label"))
    recurs = (np.bincount(case)[case] > 1) & (label >= 0)
    case[recurs] = pd.factorize(case[recurs])[0]
    owner = np.repeat(np.arange(len(runs)), [len(run.cases) for run in runs])
    labels = np.full((len(runs), case[recurs].max(initial=-1) + 1), -1, dtype=np.int32)
    labels[owner[recurs], case[recurs]] = label[recurs]
    seen = np.zeros(labels.shape, dtype=bool)
    for earlier, later in combinations(range(len(runs)), 2):
        shared = (labels[earlier] >= 0) & (labels[later] >= 0)
        old, new = labels[earlier][shared], labels[later][shared]
        if batches[earlier] != batches[later] and (old == new).all() and (old != old[:1]).any():
            seen[later] |= shared
    recurs[recurs] = seen[owner[recurs], case[recurs]]
    return [cases["case_id"][recurs & (owner == at)] for at in range(len(runs))]


def pool_measurements(runs: Sequence[Run], *, new_cases: bool) -> Run:
    """One run with the results of all, under the header of the last.

    A case that several runs have gains samples. On `new_cases` an id that comes again is another
    case, unless the labels show that the runs are of the same cases.
    """
    if len(runs) == 1:
        return runs[0]
    if len({run.header.id for run in runs}) < len(runs):
        raise DiglineError(
            "A run is named twice, which would count its results twice. Name it once."
        )
    if judges_differ(runs):
        raise DiglineError("These runs have different judges, so they cannot be pooled.")
    cases = pd.concat(map(_labelled_cases, runs))
    again = cases[cases["case_id"].duplicated(keep=False)]
    agree = (again.groupby("case_id").nunique() <= 1).all(axis=None)
    shown_same = agree and again["label"].notna().all() and again["label"].nunique() > 1
    by_content = all(run.header.kind == "capture" for run in runs)
    parts = list(runs)
    if new_cases and len(again) and not (shown_same or by_content):
        parts = list(map(_with_own_cases, runs))
    elif not agree:
        raise DiglineError(
            "These runs give one case different labels or expected values, so they cannot be "
            "pooled. Agree the labels with `digline label` or, if each run is a fresh sample, "
            "set `new_cases = true` in suite.toml."
        )
    header = replace(
        runs[-1].header,
        rules=runs[0].header.rules,
        finished=all(run.header.finished for run in runs),
        pooled=tuple((str(run.header.id), str(run.header.digest)) for run in runs),
        labellings=tuple(each for run in runs for each in run.header.labellings),
    )
    pooled, twins = _pool(parts), [run.read_travelling for run in runs if run.read_travelling]
    return replace(
        pooled,
        header=header,
        unread=_pool_unread([run.unread for run in parts]),
        read_travelling=(lambda: pool_measurements([read() for read in twins], new_cases=new_cases))
        if len(twins) == len(runs)
        else None,
    )


def without_cases(run: Run, ids: pd.Series) -> Run:
    """The run's verdicts on its other cases."""
    cases, verdicts = (
        table[encode(table["case_id"], pd.Index(ids)) < 0].reset_index(drop=True)
        for table in (run.cases, run.verdicts)
    )
    return replace(run, cases=cases, verdicts=verdicts, read_travelling=None)


def _pool(runs: Sequence[Run]) -> Run:
    cases = pd.concat([run.cases for run in runs], ignore_index=True)
    if not cases["case_id"].is_unique:
        labelled_first = cases.sort_values("label", key=pd.isna, kind="stable")
        cases = labelled_first.drop_duplicates("case_id").sort_index().reset_index(drop=True)
        return replace(pool_runs(runs), cases=cases)
    # With no case in two runs, each keeps its samples: a replicate for every run would be empty.
    rules = runs[0].header.rules
    alike = [run if run.header.rules == rules else run.under(rules) for run in runs]
    return replace(
        runs[0],
        cases=cases,
        verdicts=pd.concat([run.verdicts for run in alike], ignore_index=True),
        read_payload=lambda: pd.concat([run.payload for run in runs], ignore_index=True),
    )


def _with_own_cases(run: Run) -> Run:
    mark = f" ({run.header.id})"

    def marked(table: pd.DataFrame) -> pd.DataFrame:
        return table.assign(**{n: table[n] + mark for n in ("case_id", "cluster") if n in table})

    return replace(
        run,
        cases=marked(run.cases),
        verdicts=marked(run.verdicts),
        unread=run.unread.set_axis(run.unread.index.astype("str") + mark),
        read_payload=lambda: marked(run.payload),
    )


def _pool_unread(tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """A cell that is the same in every run stays so, and any other matches no reference."""
    if not (columns := list(dict.fromkeys(name for table in tables for name in table))):
        return no_unread()
    ids = tables[0].index.append([table.index for table in tables[1:]]).unique()
    pooled = {}
    for name in columns:
        cells = pd.concat([table[name] for table in tables if name in table])
        low, high = np.full(len(ids), np.iinfo(np.uint64).max), np.zeros(len(ids), np.uint64)
        place = encode(cells.index, ids)
        np.minimum.at(low, place, cells.to_numpy())
        np.maximum.at(high, place, cells.to_numpy())
        pooled[name] = np.where((low == high) | (high == FAULT), high, ~high)
    return pd.DataFrame(pooled, ids, dtype="uint64")
