"""The losses to explain, each with the cases that could have suffered it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from digline.analysis.gate import Comparison
from digline.analysis.gate.evidence.transitions import COMPARED
from digline.runs.run import Run
from digline.runs.tables import encode
from digline.stats.arrays import SLACK, Bools, Floats, divide
from digline.stats.slices import MIN_CLUSTERS

NOISE_QUANTILE = 0.9
"""A score counts as fallen when it fell by more than this share of the cases rose."""
GENERAL_SHARE = 0.8
_ORDER = ("broke", "failed", "misclassified", "fell", "unjudged")


@dataclass(frozen=True, kw_only=True, eq=False)
class Loss:
    """One way of being lost. Its arrays run over all cases."""

    change: str
    """`broke`, `misclassified`, `fell`, `unjudged` or, in a sample of new cases, `failed`."""
    check: str | None
    """None for any check."""
    by: float = 0.0
    """A score fell by more than this."""
    at_risk: Bools
    lost: Bools

    @property
    def searchable(self) -> bool:
        return bool(MIN_CLUSTERS <= self.lost.sum() < self.at_risk.sum())

    @property
    def general(self) -> bool:
        """So few cases were kept that they can hardly set the lost ones apart."""
        return bool(self.lost.sum() >= max(GENERAL_SHARE * self.at_risk.sum(), MIN_CLUSTERS))


def list_losses(comparison: Comparison, cases: pd.DataFrame, check: str | None) -> list[Loss]:
    """The distinct losses: cases that broke before scores that fell, and the largest first."""
    table, case_ids = comparison.cases, cases["case_id"]
    table = table[~table["suspended"] & (comparison.paired | (table["change"] == "added"))]
    if check is not None:
        table = table[table["check"] == check]
    losses = [
        loss
        for name, rows in table.groupby("check", sort=False)
        for loss in _of_check(rows, comparison.checks.loc[str(name)], case_ids, comparison.paired)
    ]
    if comparison.paired:  # with no pass mark, a prediction that went wrong is what broke
        marked = comparison.checks.index[comparison.checks["threshold"].notna()]
        losses += [
            _misclassified(comparison, name, cases) for name in marked if check in (None, name)
        ]
    if len(broke := [each for each in losses if each.change == "broke"]) > 1:
        at_risk = np.any([each.at_risk for each in broke], axis=0)
        lost = np.any([each.lost for each in broke], axis=0)
        losses.append(Loss(change="broke", check=None, at_risk=at_risk, lost=lost))
    losses.sort(key=lambda each: (_ORDER.index(each.change), -each.lost.sum()))
    distinct: dict[bytes, Loss] = {}
    for each in losses:
        distinct.setdefault(each.lost.tobytes(), each)
    return [each for each in distinct.values() if each.lost.any()]


def _of_check(rows: pd.DataFrame, check: Any, case_ids: pd.Series, paired: bool) -> Iterator[Loss]:
    case = encode(rows["case_id"], case_ids)

    def loss(change: str, at_risk: Any, lost: Any, by: float = 0.0) -> Loss:
        at_risk, lost = (np.bincount(case, each, len(case_ids)) > 0 for each in (at_risk, lost))
        return Loss(change=change, check=check.name, by=by, at_risk=at_risk | lost, lost=lost)

    before, after = (
        divide(rows[f"passed_{side}"], rows[f"judged_{side}"]) for side in ("before", "after")
    )
    if not paired:
        has_verdict = check["measure"] == "pass_rate"
        yield loss("failed", after >= 0, (after < 0.5) & has_verdict)
        return
    change = rows["change"]
    compared = change.isin(COMPARED).to_numpy()
    yield loss("broke", compared & (before > 0.5), change == "broke")
    yield loss("unjudged", compared, (change == "unjudged") & (before >= 0) & np.isnan(after))
    if (change == "fell").any():
        if check["graded"]:
            sign = -1 if check["direction"] == "lower" else 1
            before, after = (sign * rows[side].to_numpy() for side in ("before", "after"))
        fall = np.where(compared, np.nan_to_num(before - after), 0)
        by = _least_fall(fall[compared])
        beyond = by + SLACK * np.abs(fall).max()
        room = before - np.fmin.reduce(np.r_[before, after])
        yield loss("fell", compared & (room > beyond), fall > beyond, by)


def _misclassified(comparison: Comparison, check: str, cases: pd.DataFrame) -> Loss:
    """The cases in which most samples predicted the label before, and most do not now."""

    def share_right(runs: Sequence[Run]) -> Floats:
        tables = (run.counted()[["case_id", "check", "predicted"]] for run in runs)
        said = pd.concat(
            each[(each["check"] == check) & each["predicted"].notna()] for each in tables
        )
        case = encode(said["case_id"], cases["case_id"])
        label = cases["label"].iloc[case]
        known = (case >= 0) & label.notna().to_numpy()
        right = said["predicted"].to_numpy()[known] == label.to_numpy()[known]
        return divide(*(np.bincount(case[known], each, len(cases)) for each in (right, None)))

    before, after = share_right(comparison.reference), share_right([comparison.candidate])
    at_risk = (before > 0.5) & (after >= 0)
    return Loss(change="misclassified", check=check, at_risk=at_risk, lost=at_risk & (after < 0.5))


def _least_fall(fall: Floats) -> float:
    """The fall to exceed: what rises show to be noise or, if most fell further, their median."""
    noise, median = np.quantile(-fall, NOISE_QUANTILE, method="lower"), np.median(fall)
    least = float(f"{max(noise, median, 0):.2g}")
    return least if fall.max() > least * (1 + SLACK) else 0.0
