"""What a rate will be when the same cases are run once more."""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from digline.stats.arrays import SLACK, Floats, Ints, divide, dot
from digline.stats.tuning import INDEPENDENCE_DF, UNSEEN_SLIPS
from digline.stats.variance import VarianceComponents, serial_design_effect

Prediction = tuple[float, float]
"""The variance of the next replicate about the measured rate, and its degrees of freedom."""


@dataclass(frozen=True, kw_only=True)
class SameCases:
    """Student's prediction of one more replicate.

    Its variance has three parts. Each cluster's own variation is measured well, but is blind to
    clusters that move together. Whole replicates show that, with few degrees of freedom, so only
    their excess is added. The last part stands for slips too rare to have been seen.

    The defaults describe a check that is free of noise.
    """

    share: float
    cases: float
    independent: float = 0.0
    """The variance that the clusters give one by one."""
    seen: tuple[Prediction, ...] = ((0.0, 1.0),)
    """From whole replicates: as if of one run, and with the drift between runs."""
    unseen: float = 0.0
    """The variance of slips that no replicate showed."""
    slip: float = 0.0
    """The fall that one such slip is taken to be."""
    falls: tuple[float, ...] = ()
    """How far below the rate each replicate was."""
    step: float = 0.0
    """The distance between possible values, where they are whole counts over a fixed total."""

    @classmethod
    def fit(
        cls, numerator: Floats, denominator: Floats, share: float, clusters: Ints | None, runs: Ints
    ) -> "SameCases":
        """From tables of cases by replicates, with NaN where a case was not asked.

        `share` is the measured rate, and `runs` gives the run of each replicate.
        """
        asked = np.count_nonzero(~np.isnan(numerator), axis=1)
        counts, parts = np.nanmean(numerator, axis=1), np.nanmean(denominator, axis=1)
        total, repeats = float(parts.sum()), 1 / float(np.mean(1 / asked))
        filled = np.where(
            np.isnan(numerator), np.array([counts, parts])[..., None], [numerator, denominator]
        )
        influence = _find_influence(numerator - share * denominator, asked) / total
        is_fixed = not np.nan_to_num(denominator - parts[:, None]).any()
        is_count = not np.nan_to_num(numerator % 1).any()
        answer = (1.0 if is_fixed else max(share, 1 - share)) / total  # the most that one moves
        if clusters is not None:
            influence = np.column_stack([np.bincount(clusters, each) for each in influence.T])
            parts = np.bincount(clusters, parts)
        cluster_size = max(1.0, dot(parts, parts) / total)
        moves = np.ptp(influence, axis=1)
        varies = np.flatnonzero(moves > SLACK / total)
        influence = influence[varies]
        serial = serial_design_effect(influence, varies, len(asked)) if clusters is None else 1.0
        if len(varies) and not is_count:  # a score that only jitters does not cross its scale
            answer = min(answer, 2 * float(moves.max()))
        return cls(
            share=share,
            cases=len(numerator),
            independent=float(influence.var(axis=1, ddof=1).sum()) * (1 + 1 / repeats) * serial,
            seen=tuple(
                _from_replicates(influence.sum(axis=0), each, repeats)
                for each in (np.zeros_like(runs), runs)
            ),
            unseen=UNSEEN_SLIPS / repeats * math.sqrt(cluster_size) * answer**2,
            # Where nothing moved, nothing shows that the cases of a cluster can fail apart.
            slip=answer if len(varies) else answer * cluster_size,
            falls=tuple(share - np.nan_to_num(divide(*filled.sum(axis=1)))),
            step=1 / total if is_fixed and is_count else 0.0,
        )

    def resized(self, cases: float) -> "SameCases":
        """The same rate and the same noise in each case, on this many cases."""
        growth = cases / self.cases
        return replace(
            self,
            cases=cases,
            independent=self.independent / growth,
            seen=tuple((variance / growth, df) for variance, df in self.seen),
            unseen=self.unseen / growth**2,
            slip=self.slip / growth,
            falls=tuple(fall / math.sqrt(growth) for fall in self.falls),
            step=self.step / growth,
        )

    def power(self, floor: float, share: float) -> float:
        """The chance of a measurement below `floor` once the rate has fallen to `share`."""
        return float(np.min(self._below(np.array([floor]), share)))

    def risk(self, floors: Floats, times: int = 1) -> Floats:
        """The chance that any of so many measurements is below each floor."""
        distance = self.share - floors
        chances = self._below(floors, self.share)
        if self.falls:
            # Whatever the distribution, the next replicate is as likely to take any rank among
            # those seen. A slip that none showed counts as half of one, as under Jeffreys' prior.
            below = np.greater.outer(self.falls, distance + SLACK).sum(axis=0)
            ranks = np.where(below, below + 1, (distance + SLACK < self.slip) / 2)
            chances.append(ranks / (len(self.falls) + 1))
        # The replicates alone give a prediction that is exact however cases move together. Its far
        # tail would leave the client no protection, so it bounds the risk of one measurement only.
        once = [
            special.stdtr(df, -distance / math.sqrt(each))
            for each, df in self.seen
            if each > SLACK**2
        ]
        return np.asarray(np.max([_any_of(np.max(chances, axis=0), times), *once], axis=0))

    def least_risk(self, floors: Floats, times: int = 1) -> Floats:
        """The same, were the variance that the replicates showed known to be the true one."""
        variance = max(self.independent, *(each for each, _ in self.seen), SLACK**4)
        return _any_of(special.ndtr((floors - self.share - SLACK) / math.sqrt(variance)), times)

    def _below(self, floors: Floats, share: float) -> list[Floats]:
        """The chance of a measurement below each floor, by each reading of the replicates."""
        if not self.unseen:
            return [(share < floors - SLACK).astype(float)]
        breaching = (np.ceil(floors / self.step - SLACK) - 1) * self.step if self.step else floors
        chances = []
        for seen, df in self.seen:
            variance = max(self.independent, seen) + self.unseen
            excess = max(0.0, seen - self.independent) / variance
            steady_df = INDEPENDENCE_DF + len(self.falls) - 1
            # The more of the variance only whole replicates show, the longer is the tail.
            df = 1 / ((1 - excess) / steady_df + (excess and excess / df))
            chances.append(special.stdtr(df, (breaching - share) / math.sqrt(variance)))
        return chances


