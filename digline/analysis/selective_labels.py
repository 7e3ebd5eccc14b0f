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
    first = run.verdicts[_need_labels(run.verdicts)].drop_duplicates("case_id")
    cases = run.cases.iloc[encode(first["case_id"], run.cases["case_id"])]
    labelled = encode(cases["case_id"], waiting) < 0
    kinds = [*_most_frequent(first["predicted"]), *_most_frequent(cases["group"])]
    return bool(labelled.any()) and _differ(kinds, labelled, cluster_codes(cases))


def without_labels(run: Run) -> Run:
    """A partly labelled run, as it was before any label came."""
    rows = run.verdicts
    undone = _need_labels(rows)
    blank = {name: rows[name].mask(undone) for name in ("score", "counts")}
    return replace(
        run,
        verdicts=rows.assign(**blank, status=rows["status"].mask(undone, "unlabelled")),
        cases=run.cases.assign(label=run.cases["label"].mask(run.cases["label"].notna())),
    )


def _need_labels(rows: pd.DataFrame) -> pd.Series:
    """The answers of the checks that await some label."""
    checks = rows["check"][rows["status"] == "unlabelled"].unique()
    return rows["check"].isin(checks) & (rows["status"] != "error")


def _most_frequent(column: pd.Series) -> list[Bools]:
    return [(column == name).to_numpy() for name in column.value_counts().index[:MOST_KINDS]]


def _differ(kinds: list[Bools], labelled: Bools, clusters: Ints | None) -> bool:
    """Whether some kind of case is more or less frequent among the labelled than chance allows."""
    ones, case = np.ones(len(labelled)), np.arange(len(labelled))
    shares = (
        TwoSamples(numerator=kind * ones, denominator=ones, candidate=labelled, case=case)
        for kind in kinds
    )
    tails = (side.tail(clusters)[0] for each in shares for side in (each, each.reversed()))
    return any(2 * len(kinds) * tail <= RISK for tail in tails)
