"""Tests for the slices in which losses are concentrated, allowing for the search among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from digline.stats.arrays import Bools, Floats, Ints

Sparse = Any
"""A SciPy sparse array of zeros and ones."""

MIN_CLUSTERS = 3
"""A slice of fewer independent cases, or of fewer losses, is an anecdote."""
STRATUM = 10
"""The fewest clusters, of the nearest sizes, that exchange their losses."""
SMALL = 20
"""A slice of fewer cases explains little, and its score is cut by the log of the ratio."""
BATCH = 100


def fisher_score(lost: Any, size: Any, all_lost: Any, cases: int) -> Floats:
    """Minus the log of Fisher's one-sided p-value, and 0 for a slice with no excess of losses.

    The hypergeometric tail is bounded by a geometric series, which is tight where it is small.

    Examples
    --------
    >>> float(np.exp(-fisher_score(3, 3, 3, 6)).round(3))
    0.05
    """
    log_factorial = np.r_[0, np.log(np.arange(1, cases + 1)).cumsum()]

    def log_choose(n: Any, k: Any) -> Any:
        return log_factorial[n] - log_factorial[k] - log_factorial[n - k]

    others = all_lost - lost
    mass = log_choose(size, lost) + log_choose(cases - size, others) - log_choose(cases, all_lost)
    ratio = (size - lost) * others / ((lost + 1) * (cases - size - others + 1))
    excess = lost * cases > size * all_lost
    return np.where(excess, np.maximum(np.log1p(-ratio * excess) - mass, 0), 0)


def permute_clusters(
    lost: Bools, cluster: Ints, n_permutations: int, rng: np.random.Generator
) -> Iterator[Bools]:
    """Batches of cases by permutations, in which whole clusters have exchanged their losses.

    Clusters exchange with others of their size, which is exact. Sizes too rare for that are pooled
    with the next, and a cluster's losses are then cut short or repeated to fit.
    """
    sizes = np.bincount(cluster)
    strata: list[Ints] = []
    for size in np.unique(sizes):
        same = np.flatnonzero(sizes == size)
        short = strata and min(len(strata[-1]), (sizes >= size).sum()) < STRATUM
        strata.append(np.r_[strata.pop(), same] if short else same)
    order = np.lexsort((rng.random(len(lost)), cluster))
    start, dealt = np.cumsum(sizes) - sizes, lost[order]
    place = np.argsort(order) - start[cluster]
    for done in range(0, n_permutations, BATCH):
        donor = np.empty((min(BATCH, n_permutations - done), len(sizes)), dtype=np.intp)
        for each in strata:
            donor[:, each] = rng.permuted(np.tile(each, (len(donor), 1)), axis=1)
        if len(sizes) == len(lost):
            yield dealt[donor].T[cluster]
        else:
            turn = rng.integers(sizes[donor])[:, cluster] + place
            yield dealt[start[donor][:, cluster] + turn % sizes[donor][:, cluster]].T


@dataclass(frozen=True)
class SliceTest:
    """Scores for slices of some cases, and the highest score that chance gives any of them.

    A score is `fisher_score`, divided by the slice's design effect, less the log of the number of
    slices of its family and about its size. So thousands of rare words do not drown a common one.

    References
    ----------
    Westfall and Young (1993), Resampling-based multiple testing: the single-step maxT procedure.
    """

    members: Sparse
    """Cases by slices."""
    family: Ints
    handicap: Floats
    """Taken off each slice's score."""
    lost: Bools
    cluster: Ints
    """Numbered from 0, with no gaps."""

    @cached_property
    def _size(self) -> Ints:
        return self._count(np.ones(len(self.lost)))

    @cached_property
    def _spread(self) -> tuple[Ints, Floats]:
        """For each slice, the clusters that it touches and Kish's design effect."""
        from scipy import sparse

        sizes, cases = np.bincount(self.cluster), len(self.lost)
        if len(sizes) == cases:
            return self._size, np.ones(len(self._size))
        owners = sparse.csr_array((np.ones(cases, np.float32), (self.cluster, np.arange(cases))))
        within, centred = owners @ self.members, self.lost - self.lost.mean()
        products = (np.bincount(self.cluster, centred) ** 2).sum() - (centred**2).sum()
        correlation = products / (sizes * (sizes - 1)).sum() / max(centred.var(), 1e-12)
        mates = within.power(2).sum(axis=0) / np.maximum(self._size, 1) - 1
        effect = 1 + np.clip(correlation, 0, 1) * np.maximum(mates, 0)
        return (within > 0).sum(axis=0), 1.1 ** np.round(np.log(effect) / np.log(1.1))

    @cached_property
    def _penalty(self) -> Floats:
        tested = (self._spread[0] >= MIN_CLUSTERS) & (self._size < len(self.lost))
        band = self.family * 64 + np.log2(np.maximum(self._size, 1)).astype(int)
        rivals = np.maximum(np.bincount(band, tested)[band], 1)
        small = np.log(np.maximum(SMALL / np.maximum(self._size, 1), 1))
        return np.where(tested, np.log(rivals) + self.handicap + small, np.inf)

    def _count(self, cases: Any) -> Ints:
        return np.asarray(self.members.T @ cases.astype(np.float32), dtype=np.int64)

    def scores(self, among: Bools) -> Floats:
        """The score of each slice, on these cases only."""
        lost = self.lost & among
        count = self._count(lost)
        fisher = fisher_score(count, self._count(among), lost.sum(), int(among.sum()))
        return np.where(
            (fisher > 0) & (count >= MIN_CLUSTERS),
            fisher / self._spread[1] - self._penalty,
            -np.inf,
        )

    def null_maxima(self, n_permutations: int, rng: np.random.Generator) -> Floats:
        """The highest score of any slice, in each permutation."""
        tested = np.flatnonzero(np.isfinite(self._penalty))
        if not len(tested):
            return np.full(n_permutations, -np.inf)
        # Among slices alike in size, design effect and penalty, the most losses score highest.
        keys = np.array([self._size, self._spread[1], self._penalty])[:, tested]
        order = np.lexsort(keys)
        first = np.flatnonzero(np.r_[True, np.diff(keys[:, order]).any(axis=0)])
        size, effect, penalty = keys[:, order[first], None]
        counter = np.int16 if len(self.lost) < 2**15 else np.int32
        slices = self.members[:, tested[order]].T.tocsr().astype(counter)
        maxima = []
        for lost in permute_clusters(self.lost, self.cluster, n_permutations, rng):
            counts = slices @ lost.astype(counter, order="C")
            most = np.array([each.max(axis=0) for each in np.split(counts, first[1:])], dtype=int)
            fisher = fisher_score(most, size.astype(int), lost.sum(axis=0), len(lost))
            scores = np.where(
                (fisher > 0) & (most >= MIN_CLUSTERS), fisher / effect - penalty, -np.inf
            )
            maxima.append(scores.max(axis=0))
        return np.concatenate(maxima)