def _any_of(chance: Floats, times: int) -> Floats:
    return np.asarray(1 - (1 - chance) ** times)


def _find_influence(residuals: Floats, asked: Ints) -> Floats:
    """To first order, what each answer adds to the count of its replicate."""
    influence = np.nan_to_num(residuals - np.nanmean(residuals, axis=1, keepdims=True))
    # Cases with fewer samples speak for the replicates that they missed.
    weight = (residuals.shape[1] - 1) / np.maximum(asked - 1, 1) / np.mean(asked > 1)
    return np.asarray(influence * np.sqrt(weight)[:, None])


def _from_replicates(values: Floats, runs: Ints, repeats: float) -> Prediction:
    """From the rates of whole replicates, with drift between runs as a second kind of variance."""
    found = VarianceComponents.of(values, runs)
    if not found.runs_df:
        return float(found.within) * (1 + 1 / repeats), found.within_df
    # The measured rate weighs each run by its replicates, so unequal runs average out less drift.
    drifts = 1 + float(np.square(found.sizes / len(runs)).sum())
    between = found.between * drifts
    within = found.within * max(0.0, 1 + 1 / len(runs) - drifts * float(np.mean(1 / found.sizes)))
    parts = np.array([between, within])
    # Satterthwaite's (1946) degrees of freedom for a sum of variances.
    df = divide(parts.sum() ** 2, (parts**2 / [found.runs_df, found.within_df]).sum())
    return float(parts.sum()), float(df)
