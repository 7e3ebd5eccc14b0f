"""Picks the few slices that explain the losses, none of which repeats another."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import bdtrc

from digline.analysis.explain.losses import Loss
from digline.analysis.explain.slices import Slices
from digline.stats.arrays import SLACK, Bools, Floats, Ints
from digline.stats.slices import MIN_CLUSTERS, SliceTest, Sparse

MOST_FINDINGS = 4
MOST_LOST, MOST_KEPT = 5_000, 15_000
"""Beyond these, the test takes a random sample of the lost cases and of the others."""
PERMUTATIONS, WORK = (199, 999), 3e8
"""The fewest and the most, and how many additions they may take in between."""
PILOT = 24
CLOSE = 2.0
"""Scores this near each other are about as good."""
ALIKE = 0.9
"""Two slices with this Jaccard similarity are two descriptions of the same cases."""


@dataclass(frozen=True)
class Condition:
    """What the cases of one slice have in common."""

    kind: str
    field: str
    value: str | float


@dataclass(frozen=True, kw_only=True, eq=False)
class Hit:
    loss: Loss
    p_value: float
    alike: dict[Condition, Bools]
    """The slice and then others of nearly the same cases, each with its members."""
    general: bool = False
    """It is true of most lost cases, and was not held against the others."""
    within: "Hit | None" = None
    """The wider slice, among whose cases alone this one was found."""

    @property
    def condition(self) -> Condition:
        return next(iter(self.alike))

    @property
    def members(self) -> Bools:
        return self.alike[self.condition]


@dataclass(frozen=True, eq=False)
class _Stack:
    """Slices of all kinds, as the columns of one matrix."""

    offered: Sequence[Slices]
    members: Sparse
    owner: Ints
    """For each column, its place in `offered`."""

    @classmethod
    def of(cls, offered: Sequence[Slices]) -> "_Stack | None":
        if not (offered := [each for each in map(_common, offered) if len(each.values)]):
            return None
        owner = np.repeat(np.arange(len(offered)), [len(each.values) for each in offered])
        return cls(offered, sparse.hstack([each.members for each in offered], format="csr"), owner)

    def describe(self, column: int) -> Condition:
        slices = self.offered[self.owner[column]]
        value = slices.values[int(column - np.searchsorted(self.owner, self.owner[column]))]
        return Condition(slices.kind, slices.field, value)

    def find_alike(self, column: int, scores: Floats) -> dict[Condition, Bools]:
        """The slice, and the best of each other kind that holds nearly the same cases."""
        members = self.members
        inside = members[:, [column]].toarray()[:, 0]
        shared = members.T @ inside
        close = np.flatnonzero(shared >= ALIKE * (members.sum(axis=0) + inside.sum() - shared))
        ranked = np.r_[column, close[np.argsort(-scores[close], kind="stable")]]
        columns = map(int, ranked[~pd.Index(self.owner[ranked]).duplicated()])
        return {self.describe(each): members[:, [each]].toarray()[:, 0] > 0 for each in columns}


def search(
    offered: Sequence[Slices], losses: Sequence[Loss], cluster: Ints, level: float
) -> Iterator[Hit]:
    """The best slice, then the best among the cases outside it, while p is at most `level`."""
    if not losses or not (stack := _Stack.of(offered)):
        return
    offered, members, owner = stack.offered, stack.members, stack.owner
    kinds = pd.factorize(pd.Series([(each.kind, each.handicap) for each in offered]))[0]
    family, handicap = kinds[owner], np.array([each.handicap for each in offered])[owner]
    rng = np.random.default_rng(0)
    samples = [_sample(each, cluster, rng) for each in losses]
    tests = [
        SliceTest(members[at], family, handicap, loss.lost[at], pd.factorize(cluster[at])[0])
        for loss, at in zip(losses, samples, strict=True)
    ]
    alone = np.array([test.scores(np.ones(len(test.lost), dtype=bool)) for test in tests])
    # If a few permutations already do as well, the many would only confirm it.
    if (tests[0].null_maxima(PILOT, rng) >= alone.max()).mean() >= 0.25:
        return
    count = int(np.clip(WORK / sum(test.members.nnz for test in tests), *PERMUTATIONS))
    null = np.max([test.null_maxima(count, rng) for test in tests], axis=0)
    critical = np.sort(null)[-int(level * (1 + count))] + SLACK
    vague = np.array([each.vague for each in offered])[owner]
    left, scores = np.ones(len(cluster), dtype=bool), alone
    for _ in range(MOST_FINDINGS):
        telling = np.where(vague, -np.inf, scores)
        scores = telling if telling.max() > critical else scores
        # Of the slices that explain the rest about as well, the one that explains most in all.
        close = (scores >= scores.max() - CLOSE) & (scores > critical)
        if not close.any():
            return
        which, column = divmod(int(np.where(close, alone, -np.inf).argmax()), len(owner))
        p_value = float(1 + (null >= scores[which, column] - SLACK).sum()) / (1 + count)
        alike = stack.find_alike(column, alone[which])
        yield Hit(loss=losses[which], p_value=p_value, alike=alike)
        left &= ~next(iter(alike.values()))
        if not isinstance(stack.describe(column).value, str):  # another cut would say the same
            alone[:, owner == owner[column]] = -np.inf
        rest = [test.scores(left[at]) for test, at in zip(tests, samples, strict=True)]
        scores = np.minimum(alone, rest)


def narrow(
    offered: Sequence[Slices], hits: Sequence[Hit], cluster: Ints, level: float
) -> Iterator[Hit]:
    """Where the loss sits within the first hit, whose cases the search has set aside."""
    first = hits[0]
    loss, wide = first.loss, first.condition
    inner = replace(loss, at_risk=loss.at_risk & first.members, lost=loss.lost & first.members)
    # Another cut of the same number would say the same.
    others = [
        each
        for each in offered
        if isinstance(wide.value, str) or (each.kind, each.field) != (wide.kind, wide.field)
    ]
    known = {each.condition for each in hits}
    for hit in search(others, [inner] * inner.searchable, cluster, level):
        if known.isdisjoint(hit.alike):
            yield replace(hit, within=first, p_value=max(hit.p_value, first.p_value))


def search_general(
    changes: Sequence[Slices], loss: Loss, cluster: Ints, level: float
) -> Iterator[Hit]:
    """The change that most lost cases share, by a sign test with Bonferroni's correction.

    Had the texts not changed, a term would be new in a case no more often than it is gone.
    """
    if not (stack := _Stack.of(changes)):
        return
    # One case stands for each cluster, so that the trials are independent.
    lost = np.flatnonzero(loss.lost)
    trials = lost[np.unique(cluster[lost], return_index=True)[1]]
    count = stack.members[trials].sum(axis=0).astype(int)
    p_values = len(count) * bdtrc(count - 1, len(trials), 0.5)
    if not (significant := p_values <= level).any():
        return
    vague, handicap = np.array([(each.vague, each.handicap) for each in stack.offered]).T
    scores = count - handicap[stack.owner] - len(trials) * vague[stack.owner]
    column = int(np.where(significant, scores, -np.inf).argmax())
    p_value = max(float(p_values[column]), 1 / (1 + PERMUTATIONS[1]))
    yield Hit(loss=loss, p_value=p_value, alike=stack.find_alike(column, scores), general=True)


def _common(slices: Slices) -> Slices:
    kept = slices.members.sum(axis=0) >= MIN_CLUSTERS
    return slices if kept.all() else slices.select(kept)


def _sample(loss: Loss, cluster: Ints, rng: np.random.Generator) -> Ints:
    """The cases at risk, or whole clusters of them, drawn with regard to their losses alone."""
    has_loss = np.bincount(cluster, loss.lost) > 0
    sizes = np.bincount(has_loss[cluster[loss.at_risk]], minlength=2)
    share = np.array([MOST_KEPT, MOST_LOST]) / np.maximum(sizes, 1)
    drawn = rng.random(len(has_loss)) < share[has_loss.astype(int)]
    return np.flatnonzero(loss.at_risk & (drawn[cluster] | (sizes.sum() <= MOST_KEPT + MOST_LOST)))
