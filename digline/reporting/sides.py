"""Tables of facts, with a column for the reference and one for the candidate."""

from collections.abc import Callable, Mapping, Sequence

from digline.display.wording import capitalise
from digline.reporting.names import short
from digline.runs.header import Header
from digline.runs.run import Run

Rows = dict[str, list[str]]
"""A table by the heading of each row, with a cell for each side."""


def tabulate(sides: Sequence[Sequence[Run]], cells: Mapping[str, Callable[..., object]]) -> Rows:
    """Rows that are empty on every side are left out."""
    rows = {name: [str(cell(runs) or "") for runs in sides] for name, cell in cells.items()}
    return {capitalise(name): row for name, row in rows.items() if any(row)}


def of_headers(fact: Callable[[Header], str | None]) -> Callable[[Sequence[Run]], str]:
    return lambda runs: ", ".join(dict.fromkeys(short(fact(run.header) or "") for run in runs))
