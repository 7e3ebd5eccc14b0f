"""Precision, recall, F1 and accuracy with intervals, for every class of every slice at once."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from digline.stats.arrays import Floats, Ints, divide, sums_by_pair
from digline.stats.intervals import effective_sizes, f1_from_overlap, wilson

CLASS_METRICS = ("precision", "recall", "f1")


@dataclass(frozen=True, kw_only=True)
class Answers:
    """One entry per judged sample."""

    label: Ints
    predicted: Ints
    """-1 for an answer of no class."""
    weight: Floats
    unit: Ints
    """The cluster, or else the case."""
    clustered: bool
    slice: Ints


def measure(answers: Answers, metric: str) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A metric by (slice, class), and its macro average by slice.

    Classes for which it is undefined are left out of both. Accuracy has the one class 0.
    """
    entry, owner = _entries(answers, metric)
    bottom, unit = answers.weight[entry], answers.unit[entry]
    top = bottom * (answers.label == answers.predicted)[entry]
    width = int(owner.max(initial=0)) + 1
    key, keys = pd.factorize(answers.slice[entry].astype(np.int64) * width + owner, sort=True)
    count, total = np.bincount(key, top), np.bincount(key, bottom)
    share = divide(count, total)
    size = effective_sizes(top, bottom, unit, key, len(keys)) if answers.clustered else total
    low, high = wilson(share, size)
    pull = (top - share[key] * bottom) / total[key]
    if metric == "f1":
        pull = pull * 2 / (1 + share[key]) ** 2
        share, low, high = map(f1_from_overlap, (share, low, high))
        count, total = 2 * count, count + total
    by_class = pd.DataFrame(
        {"value": share, "low": low, "high": high, "count": count, "total": total},
        index=pd.MultiIndex.from_arrays([keys // width, keys % width], names=["slice", "class"]),
    )
    return by_class, _macro(by_class, key, unit, pull)


def _entries(answers: Answers, metric: str) -> tuple[Ints, Ints]:
    """The answers in each class's denominator, and that class."""
    every = np.arange(len(answers.label))
    if metric == "accuracy":
        return every, np.zeros_like(every)
    if metric == "recall":
        return every, answers.label
    claims = answers.predicted >= 0
    if metric == "precision":
        return every[claims], answers.predicted[claims]
    claims &= answers.predicted != answers.label
    return np.r_[every, every[claims]], np.r_[answers.label, answers.predicted[claims]]


def _macro(by_class: pd.DataFrame, key: Ints, unit: Ints, pull: Floats) -> pd.DataFrame:
    """Combine the classes' intervals by MOVER (Zou and Donner, 2008).

    They are widened by as much as the classes' errors go together.
    """
    row, slices = pd.factorize(by_class.index.get_level_values("slice"))
    value, classes = by_class["value"].to_numpy(), np.bincount(row)
    owner, (apart,) = sums_by_pair(key, unit, pull)
    joint_owner, (together,) = sums_by_pair(row[key], unit, pull)
    ratio = divide(np.bincount(joint_owner, together**2), np.bincount(row[owner], apart**2))
    widening = np.clip(np.nan_to_num(ratio), 1, classes)
    centre = np.bincount(row, value) / classes
    below, above = (
        np.sqrt(widening * np.bincount(row, (by_class[side].to_numpy() - value) ** 2)) / classes
        for side in ("low", "high")
    )
    bounds = {"low": np.maximum(centre - below, 0), "high": np.minimum(centre + above, 1)}
    return pd.DataFrame({"value": centre, **bounds, "classes": classes}, index=slices)
