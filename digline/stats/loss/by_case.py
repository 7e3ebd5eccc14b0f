"""The test for few samples: each case, or cluster, is relabelled on its own."""

import math
from statistics import NormalDist

import numpy as np

from digline.stats.arrays import Floats, Ints, divide, sum_rows
from digline.stats.loss.passes import Passes, excess
from digline.stats.loss.question import SHARES, Answer, Question
from digline.stats.loss.series import Series

# Cases move together more than their labels say, so the variance is taken to be this many times
# what independence gives. The bound on the tail is itself cautious, by about as much again.
MARGIN, MARGIN_WITH_CLUSTERS = 2.5, 1.5


def relabel_cases(question: Question) -> Answer:
    """Bound each statistic's exact p-value, apply the margin, and share alpha by Bonferroni."""
    passes, ways = question.passes, question.passes.relabellings(question.alpha)
    margin = MARGIN if question.cluster is None else MARGIN_WITH_CLUSTERS

    def by_unit(table: Floats, case: Ints) -> Floats:
        if question.cluster is None:
            return table
        units, unit = np.unique(question.cluster[case], return_inverse=True)
        return sum_rows(table, unit, len(units))

    def broad(losses: Floats, case: Ints) -> float:
        units = by_unit(losses, case)
        return p_value(units @ ways, _measured_margin(units, passes, margin))

    def outright(series: Series) -> float:
        row, way, amount = series.outright(ways)
        rows, row = np.unique(row, return_inverse=True)
        table = np.zeros((len(rows), ways.shape[1]))
        table[row, way] = amount
        return p_value(by_unit(table, series.case[rows]), margin)

    overall, collapses, detail = list[float](), list[float](), list[float]()
    for series in question.checks:
        losses, group = series.losses(), question.group[series.case]
        overall.append(broad(losses, series.case))
        collapses.append(outright(series) if passes.ways > 2 else math.nan)
        members = (np.flatnonzero(group == each) for each in range(question.groups))
        detail.extend(broad(losses[rows], series.case[rows]) for rows in members)
    detail.extend(broad(series.losses(), series.case) for series in question.aggregates)

    families = [np.array(each, dtype=float) for each in (overall, collapses, detail)]
    tested = np.array([np.count_nonzero(~np.isnan(family)) for family in families])
    shares = divide(SHARES, tested * SHARES[tested > 0].sum())
    adjusted = [np.fmin(family / share, 1) for family, share in zip(families, shares, strict=True)]
    return Answer.of(question, adjusted, needed=np.full(len(overall), np.nan))


def _measured_margin(units: Floats, passes: Passes, least: float) -> float:
    """A wider margin where the passes of one side differ among themselves by more."""
    freedom = passes.total - 2
    if not freedom or not len(units):
        return least
    sides = np.split(units, [passes.before], axis=1)
    wobble = np.hstack([side - side.mean(axis=1, keepdims=True) for side in sides])
    ratio = divide((wobble.sum(axis=0) ** 2).sum(), (wobble**2).sum())
    return float(excess(ratio, freedom, math.sqrt(2 / freedom), expected=least))


def p_value(table: Floats, margin: float) -> float:
    """For the sum of the first column, when each row takes any of its values by chance.

    NaN where nothing varies.
    """
    if not table.any():
        return math.nan
    surprise = chernoff(table)
    if surprise < math.log(2):
        return math.exp(-surprise)
    z = -NormalDist().inv_cdf(math.exp(-surprise)) if surprise < 700 else math.sqrt(2 * surprise)
    return math.erfc(z / math.sqrt(2 * margin)) / 2


def chernoff(table: Floats) -> float:
    """Minus the logarithm of Chernoff's bound on that p-value.

    Every tilt gives a true bound. The best one is exact when all rows are at their largest.
    """
    values = np.ascontiguousarray(table.T)
    values = values - values.max(axis=0)
    observed, centre, variance = (
        values[0].sum(),
        values.mean(axis=0).sum(),
        values.var(axis=0).sum(),
    )
    if observed - centre <= 1e-9 * math.sqrt(variance):
        return 0.0
    best, low, high, tilt = 0.0, 0.0, math.inf, (observed - centre) / variance
    for _ in range(40):
        weights = np.exp(tilt * values)
        mass = weights.sum(axis=0)
        best = max(best, tilt * observed - np.log(mass / len(values)).sum())
        weights *= values
        means = weights.sum(axis=0) / mass
        slope = observed - means.sum()
        curve = max((np.einsum("ij,ij->j", weights, values) / mass - means**2).sum(), 1e-300)
        if slope**2 < 1e-4 * curve:
            break
        low, high = (tilt, high) if slope > 0 else (low, tilt)
        newton = min(tilt + slope / curve, 4 * tilt)
        tilt = newton if low < newton < high else (low + high) / 2
    return float(best)
