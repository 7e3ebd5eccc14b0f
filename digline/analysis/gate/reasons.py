"""From what a rule found to a Finding: which sentence fits, and the figures that it needs."""

import math
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from digline.analysis.commitments.naming import metric_in
from digline.analysis.gate.evidence.measures import Measure
from digline.analysis.gate.evidence.spending import TAIL, Spending
from digline.analysis.gate.findings import Finding, Findings, check_phrase, items_phrase
from digline.analysis.gate.metric_rows import find_limit
from digline.analysis.gate.tested import TestedCheck
from digline.analysis.metrics import F1
from digline.display.shell import quote
from digline.display.view import records
from digline.runs.header import Header
from digline.runs.rules import Budget, Rules
from digline.runs.unread import columns_to_read
from digline.stats.arrays import Bools

_TABLES = ("table", "mlflow", "azure")
"""The formats in which any column can be read as a check."""


def of_check(key: str, check: TestedCheck, **values: object) -> Finding:
    name, rule = check.evidence.name, check.evidence.rule
    return Finding(key, name, check_phrase(name, rule.title) | values)


def of_cases(key: str, check: TestedCheck, cases: Bools, **values: object) -> Finding | None:
    """None where there are no such cases."""
    return of_check(key, check, n=int(cases.sum()), **values) if cases.any() else None


def of_measure(key: str, check: TestedCheck, measure: Measure, **values: object) -> Finding:
    unit = "rate" if measure.metric.is_rate else "score"
    figures = {f"before_{unit}": measure.before.value, f"after_{unit}": measure.after.value}
    if measure in check.evidence.aggregates:
        values |= {"what": measure.metric.name, "answer": measure.of_class}
        values |= items_phrase(measure.of_class) if measure.of_items else {}
    return of_check(f"{key}.{unit}", check, judged=measure.n_cases, **figures, **values)


def of_fields(check: TestedCheck) -> Finding | None:
    """Where the items as a whole got worse, the fields that gained most wrong and missed ones."""
    scores = {each.of_class: each for each in check.evidence.aggregates if each.metric is F1}
    if None not in scores or not scores.pop(None).of_items or len(scores) < 2:
        return None
    # The denominator of F1 less its numerator is FP + FN.
    more = {
        str(field): (each.after.total - each.after.count) - (each.before.total - each.before.count)
        if each.design.paired
        else each.loss.value * each.after.total
        for field, each in scores.items()
        if each.loss.value > 0
    }
    least = max([0, *more.values()]) / 3
    worst = sorted((field for field in more if more[field] > least), key=lambda f: -more[f])[:3]
    return of_check("loss.fields", check, n=len(worst), fields=tuple(worst)) if worst else None


def of_aggregate(check: TestedCheck, measure: Measure) -> Finding | None:
    """None for the accuracy that is the check's own pass rate, whose fall has been told already."""
    if any(
        math.isclose(own.before.value, measure.before.value)
        and math.isclose(own.after.value, measure.after.value)
        for own in check.shifted
    ):
        return None
    return of_measure(
        "loss.undefined" if math.isnan(measure.after.value) else "loss.metric", check, measure
    )


def of_margin(check: TestedCheck, measure: Measure) -> Finding:
    margin, alpha = check.margin_of(measure) or 0.0, check.rules.alpha
    growth = measure.loss.growth_needed(margin, alpha, alpha * check.p.share)
    needed = max(measure.n_cases * growth, measure.n_cases + 1)
    rounding = 10 ** max(math.floor(math.log10(needed)) - 1, 0)
    size = {"margin_rate" if measure.metric.is_rate else "margin_score": margin}
    return of_measure(
        "margin", check, measure, needed=math.ceil(needed / rounding) * rounding, **size
    )


def of_spending(key: str, spent: Spending, limits: Budget | None = None) -> Finding:
    """With `limits`, it is about their budget."""
    unit, figures = spent.metric.unit, {"before": spent.before, "after": spent.after}
    values: dict[str, object] = {"what": spent.metric.name, "currency": spent.limits.currency}
    if limits and limits.budget is not None:
        before, now = spent.at(limits.quantile)
        figures = {"before": before, "after": now, "budget": limits.budget}
        values["quantile"] = limits.quantile
    else:
        values["tolerance_rate"] = spent.limits.tolerance
    return Finding(key, values=values | {f"{name}_{unit}": each for name, each in figures.items()})


