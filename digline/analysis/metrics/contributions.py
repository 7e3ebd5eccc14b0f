"""What each case contributes to a metric, on the table of cases by replicates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from digline.analysis.metrics.builtin import PASS_RATE
from digline.analysis.metrics.definition import Metric, Ratio, Tally, metrics_from
from digline.analysis.replicates import Replicates
from digline.runs.tables import ERROR
from digline.stats.arrays import (
    SLACK,
    Bools,
    Floats,
    Ints,
    divide,
    mean_by_case,
    one_where_known,
    sums,
)
from digline.stats.intervals import Estimate, effective_size, effective_sizes, variance_of_sum
from digline.stats.percentiles import percentile

MOST_CLASSES = 50


@dataclass(frozen=True, kw_only=True)
class Contributions:
    """One metric of one check in one system. Each case weighs one, shared among its samples."""

    metric: Metric
    of_class: str | None = None
    """For items, their field."""
    of_items: bool = False
    """A case holds many items, which are not independent."""
    by_case: Ratio
    """NaN for a case with no judged sample."""
    table: Ratio
    """Cases by replicates; NaN where there is no judged sample."""
    runs: Ints
    """The run of each replicate."""

    def __getitem__(self, cases: Bools) -> "Contributions":
        if cases.all():
            return self
        by_case, table = ((part[cases], whole[cases]) for part, whole in (self.by_case, self.table))
        return replace(self, by_case=by_case, table=table)

    @property
    def judged(self) -> Bools:
        """The cases that contribute."""
        return ~np.isnan(self.by_case[1])

    @property
    def value(self) -> float:
        if self.metric.quantile:
            return float(percentile(self.table[0], self.metric.quantile))
        return float(self.metric.from_proportion(divide(*map(np.nansum, self.by_case))))

    def units(self, clusters: Ints | None) -> Ints | None:
        """The independent unit of each case: its cluster or, for items, at least the case."""
        return np.arange(len(self.by_case[0])) if clusters is None and self.of_items else clusters

    def within(self, limit: float) -> "Contributions":
        """The rate of answers whose value is at most `limit`."""
        values, ones = self.table
        table = (values <= limit + SLACK * abs(limit)) * ones
        by_case = mean_by_case(table), self.by_case[1]
        return replace(self, metric=PASS_RATE, by_case=by_case, table=(table, ones))

    def estimate(self, clusters: Ints | None = None) -> Estimate:
        """The value with its 95% interval, given the cluster of each case."""
        judged, clusters = self.judged, self.units(clusters)
        if share := self.metric.quantile:  # the interval of a rate, inverted (Woodruff, 1952)
            rate = self.within(self.value).estimate(clusters)
            ends = np.nan_to_num([share + rate.low - rate.value, share + rate.high - rate.value])
            low, high = percentile(self.table[0], ends.clip(0, 1)).tolist()
            return Estimate(self.value, low, high, total=rate.total)
        return self.metric.estimate(
            self[judged].by_case, None if clusters is None else clusters[judged]
        )

    def estimate_slices(self, key: Ints, keys: int, clusters: Ints | None) -> pd.DataFrame:
        """The fields of an Estimate, in one row for each `key` that a case may have."""
        if not self.metric.is_rate:
            return pd.DataFrame(
                vars(
                    self[key == each].estimate(None if clusters is None else clusters[key == each])
                )
                for each in range(keys)
            )
        numerator, denominator = map(np.nan_to_num, self.by_case)
        totals = sums(key, numerator, keys), sums(key, denominator, keys)
        sizes = effective_sizes(numerator, denominator, self.units(clusters), key, keys)
        return pd.DataFrame(self.metric.estimate_rates(totals, sizes))

    def effective_size(self, clusters: Ints | None = None) -> float:
        """How many independent cases the value rests on."""
        judged, clusters = self.judged, self.units(clusters)
        by_case, clusters = self[judged].by_case, None if clusters is None else clusters[judged]
        if self.metric.is_rate:
            return effective_size(*by_case, clusters)
        residuals = by_case[0] - by_case[0].mean()
        effect = divide(variance_of_sum(residuals, clusters), variance_of_sum(residuals))
        return len(residuals) / float(np.fmax(effect, 1))

    def influence(self, *others: "Contributions") -> Floats:
        """Cases by replicates, then those of `others`: numbers whose mean moves as the metric does.

        A ratio is linearised about its value over all of them (Woodruff, 1971). Where every case
        has the denominator 1, these are the numerators themselves.
        """
        sides = [self.metric.counts(each.table) for each in (self, *others)]
        numerator, denominator = (np.hstack(parts) for parts in zip(*sides, strict=True))
        known = ~np.isnan(denominator)
        if (denominator[known] == 1).all():
            return numerator
        total = denominator[known].sum()
        pooled = np.nan_to_num(divide(numerator[known].sum(), total))
        influence: Floats = (numerator - pooled * denominator) * divide(known.sum(), total)
        return influence + pooled


@dataclass(frozen=True)
class Tallies:
    """One check's answers, summed in the two ways that every metric needs."""

    by_case: Tally
    table: Tally
    runs: Ints
    of_class: str | None = None
    of_items: bool = False

    def contributions(self, metric: Metric) -> Contributions:
        return Contributions(
            metric=metric,
            of_class=self.of_class,
            of_items=self.of_items,
            by_case=metric.ratio(self.by_case),
            table=metric.ratio(self.table),
            runs=self.runs,
        )


