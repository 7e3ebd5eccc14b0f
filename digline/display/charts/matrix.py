"""The confusion matrix."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from digline.display import numbers
from digline.display.charts.canvas import axes, literal
from digline.display.view import MOST_COLUMNS


def plot_matrix(matrix: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw counts of cases, by label (rows) and prediction (columns)."""
    shown = matrix.iloc[:MOST_COLUMNS, :MOST_COLUMNS]
    side = 2.2 + 0.42 * len(shown)
    ax = axes(ax, width=side + 0.8, height=side)
    counts = shown.to_numpy()
    darkest = counts.max(initial=1)
    ax.pcolormesh(counts, cmap="Blues", vmin=0, vmax=darkest, edgecolors="white", linewidth=2)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if count > 0.6 * darkest else "black"
        label = numbers.count(count)
        ax.text(column + 0.5, row + 0.5, label, ha="center", va="center", color=colour, size=9)
    for axis, names in ((ax.xaxis, shown.columns), (ax.yaxis, shown.index)):
        labels = [literal(name, width=16, lines=3) for name in names]
        axis.set_ticks(np.arange(len(names)) + 0.5, labels, parse_math=False)
    crowded = len(shown) > 4
    ax.tick_params(axis="x", rotation=90 if crowded else 0)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    more = f" (first {len(shown)} of {len(matrix):,} classes)" if len(matrix) > len(shown) else ""
    ax.set(xlabel=f"Predicted{more}", ylabel="Label", ylim=(max(len(shown), 1), 0))
    return ax
