"""The tables of a comparison. docs/compare.md describes every column."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from digline.analysis.alignment import Cases
from digline.analysis.gate.evidence.measures import COLUMNS
from digline.analysis.gate.evidence.spending import TAIL, Spending
from digline.analysis.gate.evidence.transitions import CHANGES, SAME
from digline.analysis.gate.findings import Finding, outcome_of
from digline.analysis.gate.reasons import of_aggregate
from digline.analysis.gate.tested import TestedCheck
from digline.analysis.metrics import ACCURACY, MEAN
from digline.runs.tables import decode, frame_of
from digline.stats.arrays import mean_of_known
from digline.stats.regression.power import detectable_loss

_AGGREGATES = {
    **dict.fromkeys(("check", "metric", "class", "field", "outcome"), "str"),
    **dict.fromkeys((*COLUMNS, "p_value"), "float"),
}


def check_table(checks: Sequence[TestedCheck], findings: Sequence[Finding]) -> pd.DataFrame:
    names = pd.Index([check.evidence.name for check in checks], name="check", dtype="str")
    own: dict[str | None, list[Finding]] = defaultdict(list)
    for each in findings:
        if each.about_check:
            own[each.check].append(each)
    return pd.DataFrame([_check_row(each, own[each.evidence.name]) for each in checks], index=names)


def _check_row(check: TestedCheck, own: Sequence[Finding]) -> dict[str, Any]:
    evidence, rule = check.evidence, check.evidence.rule
    shown = evidence.measures[0] if evidence.measures else None
    compared = shown.n_cases if shown else 0
    counts = np.bincount(evidence.moved.change, minlength=len(CHANGES))
    before, after = (evidence.case_columns[side][evidence.common] for side in ("before", "after"))
    return {
        "outcome": outcome_of(own),
        "title": rule.title or evidence.name,
        "measure": (shown.metric if shown else MEAN).name,
        "cases": compared,
        "left_out": (len(evidence.case) if evidence.design.paired else int(counts[:SAME].sum()))
        - compared,
        **(shown.columns if shown else dict.fromkeys(COLUMNS, math.nan)),
        "graded": evidence.graded,
        "mean_before": mean_of_known(before),
        "mean_after": mean_of_known(after),
        **_sensitivity(check),
        "direction": rule.direction or "higher",
        "direction_assumed": not evidence.direction_known,
        "threshold": math.nan if rule.threshold is None else rule.threshold,
        "tolerance": math.nan if rule.tolerance is None else rule.tolerance,
        **dict(zip(CHANGES[:SAME], counts[:SAME].tolist(), strict=True)),
        "p_value": check.p.p_value,
        "samples_before": evidence.design.before,
        "samples_after": evidence.design.after,
    }


def _sensitivity(check: TestedCheck) -> dict[str, float]:
    """The smallest general loss, and the fewest broken cases, that would have been found."""
    evidence, alpha, cases = check.evidence, check.rules.alpha, math.nan
    if not evidence.measures:
        return {"detectable": math.nan, "detectable_cases": math.nan}
    shown = evidence.measures[0]
    paired_rate, size = shown.metric.is_rate and shown.design.paired, shown.n_cases
    trials = size * shown.design.after if paired_rate else math.inf
    smallest = detectable_loss(shown.sd, shown.design, alpha, check.p.share, trials=trials)
    if shown is evidence.measures[-1]:  # the tolerance is on its scale
        smallest += evidence.rule.tolerance or 0.0
    if paired_rate:
        any_case = check.rules.strict or evidence.rule.noise_free or not check.shows_chance[0]
        needed = np.fmin(check.p.collapses_needed, np.ceil(smallest * size))
        cases = 1.0 if any_case else float(needed)
        smallest = smallest if smallest <= 1 else math.nan
    return {"detectable": smallest, "detectable_cases": cases}


def aggregate_table(checks: Sequence[TestedCheck]) -> pd.DataFrame:
    rows = []
    for check in checks:
        outcomes = list(check.outcomes())[len(check.evidence.measures) :]
        # A fall that the test does not confirm is as unsettled as the cases behind it.
        unsettled = check.uncleared.any() or check.evidence.moved.lost.any() or check.large_fall
        for (each, outcome), p_value in zip(outcomes, check.p.aggregates, strict=True):
            if each.metric is ACCURACY and of_aggregate(check, each) is None:
                outcome = "worse"  # it is the pass rate that fell, and one figure has one outcome
            unnamed = not each.of_items and check.positive is not None
            if unnamed and each.of_class not in (None, check.positive) and outcome == "not_worse":
                continue  # beside a positive class, the others are shown only where they block
            doubtful = (
                outcome == "not_worse" and unsettled and min(each.loss.value, each.excess) > 0
            )
            if each.of_items and each.of_class is not None:  # of many fields, half fall by chance
                doubtful = doubtful and each.change.high < 0
            row = {
                "check": check.evidence.name,
                "metric": each.metric.name,
                "class": None if each.of_items else each.of_class,
                "field": each.of_class if each.of_items else None,
                "outcome": "inconclusive" if doubtful else outcome,
            }
            rows.append(row | each.columns | {"p_value": p_value})
    return frame_of(rows, _AGGREGATES)


def group_table(checks: Sequence[TestedCheck], cases: Cases, alpha: float) -> pd.DataFrame:
    parts = [check.evidence.group_columns for check in checks]
    groups = [part["group"] for part in parts]
    joined = {
        "check": np.repeat(np.arange(len(checks)), list(map(len, groups))),
        **{name: np.concatenate([part[name] for part in parts]) for name in parts[0]},
        "p_value": np.concatenate([c.p.groups[at] for c, at in zip(checks, groups, strict=True)]),
    }
    order = np.lexsort((joined["difference"], joined["p_value"]))
    columns: dict[str, Any] = {name: values[order] for name, values in joined.items()}
    columns["check"] = decode(columns["check"], [check.evidence.name for check in checks])
    columns["group"] = decode(columns["group"], cases.groups)
    return pd.DataFrame(columns | {"beyond_noise": columns["p_value"] <= alpha}, copy=False)


def spending_table(spending: Sequence[Spending], findings: Sequence[Finding]) -> pd.DataFrame:
    rows = {}
    for spent in spending:
        name, limits = spent.metric.name, spent.limits
        set_at = np.array([limits.budget, limits.quantile, limits.tolerance], float)
        own = [each for each in findings if each.values.get("what") == name]
        rows[name] = (
            spent.before,
            spent.after,
            *spent.at(TAIL),
            *set_at,
            limits.currency,
            outcome_of(own),
        )
    columns = ["before", "after", "p95_before", "p95_after", "budget", "quantile", "tolerance"]
    columns += ["currency", "outcome"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns).astype({"currency": "str"})
