"""Three views of noise: between replicates, within cases, and against the number of samples."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from digline.display import numbers
from digline.display.charts.canvas import GREY, LIGHT, axes, legend_above, literal
from digline.display.view import COLOURS, MOST_ROWS

MOST_CASES = 15


def plot_replicates(
    replicates: pd.DataFrame, figures: pd.DataFrame, *, ax: Axes | None = None
) -> Axes:
    """Draw each replicate's distance from the mean, in percent of the figure's `scale`."""
    shown = figures.head(MOST_ROWS)
    ax = axes(ax, height=1.4 + 0.4 * len(shown))
    ax.use_sticky_edges = False
    for at, (name, row) in enumerate(shown.iterrows()):
        values, unit = (
            replicates.loc[replicates["name"] == name, "value"],
            100 / (row["scale"] or 1),
        )
        if (reach := unit * row["tolerance"]) > 0:
            ax.barh(at, 2 * reach, 0.6, -reach, color=LIGHT, label="recommended tolerance")
        distance = unit * (values - values.mean())
        style = {"color": COLOURS["neutral"], "alpha": 0.6}
        ax.scatter(distance, [at] * len(values), s=22, label="one replicate", zorder=3, **style)  # type: ignore[arg-type]
        if pd.notna(row["declared"]):
            limit = -unit * row["declared"]
            ax.vlines(limit, at - 0.4, at + 0.4, color=COLOURS["bad"], label="declared tolerance")
    ax.set_yticks(range(len(shown)), [literal(name) for name in shown.index], parse_math=False)
    ax.set(ylim=(len(shown) - 0.5, -0.5), xlabel="Distance from the mean, in percent of the scale")
    legend_above(ax)
    return ax


def plot_unstable(cases: pd.DataFrame, check: str, *, ax: Axes | None = None) -> Axes:
    """Draw the `lowest`, `mean` and `highest` score of the first cases that vary."""
    varied = cases[cases["sd"] > 0]
    shown = varied.head(MOST_CASES)
    ax = axes(ax, height=1.4 + 0.25 * len(shown))
    rows = range(len(shown))
    ax.hlines(rows, shown["lowest"], shown["highest"], color=LIGHT, linewidth=6)
    ax.plot(shown["mean"], rows, "o", color=COLOURS["neutral"])
    ax.set_yticks(rows, [literal(name, lines=1) for name in shown["case_id"]], parse_math=False)
    ax.set(ylim=(max(len(shown), 1) - 0.5, -0.5), xlabel="Mean score, and its range over samples")
    title = f"{literal(check, lines=1)}: {numbers.share_of(len(varied), len(cases))} cases vary"
    ax.set_title(title, loc="left", fontsize=10, parse_math=False)
    return ax


def plot_detectable(curves: pd.DataFrame, *, ax: Axes | None = None) -> Axes:
    """Draw one curve for each column, over the numbers of samples in the index."""
    ax = axes(ax)
    lines = ax.plot(curves.index, curves.iloc[:, :10], marker="o", markersize=3)
    names = [literal(name, lines=1) for name in curves.columns[:10]]
    for text in ax.legend(lines, names, frameon=False).get_texts():
        text.set_parse_math(False)
    ax.set(xlabel="Samples a side", ylabel="Smallest loss that is seen", ylim=(0, None))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.grid(axis="y", color=GREY, alpha=0.2)
    return ax
