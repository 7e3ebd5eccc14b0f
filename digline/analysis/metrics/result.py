"""Predictions against labels: precision, recall, F1, accuracy and the confusion matrix."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from digline.analysis.metrics.answers import Answers
from digline.analysis.metrics.by_class import measure_classes
from digline.analysis.metrics.definition import METRICS, metrics_from
from digline.analysis.metrics.estimates import (
    ByMetric,
    describe_weakest,
    join_estimates,
    spell_estimates,
)
from digline.analysis.metrics.item_metrics import ItemMetrics, measure_items
from digline.analysis.pooling import as_runs
from digline.display import numbers
from digline.display.left_out import basis_in_words
from digline.display.progress import progress
from digline.display.view import View
from digline.display.wording import counted
from digline.runs.run import Run
from digline.runs.tables import ERROR, encode
from digline.stats.arrays import Ints
from digline.stats.intervals import Estimate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

NO_CLASS = "(no answer)"
MOST_MATRIX_CLASSES = 200
_Tables = dict[str, pd.DataFrame]


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Metrics(ByMetric):
    """How well a run's predictions match its labels. Each case weighs one."""

    positive: str | None
    """None where the metrics of a class are macro averages."""
    per_class: pd.DataFrame
    """One row per class: each metric, with its `_low`, `_high`, `_count` and `_total`."""
    by_group: pd.DataFrame
    """One row per group, with the same columns and accuracy."""
    left_out: Mapping[str, int]
    """Counts of `unlabelled`, `unjudged` and `suspended` cases, and of `error_samples`."""
    answers: Answers

    @cached_property
    def confusion(self) -> pd.DataFrame:
        """Cases by label (rows) and prediction (columns). Past 200 classes, the rest are pooled."""
        from sklearn.metrics import confusion_matrix

        classes = self.per_class.index
        if len(classes) > MOST_MATRIX_CLASSES:
            largest = self.per_class["recall_total"].nlargest(MOST_MATRIX_CLASSES).index
            classes = pd.Index([*largest, "(others)"])
        size, rows = len(classes), self.answers.labelled
        place = np.append(encode(self.answers.classes, classes) % max(size, 1), size)
        label, predicted = place[self.answers.label[rows.case]], place[rows.predicted]
        counts = np.zeros((size, size + 1))
        if size:
            every, weight = np.arange(size + 1), self.answers.weight
            counts = confusion_matrix(label, predicted, labels=every, sample_weight=weight)[:-1]
        matrix = pd.DataFrame(
            counts.round(9),
            index=classes.rename("label"),
            columns=pd.Index([*classes, NO_CLASS], name="predicted"),
        )
        return matrix if counts[:, -1].any() else matrix.iloc[:, :-1]

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the confusion matrix."""
        from digline.display.charts.matrix import plot_matrix

        return plot_matrix(self.confusion, ax=ax)

    def _view(self) -> View:
        overall = pd.DataFrame(
            {
                "metric": name,
                "value (95% interval)": numbers.rate(found.value, found.low, found.high),
                "counts": self._describe_counts(name, found),
            }
            for name, found in self.estimates.items()
        )
        matrix = self.confusion.map(numbers.count)
        matrix.insert(0, "label / predicted", matrix.index, allow_duplicates=True)
        return View(
            title=f"{numbers.percent(self.accuracy.value)} of the answers are right."
            if self.accuracy.total
            else "No labelled case was judged.",
            lines=[
                self._of_class() if self.accuracy.total else "",
                describe_weakest(self.by_group, "accuracy", "group"),
                basis_in_words(self.accuracy.total, self.left_out),
            ],
            tables={
                "": overall,
                "Confusion matrix": matrix,
                "By class": spell_estimates(self.per_class),
                "By group": spell_estimates(self.by_group),
            },
        )

    def _of_class(self) -> str:
        if not self.positive:
            return describe_weakest(self.per_class, "recall", "class")
        recall, precision = (numbers.percent(at.value) for at in (self.recall, self.precision))
        return f"For the class “{self.positive}”, recall is {recall} and precision is {precision}."

    def _describe_counts(self, name: str, found: Estimate) -> str:
        if self.positive or not METRICS[name].per_class:
            return METRICS[name].describe_counts(found)
        defined, classes = self.per_class[name].count(), len(self.per_class)
        if defined == classes:
            return f"the mean over {counted(classes, 'class', 'classes')}"
        return f"the mean of the {numbers.share_of(defined, classes)} classes where it is defined"


@progress("Measuring")
def metrics(
    run: Run | Sequence[Run],
    *,
    positive: object = None,
    check: str | None = None,
    group: str | None = None,
) -> Metrics | ItemMetrics:
    """Measure a run's predictions against its labels.

    Parameters
    ----------
    run
        A run with `label` and `predicted`, or a list of its repeats.
    positive
        The class to measure. By default the one in the run's rules; without one, the macro
        average over the classes for which each metric is defined.
    check
        The check that holds the predictions, where several do.
    group
        Measure this group alone.

    Returns
    -------
    Metrics
        `precision`, `recall`, `f1` and `accuracy`, each with its 95% interval and its counts, and
        the tables `confusion`, `per_class` and `by_group`.
    ItemMetrics
        Where `predicted` and `label` hold lists or objects: the same over all items, with the
        share of cases that are wholly right as `accuracy`, and the table `by_field`.

    References
    ----------
    Wilson (1927) for the intervals, Korn and Graubard (1998) for clusters, and Zou and Donner
    (2008) for macro averages.

    Examples
    --------
    >>> import digline as dl, pandas as pd
    >>> table = pd.DataFrame({"case_id": [1, 2, 3], "label": ["yes", "no", "yes"]})
    >>> m = dl.metrics(dl.load(table.assign(predicted="no")), positive="yes")
    >>> m.recall.value, m.precision.value
    (0.0, nan)
    """
    answers = Answers.gather(as_runs(run), check, positive)
    return (measure_items if answers.has_items else measure_answers)(answers, group)


def measure_answers(answers: Answers, group: str | None = None) -> Metrics:
    """Every metric of predictions: over all, by class and by group."""
    cases, members = answers.run.cases, answers.in_group(group)
    answers = replace(answers, rows=answers.rows[members[answers.rows.case]])
    labelled, rows = answers.label >= 0, answers.rows
    judged, active = labelled & (answers.side.judged > 0), members & ~cases["suspended"].to_numpy()
    overall, per_class = _measure_slices(answers, np.zeros(len(cases), dtype=int), 1)
    by_class = join_estimates(per_class)
    code, groups = pd.factorize(cases["group"].where(judged), sort=True)
    # Ungrouped cases form slice 0, which is not shown.
    grouped = _measure_slices(answers, code + 1, len(groups) + 1)[0] if len(groups) else overall
    return Metrics(
        estimates={name: Estimate(*table.iloc[0].tolist()) for name, table in overall.items()},
        positive=answers.positive,
        per_class=by_class.set_axis(answers.classes[by_class.index].rename("class")),
        by_group=join_estimates(grouped)[1:].set_axis(pd.Index(groups, name="group")),
        left_out={
            "unlabelled": int((active & ~labelled).sum()),
            "unjudged": int((active & labelled & ~judged).sum()),
            "suspended": int((members & ~active).sum()),
            "error_samples": int((labelled[rows.case] & (rows.status == ERROR)).sum()),
        },
        answers=answers,
    )


def _measure_slices(answers: Answers, key: Ints, keys: int) -> tuple[_Tables, _Tables]:
    """Each metric by slice, given the `key` of each case; and with one slice, by class."""
    by_slice, by_class, rows, clusters = {}, {}, answers.labelled, answers.clusters
    if answers.positive is None or keys == 1:
        for metric, table, macro in measure_classes(
            answers.label[rows.case],
            rows.predicted,
            answers.weight,
            rows.case if clusters is None else clusters[rows.case],
            key[rows.case],
            clustered=clusters is not None,
        ):
            by_slice[metric.name] = macro.reindex(range(keys))
            by_class[metric.name] = table.droplevel("slice")
    for metric in metrics_from("classes", "labels"):
        if answers.positive is not None or not metric.per_class:
            by_slice[metric.name] = answers.contributions(metric).estimate_slices(
                key, keys, clusters
            )
    return by_slice, by_class
