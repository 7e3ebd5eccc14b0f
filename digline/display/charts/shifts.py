"""Before and after, one measure to a row."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from digline.display.charts.canvas import GREY, LIGHT, axes, legend_above, literal
from digline.display.view import COLOURS, MOST_ROWS, TONES

_MARKS = {"inconclusive": ("D", ", cannot tell"), "worse": ("X", ", worse")}


def plot_shifts(rows: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw `before`, `after` with its interval, and the `noise` band, for each `name` and `label`.

    Rows with `is_rate` share the axis. A mean score is drawn against a scale of its own.
    """
    shown = rows.head(MOST_ROWS)
    ax = axes(ax, width=8, height=1.3 + 0.45 * len(shown))
    for at, row in enumerate(shown.to_dict("records")):
        marker, verdict = _MARKS.get(row["outcome"], ("o", ""))
        colour = COLOURS[TONES[row["outcome"]] if verdict else "neutral"]
        band = [row["before"] - row["noise"], row["before"] + row["noise"]]
        marks = np.array([row["before"], row["after"], row["after_low"], row["after_high"], *band])
        if not row["is_rate"] and not np.isnan(marks).all():
            low, high = np.nanmin([*marks, 0]), np.nanmax([*marks, 1])
            marks = (marks - low) / (high - low)
        ax.barh(at, marks[5] - marks[4], left=marks[4], height=0.6, color=LIGHT)
        ax.plot(marks[2:4], [at, at], color=colour, linewidth=1.5)
        ax.plot(marks[0], at, "o", color=GREY, markerfacecolor="white", clip_on=False)
        ax.plot(marks[1], at, marker, color=colour, markersize=7, clip_on=False)
        ax.text(1.03, at, row["label"] + verdict, va="center", fontsize=9, color=colour)
    names = [literal(name) for name in shown["name"]]
    ax.set_yticks(range(len(shown)), names, parse_math=False)
    ax.set(xlim=(0, 1), ylim=(len(shown) - 0.5, -0.5))
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    notes = ["Mean scores are drawn on their own scales."] * (not shown["is_rate"].all())
    notes += [f"First {len(shown)} of {len(rows)}."] * (len(rows) > len(shown))
    ax.set_xlabel(" ".join(notes), color=GREY, fontsize=9)
    ax.xaxis.set_tick_params(labelbottom=bool(shown["is_rate"].any()))
    key: list[Line2D | Patch] = [
        Line2D(
            [], [], marker="o", linestyle="", color=GREY, markerfacecolor="white", label="before"
        ),
        Line2D([], [], marker="o", color=COLOURS["neutral"], label="after, with its 95% interval"),
    ]
    key += [Patch(color=LIGHT, label="normal variation")] * bool(shown["noise"].notna().any())
    legend_above(ax, handles=key)
    return ax
