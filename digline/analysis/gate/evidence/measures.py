"""One metric before and after: its row in the tables, and the series that the test is given."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from digline.analysis.alignment import Cases
from digline.analysis.gate.evidence.drift import Day, days_of, drift_in
from digline.analysis.gate.evidence.pairing import Pair
from digline.analysis.metrics import MEAN, PASS_RATE, RECALL, Metric
from digline.analysis.metrics.contributions import (
    Contributions,
    prediction_metrics,
    tally_scores,
    tally_verdicts,
)
from digline.analysis.metrics.estimates import name_columns
from digline.analysis.metrics.items import ItemCounts, item_metrics
from digline.runs.header import Repeat
from digline.runs.rules import Rules
from digline.stats import intervals
from digline.stats.arrays import SLACK, Bools, Floats, Ints, divide, dot, mean_by_case
from digline.stats.intervals import Estimate, Z
from digline.stats.regression.by_case import design_effect
from digline.stats.regression.design import Design
from digline.stats.regression.non_inferiority import Loss
from digline.stats.regression.series import Series
from digline.stats.regression.unpaired import TwoSamples
from digline.stats.tuning import LARGE_FALL, MIN_PERMUTATIONS, MIN_REPLICATES
from digline.stats.variance import Variance

COLUMNS = (*name_columns("before"), *name_columns("after"), "difference", "low", "high", "noise")


@dataclass(frozen=True, kw_only=True, eq=False)
class Measure:
    """One metric of one check, over the cases that both sides judged."""

    metric: Metric
    of_class: str | None
    """For items, their field."""
    of_items: bool = False
    design: Design
    before: Estimate
    after: Estimate
    change: Estimate
    sign: int
    """1 where higher is better."""
    n_cases: int
    """The cases compared; for new cases, those of the candidate."""
    series: Series | TwoSamples
    """Higher is better, and the candidate has been given the benefit of the tolerance."""
    excess: float
    """The loss past the tolerance; negative for less."""
    sd: float
    """Of the difference when nothing has changed: by the reference's samples, or else the moves."""
    chance_sd: float
    """The same, and no less than the cases of both sides show."""
    noise: float
    """95% of an unchanged system's differences lie within this; NaN with too few replicates."""
    depth: float
    """`excess` in standard deviations; 0 where noise is not measured."""
    loss: Loss
    """The fall before any tolerance, as the test against a margin needs it."""
    weights: tuple[float, float]
    """The effective sample size of each side: in cases for new cases, and otherwise in samples."""

    @property
    def plunged(self) -> bool:
        """Whether it is of one class or field, and fell too far for chance in any system."""
        upper, lower = (self.before, self.after)[:: self.sign]
        apart = bool(lies_far_above(upper, lower))
        return self.of_class is not None and apart and self.excess > LARGE_FALL

    @property
    def columns(self) -> dict[str, Any]:
        """Those that checks and aggregates share."""
        values = *astuple(self.before), *astuple(self.after), *astuple(self.change)[:3], self.noise
        return dict(zip(COLUMNS, values, strict=True))


def lies_far_above(upper: Estimate | pd.DataFrame, lower: Estimate | pd.DataFrame) -> Bools:
    """Whether the intervals of two rates lie over a tenth apart; for tables of them, row by row."""
    return np.asarray(upper.low - lower.high > LARGE_FALL)


def check_measures(pair: Pair, cases: Cases, history: Sequence[Repeat]) -> list[Measure]:
    """The pass rate if any case has a verdict, then the mean of graded scores."""
    rule, after, found = pair.rule, pair.after, []
    tolerance = rule.tolerance or 0.0

    if pair.has_verdict.any():
        old, new = (tally_verdicts(side).contributions(PASS_RATE) for side in (pair.before, after))
        benefit: Floats | float = tolerance
        if pair.graded and tolerance:  # a score that misses its threshold by no more is excused
            near = rule.sign * (after.rows.threshold - after.rows.score) <= tolerance * (1 + SLACK)
            benefit = after.table(near * (1 - after.passing))[pair.has_verdict]
        days = [] if pair.flags else days_of(history, pair.name, PASS_RATE, 1)
        found.append(
            measure(pair, cases, old, new, pair.has_verdict, benefit=benefit, history=days)
        )
    if pair.graded and pair.common.any():
        old, new = (tally_scores(side).contributions(MEAN) for side in (pair.before, after))
        days = days_of(history, pair.name, MEAN, rule.sign)
        found.append(
            measure(
                pair, cases, old, new, pair.common, benefit=tolerance, sign=rule.sign, history=days
            )
        )
    return found


def label_measures(
    pair: Pair, cases: Cases, positive: str | None, rules: Rules
) -> Iterator[Measure]:
    """Each metric of predictions against labels: by class, or over all items and by field."""
    label = np.where(pair.common, -1 if pair.label is None else pair.label, -1)
    labelled = pair.compared(
        *((side.judged > 0) & (label >= 0) for side in (pair.before, pair.after))
    )
    both = pair.before, pair.after
    # A small class can be lost whole while the positive one and the accuracy hardly move.
    sides = [
        prediction_metrics(side, label, cases.classes, positive, of_others=[RECALL])
        for side in both
    ]
    if all(side.rows.counts is not None for side in both):
        items = [ItemCounts(side) for side in both]
        labelled = pair.compared(items[0].counted, items[1].counted)
        sides = [item_metrics(each, items[0].largest_fields(labelled)) for each in items]
    if not labelled.any():
        return
    for before, after in zip(*sides, strict=True):
        tolerance = rules.tolerances.get(before.metric.name, 0.0)
        sign = -1 if before.metric.lower_is_better else 1
        yield measure(pair, cases, before, after, labelled, benefit=tolerance, sign=sign)


