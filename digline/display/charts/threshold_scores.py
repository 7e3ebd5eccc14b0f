"""Where scores fall, and what they say about the label."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from digline.display.charts.canvas import (
    GREY,
    LIGHT,
    axes,
    legend_above,
    literal,
    mark_threshold,
    shares_on_y,
)
from digline.display.view import COLOURS
from digline.stats.arrays import Floats

BINS = 25
_LOOKS = ((COLOURS["neutral"], None), (COLOURS["unsure"], "///"), (GREY, None))


def plot_distribution(
    weights: pd.DataFrame, check: str, threshold: float | None, *, ax: Axes | None = None
) -> Axes:
    """Draw a histogram for each of three columns of cases, which are indexed by score."""
    ax = axes(ax)
    scores = weights.index.to_numpy(dtype=float)
    edges = _bin_edges(scores)
    for (name, column), (colour, hatch) in zip(weights.items(), _LOOKS, strict=True):
        if column.any():
            heights = np.histogram(scores, edges, weights=column)[0]
            # Without the space, a legend skips a name that starts with an underscore.
            bars = ax.stairs(heights, edges, fill=True, label=f" {literal(name)}")
            bars.set(facecolor=(colour, 0.35), edgecolor=colour, hatch=hatch, linewidth=1)
    mark_threshold(ax, threshold)
    ax.set_xlabel(literal(f"Score of {check}", width=70), parse_math=False)
    ax.set_ylabel("Cases")
    ax.grid(axis="y", color=LIGHT)
    legend_above(ax)
    return ax


def _bin_edges(scores: Floats) -> Floats:
    """Equal bins, with the lowest and the highest score at a centre. Each rating gets its own."""
    low, high = float(scores.min()), float(scores.max())
    if np.isclose(low, high, atol=0):  # one score, but for rounding
        reach = max(0.5, abs(low) / 2)
        return np.array([low - reach, low + reach])
    steps = round(min(BINS, (high - low) / np.abs(np.diff(scores)).min()))
    half = (high - low) / steps / 2
    return np.linspace(low - half, high + half, steps + 2)


def plot_reliability(
    bands: pd.DataFrame, check: str, positive: str, *, ax: Axes | None = None
) -> Axes:
    """Draw the `share` of a label, from `low` to `high`, at each `score`."""
    ax, colour = axes(ax, width=4.6, height=4.4), COLOURS["neutral"]
    ax.vlines(bands["score"], bands["low"], bands["high"], color=colour, alpha=0.5, linewidth=2)
    ax.plot(bands["score"], bands["share"], "o-", color=colour, label="Seen, with 95% interval")
    if bands["score"].between(0, 1).all():
        ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", label="A true probability")
    ax.set_xlabel(literal(f"Score of {check}", width=45), parse_math=False)
    ax.set_ylabel(literal(f"Cases labelled {positive}", width=45), parse_math=False)
    shares_on_y(ax)
    legend_above(ax, columns=2)
    return ax
