"""Counts at every threshold, the best threshold for a goal, and the luck in having chosen it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from digline.stats.arrays import SLACK, Bools, Floats, Ints, divide

RESAMPLES = 400
MOST_DRAWS = 4_000_000
MOST_STEPS = 500


@dataclass(frozen=True)
class Counts:
    """Confusion counts along the last axis, from the most lenient threshold to the strictest."""

    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @classmethod
    def of(cls, positives: Floats, negatives: Floats) -> "Counts":
        """From the weight of each class at each step of the score."""
        return cls(
            at_or_above(positives), at_or_above(negatives), below(positives), below(negatives)
        )

    def ratios(self) -> dict[str, tuple[Floats, Floats]]:
        """The numerator and denominator of each rate; for F1, of the overlap behind it."""
        return {
            "precision": (self.tp, self.tp + self.fp),
            "recall": (self.tp, self.tp + self.fn),
            "f1": (self.tp, self.tp + self.fp + self.fn),
            "accuracy": (self.tp + self.tn, self.tp + self.fp + self.fn + self.tn),
        }


@dataclass(frozen=True)
class Goal:
    """Best F1, best recall at a `precision`, best precision at a `recall`, or least `cost`."""

    kind: Literal["f1", "precision", "recall", "cost"] = "f1"
    required: float = 0.0
    prices: tuple[float, float] = (1.0, 1.0)
    """Of a false positive and of a false negative."""

    def measure(self, counts: Counts) -> dict[str, Floats]:
        """Each rate, and the mean cost of a case."""
        rates = {name: divide(*ratio) for name, ratio in counts.ratios().items()}
        rates["f1"] = divide(2 * counts.tp, 2 * counts.tp + counts.fp + counts.fn)
        spent = self.prices[0] * counts.fp + self.prices[1] * counts.fn
        return rates | {"cost": divide(spent, counts.tp + counts.fp + counts.fn + counts.tn)}

    def best(self, rates: dict[str, Floats], allowed: Bools) -> Ints:
        """The best step along the last axis; -1 where none meets the goal."""
        if self.kind in ("precision", "recall"):
            allowed = allowed & (rates[self.kind] >= self.required - SLACK)
        wanted = {"precision": "recall", "recall": "precision"}.get(self.kind, self.kind)
        merit = -rates["cost"] if self.kind == "cost" else rates[wanted]
        merit = np.where(allowed & ~np.isnan(merit), merit, -np.inf)
        for score in (merit, rates["f1"]):  # F1 settles ties
            merit = np.where(np.isfinite(merit), score, -np.inf)
            top = merit.max(axis=-1, keepdims=True)
            merit = np.where(merit >= top - SLACK * np.abs(top), merit, -np.inf)
        return np.where(np.isfinite(merit).any(axis=-1), np.argmax(np.isfinite(merit), axis=-1), -1)


def at_or_above(weights: Floats | Ints) -> Floats:
    return np.flip(np.cumsum(np.flip(weights, -1), axis=-1), -1).round(9)


def below(weights: Floats) -> Floats:
    return (np.cumsum(weights, axis=-1) - weights).round(9)


def roc_area(counts: Counts) -> float:
    """The chance that a positive case outscores a negative one, ties counting half."""
    tp, fp = np.append(counts.tp, 0), np.append(counts.fp, 0)
    return float(divide(-np.trapezoid(tp, fp), tp[0] * fp[0]))


def average_precision(counts: Counts) -> float:
    """The area under the precision-recall steps."""
    gained = -np.diff(counts.tp, append=0)
    precision = np.nan_to_num(divide(counts.tp, counts.tp + counts.fp))
    return float(divide(gained @ precision, counts.tp[0]))


def optimism(goal: Goal, step: Ints, actual: Bools, weight: Floats, unit: Ints) -> dict[str, float]:
    """By how much each measure flatters a threshold chosen on the same rows (Efron, 1983).

    Each resample of the independent units chooses its own threshold, which is then measured on
    the resample and on all the rows. The mean difference is the optimism.
    """
    from scipy import sparse

    steps, units = int(step.max()) + 1, int(unit.max()) + 1
    if steps > MOST_STEPS:
        # Fine at both ends, where a threshold rests on a few cases.
        ends = np.geomspace(1, steps, MOST_STEPS // 4)
        edges = np.concatenate([np.linspace(0, steps - 1, MOST_STEPS // 2), ends - 1, steps - ends])
        edges = np.unique(edges.astype(int))
        step, steps = np.searchsorted(edges, np.arange(steps), "right")[step] - 1, len(edges)
    cells = sparse.csr_array((weight, (unit, step + steps * ~actual)), shape=(units, 2 * steps))
    resamples = int(np.clip(MOST_DRAWS // len(step), 20, RESAMPLES))
    draws = np.random.default_rng(0).integers(units, size=(resamples, units))
    drawn = np.array([np.bincount(each, minlength=units) for each in draws], dtype=float) @ cells
    whole = goal.measure(Counts.of(*np.split(cells.sum(axis=0), 2)))
    positives, negatives = np.split(drawn, 2, axis=1)
    resampled = goal.measure(Counts.of(positives, negatives))
    chosen = goal.best(resampled, positives + negatives > 0)
    met = np.flatnonzero(chosen >= 0)
    gaps = {name: resampled[name][met, chosen[met]] - whole[name][chosen[met]] for name in whole}
    return {
        name: float(np.nansum(gap)) / max(1, int(np.count_nonzero(~np.isnan(gap))))
        for name, gap in gaps.items()
    }
