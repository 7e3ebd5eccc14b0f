"""Groups against models, each cell saying whether the group qualifies."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from digline.display import numbers
from digline.display.charts.canvas import GREY, axes, literal
from digline.display.view import COLOURS, MOST_ROWS


def plot_matrix(table: pd.DataFrame, *, title: str, ax: Axes | None = None) -> Axes:
    """Draw rows of `group`, `model`, `passed`, `cases` and `qualifies`."""
    groups, models = list(table["group"].unique()), list(table["model"].unique())
    if len(groups) > MOST_ROWS:
        title += f"\nThe first {MOST_ROWS} of {len(groups):,} groups."
        groups = groups[:MOST_ROWS]
    ax = axes(ax, width=max(5.5, 2.2 + 1.6 * len(models)), height=1.0 + 0.6 * len(groups))
    for cell in table[table["group"].isin(groups)].to_dict("records"):
        x, y, good = models.index(cell["model"]), groups.index(cell["group"]), cell["qualifies"]
        # Dark against pale, so that it reads in greyscale too.
        fill, ink = ("#e3f1e8", COLOURS["good"]) if good else (COLOURS["bad"], "white")
        ax.add_patch(Rectangle((x - 0.48, y - 0.45), 0.96, 0.9, facecolor=fill))
        words = "qualifies" if good else "does not qualify"
        counts = f"{numbers.share_of(cell['passed'], cell['cases'])} passed"
        ax.text(x, y - 0.14, words, color=ink, ha="center", va="center", size=9, weight="bold")
        ax.text(x, y + 0.18, counts, color=ink, ha="center", va="center", size=9)
    ax.set_xticks(range(len(models)), [literal(m, width=18) for m in models], parse_math=False)
    ax.set_yticks(range(len(groups)), [literal(g, width=24) for g in groups], parse_math=False)
    ax.set(xlim=(-0.5, len(models) - 0.5), ylim=(len(groups) - 0.5, -0.5))
    ax.set_xlabel(title, color=GREY, size=9)
    ax.xaxis.tick_top()
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return ax
