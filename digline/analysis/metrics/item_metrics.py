"""Precision, recall and F1 of extracted items: over all, by field and by group."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from digline.analysis.metrics.answers import Answers
from digline.analysis.metrics.builtin import ACCURACY
from digline.analysis.metrics.definition import Tally
from digline.analysis.metrics.estimates import (
    ByMetric,
    describe_weakest,
    join_estimates,
    spell_estimates,
)
from digline.analysis.metrics.items import metrics_of_items
from digline.display import numbers
from digline.display.left_out import basis_in_words
from digline.display.view import MOST_ROWS, View
from digline.runs.items.counts import KINDS
from digline.runs.tables import ERROR
from digline.stats.arrays import sums
from digline.stats.intervals import Estimate, effective_sizes

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ItemMetrics(ByMetric):
    """How well the items of a run's answers match the expected ones.

    `accuracy` is the share of cases that are wholly right. The case is the unit of every interval.
    """

    by_field: pd.DataFrame
    """One row per field: `tp`, `fp`, `fn`, and each metric with its interval and its counts."""
    by_group: pd.DataFrame
    """One row per group: each metric, with its `_low`, `_high`, `_count` and `_total`."""
    left_out: Mapping[str, int]
    """Counts of `unlabelled`, `unjudged` and `suspended` cases, and of `error_samples`."""

    @property
    def wholly_right(self) -> Estimate:
        """The share of cases with no wrong and no missed item."""
        return self.accuracy

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the recall of the largest fields, with its interval and its counts."""
        from digline.display.charts.rates import plot_rates

        table = self.by_field[self.by_field["recall_total"] > 0].nlargest(MOST_ROWS, "recall_total")
        found = map(numbers.share_of, table["tp"], table["recall_total"])
        rates = table.rename(
            columns={"recall": "value", "recall_low": "low", "recall_high": "high"}
        )
        notes = [f"{each} found" for each in found]
        return plot_rates(rates.assign(note=notes), xlabel="Recall, with its 95% interval", ax=ax)

    def _view(self) -> View:
        overall = pd.DataFrame(
            {
                "metric": "wholly right" if name == ACCURACY.name else name,
                "value (95% interval)": numbers.rate(found.value, found.low, found.high),
                "counts": numbers.share_of(found.count, found.total),
            }
            for name, found in self.estimates.items()
        )
        right, wrong, missed = (numbers.count(self.by_field[kind].sum()) for kind in KINDS)
        return View(
            title=f"Of the expected values, {numbers.percent(self.recall.value)} were found, and "
            f"{numbers.percent(self.accuracy.value)} of the cases are wholly right."
            if self.recall.total
            else "No expected value was compared.",
            lines=[
                describe_weakest(self.by_field, "recall", "field"),
                f"Of all values, {right} are right, {wrong} wrong or invented and {missed} missed.",
                basis_in_words(self.accuracy.total, self.left_out),
            ],
            tables={
                "": overall,
                "By field": spell_estimates(self.by_field),
                "By group": spell_estimates(self.by_group),
            },
        )


def measure_items(answers: Answers, group: str | None = None) -> ItemMetrics:
    """Every metric of answers with items."""
    cases, members = answers.run.cases, answers.in_group(group)
    answers = replace(answers, rows=answers.rows[members[answers.rows.case]])
    parts = {each.name: answers.contributions(each) for each in (*metrics_of_items(), ACCURACY)}
    judged, asked = answers.items.counted, answers.side.asked > 0
    active = members & ~cases["suspended"].to_numpy()
    code, groups = pd.factorize(cases["group"].where(judged), sort=True)
    # Ungrouped cases form slice 0, which is not shown.
    grouped = {
        name: each.estimate_slices(code + 1, len(groups) + 1, answers.clusters)
        for name, each in parts.items()
    }
    return ItemMetrics(
        estimates={name: each.estimate(answers.clusters) for name, each in parts.items()},
        by_field=_measure_fields(answers),
        by_group=join_estimates(grouped)[1:].set_axis(pd.Index(groups, name="group")),
        left_out={
            "unlabelled": int((active & ~asked).sum()),
            "unjudged": int((active & asked & ~judged).sum()),
            "suspended": int((members & ~active).sum()),
            "error_samples": int((answers.rows.status == ERROR).sum()),
        },
    )


def _measure_fields(answers: Answers) -> pd.DataFrame:
    """All fields at once, since a model may invent thousands."""
    row, field, counts, names = answers.items.entries
    assert answers.clusters is not None
    cell, cells = pd.factorize(answers.rows.case[row].astype(np.int64) * len(names) + field)
    case, field = np.divmod(cells, max(len(names), 1))
    weighted = counts * answers.items.weight
    by_unit = {kind: sums(cell, each) for kind, each in zip(KINDS, weighted, strict=True)}
    totals = {kind: sums(field, each, len(names)).round(9) for kind, each in by_unit.items()}
    tables, unknown = {}, np.full(1, np.nan)
    for metric in metrics_of_items():
        parts = metric.ratio(Tally(n=unknown, **by_unit))
        sizes = effective_sizes(*parts, answers.clusters[case], field, len(names))
        whole = metric.ratio(Tally(n=unknown, **totals))
        tables[metric.name] = pd.DataFrame(metric.estimate_rates(whole, sizes))
    table = pd.DataFrame(totals).join(join_estimates(tables))
    return table.set_axis(pd.Index(names, name="field", dtype="str")).sort_index()
