"""The exact test that permutes whole replicates, so that cases may move together as they like."""

import numpy as np

from digline.stats.arrays import SLACK, Floats, divide, sum_rows
from digline.stats.regression.design import Design
from digline.stats.regression.hypotheses import COLLAPSE, MEAN_SHIFT, Hypotheses, RegressionResult
from digline.stats.regression.series import Series
from digline.stats.tuning import COLLAPSE_TRIM, DRIFT_COLLAPSE_SDS
from digline.stats.tuning import SHARES_BY_REPLICATE as SHARES
from digline.stats.variance import means_by_run


def permute_replicates(tests: Hypotheses[Series]) -> RegressionResult:
    """Within a family the largest standardised statistic counts; between families, the smallest
    p-value for its share of alpha. The same permutations calibrate the result.
    """
    design, permutations = tests.design, tests.design.permutations(tests.alpha)
    width = permutations.shape[1]
    shifts, subgroups = list[Floats](), list[Floats]([np.empty((0, width))])
    collapses = np.zeros((len(tests.checks), width))
    for at, series in enumerate(tests.checks):
        losses = series.losses()
        groups = sum_rows(losses, tests.group[series.case], tests.n_groups)
        totals = np.vstack([losses.sum(axis=0), groups])
        statistics = _standardise(totals, series, design, permutations)
        shifts.append(statistics[:1])
        subgroups.append(statistics[1:])
        if tests.collapses:
            collapses[at] = _collapses(series.without_drift(design), design, permutations)
    for family, tested in ((shifts, tests.wholes), (subgroups, tests.metrics)):
        for series in tested:
            totals = series.losses().sum(axis=0, keepdims=True)
            family.append(_standardise(totals, series, design, permutations))
    # The 1 keeps a lone flip in an otherwise still check from looking like a collapse.
    # The top is trimmed, because there a real gain, seen in reverse, would set the scale.
    usual = np.minimum(collapses, np.quantile(collapses, COLLAPSE_TRIM, axis=1, keepdims=True))
    centre, scale = usual.mean(axis=1), np.sqrt(usual.var(axis=1) + 1)
    families = [
        np.reshape(shifts, (-1, width)),
        (collapses - centre[:, None]) / scale[:, None],
        np.vstack(subgroups),
    ]
    largest = np.array([family.max(axis=0, initial=0) for family in families])
    strength = SHARES[:, None] / [_tail(each, each) for each in largest]
    tie_break = 1e-3 * strength.sum(axis=0)
    combined = strength.max(axis=0) + tie_break
    mean_shift, collapse, subgroup = (
        _tail(combined, share / _tail(null, family[:, 0]) + tie_break[0])
        for share, null, family in zip(SHARES, largest, families, strict=True)
    )
    critical = np.quantile(largest[COLLAPSE, 1:], 1 - tests.alpha * SHARES[COLLAPSE])
    return RegressionResult(
        mean_shift=mean_shift,
        collapse=collapse,
        subgroup=subgroup,
        mean_shift_share=SHARES[MEAN_SHIFT] / max(len(shifts), 1),
        critical_collapse=critical * scale,
    )


def _tail(null: Floats, values: Floats) -> Floats:
    """The share of `null` at or above each value."""
    return 1 - np.searchsorted(np.sort(null), values - SLACK) / len(null)


def _standardise(totals: Floats, series: Series, design: Design, permutations: Floats) -> Floats:
    """Each row's sum over the replicates called candidate, in standard deviations.

    Drift is taken out of the reference's runs, and the loss is shrunk by as much as it adds.
    """
    inflation = series.drift(totals, design)
    if (inflation > 1).any():
        before, after = np.split(totals, [design.before], axis=1)
        centre = before.mean(axis=1, keepdims=True)
        if design.shows_drift:
            run = design.blocks[: design.before]
            of_run = means_by_run(before, run)[:, run] - centre
            before = before - of_run * (inflation > 1)[:, None]
        loss = after.mean(axis=1, keepdims=True) - centre
        totals = np.hstack([before, after - loss * (1 - inflation[:, None] ** -0.5)])
        totals -= totals.mean(axis=1, keepdims=True)
    balance = design.before * design.after / (design.total * (design.total - 1))
    sd = np.sqrt(balance * (totals**2).sum(axis=1, keepdims=True))
    return np.nan_to_num(divide(totals @ permutations, np.where(sd > SLACK, sd, 0)))


def _collapses(series: Series, design: Design, permutations: Floats) -> Floats:
    _, permutation, amount = series.collapses(permutations)
    totals = np.bincount(permutation, amount, permutations.shape[1]).astype(float)
    if design.shows_drift:
        totals[0] = max(totals[0] - _collapses_between_runs(series, design, totals[1:]), 0)
    return totals


def _collapses_between_runs(series: Series, design: Design, null: Floats) -> float:
    """The evidence that drift alone may bring, judged from each reference run against the rest."""
    runs = (design.runs[:, None] == np.unique(design.runs)).astype(float)
    before = series.residuals[:, : design.before]
    if series.present is not None:
        before = np.where(series.present[:, : design.before], before, np.nan)
    alone = Series.of(before, series.case, weighted=False, n_cases=series.n_cases)
    *_, amount = alone.collapses(np.hstack([runs, 1 - runs]))
    if not len(amount):
        return 0.0
    beyond = max(float(amount.sum()) / (2 * design.n_runs) - float(null.mean()), 0)
    # Collapses are counted, so their variance is Poisson's, in units of one collapse.
    sd = np.sqrt(beyond * float(amount @ amount / amount.sum()) * (1 + 1 / design.n_runs))
    return float(beyond + DRIFT_COLLAPSE_SDS * sd)
