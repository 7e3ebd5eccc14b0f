"""What a metric is: a ratio of sums, defined by what each answer contributes to both."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from digline.display import numbers
from digline.display.wording import catalogue, say
from digline.errors import DiglineError
from digline.stats import intervals
from digline.stats.arrays import Floats, Ints, divide
from digline.stats.intervals import Estimate
from digline.stats.scales import scale_bounds

Source = Literal["verdicts", "scores", "labels", "classes", "cost", "latency"]
Unit = Literal["rate", "score", "seconds", "money"]
Ratio = tuple[Floats, Floats]
"""A numerator and a denominator of one shape."""

_UNKNOWN: Any = math.nan


@dataclass(frozen=True, kw_only=True)
class Tally:
    """Sums over answers, as arrays of one shape: by case, by replicate or by threshold.

    A metric's `source` says which of them are filled in.
    """

    n: Floats
    """The answers themselves."""
    passed: Floats = _UNKNOWN
    """From `verdicts`."""
    value: Floats = _UNKNOWN
    """From `scores`, `cost` or `latency`."""
    correct: Floats = _UNKNOWN
    """From `labels` and `classes`: the predictions that equal their label."""
    tp: Floats = _UNKNOWN
    """From `classes`, as are `fp`, `fn` and `tn`: true positives of one class."""
    fp: Floats = _UNKNOWN
    fn: Floats = _UNKNOWN

    @property
    def tn(self) -> Floats:
        return np.round(self.n - self.tp - self.fp - self.fn, 9) + 0.0


@dataclass(frozen=True, kw_only=True)
class Metric:
    """One definition, from which follow the value, the interval, the test, the floor and the words.

    Examples
    --------
    >>> specificity = Metric(
    ...     name="specificity", source="classes", ratio=lambda t: (t.tn, t.tn + t.fp)
    ... )
    >>> counts = np.array([10.0, 3.0, 2.0, 1.0])
    >>> float(specificity.value(Tally(**dict(zip(("n", "tp", "fp", "fn"), counts)))).round(3))
    0.667
    """

    name: str
    source: Source
    ratio: Callable[[Tally], Ratio]
    """The numerator and the denominator. Both must be sums of the tally's fields."""
    unit: Unit = "rate"
    lower_is_better: bool = False
    """For a metric of scores, the direction of the check decides instead."""
    numerator_weight: float = 1.0
    """How many times the numerator counts, above the line and below. F1 is the proportion
    TP / (TP + FP + FN) with its true positives counted twice, and so has that one's interval."""
    quantile: float | None = None
    """It is this percentile of what the answers contribute, and not their mean: the value at which
    the rate of answers within it reaches this share. That rate gives its interval and its limit."""

    def at(self, quantile: float | None) -> "Metric":
        """The same metric at this percentile; its mean for None."""
        return self if quantile == self.quantile else replace(self, quantile=quantile)

    @property
    def of_calls(self) -> bool:
        """It belongs to a call, and to no check."""
        return self.source in ("cost", "latency")

    @property
    def needs_labels(self) -> bool:
        """It holds predictions, or items, against the labels."""
        return self.source in ("classes", "labels")

    @property
    def per_class(self) -> bool:
        return self.source == "classes"

    @property
    def label(self) -> str:
        """Its name in an analyst's tables, as in "latency p95"."""
        return f"{self.name} p{100 * self.quantile:g}" if self.quantile else self.name

    @property
    def title(self) -> str:
        """Its name in English headings."""
        return self.name.replace("_", " ").capitalize()

    @property
    def is_rate(self) -> bool:
        return self.unit == "rate"

    @property
    def is_share(self) -> bool:
        """Whether it is a plain count out of a total."""
        return self.is_rate and self.numerator_weight == 1

    def value(self, tally: Tally) -> Floats:
        """The metric in each cell of a tally; NaN where its denominator is 0."""
        return divide(*self.counts(self.ratio(tally)))

    def counts(self, ratio: Ratio) -> Ratio:
        """The count and the total that are shown, whose quotient is the metric."""
        if self.numerator_weight == 1:
            return ratio
        extra = (self.numerator_weight - 1) * ratio[0]
        return ratio[0] + extra, ratio[1] + extra

    def from_proportion(self, proportion: ArrayLike) -> Floats:
        """The metric, from the plain quotient of its numerator and denominator."""
        share = np.asarray(proportion, dtype=float)
        return (
            share if self.numerator_weight == 1 else np.divide(*self.counts((share, np.ones(()))))
        )

    def to_proportion(self, value: ArrayLike) -> Floats:
        """The inverse of `from_proportion`."""
        weight = self.numerator_weight
        return divide(value, weight - np.multiply(weight - 1, value))

    def estimate(self, by_case: Ratio, clusters: Ints | None = None) -> Estimate:
        """The value over these cases, with its 95% interval and its counts."""
        if not self.is_rate:
            values = divide(*by_case)
            used = ~np.isnan(values)
            bounds = scale_bounds(values) if self.unit == "score" else (0, math.inf)
            return intervals.mean(
                values[used], None if clusters is None else clusters[used], bounds
            )
        size = intervals.effective_size(*by_case, clusters)
        totals = np.array(np.sum(by_case[0])), np.array(np.sum(by_case[1]))
        return Estimate(**{k: float(v) for k, v in self.estimate_rates(totals, size).items()})

    def estimate_rates(self, totals: Ratio, sizes: ArrayLike) -> dict[str, Floats]:
        """The fields of an Estimate for many rates, from their sums and effective sample sizes."""
        share = divide(*totals)
        value, low, high = map(self.from_proportion, (share, *intervals.wilson(share, sizes)))
        count, total = self.counts(totals)
        return {"value": value, "low": low, "high": high, "count": count, "total": total}

    def difference(self, before: Ratio, after: Ratio, clusters: Ints | None = None) -> Estimate:
        """After minus before on the same cases, with its 95% interval."""
        if self.is_rate:
            return intervals.paired_difference(self.counts(before), self.counts(after), clusters)
        return intervals.mean(divide(*after) - divide(*before), clusters)

    def describe_counts(
        self, found: Estimate, locale: str = "en", table: str = "clause.counts"
    ) -> str:
        """The counts of a rate in words, as in "12 of 16 cases were right"."""
        if not self.is_rate:
            return say("clause.counts.values", locale, total=numbers.count(found.total, locale))
        share = numbers.share_of(found.count, found.total, locale)
        hits, total = (
            numbers.count(n, locale) for n in (found.count / self.numerator_weight, found.total)
        )
        return self.say(table, locale, share=share, hits=hits, total=total)

    def say(self, table: str, locale: str = "en", /, **values: object) -> str:
        """Its entry in a table of the catalogues, such as `gate.what`, or else the entry `other`.

        The entry `other` may use `{metric}`, so a metric has words before anyone writes them.
        """
        topic, *path = table.split(".")
        entries = catalogue(topic, locale)
        for part in path:
            entries = entries[part]
        key = f"{self.name}_quantile" if self.quantile else self.name
        key = key if key in entries else "other"
        if self.quantile:
            values["share"] = numbers.exact_percent(self.quantile, locale)
            values["percentile"] = numbers.ordinal(100 * self.quantile, locale)
        return say(f"{table}.{key}", locale, **{"metric": self.name.replace("_", " "), **values})


METRICS: dict[str, Metric] = {}


def register(metric: Metric) -> Metric:
    """Make a metric known to `metrics`, the gate, `noise`, `sweep`, commitments and the report."""
    METRICS[metric.name] = metric
    return metric


def get_metric(name: object) -> Metric:
    """The metric of this name, in any letter case."""
    key = str(name).strip().lower().replace(" ", "_")
    if key not in METRICS:
        raise DiglineError(f"`metric` must be one of {', '.join(METRICS)}; got {name!r}.")
    return METRICS[key]


def metrics_from(*sources: Source) -> Iterator[Metric]:
    """The metrics with one of these sources, in the order of their registration."""
    return (metric for metric in METRICS.values() if metric.source in sources)
