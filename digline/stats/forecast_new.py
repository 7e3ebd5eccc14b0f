"""What a rate will be when it is measured on new cases, drawn like those already seen."""

import math
from dataclasses import dataclass, replace

import numpy as np

from digline.stats.arrays import SLACK, Floats, Ints
from digline.stats.intervals import effective_size

MOST_CASES = 1_000_000  # beyond this, more cases move no floor by a tenth of a point
MOST_TERMS = 50_000
# The prediction is right on average over true rates, and understates the risk by up to this factor
# at some. The coarse steps of a fixed denominator absorb that; a varying one has none.
OVERSHOOT = 1.07


@dataclass(frozen=True, kw_only=True)
class NewCases:
    """The beta-binomial predictive distribution (Aitchison and Dunsmore, 1975) of a rate.

    The denominator is drawn first, since not every new case enters it.
    """

    share: float
    cases: float
    """Seen so far."""
    entering: float
    """The share of the cases that enter the denominator."""
    efficiency: float
    """The effective sample size of the denominator over its size; below 1 with clusters."""
    entering_efficiency: float
    fractional: bool
    """The samples of a case disagree, so a later count need not be whole."""
    new_cases: int
    slots: int = 1
    """The most items that one case brings. Each case stands for a cluster of so many trials."""

    @classmethod
    def fit(cls, numerator: Floats, denominator: Floats, clusters: Ints | None) -> "NewCases":
        """From each case's part in the numerator and the denominator."""
        slots = max(1, math.ceil(denominator.max() - SLACK))
        total, everyone = float(denominator.sum()), np.full(len(denominator), float(slots))
        return cls(
            share=float(numerator.sum()) / total,
            cases=len(denominator),
            entering=total / everyone.sum(),
            efficiency=effective_size(numerator, denominator, clusters) / total,
            entering_efficiency=effective_size(denominator, everyone, clusters) / everyone.sum(),
            fractional=bool((numerator % 1).any() or (denominator % 1).any()),
            new_cases=len(denominator),
            slots=slots,
        )

    def resized(self, cases: int) -> "NewCases":
        """The same rates, seen on this many cases and measured later on as many."""
        return replace(self, cases=cases, new_cases=cases)

    def power(self, floor: float, share: float) -> float:
        """The chance of a measurement below `floor` once the rate has fallen to `share`."""
        fallen = replace(self, share=max(share, 0))
        return float(fallen._chances(np.array([floor]))[0])

    def risk(self, floors: Floats) -> Floats:
        """The chance of a measurement that is below each floor, or undefined."""
        return (self._chances(floors) * (OVERSHOOT if self.entering < 1 else 1.0)).clip(0, 1)

    def _chances(self, floors: Floats) -> Floats:
        seen = self.cases * self.slots * self.entering * self.efficiency
        # Jeffreys' prior, which is too bold once the future dwarfs the past: there it leans
        # to the prior of Clopper and Pearson's bound.
        lean = max(0.0, (self.new_cases - self.cases) / (self.new_cases + self.cases)) ** 2
        right, wrong = seen * self.share + 0.5, seen * (1 - self.share) + 0.5 + lean / 2
        risk = np.zeros(len(floors))
        for total, chance in zip(*self._denominators(), strict=True):
            risk += chance * (self._below(floors, total, right, wrong) if total else 1.0)
        return np.where(floors > 0, np.minimum(risk, 1), 0.0)

    def _below(self, floors: Floats, total: int, right: float, wrong: float) -> Floats:
        breaching = np.ceil(floors * total * (1 - SLACK)) - 1
        if self.fractional:
            breaching = np.maximum(breaching, floors * total - 0.5)
        size = max(1, math.floor(total * self.efficiency + SLACK))
        below = np.cumsum(_beta_binomial(size, right, wrong))
        return np.asarray(np.interp(breaching * size / total, np.arange(size + 1), below))

    def _denominators(self) -> tuple[Ints, Floats]:
        """Sizes of the later denominator and their chances, neighbours merged to save time."""
        cases = min(self.new_cases * self.slots, MOST_CASES)
        if self.entering == 1:
            return np.array([cases]), np.ones(1)
        seen = self.cases * self.slots * self.entering_efficiency
        size = max(1, math.floor(cases * self.entering_efficiency + SLACK))
        chance = _beta_binomial(size, seen * self.entering + 0.5, seen * (1 - self.entering) + 0.5)
        totals = np.arange(size + 1) * cases / size
        most = np.clip(MOST_TERMS // (1 + cases * self.entering), 3, 100)
        part = np.arange(size + 1) if size < most else np.ceil(np.cumsum(chance) * most).astype(int)
        part[1:] += 1  # an empty denominator stands alone
        merged = np.bincount(part, chance)
        kept = merged > SLACK
        sizes = np.bincount(part, chance * totals)[kept] / merged[kept]
        return np.rint(sizes).astype(int), merged[kept].astype(float)


def _beta_binomial(size: int, a: float, b: float) -> Floats:
    """The chance of each count from 0 to `size`.

    SciPy's takes half a second to import, and doubles the time of each move of a slider.
    """
    k = np.arange(size, dtype=float)
    steps = np.log((size - k) * (k + a) / ((k + 1) * (size - k - 1 + b)))
    logs = np.concatenate([[0.0], np.cumsum(steps)])
    chance = np.exp(logs - logs.max())
    return np.asarray(chance / chance.sum())
