"""What every chart shares: its axes, its look, literal labels and repeatable SVG."""

import io
import textwrap

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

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
