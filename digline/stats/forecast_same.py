"""What a rate will be when the same cases are run once more."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from digline.stats.arrays import SLACK, Floats, Ints, divide


@dataclass(frozen=True, kw_only=True)
class Spread:
    """The variance of the next pass about the measured rate, and its degrees of freedom."""

    variance: float
    freedom: float

    def below(self, distance: Floats) -> Floats:
        """The chance of a fall of more than `distance`."""
        if self.variance < SLACK**2:
            return (distance < -SLACK).astype(float)
        return np.asarray(special.stdtr(self.freedom, -distance / math.sqrt(self.variance)))


@dataclass(frozen=True, kw_only=True)
class SameCases:
    """Four predictions of one more pass over the cases. The most cautious one counts.

    Student's prediction from whole passes sees cases that move together, but few passes can agree
    by luck. The one from each cluster's own variation is steady, but blind to that. A count of
    slips covers rare and lopsided noise, and repeats that showed none at all. The last is
    for floors that a pass has been below: the next pass is as likely to take any rank among them.
    """

    share: float
    cases: float
    spreads: tuple[Spread, ...] = ()
    slips: float = 0.0
    """How often a cluster did worse than it usually does."""
    slip_size: float = 0.0
    """By how much of the rate; 0 for a check that is free of noise."""
    passes: float = 1.0
    falls: tuple[float, ...] = ()
    """How far below the rate each pass was."""

    @classmethod
    def fit(
        cls, top: Floats, bottom: Floats, share: float, clusters: Ints | None, runs: Ints
    ) -> "SameCases":
        """From the part of each case (row) in each pass (column), NaN where it was not asked.

        `share` is the measured rate, and `runs` gives the run of each pass.
        """
        asked = np.count_nonzero(~np.isnan(top), axis=1)
        tops, parts = np.nanmean(top, axis=1), np.nanmean(bottom, axis=1)
        total = float(parts.sum())
        # To first order, what each answer adds to the rate of its pass.
        effect = (top - share * bottom) / total
        effect = np.nan_to_num(effect - np.nanmean(effect, axis=1, keepdims=True))
        passes = top.shape[1]
        # Cases with fewer samples speak for the passes that they missed.
        effect *= np.sqrt((passes - 1) / np.maximum(asked - 1, 1) / np.mean(asked > 1))[:, None]
        seen = divide(_pass_sums(top, tops), _pass_sums(bottom, parts))
        typical = 1.0
        if clusters is not None:
            effect = np.column_stack([np.bincount(clusters, each) for each in effect.T])
            typical = max(1.0, float(np.square(np.bincount(clusters, parts)).sum()) / total)
        effect = effect[np.abs(effect).max(axis=1) > SLACK / total]
        repeats = 1 / float(np.mean(1 / asked))
        slips, slip_size = _slips(effect, typical / total, 1 / total)
        return cls(
            share=share,
            cases=len(top),
            spreads=(
                _across(effect.sum(axis=0), np.zeros_like(runs), repeats),
                _across(effect.sum(axis=0), runs, repeats),
                _within(effect, repeats),
            ),
            slips=slips * repeats / passes,
            slip_size=slip_size,
            passes=repeats,
            falls=tuple(share - np.nan_to_num(seen)),
        )

    def resized(self, cases: int) -> "SameCases":
        """The same rate and the same noise in each case, on this many cases."""
        growth = cases / self.cases
        return replace(
            self,
            cases=cases,
            spreads=tuple(replace(each, variance=each.variance / growth) for each in self.spreads),
            slips=self.slips * growth,
            slip_size=self.slip_size / growth,
            falls=tuple(fall / math.sqrt(growth) for fall in self.falls),
        )

    def power(self, floor: float, share: float) -> float:
        """The chance of a measurement below `floor` once the rate has fallen to `share`."""
        spreads = self.spreads or (Spread(variance=0, freedom=1),)
        return min(float(each.below(np.array([share - floor]))[0]) for each in spreads)

    def risk(self, floors: Floats) -> Floats:
        """The chance of a measurement below each floor."""
        distance = self.share - floors
        chances = [each.below(distance) for each in self.spreads]
        if self.slip_size:
            breaches = np.greater.outer(self.falls, distance + SLACK).sum(axis=0)
            chances.append((breaches + (breaches > 0)) / (len(self.falls) + 1))
            # A Poisson count whose mean is known through Jeffreys' prior is negative binomial.
            allowed = np.floor(distance / self.slip_size + self.slips / self.passes + SLACK)
            more = special.betainc(
                np.maximum(allowed, 0) + 1, self.slips + 0.5, 1 / (self.passes + 1)
            )
            # It ignores lucky answers, so it speaks only for the lower half.
            chances.append(np.where(allowed < 0, 0.5, np.minimum(more, 0.5)))
        risk = np.max(chances, axis=0) if chances else (distance < -SLACK).astype(float)
        return np.where(floors > 0, risk, 0.0)


def _pass_sums(parts: Floats, usual: Floats) -> Floats:
    return np.asarray(np.where(np.isnan(parts), usual[:, None], parts).sum(axis=0))


def _across(passes: Floats, runs: Ints, repeats: float) -> Spread:
    """From the rates of whole passes, with drift between runs as a second kind of variance."""
    sizes = np.bincount(runs)
    means = np.bincount(runs, passes) / sizes
    within = float(np.square(passes - means[runs]).sum()) / max(1, len(passes) - len(sizes))
    if len(sizes) == 1:
        return Spread(variance=within * (1 + 1 / repeats), freedom=len(passes) - 1)
    parts = np.array(
        [means.var(ddof=1) * (1 + 1 / len(sizes)), within * (1 - float(np.mean(1 / sizes)))]
    )
    return _summed(parts, np.array([len(sizes) - 1, max(1, len(passes) - len(sizes))]))


def _within(effect: Floats, repeats: float) -> Spread:
    """From the variation of each cluster, as if clusters were independent."""
    freedom = effect.shape[1] - 1
    return _summed(np.square(effect).sum(axis=1) / freedom * (1 + 1 / repeats), np.array(freedom))


def _summed(variances: Floats, freedoms: Ints) -> Spread:
    """Satterthwaite's (1946) degrees of freedom for a sum of variances."""
    total = float(variances.sum())
    return Spread(
        variance=total, freedom=float(divide(total**2, (np.square(variances) / freedoms).sum()))
    )


def _slips(effect: Floats, whole_cluster: float, one_case: float) -> tuple[float, float]:
    """The number and the size of the falls of clusters below their usual level."""
    usual = np.quantile(effect, 0.5, axis=1, method="higher", keepdims=True)
    falls = (usual - effect)[usual - effect > SLACK * one_case]
    fallen = float(falls.sum())
    # One imagined fall of a whole cluster gives a size where few were seen, or none.
    size = (fallen + whole_cluster) / (len(falls) + 1)
    if len(falls):
        size = max(size, float(falls @ falls) / fallen)
    return fallen / size, size
