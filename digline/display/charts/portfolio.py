"""Each client's room above its nearest floor."""

import pandas as pd
from matplotlib.axes import Axes

from digline.display import numbers
from digline.display.charts.canvas import GREY, LIGHT, axes, literal
from digline.display.view import COLOURS, MOST_ROWS


def plot_margins(rows: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw a bar of `margin` for each `name`, in its `tone`, with its `note` beside it."""
    shown = rows.head(MOST_ROWS)
    ax = axes(ax, width=8, height=1.0 + 0.42 * len(shown))
    places = range(len(shown))
    colours = [COLOURS[tone] for tone in shown["tone"]]
    ax.barh(places, 100 * shown["margin"].fillna(0), height=0.55, color=colours)
    for place, margin, note in zip(places, shown["margin"], shown["note"], strict=True):
        label = f"{note}, {'no margin to show' if pd.isna(margin) else numbers.points(margin)}"
        ax.text(1.03, place, label, transform=ax.get_yaxis_transform(), va="center", fontsize=9)
    ax.axvline(0, color=GREY, linewidth=1)
    ax.set_yticks(places, [literal(name) for name in shown["name"]], parse_math=False)
    more = f" (first {len(shown)} of {len(rows):,})" if len(rows) > len(shown) else ""
    ax.set(ylim=(len(shown) - 0.5, -0.5), xlabel=f"Points above the nearest floor{more}")
    ax.grid(axis="x", color=LIGHT)
    return ax
