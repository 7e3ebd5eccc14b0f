"""A scan for the run since which a figure has been lower, with one risk for a whole horizon."""

import math
from functools import lru_cache

import numpy as np

from digline.stats.arrays import Floats, Ints, divide
from digline.stats.quantiles import normal_quantile

_MOST_WINDOWS = 8_000_000  # simulated, over all trials
_WITHIN_NOISE = 1.645  # one-sided, at 5%


def scan(
    values: Floats, weights: Floats, variances: Floats | None, horizon: int
) -> tuple[Floats, Ints]:
    """After each run, the strongest evidence that the level fell at some earlier one.

    Parameters
    ----------
    values, weights
        The figure and its effective sample size: first the reference's, then each run's. A run of
        weight 0 is left out.
    variances
        Of one unit of weight, as known after each run. None for binomial proportions.
    horizon
        The furthest back that a change is looked for.

    Returns
    -------
    For each run, the signed root of the likelihood ratio, and the first run of the lower level.

    References
    ----------
    Siegmund and Venkatraman (1995), Using the generalized likelihood ratio statistic for
    sequential detection of a change-point.
    """
    size, total = np.cumsum(weights), np.cumsum(np.nan_to_num(values) * weights)
    now = np.arange(1, len(values))[:, None]
    start = np.maximum(now - np.arange(horizon), 1)
    n_old, n_new = size[start - 1], size[now] - size[start - 1]
    old, new = divide(total[start - 1], n_old), divide(total[now] - total[start - 1], n_new)
    if variances is None:
        pooled = divide(total[now], size[now])
        deviance = 2 * (n_old * _divergence(old, pooled) + n_new * _divergence(new, pooled))
    else:
        deviance = divide((old - new) ** 2 * n_old * n_new, variances[:, None] * size[now])
    z = np.nan_to_num(np.sign(old - new) * np.sqrt(np.maximum(deviance, 0)))
    best = z.argmax(axis=1, keepdims=True)
    return np.take_along_axis(z, best, 1)[:, 0], np.take_along_axis(start, best, 1)[:, 0] - 1


def has_recovered(
    values: Floats, weights: Floats, variance: float | None, since: int, limit: float
) -> bool:
    """Whether the last runs rose from a fall by `limit`, and are back at the reference's level.

    A deep fall weighs on `scan` long after it has ended. It takes two runs to show the end, so
    that a system that fails every other time is not cleared. The arrays are those of `scan`, and
    `since` is the first run of the fall.
    """

    def fall(values: Floats, weights: Floats) -> tuple[float, int]:
        variances = None if variance is None else np.full(len(values) - 1, variance)
        statistic, start = scan(values, weights, variances, len(values))
        return statistic[-1], start[-1] + 1

    later, sizes = values[since + 1 :], weights[since + 1 :]
    if np.count_nonzero(sizes) < 3:
        return False
    rise, start = fall(1 - later, sizes)
    if rise <= limit or np.count_nonzero(sizes[start:]) < 2:
        return False
    left, _ = fall(np.r_[values[0], later[start:]], np.r_[weights[0], sizes[start:]])
    return bool(left <= _WITHIN_NOISE)


def _divergence(share: Floats, expected: Floats) -> Floats:
    """Kullback and Leibler's, between two proportions."""
    total = np.zeros_like(share)
    for seen, due in ((share, expected), (1 - share, 1 - expected)):
        with np.errstate(divide="ignore", invalid="ignore"):
            total += np.where(seen > 1e-12, seen * np.log(seen / due), 0)
    return total


@lru_cache(maxsize=256)
def critical_value(reference_weight: float, horizon: int, risk: float) -> float:
    """The value that `scan` exceeds with this chance, at any run of an unchanged horizon.

    `reference_weight` is in runs. It is found by seeded simulation of normal runs of equal size.

    Examples
    --------
    >>> round(critical_value(2.0, 1, 0.05), 2), round(critical_value(2.0, 12, 0.05), 1)
    (1.64, 2.9)
    """
    windows = horizon * (horizon + 1) // 2
    trials = min(_MOST_WINDOWS // windows, 100_000)
    bonferroni = normal_quantile(1 - risk / windows)
    if horizon == 1 or trials * risk < 50:
        return bonferroni
    return min(float(np.quantile(_maxima(reference_weight, horizon, trials), 1 - risk)), bonferroni)


@lru_cache(maxsize=8)
def _maxima(reference_weight: float, horizon: int, trials: int) -> Floats:
    steps = np.random.default_rng(0).standard_normal((horizon + 1, trials), dtype=np.float32)
    steps[0] *= math.sqrt(reference_weight)
    total, largest = steps.cumsum(axis=0), np.zeros(trials, dtype=np.float32)
    for now in range(1, horizon + 1):
        for last_old in range(now):
            n_old, n_new = reference_weight + last_old, now - last_old
            fall = total[last_old] / n_old - (total[now] - total[last_old]) / n_new
            np.maximum(largest, fall / math.sqrt(1 / n_old + 1 / n_new), out=largest)
    return largest
