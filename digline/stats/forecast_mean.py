"""What a mean will be when it is measured on new cases, drawn like those already seen."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from digline.stats.arrays import SLACK, Floats, Ints, divide, dot, sums

SKEW_BIAS = 1.3
"""A sample understates the skewness of a long tail. Rows of benchmarks/contract.py: mean cost."""


@dataclass(frozen=True, kw_only=True)
class NewMean:
    """Student's prediction of a later mean, with Hall's (1992) transformation for skewness.

    A long lower tail makes a sample that missed it look both better and steadier than it is. A
    long upper tail would allow a bolder floor, and is not used.
    """

    share: float
    """The mean."""
    variance: float
    """Of the mean of the cases seen."""
    skewness: float
    """Of that mean."""
    units: float
    """The independent cases or clusters behind it."""
    cases: int
    """Seen so far, whether they enter the mean or not."""
    new_cases: int

    @classmethod
    def fit(cls, values: Floats, clusters: Ints | None, cases: int, end: float) -> Self:
        """From one value for each case that enters the mean. The scale's `end` may be infinite."""
        mean, size = float(values.mean()), len(values)
        # Half a case is imagined one step below the lowest value, as Jeffreys' prior does for a
        # rate, since a small sample seldom reaches the end of its tail.
        steps = np.unique(values.round(9))
        imagined = max(2 * steps[0] - steps[1], end) if len(steps) > 1 else end
        has_room = math.isfinite(imagined) and steps[0] > end + SLACK
        parts, extra = (values - mean) / size, (imagined - mean) / size if has_room else 0.0
        variance = _sample_squares(parts)
        if clusters is not None:
            extra *= size / (clusters.max() + 1)
            parts = sums(clusters, parts)
            variance = max(variance, _sample_squares(parts))
        variance += extra**2 / 2
        third = float((parts**3).sum() + extra**3 / 2)
        return cls(
            share=mean,
            variance=variance,
            skewness=min(0.0, SKEW_BIAS * float(np.nan_to_num(divide(third, variance**1.5)))),
            units=len(parts),
            cases=cases,
            new_cases=cases,
        )

    def resized(self, cases: int) -> Self:
        """The same values, seen on this many cases and measured later on as many."""
        growth = cases / self.cases
        return replace(
            self,
            variance=self.variance / growth,
            skewness=self.skewness / math.sqrt(growth),
            units=self.units * growth,
            cases=cases,
            new_cases=cases,
        )

    def power(self, floor: float, share: float) -> float:
        """The chance of a measurement below `floor` once the mean has fallen to `share`."""
        return float(replace(self, share=share).risk(np.array([floor]))[0])

    def risk(self, floors: Floats) -> Floats:
        """The chance of a measurement below each floor."""
        if self.units < 2:
            return np.ones(len(floors))
        if self.variance < SLACK**2:
            return np.asarray(floors > self.share + SLACK, dtype=float)
        later = self.cases / self.new_cases
        scale = math.sqrt(1 + later)
        t = (floors - self.share) / math.sqrt(self.variance) / scale
        # The mean and the third cumulant of the studentised difference of the two means.
        centre, third = self.skewness / scale / 2, self.skewness * (2 + later) / scale
        bend = -third / 6
        normal = t + bend * t**2 + bend**2 * t**3 / 3 - bend - centre
        return np.asarray(special.stdtr(self.units - 1, normal))


def _sample_squares(parts: Floats) -> float:
    return dot(parts, parts) * len(parts) / max(len(parts) - 1, 1)
