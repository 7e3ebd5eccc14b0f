"""Candidates side by side: how far each is from the reference, and what it costs."""

import pandas as pd
from matplotlib.axes import Axes

from digline.display.charts.canvas import GREY, axes, legend_above, literal
from digline.display.view import COLOURS, MOST_ROWS, TONES


def plot_ranking(table: pd.DataFrame, *, margin: float | None, ax: Axes | None = None) -> Axes:
    """Draw rows of `name`, `outcome`, `note`, and the `change`, `low` and `high` of a `figure`."""
    rows = table.head(MOST_ROWS).to_dict("records")
    ax = axes(ax, height=1.3 + 0.65 * len(rows))
    ax.axvline(0, color=GREY, linewidth=1, label="the reference")
    if margin is not None:
        ax.axvline(-margin, color=COLOURS["bad"], linewidth=1, linestyle="--", label="the margin")
    for at, row in enumerate(rows):
        colour = COLOURS[TONES[row["outcome"]]]
        ax.plot([row["low"], row["high"]], [at, at], color=colour, linewidth=2)
        ax.plot(row["change"], at, "o", color=colour)
        words = (
            f"{row['outcome'].replace('_', ' ')}: {literal(row['figure'], lines=1)}\n{row['note']}"
        )
        where = ax.get_yaxis_transform()
        ax.text(
            1.02,
            at,
            words.strip(),
            transform=where,
            va="center",
            size=9,
            color=colour,
            parse_math=False,
        )
    ax.set_yticks(range(len(rows)), [literal(row["name"]) for row in rows], parse_math=False)
    ax.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Gain in its weakest figure, with the 95% interval")
    legend_above(ax)
    return ax
