"""Several stored runs as one measurement."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from digline.analysis.pooling import judges_differ, pool_runs
from digline.clients.store.latest import find_replaced
from digline.clients.store.same_cases import Sample, trace_cases
from digline.errors import DiglineError
from digline.runs.labels import identify_labels
from digline.runs.run import Run
from digline.runs.tables import decode, encode
from digline.runs.unread import FAULT, no_unread


def pool_measurements(runs: Sequence[Run], *, new_cases: bool) -> Run:
    """One run with the results of all, under the header of the last.

    A case that several runs have gains samples. On `new_cases` an id that comes again is another
    case, unless `trace_cases` finds that it is the same.
    """
    if len(runs) == 1:
        return runs[0]
    if len({run.header.id for run in runs}) < len(runs):
        raise DiglineError(
            "A run is named twice, which would count its results twice. Name it once."
        )
    if judges_differ(runs):
        raise DiglineError("These runs have different judges, so they cannot be pooled.")
    parts = _each_case_once(runs) if new_cases else list(runs)
    cases = pd.concat(_with_labels(run) for run in parts)
    again = cases[cases["case_id"].duplicated(keep=False)]
    if (again.groupby("case_id").nunique() > 1).any(axis=None):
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
    pooled, twins = join_parts(parts), [run.read_travelling for run in runs if run.read_travelling]
    return replace(
        pooled,
        header=header,
        read_travelling=(lambda: pool_measurements([read() for read in twins], new_cases=new_cases))
        if len(twins) == len(runs)
        else None,
    )


def without_cases(run: Run, ids: pd.Series) -> Run:
    """The run with its other cases."""

    def kept(table: pd.DataFrame) -> pd.DataFrame:
        return table[encode(table["case_id"], pd.Index(ids)) < 0].reset_index(drop=True)

    return replace(
        run,
        cases=kept(run.cases),
        verdicts=kept(run.verdicts),
        unread=run.unread[encode(run.unread.index, ids) < 0],
        read_payload=lambda: kept(run.payload),
        read_travelling=None,
    )


def join_parts(runs: Sequence[Run]) -> Run:
    """The rows of runs in which an id means one case, under the header of the first."""
    cases = pd.concat([run.cases for run in runs], ignore_index=True)
    unread = _pool_unread([run.unread for run in runs])
    if not cases["case_id"].is_unique:
        labelled_first = cases.sort_values("label", key=pd.isna, kind="stable")
        cases = labelled_first.drop_duplicates("case_id").sort_index().reset_index(drop=True)
        pooled = pool_runs(runs)
        return replace(
            pooled, cases=cases, verdicts=_without_answered_waits(pooled.verdicts), unread=unread
        )
    # With no case in two runs, each keeps its samples: a replicate for every run would be empty.
    rules = runs[0].header.rules
    alike = [run if run.header.rules == rules else run.under(rules) for run in runs]
    return replace(
        runs[0],
        cases=cases,
        unread=unread,
        verdicts=pd.concat([run.verdicts for run in alike], ignore_index=True),
        read_payload=lambda: pd.concat([run.payload for run in runs], ignore_index=True),
    )


def _without_answered_waits(rows: pd.DataFrame) -> pd.DataFrame:
    """A row that awaited its verdict in one run awaits nothing once another run has it."""
    waits = rows["status"] == "unlabelled"
    if not waits.any():
        return rows
    is_judged = rows["status"].isin(("pass", "fail", "scored"))
    has_come = is_judged.groupby([rows["case_id"], rows["check"]]).transform("any")
    return rows[~(waits & has_come)].reset_index(drop=True)


def _with_labels(run: Run) -> pd.DataFrame:
    return run.cases[["case_id", "expectation"]].assign(label=identify_labels(run))


def _each_case_once(runs: Sequence[Run]) -> list[Run]:
    """Samples in which an id means one case, under the first label that it had."""
    replaced = find_replaced(run.header for run in runs)
    runs = [run for run in runs if run.header.id not in replaced]
    ids = pd.concat([run.cases["case_id"] for run in runs], ignore_index=True)
    if ids.is_unique:
        return runs
    origins = trace_cases(runs)
    cases = pd.DataFrame({"case": pd.factorize(ids)[0], "origin": np.concatenate(origins)})
    if not cases.drop_duplicates()["case"].is_unique:
        marks = [f" ({run.header.id})" for run in runs]
        runs = [_marked(run, decode(at, marks)) for run, at in zip(runs, origins, strict=True)]
    labels = pd.Series(np.concatenate([Sample(run).labels for run in runs]), dtype="Int64")
    first = labels.mask(labels == 0).groupby([cases["case"], cases["origin"]]).transform("first")
    is_other = (first.fillna(0) != labels).to_numpy(bool)
    others = np.split(is_other, np.cumsum([len(run.cases) for run in runs])[:-1])
    parts = (
        without_cases(run, run.cases["case_id"][other]) if other.any() else run
        for run, other in zip(runs, others, strict=True)
    )
    return [run for run in parts if len(run.cases)]


def _marked(run: Run, marks: pd.Series) -> Run:
    """The run with a mark after the id and the cluster of each of its cases."""

    def marks_of(ids: pd.Series | pd.Index) -> Any:
        return marks.array.take(encode(ids, run.cases["case_id"]), allow_fill=True, fill_value="")

    def marked(table: pd.DataFrame) -> pd.DataFrame:
        mark = marks_of(table["case_id"])
        return table.assign(**{n: table[n] + mark for n in ("case_id", "cluster") if n in table})

    ids = run.unread.index.astype("str")
    return replace(
        run,
        cases=marked(run.cases),
        verdicts=marked(run.verdicts),
        unread=run.unread.set_axis(ids + marks_of(ids)),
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
