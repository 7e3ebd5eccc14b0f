"""A suite's results from run to run."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import PercentFormatter

from digline.display.charts.canvas import GREY, LIGHT, axes, literal

MOST_LINES = 8
MOST_MARKS = 8


def plot_history(results: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Draw one line per `check` over `time`. Rows with a `reference` get a ring."""
    ax = axes(ax, width=8, height=3.6)
    measure = "pass_rate" if results["pass_rate"].notna().any() else "mean"
    results = results.sort_values("time", kind="stable")
    runs = results.drop_duplicates("run")
    # Runs imported in one sitting would pile up on a time axis.
    dated = len(runs) > 1 and runs["time"].max() - runs["time"].min() >= pd.Timedelta(days=2)
    places = runs["time"] if dated else range(1, len(runs) + 1)
    results = results.assign(at=results["run"].map(dict(zip(runs["run"], places, strict=True))))
    checks = list(results[results[measure].notna()].groupby("check", sort=False))
    handles, labels = [], []
    for check, mine in checks[:MOST_LINES]:
        (line,) = ax.plot(mine["at"], mine[measure], ".-", linewidth=1.3)
        colour = line.get_color()
        if measure == "pass_rate":
            ax.fill_between(mine["at"], mine["low"], mine["high"], color=colour, alpha=0.12, lw=0)
        approved = mine[mine["reference"].notna()]
        ax.plot(approved["at"], approved[measure], "o", mfc="none", color=colour, markersize=9)
        handles.append(line)
        labels.append(literal(check, width=20))
    handles += ax.plot([], [], "o", mfc="none", mec=GREY, markersize=9)
    title = f"first {MOST_LINES} of {len(checks)}" if checks[MOST_LINES:] else None
    legend = ax.legend(
        handles,
        [*labels, "approved"],
        title=title,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize=9,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    _mark_models(results.drop_duplicates("run"), ax)
    if dated:
        ax.xaxis.set_major_locator(locator := AutoDateLocator(maxticks=8))  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        ax.locator_params(axis="x", integer=True, min_n_ticks=1)
        ax.set_xlabel("Run, in order of time")
    if measure == "pass_rate":
        ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set_ylim(max(ax.get_ylim()[0], -0.02), min(ax.get_ylim()[1], 1.02))
    ax.set_ylabel("Pass rate, with its 95% interval" if measure == "pass_rate" else "Mean score")
    ax.grid(axis="y", color=LIGHT)
    return ax


def _mark_models(runs: pd.DataFrame, ax: Axes) -> None:
    known = runs.dropna(subset="model")
    changes = known[known["model"] != known["model"].shift()].iloc[1:].tail(MOST_MARKS)
    for at, model in zip(changes["at"], changes["model"], strict=True):
        ax.axvline(at, color=GREY, linestyle=":", linewidth=1)
        ax.annotate(
            literal(model, width=30, lines=1),
            (at, 0.02),
            xycoords=("data", "axes fraction"),
            xytext=(-2, 0),
            textcoords="offset points",
            rotation=90,
            ha="right",
            va="bottom",
            fontsize=8,
            color=GREY,
            parse_math=False,
        )
