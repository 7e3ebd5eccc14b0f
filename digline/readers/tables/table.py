"""Finding the table among a sheet's titles, empty rows, totals and notes."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

import numpy as np
import pandas as pd

from digline.readers.tables.cells import texts, trimmed
from digline.readers.tables.footers import footer_length

Known = Callable[[str], bool]
"""Whether a cell is the name of a column that the reader is looking for."""

Cells = TypeVar("Cells", pd.Series, pd.DataFrame)
HEADER_SEARCH = 50
"""The header is among this many first rows."""
_RESULT = re.compile(r"\s*(-?\d[\d.,]*%?|PASS(ED)?|FAIL(ED)?|[Tt]rue|[Ff]alse|TRUE|FALSE)\s*")


@dataclass(frozen=True)
class Table:
    """Cells under their column names, which may repeat. The index holds the row numbers."""

    cells: pd.DataFrame
    source: str
    footer: tuple[int, ...] = ()
    """The numbers of the rows that were left out as totals or notes."""
    separator: str | None = None
    aside: Mapping[str, str] = field(default_factory=dict)
    """By name, what its document holds outside these rows that could be results."""


def find_header(rows: Sequence[Sequence[str]], known: Known) -> tuple[tuple[int, int], int]:
    """How much the likeliest row looks like a header, and its position."""
    merits, widest = [], 0
    for at, row in enumerate(rows[:HEADER_SEARCH]):
        filled = [cell for cell in row if cell.strip()]
        below = rows[at + 1] if at + 1 < len(rows) else ()
        # pandas leaves the name of its index empty.
        over_index = len(filled) > 1 and not row[0].strip() and any(map(str.isdecimal, below[:1]))
        # `accuracy` or `pass` may stand in a row of results, below a header that we do not know.
        is_data = len(filled) <= widest and any(map(_RESULT.fullmatch, filled))
        names = set() if is_data else {cell for cell in filled if len(cell) < 200 and known(cell)}
        if len(filled) <= widest and {name.strip().lower() for name in names} <= {"pass", "passed"}:
            names = set()
        merits.append((len(names), len(filled) + over_index))
        widest = max(widest, len(filled) + over_index)
    best = max(merits, default=(0, 0))
    return best, merits.index(best) if merits else 0


def under_header(body: pd.DataFrame, header: Sequence[str], source: str) -> Table:
    """The table made of the rows below a header, without those that hold no data."""
    names = [name.strip() for name in header] + [""] * (body.shape[1] - len(header))
    body = body.set_axis(range(body.shape[1]), axis=1).reindex(columns=range(len(names)))
    kept = [at for at, name in enumerate(names) if name or trimmed(body[at]).notna().any()]
    cells = body[kept].set_axis([names[at] for at in kept], axis=1)
    return data_rows(cells, source)


def data_rows(cells: pd.DataFrame, source: str) -> Table:
    """The rows that are not empty, the header again, or totals and notes at the foot."""
    if cells.empty:
        return Table(cells, source)
    for text in ([""] * cells.shape[1], list(cells.columns)):
        if (found := _rows_reading(cells, text)).size:
            cells = cells.drop(index=found)
    end = len(cells) - footer_length(cells)
    return Table(cells.iloc[:end], source, tuple(cells.index[end:].tolist()))


def _rows_reading(cells: pd.DataFrame, text: Sequence[str]) -> pd.Index:
    found = np.arange(len(cells))
    for at, wanted in enumerate(text):
        column = cells.iloc[:, at].iloc[found] if at else cells.iloc[:, at]
        if column.dtype.kind in "iubf":
            found = found[column.isna().to_numpy() & (not wanted)]
        else:
            found = found[(texts(column).fillna("").str.strip() == wanted).to_numpy()]
        if not found.size:
            break
    return cells.index[found]


def for_rows(values: Cells, rows: pd.DataFrame) -> Cells:
    """The part of whole columns that belongs to the rows of one run."""
    if len(values) == len(rows):
        return values
    # Where a row was laid out once for each check, its number recurs.
    return values.loc[rows.index if values.index.is_unique else values.index.isin(rows.index)]