def measure(
    pair: Pair,
    cases: Cases,
    before: Contributions,
    after: Contributions,
    used: Bools,
    *,
    benefit: Floats | float = 0.0,
    sign: int = 1,
    history: Sequence[Day] = (),
) -> Measure:
    """Compare a metric over the `used` cases. The candidate is credited with `benefit`."""
    before, after, metric, design = before[used], after[used], before.metric, pair.design
    case = pair.case[used]
    clusters = None if cases.cluster is None else cases.cluster[case]
    if not pair.paired:
        return _unpaired(before, after, design, case, clusters, benefit, sign)
    old, new = before.estimate(clusters), after.estimate(clusters)
    table = sign * before.influence(after)
    losses = excess = _case_losses(table, design)
    if tolerated := bool(np.any(benefit)):
        part = metric.counts(after.table)[1]
        table[:, design.before :] += benefit * divide(part, np.nanmean(part))
        excess = _case_losses(table, design)
    # A tolerance is about the plain mean, so it is the plain mean that is tested against it.
    # Weights come from each case's variance, which a few graded samples do not show.
    weighted = metric is PASS_RATE or (metric is MEAN and design.n_permutations >= MIN_PERMUTATIONS)
    series = Series.of(table, case, weighted=weighted and not tolerated)
    effect = design_effect(series, design, cases.cluster)
    mean_loss = intervals.mean(losses, clusters)
    error = (mean_loss.high - mean_loss.value) / Z * math.sqrt(effect)

    variance = Variance.of(before.influence(), design.runs)
    sd = variance.difference_sd(design.before, design.after, drift=not history)
    sd = error if math.isnan(sd) else sd  # with no repeats, every difference may be noise
    if history:
        series = replace(series, known_drift=drift_in(history, sd, design))
        sd *= math.sqrt(series.known_drift)
    measured = design.before >= MIN_REPLICATES
    # A loss in a few replicates is held against the noise of single cases on both sides, too.
    by_chance = series.independent_sd(design)
    return Measure(
        metric=metric,
        of_class=before.of_class,
        of_items=before.of_items,
        design=design,
        before=old,
        after=new,
        change=metric.difference(before.by_case, after.by_case, clusters),
        sign=sign,
        n_cases=len(case),
        weights=(design.before, design.after),
        series=series,
        excess=float(excess.mean()),
        sd=sd,
        chance_sd=max(by_chance, sd),
        noise=Z * sd if measured else math.nan,
        depth=float(excess.mean()) / max(by_chance, sd) if measured and by_chance else 0.0,
        loss=Loss(
            value=sign * (old.value - new.value),
            standard_error=max(error, sd) if measured else error,
            size=min(old.total, new.total) / effect,
            step=1.0 if metric.is_rate else _step(losses, pair.scale),
        ),
    )


def _unpaired(
    before: Contributions,
    after: Contributions,
    design: Design,
    case: Ints,
    clusters: Ints | None,
    benefit: Floats | float,
    sign: int,
) -> Measure:
    metric, candidate = before.metric, after.judged
    old, new = before.estimate(clusters), after.estimate(clusters)
    change = intervals.unpaired_difference(old, new)
    numerator, denominator = (
        np.where(candidate, now, np.nan_to_num(then))
        for then, now in zip(
            metric.counts(before.by_case), metric.counts(after.by_case), strict=True
        )
    )
    credit = np.nan_to_num(mean_by_case(benefit)) if isinstance(benefit, np.ndarray) else benefit
    numerator = sign * numerator + credit * denominator * candidate
    values = [numerator[side] for side in (before.judged, candidate)]
    weights = [each.effective_size(clusters) for each in (before, after)]
    # Cases of several samples are steadier than cases of one, which the permutations do not know.
    variances = np.array([np.var(each) for each in values])
    unequal = (
        divide(variances @ weights[::-1], variances @ weights)
        if design.before != design.after
        else 1
    )
    sd = (change.high - change.low) / 2 / Z
    means = [
        divide(numerator[side].sum(), denominator[side].sum()) for side in (~candidate, candidate)
    ]
    return Measure(
        metric=metric,
        of_class=before.of_class,
        of_items=before.of_items,
        design=design,
        before=old,
        after=new,
        change=change,
        sign=sign,
        n_cases=int(candidate.sum()),
        weights=(weights[0], weights[1]),
        series=TwoSamples(
            numerator=numerator,
            denominator=denominator,
            candidate=candidate,
            case=case,
            inflation=float(np.fmax(unequal, 1)),
        ),
        excess=float(means[0] - means[1]),
        sd=sd,
        chance_sd=sd,
        noise=Z * sd,
        depth=0.0,
        loss=Loss(value=-sign * change.value, standard_error=sd, size=min(weights)),
    )


def _case_losses(table: Floats, design: Design) -> Floats:
    old, new = (mean_by_case(side) for side in np.split(table, [design.before], axis=1))
    return old - new


def _step(losses: Floats, scale: float) -> float:
    """The size of the moves that make up a loss where they are rare; near 0 for even noise."""
    moves = losses[losses != 0]
    if not len(moves):
        return scale
    if 2 * len(moves) < len(losses):
        return float(np.sqrt(np.mean(moves**2)))
    residuals = losses - losses.mean()
    # NumPy squares quickly, but takes a third power through the slow general routine.
    return float(np.fmax(divide((residuals**2 * residuals).sum(), dot(residuals, residuals)), 0))
