"""Estimates of several metrics, as the attributes of a result and as the columns of a table."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from digline.analysis.metrics.definition import METRICS
from digline.display import numbers
from digline.display.view import Shown
from digline.stats.intervals import Estimate


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ByMetric(Shown):
    """A result that has the estimate of each metric as an attribute, such as `recall`."""

    estimates: Mapping[str, Estimate]

    def __getattr__(self, name: str) -> Estimate:
        if name in vars(self).get("estimates", ()):
            return self.estimates[name]
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.estimates]

    def to_frame(self) -> pd.DataFrame:
        """The metrics, one to a row."""
        rows = {name: vars(each) for name, each in self.estimates.items()}
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("metric")


def join_estimates(tables: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """The tables of several metrics, side by side."""
    return pd.concat(
        [table.set_axis(name_columns(name), axis=1) for name, table in tables.items()], axis=1
    )


def name_columns(metric: str) -> list[str]:
    """The columns that hold the fields of a metric's Estimate."""
    return [metric + suffix for suffix in ("", "_low", "_high", "_count", "_total")]


def _in_words(value: float, low: float, high: float, count: float, total: float) -> str:
    counts = "" if np.isnan(total) else f", {numbers.share_of(count, total)}"
    return numbers.rate(value, low, high) + counts


def describe_weakest(table: pd.DataFrame, metric: str, kind: str) -> str:
    """Which row of a table from `join_estimates` is lowest; empty where none is below another."""
    if table[metric].nunique() < 2:
        return ""
    ((name, row),) = table.nsmallest(1, metric).to_dict("index").items()
    value, count, total = (row[metric + end] for end in ("", "_count", "_total"))
    figure = f"{numbers.percent(value)} ({numbers.share_of(count, total)})"
    return f"The {kind} with the lowest {metric} is “{name}”, at {figure}."


def spell_estimates(table: pd.DataFrame) -> pd.DataFrame:
    """A table from `join_estimates`, with one column of text for each metric."""
    columns = {
        metric: [_in_words(*row) for row in table[name_columns(metric)].itertuples(index=False)]
        for metric in METRICS
        if metric in table
    }
    return pd.DataFrame(columns, index=table.index).reset_index()
