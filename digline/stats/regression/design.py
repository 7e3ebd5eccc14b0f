"""The replicates of a comparison, and the ways to deal them to the reference and the candidate."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from digline.stats.arrays import Floats, Ints
from digline.stats.tuning import MIN_PERMUTATIONS


@dataclass(frozen=True)
class Design:
    """The columns of a table of samples: the reference's replicates, then the candidate's."""

    runs: Ints
    """For each replicate of the reference, the run that it came from."""
    after: int
    paired: bool = True
    """False where the sides have different cases."""

    @classmethod
    def balanced(cls, samples: int) -> "Design":
        return cls(np.zeros(samples, dtype=int), samples)

    @property
    def key(self) -> tuple[int, ...]:
        """Equal for tables that can share their permutations."""
        return (self.after, *self.runs.tolist()) if self.paired else ()

    @property
    def before(self) -> int:
        return len(self.runs)

    @property
    def total(self) -> int:
        return self.before + self.after

    @cached_property
    def n_runs(self) -> int:
        return len(np.unique(self.runs))

    @property
    def shows_drift(self) -> bool:
        """Whether the reference has several runs, and replicates within them to hold against."""
        return 1 < self.n_runs < self.before

    @cached_property
    def blocks(self) -> Ints:
        """Each column's run, numbered from 0. The reference is one run unless it shows drift."""
        before = np.unique(self.runs, return_inverse=True)[1] * self.shows_drift
        return np.append(before, np.full(self.after, before.max() + 1))

    @property
    def n_permutations(self) -> int:
        return math.comb(self.total, self.after)

    def permutes_replicates(self, alpha: float) -> bool:
        """Whether permuting whole replicates gives p-values fine enough for `alpha`."""
        return self.paired and self.n_permutations >= max(MIN_PERMUTATIONS, 5 / alpha)

    def permutations(self, alpha: float) -> Floats:
        """One column each, with 1 for the replicates called candidate. The first is the true one.

        Where there are too many, a seeded draw of them, which keeps the test exact.
        """
        most = max(1000, round(20 / alpha))
        true = np.arange(self.total) >= self.before
        if self.n_permutations > most:
            drawn = np.random.default_rng(0).permuted(np.tile(true, (most - 1, 1)), axis=1)
            return np.vstack([true, drawn]).T.astype(float)
        chosen = np.array(list(combinations(range(self.total)[::-1], self.after)))
        permutations = np.zeros((self.total, len(chosen)))
        permutations[chosen, np.arange(len(chosen))[:, None]] = 1
        return permutations
