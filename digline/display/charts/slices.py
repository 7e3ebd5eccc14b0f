"""The share of lost cases in each slice, beside that of the other cases."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from digline.display import numbers
from digline.display.charts.canvas import GREY, LIGHT, axes, legend_above, literal
from digline.display.view import COLOURS


def plot_slices(table: pd.DataFrame, *, empty: str, ax: Axes | None = None) -> Axes:
    """Draw `lost` of `cases` and `others_lost` of `others` for each `name`; or say `empty`."""
    ax = axes(ax, width=8, height=1.2 + 0.7 * len(table))
    if table.empty:
        ax.text(0.5, 0.5, literal(empty, width=80, lines=3), ha="center", va="center")
        ax.set_axis_off()
        return ax
    rows = np.arange(len(table))
    for shift, lost, cases, colour, label in (
        (-0.18, table["lost"], table["cases"], COLOURS["bad"], "these cases"),
        (0.18, table["others_lost"], table["others"], GREY, "the others"),
    ):
        bars = ax.barh(rows + shift, lost / cases, 0.34, color=colour, label=label)
        ax.bar_label(bars, list(map(numbers.share_of, lost, cases)), padding=4, fontsize=9)
    ax.set_yticks(
        rows, [literal(each, width=40, lines=3) for each in table["name"]], parse_math=False
    )
    ax.set(xlim=(0, 1), ylim=(len(table) - 0.5, -0.5), xlabel="Lost, of the cases that could be")
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(axis="x", color=LIGHT)
    legend_above(ax)
    return ax
