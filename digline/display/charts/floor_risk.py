"""The risk of each floor that a contract might state."""

from collections.abc import Callable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from digline.display import numbers
from digline.display.charts.canvas import GREY, axes, legend_above, literal, shares_on_y
from digline.display.view import COLOURS


def plot_floor_risk(
    curve: pd.DataFrame,
    *,
    floor: float,
    risk: float,
    measured: float,
    xlabel: str,
    spell: Callable[[float], str] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw `risk` against the first column, marking the chosen limit and the measured value.

    `spell` writes a figure that is no share.
    """
    ax, kind, write = axes(ax), curve.columns[0], spell or numbers.percent
    style = "default" if spell else "steps-pre"
    ax.plot(curve[kind], curve["risk"], color=COLOURS["neutral"], drawstyle=style)
    ax.axhline(risk, color=GREY, linestyle=":", linewidth=1, label=f"Risk: {numbers.percent(risk)}")
    ax.axvline(floor, color=COLOURS["good"], label=f"{kind.title()}: {write(floor)}")
    ax.axvline(measured, color=GREY, linestyle="--", label=f"Measured: {write(measured)}")
    if spell is None:
        reach = max(abs(measured - floor), 0.01)
        left, right = min(floor, measured) - reach, max(floor, measured) + reach
        ax.set(xlim=(max(-0.005, left), min(1.005, right)))
        ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel(literal(xlabel, width=70), parse_math=False)
    ax.set_ylabel("Chance of any breach\nby an unchanged system")
    shares_on_y(ax)
    legend_above(ax)
    return ax
