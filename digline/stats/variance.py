"""The one model of how a figure varies when nothing has changed: by case, replicate and run."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from digline.stats.arrays import SLACK, Floats, Ints, by_replicate, divide
from digline.stats.quantiles import normal_quantile, student_quantile
from digline.stats.tuning import DRIFT_CONFIDENCE, MAX_DESIGN_EFFECT, SERIAL_LAGS


def means_by_run(values: Floats, run: Ints) -> Floats:
    """The mean of each run's replicates (the last axis). Runs are numbered from 0, with no gap."""
    sizes = np.bincount(run)
    return np.asarray(values @ (run[:, None] == np.arange(len(sizes))) / sizes)


@dataclass(frozen=True, kw_only=True)
class VarianceComponents:
    """A one-way analysis of variance of a figure's replicates, by run.

    It holds one figure, or one for each row of what it was given. Runs of one replicate each are
    the replicates of a single run, as nothing in them tells drift from other noise.
    """

    within: Floats
    """The variance of replicates within a run; NaN with a single replicate."""
    within_df: int
    run_means: Floats
    """Runs along the last axis."""
    sizes: Ints
    """The number of replicates in each run."""

    @classmethod
    def of(cls, values: Floats, runs: Ints) -> Self:
        """From the figure in each replicate (the last axis), and the run of each replicate."""
        distinct, run = np.unique(runs, return_inverse=True)
        if len(distinct) == len(runs):
            run = np.zeros_like(run)
        sizes, means = np.bincount(run), means_by_run(values, run)
        df = len(run) - len(sizes)
        within = divide(((values - means[..., run]) ** 2).sum(axis=-1), df)
        return cls(within=within, within_df=df, run_means=means, sizes=sizes)

    @property
    def runs_df(self) -> int:
        return len(self.sizes) - 1

    @property
    def between(self) -> Floats:
        """The variance of the runs' means; 0 with one run."""
        return np.asarray(self.run_means.var(axis=-1, ddof=min(self.runs_df, 1)))

    def drift(self, *, cautious: bool = False) -> Floats:
        """The variance between runs that their own replicates do not explain.

        A few runs can agree by luck, so the `cautious` estimate widens their variance as Student's
        t widens the normal.
        """
        factor = widening(self.runs_df, DRIFT_CONFIDENCE) if cautious and self.runs_df else 1.0
        return np.asarray(np.fmax(factor * self.between - self.within * np.mean(1 / self.sizes), 0))


@dataclass(frozen=True)
class Variance:
    """How the mean of a table of cases by replicates varies. NaN where no case was repeated."""

    independent: float
    """The variance of one replicate's mean, if cases varied independently."""
    components: VarianceComponents

    @classmethod
    def of(cls, table: Floats, runs: Ints) -> Self:
        """From a table with NaN for missing samples, and the run of each replicate."""
        values = by_replicate(table)
        counts = np.count_nonzero(~np.isnan(values), axis=0)
        repeated = int(np.count_nonzero(counts > 1)) or math.nan
        varies = np.fmax.reduce(values) > np.fmin.reduce(values)
        values, counts = values.compress(varies, axis=1), counts[varies]
        # From residuals, so that a replicate is no better because its hard cases had errors.
        residuals = np.nan_to_num(values - np.nansum(values, axis=0) / counts)
        independent = float(((residuals**2).sum(axis=0) / (counts - 1)).sum()) / repeated**2
        return cls(independent, VarianceComponents.of(residuals.sum(axis=1) / repeated, runs))

    @property
    def of_replicate(self) -> float:
        """The variance of one replicate's mean: as seen, and no less than independence gives."""
        return float(np.maximum(self.independent, self.components.within))

    def difference_sd(self, before: int, after: int, *, drift: bool = True) -> float:
        """The standard deviation of the difference between the means of so many replicates."""
        between_runs = 2 * float(self.components.drift()) if drift else 0.0
        return math.sqrt(self.of_replicate * (1 / before + 1 / after) + between_runs)


def widening(df: int, confidence: float) -> float:
    """The factor on a variance with `df` degrees of freedom that makes Student's t a normal z."""
    return (student_quantile(confidence, df) / normal_quantile(confidence)) ** 2


def drift_inflation(
    components: VarianceComponents, reference_runs: int, before: int, after: int
) -> Floats:
    """How many times drift between runs multiplies the variance of a difference of means."""
    drift = components.drift(cautious=True) * (1 + 1 / reference_runs)
    sampling = np.fmax(components.within * (1 / before + 1 / after), SLACK * drift)
    return 1 + np.nan_to_num(divide(drift, sampling))


def serial_design_effect(moves: Floats, row: Ints, n_rows: int) -> float:
    """The inflation of a sum's variance by the correlation of neighbouring rows.

    Cases of one request or document usually stand together in a file. `moves` holds the rows that
    are not zero, and `row` their positions. The result is capped, since a real loss in a block of
    similar cases looks the same.

    References
    ----------
    Newey and West (1987), with a rectangular window.
    """
    dense = np.zeros((moves.shape[1], n_rows))
    dense[:, row] = moves.T
    dense -= dense.mean(axis=1, keepdims=True)
    lagged = [
        np.einsum("ij,ij->", dense[:, lag:], dense[:, : n_rows - lag])
        for lag in range(min(SERIAL_LAGS + 1, n_rows))
    ]
    return float(
        np.clip(np.nan_to_num(1 + 2 * divide(sum(lagged[1:]), lagged[0])), 1, MAX_DESIGN_EFFECT)
    )