def tally_verdicts(side: Replicates) -> Tallies:
    """For the source `verdicts`."""
    by_case, table = (
        Tally(n=one_where_known(each), passed=each) for each in (side.share, side.verdicts)
    )
    return Tallies(by_case, table, side.runs)


def tally_scores(side: Replicates) -> Tallies:
    """For the source `scores`, and for cost and latency, which take the place of the score."""
    by_case, table = (
        Tally(n=one_where_known(each), value=each) for each in (side.mean, side.scores)
    )
    return Tallies(by_case, table, side.runs)


def tally_predictions(
    side: Replicates, label: Ints, classes: pd.Index, wanted: list[str]
) -> Iterator[Tallies]:
    """For the source `classes`, of each class that is `wanted`; lastly for the source `labels`.

    `label` is each case's position in `classes`. Cases with no label (-1) contribute nothing.
    """
    rows = side.rows
    counted = (rows.status != ERROR) & (label[rows.case] >= 0)

    def shares(hit: Bools) -> tuple[Floats, Floats]:
        values = np.where(counted, hit, np.nan)
        return side.case_means(values), side.table(values)

    correct = shares(rows.predicted == label[rows.case])
    by_case, table = (Tally(n=one_where_known(each), correct=each) for each in correct)
    for name, code in zip(wanted, classes.get_indexer(pd.Index(wanted)), strict=True):
        claimed = shares((rows.predicted == code) & (code >= 0))
        actual = (label == code) & (code >= 0)
        yield Tallies(
            _of_class(by_case, claimed[0], actual),
            _of_class(table, claimed[1], actual[:, None]),
            side.runs,
            name,
        )
    yield Tallies(by_case, table, side.runs)


def _of_class(tally: Tally, claimed: Floats, actual: Bools) -> Tally:
    found = claimed * actual
    return replace(tally, tp=found, fp=claimed - found, fn=tally.n * actual - found)


def prediction_metrics(
    side: Replicates,
    label: Ints,
    classes: pd.Index,
    positive: str | None,
    *,
    of_others: Sequence[Metric] = (),
) -> Iterator[Contributions]:
    """Every metric of predictions: for the positive class, or else for the largest classes.

    Beside a positive class, the other large ones get the metrics `of_others`.
    """
    support = np.bincount(label[label >= 0])
    largest = np.sort(np.argsort(-support, kind="stable")[:MOST_CLASSES])
    wanted = classes[largest[support[largest] > 0]].tolist()
    if positive is not None:
        wanted = [positive, *(each for each in wanted if of_others and each != positive)]
    for tallies in tally_predictions(side, label, classes, wanted):
        metrics = metrics_from("labels" if tallies.of_class is None else "classes")
        in_full = positive is None or tallies.of_class in (None, positive)
        yield from map(tallies.contributions, metrics if in_full else of_others)
