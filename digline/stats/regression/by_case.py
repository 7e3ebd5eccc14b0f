"""The test for few samples, which permutes each case or cluster on its own.

With one sample a side and verdicts, it is the sign test on the cases that moved (McNemar's).
"""

import math
from dataclasses import replace

import numpy as np

from digline.stats.arrays import Floats, Ints, divide, row_sums, sum_rows
from digline.stats.regression.design import Design
from digline.stats.regression.hypotheses import (
    COLLAPSE,
    MEAN_SHIFT,
    SUBGROUP,
    Hypotheses,
    RegressionResult,
)
from digline.stats.regression.saddlepoint import permutation_tail
from digline.stats.regression.series import Series
from digline.stats.regression.unpaired import TwoSamples
from digline.stats.tuning import (
    MIN_CHANCE_CASES,
    MIN_CLUSTER_EFFECT,
    TOGETHER_CONFIDENCE,
    TOGETHER_Z,
)
from digline.stats.tuning import SHARES_BY_CASE as SHARES
from digline.stats.variance import means_by_run, serial_design_effect, widening


def permute_cases(tests: Hypotheses[Series]) -> RegressionResult:
    """Find each statistic's p-value, allow for the design effect, and share alpha."""
    design, permutations = tests.design, tests.design.permutations(tests.alpha)

    def by_unit(table: Floats, case: Ints) -> Floats:
        if tests.cluster is None:
            return table
        units, unit = np.unique(tests.cluster[case], return_inverse=True)
        return sum_rows(table, unit, len(units))

    def shift(series: Series, losses: Floats, rows: Ints | slice, effect: float) -> Floats:
        units = by_unit(losses[rows], series.case[rows])
        drift = series.drift(row_sums(units.T)[None], design)[0]
        if tests.cluster is None and _one_way(series.residuals[rows], design):
            effect = 1.0
        table = (permutations.T @ units.T).T  # laid out as the tail reads it, which saves a copy
        return permutation_tail(table, max(effect, _together(units, design)) * drift)

    def collapse(series: Series, effect: float) -> Floats:
        row, permutation, amount = series.without_drift(design).collapses(permutations)
        rows, row = np.unique(row, return_inverse=True)
        table = np.zeros((len(rows), permutations.shape[1]))
        table[row, permutation] = amount
        return permutation_tail(by_unit(table, series.case[rows]), effect)

    shifts, collapses, subgroups = list[Floats](), list[Floats](), list[Floats]()
    apart = list[float]()
    for series in tests.checks:
        losses, group = series.losses(), tests.group[series.case]
        effect = design_effect(series, design, tests.cluster)
        shifts.append(shift(series, losses, slice(None), effect))
        in_doubt = design.total == 2 and tests.cluster is None and effect > 1
        apart.append(shift(series, losses, slice(None), 1.0)[0] if in_doubt else 1.0)
        testable = tests.collapses and design.total > 2
        collapses.append(collapse(series, effect) if testable else np.ones(2))
        members = (np.flatnonzero(group == each) for each in range(tests.n_groups))
        subgroups.extend(shift(series, losses, rows, effect) for rows in members)
    for family, tested in ((shifts, tests.wholes), (subgroups, tests.metrics)):
        for series in tested:
            effect = design_effect(series, design, tests.cluster)
            family.append(shift(series, series.losses(), slice(None), effect))
    result = _share_alpha(shifts, collapses, subgroups, tests.alpha)
    return replace(result, if_independent=[each / result.mean_shift_share for each in apart])


def permute_samples(tests: Hypotheses[TwoSamples]) -> RegressionResult:
    """For new cases. A loss within the groups, whatever their mix, stands in for a collapse."""
    shifts, stratified, subgroups = list[Floats](), list[Floats](), list[Floats]()
    for samples in tests.checks:
        group = tests.group[samples.case]
        shifts.append(samples.tail(tests.cluster))
        stratified.append(samples.tail(tests.cluster, group) if tests.n_groups else np.ones(2))
        members = (np.where(group == each, 0, -1) for each in range(tests.n_groups))
        subgroups.extend(samples.tail(tests.cluster, stratum) for stratum in members)
    shifts.extend(samples.tail(tests.cluster) for samples in tests.wholes)
    subgroups.extend(samples.tail(tests.cluster) for samples in tests.metrics)
    return _share_alpha(shifts, stratified, subgroups, tests.alpha)


def _share_alpha(
    shifts: list[Floats], collapses: list[Floats], subgroups: list[Floats], alpha: float
) -> RegressionResult:
    """By Bonferroni, among the tests that could be significant at all (Tarone, 1990)."""
    families = [np.reshape(each, (-1, 2)).T for each in (shifts, collapses, subgroups)]
    counts = np.array([np.count_nonzero(smallest <= alpha) for _, smallest in families])
    shares = np.fmin(divide(SHARES, counts * SHARES[counts > 0].sum()), 1)
    adjusted = [
        np.where(smallest > alpha, p_value, np.minimum(p_value / share, 1))
        for (p_value, smallest), share in zip(families, shares, strict=True)
    ]
    return RegressionResult(
        mean_shift=adjusted[MEAN_SHIFT],
        collapse=adjusted[COLLAPSE],
        subgroup=adjusted[SUBGROUP],
        mean_shift_share=min(shares[MEAN_SHIFT], 1 / max(len(shifts), 1)),
        critical_collapse=np.full(len(shifts), np.nan),
    )


def design_effect(series: Series, design: Design, cluster: Ints | None) -> float:
    """How many times neighbours that move together inflate the variance of a sum over cases.

    With repeats it is measured within the sides, where no real change can mimic it. Without, a
    block of losses is taken for chance only if some cases moved the other way.
    """
    moves = series.residuals[:, :1] if design.total == 2 else _within(series.residuals, design)
    if cluster is None:
        return (
            1.0
            if _one_way(moves, design)
            else serial_design_effect(moves, series.row, series.n_cases)
        )
    units = int(cluster.max()) + 1
    by_cluster = sum_rows(moves, cluster[series.case], units)
    return max(serial_design_effect(by_cluster, np.arange(units), units), MIN_CLUSTER_EFFECT)


def _one_way(residuals: Floats, design: Design) -> bool:
    return design.total == 2 and bool((residuals[:, 0] < 0).sum() < MIN_CHANCE_CASES)


def _within(table: Floats, design: Design) -> Floats:
    """Each row's residuals about the mean of its run."""
    return np.asarray(table - means_by_run(table, design.blocks).take(design.blocks, axis=1))


def _together(units: Floats, design: Design) -> float:
    """The variance of whole replicates over what independent units give, where it is clearly more.

    It rests on few degrees of freedom, so it is widened as Student's t widens the normal.
    """
    if design.total == 2 or not len(units):
        return 1.0
    residuals = _within(units, design)
    ratio = float(divide((row_sums(residuals.T) ** 2).sum(), (residuals**2).sum()))
    df = design.total - int(design.blocks[-1]) - 1
    clear = ratio > 1 + TOGETHER_Z * math.sqrt(2 / df)
    return ratio * widening(df, TOGETHER_CONFIDENCE) if clear else 1.0
