"""What every chart shares: its axes, its look, literal labels and repeatable SVG."""

import io
import textwrap
from collections.abc import Sequence

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from digline.display.view import printable

GREY = "#6b7280"
LIGHT = "#dfe3e8"


def axes(ax: Axes | None = None, *, width: float = 7.0, height: float = 3.2) -> Axes:
    """`ax`, or the axes of a new pyplot figure, in our look."""
    if ax is None:
        import matplotlib.pyplot as plt

        ax = plt.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY, labelsize=9)
    ax.set_axisbelow(True)
    return ax


def literal(text: object, *, width: int = 34, lines: int = 2) -> str:
    """A user's text as a wrapped label. Draw it with `parse_math=False`."""
    wrapped = textwrap.wrap(printable(str(text)), width, max_lines=lines, placeholder="...")
    return "\n".join(wrapped)


def mark_threshold(ax: Axes, threshold: float | None) -> None:
    if threshold is not None:
        ax.axvline(threshold, color="black", linewidth=1, label=f"Threshold {threshold:g}")


def shares_on_y(ax: Axes) -> None:
    ax.set_ylim(0, 1.02)
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.grid(color=LIGHT)


def legend_above(ax: Axes, columns: int = 5, handles: Sequence[Artist] | None = None) -> None:
    """A legend that covers no data, and whose labels stay text. A repeated label shows once."""
    by_label = {each.get_label(): each for each in handles or ax.get_legend_handles_labels()[0]}
    legend = ax.legend(
        handles=list(by_label.values()),
        loc="lower left",
        bbox_to_anchor=(0, 1),
        ncols=columns,
        frameon=False,
        fontsize=9,
        columnspacing=1.2,
        borderaxespad=0,
    )
    for text in legend.get_texts():
        text.set_parse_math(False)


def svg(figure: Figure) -> str:
    """An inline `<svg>` whose text stays text. Equal figures give equal bytes."""
    buffer = io.StringIO()
    # Not rc_context, which would also restore the backend and so break inline plots.
    fonttype, salt = matplotlib.rcParams["svg.fonttype"], matplotlib.rcParams["svg.hashsalt"]
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "digline"})
    try:
        blank = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(buffer, format="svg", metadata=blank)
    finally:
        matplotlib.rcParams.update({"svg.fonttype": fonttype, "svg.hashsalt": salt})
    drawing = buffer.getvalue()
    return drawing[drawing.index("<svg") :]
