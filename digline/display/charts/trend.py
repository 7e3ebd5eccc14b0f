"""One figure over time, against the band in which an unchanged system would stay."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from digline.display.charts.canvas import GREY, LIGHT, axes, legend_above, literal
from digline.display.view import COLOURS

MOST_TICKS = 12


def plot_trend(
    table: pd.DataFrame,
    *,
    slots: Sequence[int],
    title: str,
    is_rate: bool,
    floor: float | None,
    releases: Sequence[int],
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows of one figure of `Trend.table`. `releases` are positions, as in `slots`."""
    ax, at = axes(ax, height=3.6), np.take(slots, table["position"])
    gaps = np.flatnonzero(np.diff(at) > 1) + 1
    edges = np.insert(np.c_[at - 0.5, at + 0.5].ravel(), 2 * gaps, np.nan)
    low, high = (
        np.insert(table[end].to_numpy().repeat(2), 2 * gaps, np.nan)
        for end in ("band_low", "band_high")
    )
    ax.fill_between(edges, low, high, color=LIGHT, linewidth=0, label="normal variation of one run")
    ax.axhline(table["reference"].iloc[0], color=GREY, linewidth=1, label="reference")
    if floor is not None:
        ax.axhline(floor, color=COLOURS["bad"], linewidth=1, linestyle="--", label="floor")
    for release in releases:
        ax.axvline(slots[release] - 0.5, color=GREY, linestyle=":", label="release")
    line = (np.insert(each.astype(float), gaps, np.nan) for each in (at, table["value"].to_numpy()))
    ax.plot(*line, "o-", color=COLOURS["neutral"], markersize=4)
    if (alarms := table[table["alarm"]]).size:
        ax.plot(
            at[table["alarm"]],
            alarms["value"],
            "X",
            color=COLOURS["bad"],
            markersize=8,
            label="alarm",
        )
    dated = table["time"].notna().all()
    names = (
        table["time"].dt.strftime("%Y-%m-%d") if dated else (table["position"] + 1).astype("str")
    )
    step = -(-len(at) // MOST_TICKS)
    ax.set_xticks(
        at[::step], names.iloc[::step], rotation=45 * dated, ha="right" if dated else "center"
    )
    ax.set_xlabel("" if dated else "Run")
    ax.set_ylabel(literal(title, width=26, lines=3), parse_math=False)
    ax.margins(y=0.12)  # so that no mark, and no floor, lies on the axis
    if is_rate:
        bottom, top = ax.get_ylim()
        ax.set_yticks([y for y in ax.get_yticks() if max(bottom, 0) <= round(y, 9) <= min(top, 1)])
        ax.yaxis.set_major_formatter(PercentFormatter(1))
    legend_above(ax)
    return ax
