"""Passes over a suite, and the ways to relabel them as reference or candidate."""

import math
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from digline.stats.arrays import Floats, Ints, divide
from digline.stats.quantiles import normal_quantile, student_quantile

ENOUGH_WAYS = 100


@dataclass(frozen=True)
class Passes:
    """The columns of a table of samples: the reference's passes, then the candidate's."""

    runs: Ints
    """For each pass of the reference, the run that it came from."""
    after: int

    @property
    def before(self) -> int:
        return len(self.runs)

    @property
    def total(self) -> int:
        return self.before + self.after

    @property
    def ways(self) -> int:
        return math.comb(self.total, self.after)

    def suffice(self, alpha: float) -> bool:
        """Whether relabelling whole passes gives p-values fine enough for `alpha`."""
        return self.ways >= max(ENOUGH_WAYS, 5 / alpha)

    def relabellings(self, alpha: float) -> Floats:
        """One column per way, 1 for the passes called candidate. The first is the true one.

        Where there are too many ways, a seeded draw of them, which keeps the test exact.
        """
        most = max(1000, round(20 / alpha))
        true = np.arange(self.total) >= self.before
        if self.ways > most:
            drawn = np.random.default_rng(0).permuted(np.tile(true, (most - 1, 1)), axis=1)
            return np.vstack([true, drawn]).T.astype(float)
        chosen = np.array(list(combinations(range(self.total)[::-1], self.after)))
        ways = np.zeros((self.total, len(chosen)))
        ways[chosen, np.arange(len(chosen))[:, None]] = 1
        return ways

    def reference_runs(self) -> Floats | None:
        """One column per run of the reference, or None where drift between runs cannot show."""
        runs = np.unique(self.runs)
        if not 1 < len(runs) < self.before:
            return None
        return np.asarray(self.runs[:, None] == runs, dtype=float)


def excess(ratio: Floats, freedom: int, error: float, *, expected: float = 1.0) -> Floats:
    """How many times a variance must be inflated, given a measured `ratio` to its prediction.

    A ratio well above the `expected` one (by 1.5 times its relative standard `error`) rests on
    few degrees of freedom, so it is widened as Student's t widens the normal.
    """
    widening = (student_quantile(0.95, freedom) / normal_quantile(0.95)) ** 2
    ratio = np.fmax(ratio, expected)
    return np.where(ratio > expected * (1 + 1.5 * error), ratio * widening, ratio)


def drift(totals: Floats, runs: Floats) -> tuple[Floats, Floats]:
    """For each row of the reference's pass totals: how far its runs differ beyond what their
    own passes predict (an F ratio, as `excess`), and the totals without that difference.
    """
    passes, count = runs.shape
    centre = totals.mean(axis=1, keepdims=True)
    of_run = (totals @ runs / runs.sum(axis=0)) @ runs.T - centre
    between = (of_run**2).sum(axis=1) / (count - 1)
    within = ((totals - centre - of_run) ** 2).sum(axis=1) / (passes - count)
    ratio = divide(between, np.maximum(within, between * 1e-6))
    error = math.sqrt(2 / (count - 1) + 2 / (passes - count))
    inflation = excess(ratio, count - 1, error)
    return inflation, np.where(inflation[:, None] > 1, totals - of_run, totals)
