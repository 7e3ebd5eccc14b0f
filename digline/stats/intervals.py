"""95% intervals over cases, which hold on small suites and respect clusters."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from digline.stats.arrays import Floats, Ints, divide, dot, sums, sums_by_pair
from digline.stats.quantiles import normal_quantile
from digline.stats.scales import Bounds
from digline.stats.variance import widening

UPPER = 0.975
Z = normal_quantile(UPPER)


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. All three are NaN where it is undefined."""

    value: float
    low: float
    high: float
    count: float = math.nan
    """The numerator, in cases. Fractional where the samples of a case disagree."""
    total: float = math.nan
    """The denominator, in cases."""


UNDEFINED = Estimate(math.nan, math.nan, math.nan)


def wilson(share: ArrayLike, size: ArrayLike) -> tuple[Floats, Floats]:
    """Wilson's (1927) score interval for a share of `size` independent cases.

    Examples
    --------
    >>> [round(float(bound), 2) for bound in wilson(1.0, 10)]
    [0.72, 1.0]
    """
    p = np.clip(np.asarray(share, dtype=float), 0, 1)
    prior = divide(Z**2, size)
    half = np.sqrt(prior * p * (1 - p) + prior**2 / 4)
    low, high = (p + prior / 2 - half) / (1 + prior), (p + prior / 2 + half) / (1 + prior)
    return np.clip(low, 0, p), np.clip(high, p, 1)


def variance_of_sum(influence: Floats, clusters: Ints | None = None, units: int = 0) -> float:
    """The variance of a sum of influences about 0, over clusters or else over cases.

    It is widened so that `Z` standard errors give Student's interval for so many `units`, by
    default all that there are. NaN with a single one.
    """
    if clusters is not None:
        influence = sums(clusters, influence)[np.bincount(clusters) > 0]
    units = units or len(influence)
    if units < 2:
        return math.nan
    return dot(influence, influence) * units / (units - 1) * widening(units - 1, UPPER)


def effective_sizes(
    numerator: Floats,
    denominator: Floats,
    clusters: Ints | None,
    key: Ints,
    keys: int,
    *,
    by_case: bool = True,
) -> Floats:
    """The effective sample size of each key's rate. With no clusters, it is the denominator.

    The design effect and the allowance for few clusters follow Korn and Graubard (1998). The
    result lies between the size that the clusters have as single cases and the denominator.
    The arrays run over cases, which may hold many items; without `by_case`, over sums of cases.
    """
    if clusters is None:
        return sums(key, denominator, keys)
    owner, (counts, totals) = sums_by_pair(key, clusters, numerator, denominator)
    total = sums(owner, totals, keys)
    share = divide(sums(owner, counts, keys), total)
    present = sums(owner, (totals > 0) * 1.0, keys)
    fewest = np.fmin(total, divide(total**2, sums(owner, totals**2, keys)))
    squares = sums(owner, (counts - np.nan_to_num(share)[owner] * totals) ** 2, keys)
    squares = squares * divide(present, present - 1)
    # Two imagined clusters at the extremes keep a rate near 0 or 1 from claiming independence.
    typical = divide(total, fewest)
    # They weigh by their cases and not by their items, or they would outweigh the evidence.
    items = np.fmax(divide(sums(key, denominator**2, keys), total), 1) if by_case else 1
    imagined = typical / items / 2
    design_effect = (squares + imagined * typical) / (share * (1 - share) * total + imagined)
    distinct, which = np.unique(present, return_inverse=True)
    design_effect *= np.array([widening(each - 1, UPPER) for each in distinct])[which]
    return np.asarray(np.fmin(np.fmax(total / design_effect, fewest), total))


def effective_size(numerator: ArrayLike, denominator: ArrayLike, clusters: Ints | None) -> float:
    """`effective_sizes` for one rate."""
    if clusters is None:
        return float(np.sum(denominator))
    counts, totals = np.asarray(numerator, dtype=float), np.asarray(denominator, dtype=float)
    return float(effective_sizes(counts, totals, clusters, np.zeros_like(clusters), 1)[0])


def rate(numerator: ArrayLike, denominator: ArrayLike, clusters: Ints | None = None) -> Estimate:
    """The quotient of two sums, given each case's part (0 to 1) in both."""
    count, total = float(np.sum(numerator)), float(np.sum(denominator))
    share = float(divide(count, total))
    low, high = wilson(share, effective_size(numerator, denominator, clusters))
    return Estimate(share, float(low), float(high), count, total)


def mean(
    values: Floats, clusters: Ints | None = None, bounds: Bounds = (-math.inf, math.inf)
) -> Estimate:
    """The mean of one number per case, with Student's interval over cases or clusters.

    The interval is cut off at the `bounds` of the scale.
    """
    if not len(values):
        return Estimate(math.nan, math.nan, math.nan, total=0)
    centre = float(values.mean())
    variance = variance_of_sum(values - centre)
    if clusters is not None:
        variance = float(np.maximum(variance, variance_of_sum(values - centre, clusters)))
    half = Z * math.sqrt(variance) / len(values)
    low, high = np.clip([centre - half, centre + half], *bounds).tolist()
    return Estimate(centre, low, high, total=len(values))


def unpaired_difference(before: Estimate, after: Estimate) -> Estimate:
    """After minus before on different cases, by combining their intervals (Newcombe, 1998)."""
    change = after.value - before.value
    below = math.hypot(after.value - after.low, before.high - before.value)
    above = math.hypot(after.high - after.value, before.value - before.low)
    return Estimate(change, change - below, change + above, total=min(before.total, after.total))


def paired_difference(
    before: tuple[Floats, Floats], after: tuple[Floats, Floats], clusters: Ints | None = None
) -> Estimate:
    """The change in a rate, given each case's part in its numerator and denominator, twice.

    The interval is Bonett and Price's (2012): one imagined case moves each way, so that it
    keeps its width when few cases, or none, changed.
    """
    sizes = [float(denominator.sum()) for _, denominator in (before, after)]
    if not min(sizes):
        return UNDEFINED
    old, new = float(before[0].sum()) / sizes[0], float(after[0].sum()) / sizes[1]
    influence = (after[0] - new * after[1]) / sizes[1] - (before[0] - old * before[1]) / sizes[0]
    size, change = min(sizes), new - old
    keep = size / (size + 2)
    variance = dot(influence, influence)
    if clusters is not None:
        clustered = variance_of_sum(influence, clusters)
        variance = math.inf if math.isnan(clustered) else max(variance, clustered)
    imagined = 2 * (1 + keep * change**2) / (size + 2) ** 2
    half = Z * math.sqrt(keep**2 * variance + imagined)
    low, high = max(keep * change - half, -1), min(keep * change + half, 1)
    return Estimate(change, min(low, change), max(high, change), total=size)
