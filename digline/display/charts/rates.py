"""Rates with their intervals, one to a row."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from digline.display import numbers
from digline.display.charts.canvas import GREY, LIGHT, axes, literal
from digline.display.view import COLOURS, MOST_ROWS


def plot_rates(rates: pd.DataFrame, *, xlabel: str, ax: Axes | None = None) -> Axes:
    """Draw `value`, `low` and `high` for each name in the index, with its `note` beside it."""
    shown = rates.head(MOST_ROWS)
    ax = axes(ax, height=1.0 + 0.42 * len(shown))
    rows = range(len(shown))
    ax.hlines(rows, shown["low"], shown["high"], color=COLOURS["neutral"], linewidth=2)
    ax.plot(shown["value"], rows, "o", color=COLOURS["neutral"], clip_on=False)
    for row, value, note in zip(rows, shown["value"], shown["note"], strict=True):
        label = f"{numbers.percent(value)}, {note}"
        ax.text(1.03, row, label, va="center", fontsize=9, color=GREY)
    ax.set_yticks(rows, [literal(name) for name in shown.index], parse_math=False)
    if len(rates) > len(shown):
        xlabel += f" (first {len(shown)} of {len(rates):,})"
    ax.set(xlim=(0, 1), ylim=(len(shown) - 0.5, -0.5), xlabel=xlabel)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="x", color=LIGHT)
    return ax
