"""One tested quantity, and the two kinds of evidence that it has got worse."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from digline.stats.arrays import SLACK, Floats, Ints, by_replicate, divide, row_sums
from digline.stats.regression.design import Design
from digline.stats.tuning import NEGLIGIBLE_T, PRIOR_DF, STRIKING_T, WEIGHT_PRIOR_SHARE
from digline.stats.variance import VarianceComponents, drift_inflation

# Elements at a time. Above this, BLAS shares each product among threads, and on a busy machine
# their waiting for one another takes ten times as long as the work.
_BLOCK = 1 << 15


@dataclass(frozen=True, kw_only=True)
class Series:
    """The cases of one quantity whose samples vary. Nothing here knows which side is which."""

    residuals: Floats
    """Case by replicate: distance from the case's mean, higher being better; 0 where missing."""
    unit: float
    """Of the residuals, on the scale of the quantity."""
    present: Floats | None
    """1 where there is a sample; None where all are there."""
    height: Floats
    """How far each case's mean lies above the worst sample of any."""
    row: Ints
    """Each case's row in the table that was given."""
    case: Ints
    n_cases: int
    """Varying or not."""
    weighted: bool
    known_drift: float = math.nan
    """The inflation of the variance by drift, where more runs than the reference's show it."""

    @classmethod
    def of(cls, table: Floats, case: Ints, *, weighted: bool, n_cases: int = 0) -> "Series":
        """From a table of cases by replicates with NaN for missing samples."""
        columns = by_replicate(table)
        highest, lowest = np.fmax.reduce(columns), np.fmin.reduce(columns)
        varies = highest - lowest > SLACK * np.maximum(np.abs(highest), np.abs(lowest))
        values = table.compress(varies, axis=0)
        present = ~np.isnan(values)
        values[~present] = 0
        means = divide(row_sums(values), row_sums(present))
        values -= means[:, None]
        values *= present
        unit = float(np.abs(values).max(initial=0)) or 1.0  # no statistic depends on the scale
        values /= unit
        return cls(
            residuals=values,
            unit=unit,
            present=None if present.all() else present.astype(float),
            height=means - lowest[varies].min(initial=np.inf),
            row=np.flatnonzero(varies).astype(np.int32),
            case=case[varies],
            n_cases=n_cases or len(case),
            weighted=weighted,
        )

    def reversed(self) -> "Series":
        """The same quantity, if lower were better."""
        return replace(self, residuals=-self.residuals, weighted=False)

    @cached_property
    def _counts(self) -> Floats:
        if self.present is None:
            return np.broadcast_to(float(self.residuals.shape[1]), len(self.case))
        return np.asarray(self.present.sum(axis=1))

    @cached_property
    def _squares(self) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", self.residuals, self.residuals))

    @cached_property
    def _prior_variance(self) -> float:
        return float((self._squares / (self._counts - 1)).sum() / max(self.n_cases, 1))

    def losses(self) -> Floats:
        """Case by replicate: what calling that replicate candidate adds to the mean shift.

        A case is weighted by its inverse standard deviation, and by how much it has to lose.
        """
        if not self.weighted:
            return -self.residuals
        variance = self._squares / (self._counts - 1)
        height = self.height / self.height.max(initial=0)
        weight: Floats = np.sqrt(height / (variance + self._prior_variance * WEIGHT_PRIOR_SHARE))
        return -self.residuals * weight[:, None]

    def drift(self, totals: Floats, design: Design) -> Floats:
        """How many times drift between runs inflates the variance of each row of `totals`."""
        if not math.isnan(self.known_drift) or not design.shows_drift:
            return np.full(len(totals), np.fmax(self.known_drift, 1))
        components = VarianceComponents.of(totals[:, : design.before], design.runs)
        return drift_inflation(components, design.n_runs, design.before, design.after)

    def without_drift(self, design: Design) -> "Series":
        """Where runs drift, each one's typical move taken out, so that it is no collapse of all."""
        if not (design.shows_drift or self.known_drift > 1) or not len(self.case):
            return self
        runs = np.unique(np.append(design.runs, np.full(design.after, -1)), return_inverse=True)[1]
        moves = np.median(VarianceComponents.of(self.residuals, runs).run_means, axis=0)
        level = moves[runs % len(moves)] * (1 if self.present is None else self.present)
        residuals = self.residuals - level
        means = divide(residuals.sum(axis=1), self._counts)[:, None]
        return replace(
            self, residuals=residuals - means * (1 if self.present is None else self.present)
        )

    def independent_sd(self, design: Design) -> float:
        """Of the difference between the sides, if each case's samples were dealt at random."""
        variance = self._prior_variance / self.n_cases * (1 / design.before + 1 / design.after)
        return self.unit * math.sqrt(variance)

    def case_t(self, design: Design) -> Floats:
        """Each case's loss in standard errors: a moderated t (Smyth, 2004); 0 for a gain."""
        true = (np.arange(design.total)[:, None] >= design.before).astype(float)
        rows = np.arange(len(self.case))
        contrast = np.minimum(self._contrasts(rows, true)[:, 0], 0)
        return np.sqrt(self._squared_t(rows, contrast**2))

    def one_collapse(self, design: Design) -> float:
        """The evidence that one more case would add by going from always passing to never."""
        explained = design.before * design.after / design.total / self.unit**2
        prior = self._prior_variance + explained / (design.total - 1) / self.n_cases
        squared_t = explained * (design.total - 2 + PRIOR_DF) / (PRIOR_DF * prior)
        return max(float(collapse_evidence(np.asarray(squared_t))), SLACK)

    def collapses(self, permutations: Floats) -> tuple[Ints, Ints, Floats]:
        """Evidence that single cases collapsed: (row, permutation, amount), where it is not 0."""
        # The t of a case is negligible until the sides explain this much of its variation.
        least = self._scatter * NEGLIGIBLE_T**2 / (self._df + NEGLIGIBLE_T**2)
        able, width = np.flatnonzero(least < self._squares), permutations.shape[1]
        step = max(_BLOCK // width, 1)
        found = [(able[:0], able[:0], least[:0])]
        for start in range(0, len(able), step):
            rows = able[start : start + step]
            contrasts = self._contrasts(rows, permutations)
            hits = np.flatnonzero(contrasts < -np.sqrt(least[rows, None]))
            row = rows[hits // width]
            squared_t = self._squared_t(row, contrasts.ravel()[hits] ** 2)
            found.append((row, hits % width, collapse_evidence(squared_t)))
        row, permutation, amount = map(np.concatenate, zip(*found, strict=True))
        return row, permutation, amount

    @cached_property
    def _scatter(self) -> Floats:
        return self._squares + PRIOR_DF * self._prior_variance

    @cached_property
    def _df(self) -> Floats:
        return self._counts - 2 + PRIOR_DF

    def _contrasts(self, rows: Ints, permutations: Floats) -> Floats:
        """Rows by permutations: the root of the sum of squares between the sides, with its sign."""
        if self.present is None:
            sizes = permutations.sum(axis=0)
            balance = sizes * (1 - sizes / len(permutations))
        else:
            chosen = self.present[rows] @ permutations
            balance = np.maximum(chosen * (1 - chosen / self._counts[rows, None]), 0.25)
        contrasts: Floats = self.residuals[rows] @ permutations
        contrasts /= np.sqrt(balance)
        return contrasts

    def _squared_t(self, rows: Ints, explained: Floats) -> Floats:
        return np.asarray(explained * self._df[rows] / (self._scatter[rows] - explained))


def collapse_evidence(squared_t: Floats) -> Floats:
    """Zero for an ordinary move, so that gains elsewhere cannot drown a collapse; then a
    logarithm, so that several broken cases outweigh one.
    """
    excess: Floats = np.maximum(squared_t - NEGLIGIBLE_T**2, 0) / (STRIKING_T**2 - NEGLIGIBLE_T**2)
    return np.log1p(excess**2)
