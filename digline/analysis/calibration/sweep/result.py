"""What each threshold on a graded score would do."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
import pandas as pd

from digline.analysis.arguments import finite_argument, share_argument
from digline.analysis.calibration.labels import unknown_passing_class
from digline.analysis.calibration.sweep.choice import Choice, choose
from digline.analysis.calibration.sweep.goal import Goal, price_errors
from digline.analysis.calibration.sweep.table import COUNTS, Scores
from digline.analysis.metrics import PRECISION, RECALL
from digline.analysis.metrics.estimates import name_columns
from digline.display import numbers
from digline.display.left_out import basis_in_words
from digline.display.progress import progress
from digline.display.view import Shown, View
from digline.errors import DiglineError
from digline.runs.run import Run
from digline.stats.arrays import divide, sums
from digline.stats.intervals import effective_sizes, wilson

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Chart = Literal["rates", "precision_recall", "roc", "distribution", "reliability"]
SHOWN_ROWS = 11
BANDS = 10


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Sweep(Shown):
    """Every threshold on one check. A case weighs one, shared among its judged samples."""

    run: Run
    check: str
    positive: str | None
    """The label that a pass predicts. None without labels, which leaves only pass rates."""
    scores: Scores
    unmatched: pd.DataFrame
    """The `row` and `case_id` of each joined label that names no case of the run."""
    notes: Sequence[str]

    @property
    def table(self) -> pd.DataFrame:
        """One row per distinct score, from the most lenient `threshold` to the strictest.

        With labels: `tp`, `fp`, `fn`, `tn`, `precision`, `recall`, `f1` and `accuracy`. Always:
        `pass_rate`, `passed`, and `straddling`, the share of the repeated cases that have samples
        on both sides. Each rate has its `_low` and `_high`.
        """
        return self.scores.rows.iloc[:-1]

    @property
    def current(self) -> float | None:
        """The threshold in the run's rules."""
        return self.scores.rule.threshold

    @cached_property
    def roc_area(self) -> float:
        """The chance that a case that should pass outscores one that should not."""
        # Importing scikit-learn for this and the next would double the time to a first result.
        tally = self.scores.tally
        return float(divide(-np.trapezoid(tally.tp, tally.fp), tally.tp[0] * tally.fp[0]))

    @cached_property
    def average_precision(self) -> float:
        """The area under the precision-recall curve. Like the ROC area, it needs both labels."""
        tally = self.scores.tally
        area = -np.diff(RECALL.value(tally)) @ np.nan_to_num(PRECISION.value(tally)[:-1])
        return float(area) if self.scores.has_both_labels else np.nan

    @cached_property
    def left_out(self) -> Mapping[str, int]:
        """Counts of `unlabelled`, `unjudged` and `suspended` cases, and of `error_samples`."""
        verdicts, scores = self.run.counted(self.check), self.scores
        return {
            "unlabelled": round(scores.weights[2].sum()) if self.positive else 0,
            "unjudged": verdicts["case_id"].nunique() - round(scores.weight.sum()),
            "suspended": int(self.run.cases["suspended"].sum()),
            "error_samples": len(verdicts) - len(scores.step),
        }

    @cached_property
    def reliability(self) -> pd.DataFrame:
        """For bands of scores: the mean `score`, the `share` that should pass, and its interval."""
        self._need_labels()
        scores, known = self.scores, self.scores.labelled
        score = scores.thresholds[scores.step]
        band = scores.step
        if len(scores.thresholds) > BANDS + 1:
            band = np.digitize(score, np.quantile(score[known], np.arange(1, BANDS) / BANDS))
        key, weight = np.unique(band[known], return_inverse=True)[1], scores.weight[known]
        hits, clusters = weight * scores.actual[known], scores.cluster
        cases = sums(key, weight)
        sizes = effective_sizes(
            hits, weight, None if clusters is None else clusters[known], key, len(cases)
        )
        low, high = wilson(share := sums(key, hits) / cases, sizes)
        mean = sums(key, weight * score[known]) / cases
        return pd.DataFrame(
            {"score": mean, "share": share, "low": low, "high": high, "cases": cases}
        )

    def at(self, threshold: float) -> pd.Series:
        """The row of `table` that any threshold gives."""
        step = self.scores.first_passing(finite_argument("threshold", threshold))
        row = self.scores.rows.iloc[step].copy()
        row["threshold"] = threshold
        return row

    def changing(self, old: float, new: float) -> pd.DataFrame:
        """The cases that change side: `label`, mean `score`, pass share `before` and `after`."""
        scores = self.scores
        steps = [scores.first_passing(finite_argument("threshold", each)) for each in (old, new)]
        samples = np.bincount(scores.case)
        before, after = (np.bincount(scores.case, scores.step >= step) for step in steps)
        moved = np.flatnonzero(before != after)
        moved = moved[np.argsort(-np.abs(after - before)[moved] / samples[moved], kind="stable")]
        summed = np.bincount(scores.case, scores.thresholds[scores.step])
        shares = {"score": summed, "before": before, "after": after}
        cases = self.run.cases[["case_id", "label", "group"]].iloc[moved].reset_index(drop=True)
        return cases.assign(**{k: divide(v[moved], samples[moved]) for k, v in shares.items()})

    @progress("Choosing a threshold")
    def recommend(
        self,
        *,
        precision: float | None = None,
        recall: float | None = None,
        costs: tuple[float, float] | None = None,
    ) -> Choice:
        """Choose the threshold for one goal; with none, for the best F1.

        Parameters
        ----------
        precision
            The best recall with at least this precision.
        recall
            The best precision with at least this recall.
        costs
            The least cost, given the prices of a false positive and of a false negative.

        Returns
        -------
        Choice
            The `threshold`, and each metric with its bootstrap optimism (Efron, 1983) taken off.
        """
        self._need_labels()
        if not self.scores.has_both_labels:
            kind = (
                "a label that should fail"
                if self.scores.actual.any()
                else "the label that should pass"
            )
            raise DiglineError(f"No judged case has {kind}. Label some.")
        if sum(each is not None for each in (precision, recall, costs)) > 1:
            raise DiglineError("Give one goal: `precision`, `recall` or `costs`.")
        goal = Goal()
        if precision is not None:
            goal = Goal(RECALL, PRECISION, share_argument("precision", precision))
        if recall is not None:
            goal = Goal(PRECISION, RECALL, share_argument("recall", recall))
        if costs is not None:
            prices = [finite_argument("costs", each) for each in np.ravel(costs)]
            if len(prices) != 2 or min(prices) < 0 or not max(prices):
                raise DiglineError(
                    "`costs` must be the prices of a false positive and of a false negative, "
                    f"such as (1, 5); got {costs!r}."
                )
            goal = Goal(price_errors(*prices))
        return choose(self.scores, goal)

    def plot(
        self, ax: Axes | None = None, *, kind: Chart = "rates", threshold: float | None = None
    ) -> Axes:
        """Draw one chart, marking `threshold`, or else the current one.

        `kind` is "rates", "precision_recall", "roc", "distribution" or "reliability".
        """
        from digline.display.charts import threshold_curves, threshold_scores

        threshold = self.current if threshold is None else threshold
        if kind == "rates":
            return self.scores.plot_rates(threshold, ax)
        if kind == "distribution":
            names = [self.positive, "other labels", "unlabelled" if self.positive else "all cases"]
            weights = pd.DataFrame(self.scores.weights[:, :-1].T, self.scores.thresholds, names)
            return threshold_scores.plot_distribution(weights, self.check, threshold, ax=ax)
        if kind not in ("precision_recall", "roc", "reliability"):
            raise DiglineError(f"`kind` must be one of {', '.join(get_args(Chart))}; got {kind!r}.")
        self._need_labels()
        if kind == "reliability":
            bands, name = self.reliability, str(self.positive)
            return threshold_scores.plot_reliability(bands, self.check, name, ax=ax)
        marked = None if threshold is None else self.at(threshold)
        if kind == "roc":
            return threshold_curves.plot_roc(self.scores.rows, self.roc_area, marked, ax=ax)
        area = self.average_precision
        return threshold_curves.plot_precision_recall(self.table, area, marked, ax=ax)

    def _need_labels(self) -> None:
        if self.positive is None and self.run.cases["label"].count():
            raise unknown_passing_class(self.run)
        if not self.scores.labelled.any():
            raise DiglineError(
                "This needs labelled cases that the check has judged: give the sweep `labels`. "
                "Without them, choose from the pass rates in `.table`."
            )

    def _view(self) -> View:
        passed = self.table["passed"].to_numpy()
        spaced = np.searchsorted(-passed, -np.linspace(passed[0], passed[-1], SHOWN_ROWS))
        steps = np.arange(len(passed)) if len(passed) <= 2 * SHOWN_ROWS else spaced
        shown = self.table.iloc[np.unique(np.minimum(steps, len(passed) - 1))]
        table = shown[["threshold"]].map("{:.4g}".format)
        if "tp" in shown:
            table[["TP", "FP", "FN", "TN"]] = shown[list(COUNTS)].map(numbers.count)
        for metric in self.scores.shown:
            figures = shown[name_columns(metric.name)[:3]].itertuples(index=False)
            table[metric.title.lower()] = [numbers.rate(*each) for each in figures]
        if shown["straddling"].notna().any():
            table["straddling"] = shown["straddling"].map(numbers.percent)
        lines = [self.scores.describe_rule(), basis_in_words(passed[0], self.left_out, "case")]
        notes, step = list(self.notes), "Choose a threshold from the pass rates below."
        title = f"These are the possible thresholds on “{self.check}”."
        if "tp" in shown and self.scores.has_both_labels:
            best = self.table.nlargest(1, "f1").iloc[0]
            precision, recall = (numbers.percent(best[name]) for name in ("precision", "recall"))
            title = (
                f"On these cases, a threshold of {best['threshold']:.4g} on “{self.check}” has the "
                f"best F1, with a precision of {precision} and a recall of {recall}."
            )
            step = "Call .recommend(), with precision= or recall= if you must reach one."
            if not self.scores.beats_chance(best["threshold"]):
                title = (
                    f"Even at its best F1, “{self.check}” sorts these cases no better than chance "
                    "could."
                )
                step = "Improve the judge, or label more cases."
            lines.append(
                f"The ROC area is {numbers.number(self.roc_area)}, where 0.5 is what chance gives, "
                f"and the average precision is {numbers.number(self.average_precision)}."
            )
            notes.append(
                "TP and FP count the cases that pass, rightly and wrongly. "
                "TN and FN count those that fail, rightly and wrongly."
            )
        if "straddling" in table:
            notes.append("A case straddles a threshold if its samples fall on both sides of it.")
        if self.roc_area < 0.5:
            lines.insert(0, "It does worse than chance. Check its direction and `positive`.")
        caption = f"{len(shown)} of {len(passed):,} thresholds, with 95% intervals"
        return View(title=title, lines=lines, step=step, tables={caption: table}, notes=notes)