def of_slow_tail(spent: Spending) -> Finding:
    return of_spending("slow_tail", spent, spent.limits.model_copy(update={"quantile": TAIL}))


def of_unread(column: str, source: Header, now: Header, *, fault: bool, paired: bool) -> Finding:
    """The remedy depends on what the column holds, its kind of file, and its being stored."""
    role, stored = source.unread_roles.get(column), ".stored" if source.digest else ""
    if sides := columns_to_read(column, source.unread_roles):
        options = " ".join(f"--column {quote(f'{side}={name}')}" for side, name in sides.items())
        key = "ranking" if "retrieved" in sides else "answers"
        return Finding(f"unread.{key}{stored}", values={"column": column, "options": options})
    if fault:
        key = "fault"
    elif source.tool not in _TABLES:
        key = "of_a_tool"
    elif role == "field":
        key = f"field{stored}"
    elif role == "setting" == now.unread_roles.get(column):
        key = "setting"
    elif "words" in (role, now.unread_roles.get(column)):
        key = "words"
    else:
        key = ("moved" if paired else "new") + stored
    return Finding(f"unread.{key}", values={"column": column})


def describe_commitments(table: pd.DataFrame, state: str, rules: Rules) -> Findings:
    """Those whose state is `breached`, or else `not_measured`."""
    return (_of_commitment(row, rules) for row in records(table) if row["state"] == state)


def _of_commitment(row: Mapping[Hashable, Any], rules: Rules) -> Finding:
    check = row["check"] if isinstance(row["check"], str) else None
    unit, limit = metric_in(row).unit, find_limit(row)
    values = {
        "what": row["metric"] if check or row["metric"] != "pass_rate" else "passing",
        "title": (rules.check(check).title or check) if check else "score",
        "answer": row["positive"],
        f"after_{unit}": row["value"],
        f"limit_{unit}": row[limit],
    }
    if metric_in(row).per_class and not isinstance(row["positive"], str):
        values |= items_phrase(row["field"])
    values |= {key: row[key] for key in ("group", "quantile", "currency") if pd.notna(row[key])}
    if row["state"] == "not_measured":
        return Finding(f"not_measured.{row['lacks']}", check, values | {"n": int(row["needed"])})
    return Finding(f"breach.{limit}", check, values)


def describe_loss(check: TestedCheck) -> Findings:
    """Where a significant loss sits: in the whole, in cases and in groups."""
    broke, real = check.evidence.moved.broke, check.beyond_noise & ~check.against_declaration
    fallen = [each for each in check.shifted if each.loss.value > 0]
    whole = "loss.whole" if fallen and fallen[0] in check.evidence.measures else "loss.metric"
    certain = int((real & broke).sum())
    key = "loss.broke_in_part" if 0 < certain < broke.sum() else "loss.broke"
    parts = [
        of_measure(whole, check, fallen[0]) if fallen else None,
        of_cases(key, check, broke, certain=certain),
        of_cases("loss.fell", check, real & ~broke),
        of_cases("loss.groups", check, check.p.groups <= check.rules.alpha),
    ]
    yield from parts if any(parts) else [of_check("loss.scattered", check)]


def describe_plunged_groups(key: str, check: TestedCheck, names: pd.Index) -> Findings:
    columns = check.evidence.group_columns
    significant = check.p.groups[columns["group"]] <= check.rules.alpha
    for at in np.flatnonzero(check.evidence.plunged_groups & ~significant):
        figures = {f"{side}_rate": float(columns[side][at]) for side in ("before", "after")}
        yield of_check(f"{key}.rate", check, group=names[columns["group"][at]], **figures)


def describe_uncleared(check: TestedCheck) -> Findings:
    """The cases whose fall no test clears, by what can still be done about them."""
    chance, times = check.evidence.chance, check.retests_needed
    unsettled = check.without_chance & check.retest
    yield of_cases("unexplained.failed", check, unsettled & chance.failed_anew, times=times)
    yield of_cases("unexplained.fell", check, unsettled & ~chance.failed_anew, times=times)
    yield of_cases("unexplained.plunge", check, check.plunged & check.retest, times=times)
    asked = check.uncleared & ~check.retest
    yield of_cases("unexplained.lasting", check, asked & chance.never_passes)
    yield of_cases("unexplained.seldom", check, asked & ~chance.never_passes)
