"""A check's scores in order of merit, and the table of what each threshold would do."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from digline.analysis.metrics import PASS_RATE, Metric, Tally, metrics_from
from digline.analysis.metrics.definition import Ratio
from digline.display import numbers
from digline.errors import DiglineError
from digline.runs.rules import CheckRule
from digline.runs.run import Run
from digline.runs.tables import cluster_codes, encode
from digline.stats.arrays import SLACK, Bools, Floats, Ints, divide, sums
from digline.stats.concordance import kappa
from digline.stats.intervals import Estimate, effective_sizes

if TYPE_CHECKING:
    from matplotlib.axes import Axes

ALPHA = 0.05
MOST_CELLS = 100_000
COUNTS = ("tp", "fp", "fn", "tn")


@dataclass(frozen=True, kw_only=True, eq=False)
class Scores:
    """One entry per judged sample. A step is a distinct score, and a higher step is better."""

    check: str
    rule: CheckRule
    positive: str | None
    thresholds: Floats
    """The score of each step."""
    step: Ints
    case: Ints
    weight: Floats
    actual: Bools
    """Labelled with the class that should pass."""
    labelled: Bools
    cluster: Ints | None

    @classmethod
    def of(cls, run: Run, check: str, positive: str | None) -> "Scores":
        verdicts = run.counted(check)
        score = verdicts["score"].to_numpy()
        judged = ~np.isnan(score)
        if not judged.any():
            raise DiglineError(f"The check {check!r} has no scores: no case could be judged.")
        case = encode(verdicts["case_id"], run.cases["case_id"])[judged]
        rule = run.header.rules.check(check)
        merits, step = np.unique(rule.sign * score[judged], return_inverse=True)
        labels, clusters = run.cases["label"], cluster_codes(run.cases)
        return cls(
            check=check,
            rule=rule,
            positive=positive,
            thresholds=rule.sign * merits + 0.0,
            step=step,
            case=case,
            weight=1 / np.bincount(case)[case],
            actual=(labels == positive).to_numpy(dtype=bool)[case],
            labelled=labels.notna().to_numpy()[case] & (positive is not None),
            cluster=None if clusters is None else clusters[case],
        )

    def first_passing(self, threshold: float) -> int:
        """The lowest step that passes, with the same allowance for rounding as a verdict has."""
        bar = self.rule.sign * threshold - SLACK * abs(threshold)
        return int(np.searchsorted(self.rule.sign * self.thresholds, bar))

    @cached_property
    def weights(self) -> Floats:
        """Of the cases that should pass, should fail, and have no label (rows), at each step.

        One more step, beyond the best score, stands for a threshold that nothing passes.
        """
        return self._sum_by_kind(self.step, len(self.thresholds) + 1)

    @cached_property
    def tally(self) -> Tally:
        """Of the labelled cases, at each step."""
        return tally_thresholds(self.weights[0], self.weights[1])

    @property
    def has_both_labels(self) -> bool:
        return bool(self.weights[:2].any(axis=1).all())

    @cached_property
    def rows(self) -> pd.DataFrame:
        """One row per step, and the one beyond."""
        columns = {"threshold": np.append(self.thresholds, self.rule.sign * np.inf)}
        if self.labelled.any():
            columns |= {name: getattr(self.tally, name) for name in COUNTS}
        efficiency = {} if self.cluster is None else self._efficiency(self.cluster)
        ratios = self._ratios(self.weights)
        for metric, ratio in ratios.items():
            found = metric.estimate_rates(ratio, ratio[1] * efficiency.get(metric, 1.0))
            columns[metric.name] = found["value"]
            columns |= {f"{metric.name}_{end}": found[end] for end in ("low", "high")}
        columns["passed"] = ratios[PASS_RATE][0]
        return pd.DataFrame(columns | {"straddling": self._straddling()}, copy=False)

    def estimate(self, threshold: float) -> dict[Metric, Estimate]:
        """Each metric at one threshold."""
        step = self.first_passing(threshold)
        sides = np.column_stack([each.sum(axis=1) for each in np.hsplit(self.weights, [step])])
        row, found = self.rows.iloc[step], {}
        for metric, ratio in self._ratios(sides).items():
            value, low, high = (float(row[metric.name + end]) for end in ("", "_low", "_high"))
            count, total = (float(each[1]) for each in metric.counts(ratio))
            found[metric] = Estimate(value, low, high, count, total)
        return found

    def agreement_at(self, threshold: float) -> Estimate:
        """Cohen's kappa between the labels and the verdicts that this threshold gives."""
        known, passes = self.labelled, self.step >= self.first_passing(threshold)
        unit = self.case if self.cluster is None else self.cluster
        return kappa(1 * self.actual[known], 1 * passes[known], self.weight[known], unit[known])

    def beats_chance(self, threshold: float) -> bool:
        """Whether the verdicts at this threshold agree with the labels beyond chance.

        The best of many thresholds does so by luck too often, so the scores of the two labels must
        also differ by Smirnov's one-sided test, which allows for trying them all.
        """
        tp, fp = self.tally.tp, self.tally.fp
        gap, size = (tp / tp[0] - fp / fp[0]).max(), 1 / (1 / tp[0] + 1 / fp[0])
        return bool(np.exp(-2 * size * gap**2) <= ALPHA and self.agreement_at(threshold).low > 0)

    def describe_errors(self, threshold: float) -> str:
        """How many cases of each label pass."""
        tally, step = self.tally, self.first_passing(threshold)
        right, wrong = (numbers.share_of(each[step], each[0]) for each in (tally.tp, tally.fp))
        return f"It passes {right} cases that should pass, and {wrong} that should fail."

    def describe_rule(self, threshold: float | None = None) -> str:
        """Which scores pass, and what a pass stands for."""
        bar = "the threshold" if threshold is None else f"{threshold:.12g}"
        return (
            f"A score of {bar} or {self.rule.direction or 'higher'} passes"
            + ("" if self.rule.direction else " (higher is assumed to be better)")
            + (f", and predicts {self.positive}." if self.positive else ".")
        )

    @property
    def shown(self) -> list[Metric]:
        """The metrics that charts and short tables show."""
        return list(metrics_from("classes" if self.labelled.any() else "verdicts"))

    def plot_rates(self, threshold: float | None, ax: "Axes | None") -> "Axes":
        """Draw the rates at each threshold, with this one marked."""
        from digline.display.charts.threshold_curves import plot_by_threshold

        titles = {metric.name: metric.title for metric in self.shown}
        return plot_by_threshold(self.rows.iloc[:-1], titles, self.check, threshold, ax=ax)

    def _sum_by_kind(self, cell: Ints, cells: int) -> Floats:
        kind = np.where(self.labelled, ~self.actual, 2)
        return sums(kind * cells + cell, self.weight, 3 * cells).reshape(3, cells)

    def _ratios(self, weights: Floats) -> dict[Metric, Ratio]:
        passed = _at_or_above(weights.sum(axis=0))
        verdicts = Tally(n=np.broadcast_to(passed[..., :1], passed.shape), passed=passed)
        ratios = {metric: metric.ratio(verdicts) for metric in metrics_from("verdicts")}
        if not self.labelled.any():
            return ratios
        tally = self.tally if weights is self.weights else tally_thresholds(weights[0], weights[1])
        return {each: each.ratio(tally) for each in metrics_from("classes", "labels")} | ratios

    def _efficiency(self, cluster: Ints) -> dict[Metric, Floats]:
        """The effective sample size over the number of cases, interpolated between some steps."""
        cluster = pd.factorize(cluster)[0]
        clusters, steps = int(cluster.max()) + 1, len(self.thresholds)
        wanted = int(np.clip(MOST_CELLS // clusters, 4, 1000))
        anchors = np.unique(np.linspace(0, steps - 1, wanted).round().astype(int))
        band = (np.searchsorted(anchors, np.arange(steps), "right") - 1)[self.step]
        size = len(anchors)
        weights = self._sum_by_kind(cluster * size + band, clusters * size)
        owner, key = np.divmod(np.arange(clusters * size), size)
        found: dict[Metric, Floats] = {}
        for metric, (counts, totals) in self._ratios(weights.reshape(3, clusters, size)).items():
            sizes = effective_sizes(counts.ravel(), totals.ravel(), owner, key, size, by_case=False)
            known = np.nan_to_num(divide(sizes, totals.sum(axis=0)), nan=1.0)
            found[metric] = np.interp(np.arange(steps + 1), anchors, known)
        return found

    def _straddling(self) -> Floats:
        """The share of the cases with several samples that have some on each side."""
        repeated = np.bincount(self.case) > 1
        steps = len(self.thresholds) + 1
        worst, best = np.full(len(repeated), steps), np.zeros(len(repeated), dtype=int)
        np.minimum.at(worst, self.case, self.step)
        np.maximum.at(best, self.case, self.step)
        ends = np.bincount(best[repeated], None, steps) - np.bincount(worst[repeated], None, steps)
        return divide(_at_or_above(ends), repeated.sum())


def tally_thresholds(positives: Floats, negatives: Floats) -> Tally:
    """The counts at each threshold, from the weight of each class at each step (the last axis)."""
    tp, fp = _at_or_above(positives), _at_or_above(negatives)
    fn, tn = ((each[..., :1] - each).round(9) for each in (tp, fp))
    return Tally(n=tp + fp + fn + tn, correct=tp + tn, tp=tp, fp=fp, fn=fn)


def _at_or_above(weights: Floats | Ints) -> Floats:
    return np.flip(np.cumsum(np.flip(weights, -1), axis=-1), -1).round(9)
