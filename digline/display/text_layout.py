"""Sentences and tables, fitted to the width of a terminal."""

import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from itertools import zip_longest

GAP = "  "
LOG_WIDTH = 100
NARROWEST_CELL = 16
"""Rather than wrap its cells to less, a table continues below itself."""

Column = Sequence[str]

# A figure's interval, as in "(84.3% to 92.9%)", and a count, as in "90 of 100", stay on one line.
_WHOLE = re.compile(r"\([^()]{,20}\)|\d of \d")
_GLUE = "\0"


def wrap(text: str, width: int | None, indent: str = "") -> list[str]:
    """The lines of `text`, the later ones indented.

    No word is broken, nor is a line that is indented already, so that they can be copied.
    """
    if width is None or len(text) <= width or text.startswith(GAP):
        return [text]
    lines = textwrap.wrap(
        _glued(text),
        width,
        subsequent_indent=indent,
        break_long_words=False,
        break_on_hyphens=False,
    )
    return [line.replace(_GLUE, " ") for line in lines]


def table_lines(rows: Sequence[Sequence[str]], width: int | None) -> Iterator[str]:
    """A table under the heading `rows[0]`. Each part of a wide one repeats the names of its rows.

    With no `width`, as for a log that may be searched, no cell is wrapped.
    """
    width, narrowest = (width, NARROWEST_CELL) if width else (LOG_WIDTH, sys.maxsize)
    columns: list[Column] = list(zip(*rows, strict=True))
    key = columns[: 1 if len(set(columns[0])) == len(rows) else 2]
    parts = [key.copy()]
    for column in columns[len(key) :]:
        if len(parts[-1]) > len(key) and _span([*parts[-1], column], narrowest) > width:
            parts.append(key.copy())
        parts[-1].append(column)
    for place, part in enumerate(parts):
        yield from [""] * (place > 0)
        caps = (cap for cap in range(width, narrowest, -1) if _span(part, cap) <= width)
        yield from _part_lines(part, next(caps, narrowest))


def _part_lines(columns: Sequence[Column], cap: int) -> Iterator[str]:
    cells = [[wrap(cell, cap, " ") for cell in column] for column in columns]
    widths = [max(len(line) for cell in column for line in cell) for column in cells]
    for row in zip(*cells, strict=True):
        for line in zip_longest(*row, fillvalue=""):
            yield (GAP + GAP.join(map(str.ljust, line, widths))).rstrip()


def _span(columns: Sequence[Column], cap: int) -> int:
    """The most that these columns take when their cells wrap at `cap`."""
    return sum(len(GAP) + max(_width(cell, cap) for cell in column) for column in columns)


def _width(cell: str, cap: int) -> int:
    if len(cell) <= cap:
        return len(cell)
    return max(cap, 1 + max(map(len, _glued(cell).split(" "))))


def _glued(text: str) -> str:
    return _WHOLE.sub(lambda found: found[0].replace(" ", _GLUE), text)
