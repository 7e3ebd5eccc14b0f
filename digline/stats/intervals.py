"""95% intervals over cases, which hold on small suites and respect clusters."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from digline.stats.arrays import Floats, Ints, divide
from digline.stats.quantiles import normal_quantile, student_quantile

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


def wilson(share: ArrayLike, size: ArrayLike) -> tuple[Floats, Floats]:
    """Wilson's (1927) score interval for a share of `size` independent cases.

    Examples
    --------
    >>> [round(float(bound), 2) for bound in wilson(1.0, 10)]
    [0.72, 1.0]
    """
    p = np.clip(np.asarray(share, dtype=float), 0, 1)
    pull = divide(Z**2, size)
    half = np.sqrt(pull * p * (1 - p) + pull**2 / 4)
    low, high = (p + pull / 2 - half) / (1 + pull), (p + pull / 2 + half) / (1 + pull)
    return np.clip(low, 0, p), np.clip(high, p, 1)


def effective_size(top: ArrayLike, bottom: ArrayLike, clusters: Ints | None) -> float:
    """How many independent cases the rate `sum(top) / sum(bottom)` is worth.

    The design effect and the allowance for few clusters follow Korn and Graubard (1998). The
    result lies between the worth of the clusters as single cases and the number of cases.
    """
    total = float(np.sum(bottom))
    if clusters is None or total == 0:
        return total
    tops = np.bincount(clusters, np.asarray(top, dtype=float))
    bottoms = np.bincount(clusters, np.asarray(bottom, dtype=float))
    fewest = min(total, total**2 / float(bottoms @ bottoms))
    share, present = tops.sum() / total, int(np.count_nonzero(bottoms))
    if present < 2:
        return fewest
    # One imagined cluster on each side keeps a rate near 0 or 1 from claiming independence.
    typical = total / fewest
    spread = ((tops - share * bottoms) ** 2).sum() * present / (present - 1)
    binomial = share * (1 - share) * total
    design_effect = (spread + typical**2 / 2) / (binomial + typical / 2)
    size = total / design_effect * (Z / student_quantile(UPPER, present - 1)) ** 2
    return float(np.clip(size, fewest, total))


def rate(top: ArrayLike, bottom: ArrayLike, clusters: Ints | None = None) -> Estimate:
    """The rate `sum(top) / sum(bottom)`, given each case's part (0 to 1) in both."""
    count, total = float(np.sum(top)), float(np.sum(bottom))
    share = float(divide(count, total))
    low, high = wilson(share, effective_size(top, bottom, clusters))
    return Estimate(share, float(low), float(high), count, total)


def f1_from_overlap(overlap: ArrayLike) -> Floats:
    """F1 from TP / (TP + FP + FN), which is a proportion and so has a Wilson interval."""
    return divide(np.multiply(2, overlap), np.add(1, overlap))


def mean(values: Floats, clusters: Ints | None = None) -> Estimate:
    """The mean of one number per case, with Student's interval over cases or clusters."""
    if not len(values):
        return Estimate(math.nan, math.nan, math.nan, total=0)
    centre = float(values.mean())
    residuals = values - centre
    half = _half_width(residuals, len(values))
    if clusters is not None:
        half = np.maximum(half, _half_width(np.bincount(clusters, residuals), len(set(clusters))))
    half = float(half) / len(values)
    return Estimate(centre, centre - half, centre + half, total=len(values))


def _half_width(residuals: Floats, units: int) -> float:
    if units < 2:
        return math.nan
    spread = float(residuals @ residuals) * units / (units - 1)
    return student_quantile(UPPER, units - 1) * math.sqrt(spread)
