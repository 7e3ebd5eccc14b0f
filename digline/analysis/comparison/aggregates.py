"""Precision, recall, F1 and accuracy on both sides, over the cases that both judged."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from digline.analysis.comparison.pairing import Cases, Pair
from digline.analysis.comparison.rates import columns, noise_band
from digline.analysis.samples import Samples
from digline.runs.rules import Aggregate, Rules
from digline.runs.tables import ERROR, PASS, encode
from digline.stats import intervals
from digline.stats.arrays import Bools, Floats, Ints, divide
from digline.stats.intervals import Estimate
from digline.stats.loss.series import Series

MOST_CLASSES = 50


@dataclass(frozen=True)
class Measured:
    row: dict[str, Any]
    series: Series


def aggregates(pair: Pair, cases: Cases, positive: str | None, rules: Rules) -> Iterator[Measured]:
    """For the positive class, or else for each of the largest classes among the labels."""
    label = cases.label[pair.case]
    used = pair.common & (label >= 0)
    if not used.any():
        return
    wanted = None if positive is None else int(encode([positive], cases.classes)[0])
    sides = (pair.before, pair.after)
    predicted = [side.rows.predicted for side in sides]
    if all((each < 0).all() for each in predicted):
        if wanted is None:
            return
        other = next((code for code in np.unique(label[used]) if code != wanted), -2)
        predicted = [np.where(side.rows.status == PASS, wanted, other) for side in sides]

    def shares(hits: list[Bools]) -> _Shares:
        return _Shares.of(sides, hits, used)

    clusters = None if cases.cluster is None else cases.cluster[pair.case[used]]

    def measure(metric: str, name: str | None, top: _Shares, bottom: _Shares) -> Measured:
        tolerance = rules.tolerances.get(cast(Aggregate, metric), 0.0)
        row, table = _measure(metric, top, bottom, clusters, pair, tolerance)
        return Measured(
            {"check": pair.name, "metric": metric, "class": name, **row},
            Series.of(table, pair.case[used], weighted=False),
        )

    right = shares(
        [each == label[side.rows.case] for each, side in zip(predicted, sides, strict=True)]
    )
    everyone = right.constant(np.ones(int(used.sum())))
    support = np.bincount(label[used])
    largest = np.sort(np.argsort(-support, kind="stable")[:MOST_CLASSES])
    for code in largest[support[largest] > 0].tolist() if wanted is None else [wanted]:
        name = positive if wanted is not None else str(cases.classes[code])
        claimed = shares([(each == code) & (code >= 0) for each in predicted])
        labelled = right.constant((label[used] == code).astype(float))
        found = claimed.combined(labelled, np.multiply)
        yield measure("precision", name, found, claimed)
        yield measure("recall", name, found, labelled)
        yield measure("f1", name, found, claimed.combined(labelled, np.maximum))
    yield measure("accuracy", None, right, everyone)


@dataclass(frozen=True)
class _Shares:
    """How often something holds for each case: on each side, and in each pass."""

    before: Floats
    after: Floats
    table: Floats

    @classmethod
    def of(cls, sides: tuple[Samples, Samples], hits: list[Bools], used: Bools) -> "_Shares":
        means, tables = [], []
        for side, hit in zip(sides, hits, strict=True):
            judged = side.rows.status != ERROR
            means.append(divide(side.total(hit & judged), side.judged)[used])
            tables.append(side.table(np.where(judged, hit, np.nan))[used])
        return cls(means[0], means[1], np.hstack(tables))

    def constant(self, values: Floats) -> "_Shares":
        return _Shares(values, values, self.table * 0 + values[:, None])

    def combined(self, other: "_Shares", how: np.ufunc) -> "_Shares":
        return _Shares(
            how(self.before, other.before),
            how(self.after, other.after),
            how(self.table, other.table),
        )


def _measure(
    metric: str, top: _Shares, bottom: _Shares, clusters: Ints | None, pair: Pair, tolerance: float
) -> tuple[dict[str, float], Floats]:
    """The row of one aggregate, and each sample's pull on it (its linearisation)."""
    before = intervals.rate(top.before, bottom.before, clusters)
    after = intervals.rate(top.after, bottom.after, clusters)
    if metric == "f1":
        before, after = _as_f1(before), _as_f1(after)
        top, bottom = top.combined(top, np.add), bottom.combined(top, np.add)
    change = intervals.paired_difference(
        (top.before, bottom.before), (top.after, bottom.after), clusters
    )
    pooled = np.nan_to_num(divide(np.nansum(top.table), np.nansum(bottom.table)))
    pulls = top.table - pooled * bottom.table
    split = pair.passes.before
    own = top.table[:, :split] - before.value * bottom.table[:, :split]
    noise = noise_band(own, pair.passes) * float(divide(len(own), before.total))
    pulls[:, split:] += tolerance * bottom.table[:, split:]
    return {**columns(before, after, change), "noise": noise}, pulls


def _as_f1(overlap: Estimate) -> Estimate:
    value, low, high = intervals.f1_from_overlap(
        [overlap.value, overlap.low, overlap.high]
    ).tolist()
    count, total = 2 * overlap.count, overlap.count + overlap.total
    return replace(overlap, value=value, low=low, high=high, count=count, total=total)
