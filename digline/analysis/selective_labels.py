"""Whether the labelled part of a fresh sample can speak for the whole of it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from digline.runs.run import Run
from digline.runs.tables import cluster_codes, encode
from digline.stats.arrays import Bools, Ints
from digline.stats.regression.unpaired import TwoSamples

RISK = 0.001
"""Of taking a random part for a selected one. It comes on top of the gate's alpha."""
MOST_KINDS = 10
"""How many predicted classes, and how many groups, are looked at: the most frequent."""


def has_selective_labels(run: Run) -> bool:
    """Whether some labels are still to come, and the others were clearly not drawn at random.

    People often label the flagged cases first, and recall on those is 100% whatever the system
    does. Such a choice shows in the predictions or the groups.
    """
    if not len(waiting := run.unlabelled):
        return False
    rows = run.verdicts
    first = rows[_need_labels(rows) & (rows["status"] != "error")].drop_duplicates("case_id")
    cases = run.cases.iloc[encode(first["case_id"], run.cases["case_id"])]
    active = ~cases["suspended"].to_numpy()
    first, cases = first[active], cases[active]
    kinds = [*_most_frequent(first["predicted"]), *_most_frequent(cases["group"])]
    return _differ(kinds, encode(cases["case_id"], waiting) < 0, cluster_codes(cases))


def has_selective_failures(run: Run) -> bool:
    """Whether a labelled part holds clearly fewer, or more, failed calls than a random one would.

    That matters to a commitment, which counts them as wrong. The gate's rates leave them out.
    """
    if not len(waiting := run.unlabelled):
        return False
    rows, cases = run.verdicts[_need_labels(run.verdicts)], run.cases
    active = _have_rows(cases, rows)
    failed = _have_rows(cases, rows[rows["status"] == "error"])
    labelled = (encode(cases["case_id"], waiting) < 0) & ~find_unlabelled_failures(run)
    return _differ([failed[active]], labelled[active], cluster_codes(cases[active]))


def find_unlabelled_failures(run: Run, check: str | None = None) -> Bools:
    """Where labels are still to come: the cases that lack theirs, and in which a call failed."""
    rows, cases = run.verdicts, run.cases
    if not len(run.unlabelled):
        return np.zeros(len(cases), dtype=bool)
    failed = _need_labels(rows) & (rows["status"] == "error")
    failed &= (rows["check"] == check) | (check is None)
    # A list or an object that is a label leaves its digest in `criteria`.
    failed &= rows["criteria"].isna() & rows["counts"].isna()
    return _have_rows(cases, rows[failed]) & cases["label"].isna().to_numpy()


def without_labels(run: Run) -> Run:
    """A partly labelled run, as it was before any label came."""
    rows = run.verdicts
    undone = _need_labels(rows) & (rows["status"] != "error")
    blank = {name: rows[name].mask(undone) for name in ("score", "counts")}
    return replace(
        run,
        verdicts=rows.assign(**blank, status=rows["status"].mask(undone, "unlabelled")),
        cases=run.cases.assign(label=run.cases["label"].mask(run.cases["label"].notna())),
    )


def _need_labels(rows: pd.DataFrame) -> pd.Series:
    """The rows of the checks that await some label."""
    return rows["check"].isin(rows["check"][rows["status"] == "unlabelled"].unique())


def _have_rows(cases: pd.DataFrame, rows: pd.DataFrame) -> Bools:
    """Which cases are not suspended, and have one of these rows."""
    found = encode(cases["case_id"], rows["case_id"].unique()) >= 0
    return found & ~cases["suspended"].to_numpy()


def _most_frequent(column: pd.Series) -> list[Bools]:
    return [(column == name).to_numpy() for name in column.value_counts().index[:MOST_KINDS]]


def _differ(kinds: list[Bools], labelled: Bools, clusters: Ints | None) -> bool:
    """Whether some kind of case is more or less frequent among the labelled than chance allows."""
    if not labelled.any():
        return False
    ones, case = np.ones(len(labelled)), np.arange(len(labelled))
    shares = (
        TwoSamples(numerator=kind * ones, denominator=ones, candidate=labelled, case=case)
        for kind in kinds
    )
    tails = (side.tail(clusters)[0] for each in shares for side in (each, each.reversed()))
    return any(2 * len(kinds) * tail <= RISK for tail in tails)
