"""The exact test that relabels whole passes, so that cases may move together as they like."""

import numpy as np

from digline.stats.arrays import Floats, divide, sum_rows
from digline.stats.loss.passes import Passes, drift
from digline.stats.loss.question import OUTRIGHT, SHARES, Answer, Question
from digline.stats.loss.series import Series

_TIE = 1e-9


def relabel_passes(question: Question) -> Answer:
    """Within a family the largest standardised statistic counts; between families, the smallest
    p-value for its share of alpha. The same relabellings calibrate the result.
    """
    passes, ways = question.passes, question.passes.relabellings(question.alpha)
    broad, detail = list[Floats](), list[Floats]()
    for series in question.checks:
        losses = series.losses()
        broad.append(losses.sum(axis=0))
        detail.extend(sum_rows(losses, question.group[series.case], question.groups))
    detail.extend(series.losses().sum(axis=0) for series in question.aggregates)
    outright = np.reshape(
        [_outright(each, passes, ways) for each in question.checks], (-1, ways.shape[1])
    )
    # The 1 keeps a lone wobble in an otherwise still check from looking like a collapse.
    # The top is trimmed, because there a real gain, seen in reverse, would set the scale.
    usual = np.minimum(outright, np.quantile(outright, 0.98, axis=1, keepdims=True))
    centre, scale = usual.mean(axis=1), np.sqrt(usual.var(axis=1) + 1)
    families = [
        _standardised(np.reshape(broad, (-1, passes.total)), passes, ways),
        (outright - centre[:, None]) / scale[:, None],
        _standardised(np.reshape(detail, (-1, passes.total)), passes, ways),
    ]
    largest = np.array([family.max(axis=0, initial=0) for family in families])
    strength = SHARES[:, None] / [_tail(each, each) for each in largest]
    tie_break = 1e-3 * strength.sum(axis=0)
    combined = strength.max(axis=0) + tie_break
    adjusted = [
        _tail(combined, share / _tail(null, family[:, 0]) + tie_break[0])
        for share, null, family in zip(SHARES, largest, families, strict=True)
    ]
    critical = np.quantile(largest[OUTRIGHT, 1:], 1 - question.alpha * SHARES[OUTRIGHT])
    return Answer.of(question, adjusted, needed=critical * scale)


def _tail(null: Floats, values: Floats) -> Floats:
    """The share of `null` at or above each value."""
    return 1 - np.searchsorted(np.sort(null), values - _TIE) / len(null)


def _standardised(totals: Floats, passes: Passes, ways: Floats) -> Floats:
    """Each row's sum over the passes called candidate, in standard deviations."""
    runs = passes.reference_runs()
    if runs is not None:
        inflation, before = drift(totals[:, : passes.before], runs)
        after = totals[:, passes.before :]
        loss = after.mean(axis=1) - before.mean(axis=1)
        totals = np.hstack([before, after - (loss * (1 - inflation**-0.5))[:, None]])
        totals -= totals.mean(axis=1, keepdims=True)
    balance = passes.before * passes.after / (passes.total * (passes.total - 1))
    spread = np.sqrt(balance * (totals**2).sum(axis=1, keepdims=True))
    return np.nan_to_num(divide(totals @ ways, np.where(spread > _TIE, spread, 0)))


def _outright(series: Series, passes: Passes, ways: Floats) -> Floats:
    _, way, amount = series.outright(ways)
    totals = np.bincount(way, amount, ways.shape[1]).astype(float)
    runs = passes.reference_runs()
    if runs is not None:
        totals[0] = max(totals[0] - _collapses_between_runs(series, runs, totals[1:]), 0)
    return totals


def _collapses_between_runs(series: Series, runs: Floats, null: Floats) -> float:
    """The evidence that drift alone may bring, judged from each reference run against the rest."""
    before = series.residuals[:, : len(runs)]
    if series.present is not None:
        before = np.where(series.present[:, : len(runs)], before, np.nan)
    alone = Series.of(before, series.case, weighted=False, cases=series.cases)
    _, way, amount = alone.outright(np.hstack([runs, 1 - runs]))
    if not len(way):
        return 0.0
    typical = float(amount.sum()) / (2 * runs.shape[1])
    beyond = max(typical - float(null.mean()), 0)
    # Collapses are counted, so their spread is Poisson's, in units of one collapse.
    spread = np.sqrt(beyond * float(amount @ amount / amount.sum()) * (1 + 1 / runs.shape[1]))
    return float(beyond + 2.5 * spread)
