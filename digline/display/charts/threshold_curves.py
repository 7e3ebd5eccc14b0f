"""Rates against thresholds, and against each other."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from digline.display import numbers
from digline.display.charts.canvas import (
    GREY,
    axes,
    legend_above,
    literal,
    mark_threshold,
    shares_on_y,
)
from digline.display.view import COLOURS

MOST_POINTS = 500
_LINES = (
    (COLOURS["neutral"], "-"),
    (COLOURS["unsure"], "--"),
    (COLOURS["good"], "-."),
    (COLOURS["bad"], (0, (5, 1, 1, 1, 1, 1))),
)
BANDS = 2  # more would hide one another


def plot_by_threshold(
    table: pd.DataFrame,
    titles: Mapping[str, str],
    check: str,
    threshold: float | None,
    *,
    ax: Axes | None = None,
) -> Axes:
    """Draw the columns that `titles` names, the first ones with 95% bands."""
    ax, table = axes(ax, height=3.6), _thinned(table)
    at = table["threshold"]
    for number, (name, title) in enumerate(titles.items()):
        colour, style = _LINES[number % len(_LINES)]
        ax.step(at, table[name], where="pre", color=colour, linestyle=style, label=title)
        if number < BANDS:
            band = table[f"{name}_low"], table[f"{name}_high"]
            ax.fill_between(at, *band, step="pre", color=colour, alpha=0.13, linewidth=0)
    if table["straddling"].notna().any():
        ax.step(at, table["straddling"], ":", where="pre", color=GREY, label="Cases on both sides")
    mark_threshold(ax, threshold)
    ax.set_xlabel(literal(f"Threshold on {check}", width=70), parse_math=False)
    ax.set_ylabel("Rate, with its 95% interval")
    shares_on_y(ax)
    legend_above(ax)
    return ax


def plot_precision_recall(
    table: pd.DataFrame, area: float, marked: pd.Series | None, *, ax: Axes | None = None
) -> Axes:
    """Draw precision against recall, above the precision of passing everything."""
    ax, table = axes(ax, width=4.6, height=4.4), _thinned(table)
    table = pd.concat([table, table.tail(1).assign(recall=0.0)])  # the last step reaches the axis
    recall, colour = table["recall"], COLOURS["neutral"]
    label = f"Average precision {numbers.number(area)}"
    ax.step(recall, table["precision"], where="post", color=colour, label=label)
    band = table["precision_low"], table["precision_high"]
    ax.fill_between(recall, *band, step="post", color=colour, alpha=0.13, linewidth=0)
    ax.axhline(table["precision"].iloc[0], color=GREY, linestyle=":", label="Chance")
    if marked is not None:
        _mark_point(ax, marked["recall"], marked["precision"], marked["threshold"])
    return _unit_square(ax, "Recall", "Precision")


def plot_roc(
    table: pd.DataFrame, area: float, marked: pd.Series | None, *, ax: Axes | None = None
) -> Axes:
    """Draw recall against the share of false alarms."""
    ax, table = axes(ax, width=4.6, height=4.4), _thinned(table)
    negatives = table["fp"].iloc[0] or np.nan
    label = f"ROC area {numbers.number(area)}"
    ax.plot(table["fp"] / negatives, table["recall"], color=COLOURS["neutral"], label=label)
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="Chance")
    if marked is not None:
        _mark_point(ax, marked["fp"] / negatives, marked["recall"], marked["threshold"])
    return _unit_square(ax, "False positive rate", "Recall")


def _mark_point(ax: Axes, x: float, y: float, threshold: float) -> None:
    ax.plot(x, y, "o", color="black", clip_on=False, label=f"Threshold {threshold:g}")


def _unit_square(ax: Axes, xlabel: str, ylabel: str) -> Axes:
    ax.set(xlim=(-0.01, 1.01), xlabel=xlabel, ylabel=ylabel)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    shares_on_y(ax)
    legend_above(ax, columns=2)
    return ax


def _thinned(table: pd.DataFrame) -> pd.DataFrame:
    """Rows enough to draw: evenly spread, and all of the sparse ends."""
    size = len(table)
    ends = np.geomspace(1, size, MOST_POINTS // 5)
    rows = np.concatenate([np.linspace(0, size - 1, MOST_POINTS), ends - 1, size - ends])
    return table.iloc[np.unique(rows.round().astype(int))]
