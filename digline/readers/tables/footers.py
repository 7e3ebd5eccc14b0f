"""Telling the totals and notes at the foot of a table from its last cases."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from digline.readers.names import folded
from digline.readers.tables.cells import VERDICT_WORDS, is_number, numbers, plain_word, trimmed
from digline.stats.arrays import Floats

_Statistic = Callable[[Floats], Any]
_MOST_ROWS = 12
_ANY = np.sum, np.mean, len
_STATISTICS: dict[str, tuple[_Statistic, ...]] = {
    "total[eis]?|tot|overall|all|summary|aggregate|complessivo|riepilogo": _ANY,
    "sum|somma|passed|superati": (np.sum,),
    "averages?|avg|means?|medi[aeo]|rate|accuracy|accuratezza": (np.mean,),
    "mediana?": (np.median,),
    "std|sd|stdev|stddev|deviation|deviazione": (np.std, partial(np.std, ddof=1)),
    "min|minimum|minimo": (np.min,),
    "max|maximum|massimo": (np.max,),
    "count|conteggio": (len,),
}
_QUALIFIERS = "grand|generale|score|scores|punteggio|pass|success|standard|dev|rows|cases|casi"


def statistics_named(cell: object) -> list[_Statistic]:
    """What a row with this title would hold; nothing if the cell is no title of a summary."""
    words = re.findall(r"\w+", re.sub(r"\(.*\)", "", folded(str(cell)[:80])))
    named = [
        next((each for title, each in _STATISTICS.items() if re.fullmatch(title, word)), None)
        for word in words
        if not re.fullmatch(_QUALIFIERS, word)
    ]
    return [] if None in named else [each for found in named for each in found or ()]


def footer_length(cells: pd.DataFrame) -> int:
    """How many of the last rows are notes, or summaries whose figures are those of the rest."""
    end = len(cells)
    while end > 1 and _is_note(cells.iloc[:end]):
        end -= 1
    rows: list[list[str | None]] = []
    while len(rows) < min(_MOST_ROWS, end - 1):
        row = _row(cells, end - len(rows) - 1)
        first = next(filter(None, row), "")
        untitled = row[0] is None and bool(first) and is_number(first)
        if not (untitled or statistics_named(first)):
            break
        rows.insert(0, row)
    # The first of these rows may still be cases.
    for start in range(len(rows)):
        body = _Body(cells.iloc[: end - len(rows) + start])
        found = [body.is_summed_up_by(row) for row in rows[start:]]
        if False not in found and True in found:
            return len(cells) - len(body.cells)
    return len(cells) - end


def _row(cells: pd.DataFrame, at: int) -> list[str | None]:
    row = trimmed(cells.iloc[at : at + 1].astype(object).iloc[0])
    return [cell if isinstance(cell, str) else None for cell in row]


def _is_note(cells: pd.DataFrame) -> bool:
    """Whether the last row is one of a few lone sentences, set apart by an empty row."""
    gaps = np.diff(cells.index[-6:]) > 1
    if cells.shape[1] < 2 or not gaps.any() or gaps.all():
        return False
    filled = list(filter(None, _row(cells, len(cells) - 1)))
    return len(filled) == 1 and len(filled[0].split()) > 2


class _Body:
    """The rows above a possible footer."""

    def __init__(self, cells: pd.DataFrame) -> None:
        self.cells = cells

    @cached_property
    def values(self) -> dict[int, Floats]:
        """The numbers of each column that has some."""
        read = partial(numbers, decimal_comma=True, lenient=True)
        columns = (self.cells.iloc[:, at] for at in range(self.cells.shape[1]))
        return {
            at: read(column).dropna().to_numpy()
            for at, column in enumerate(columns)
            if any(map(is_number, trimmed(column.dropna().head(50)).dropna()))
        }

    def is_summed_up_by(self, row: list[str | None]) -> bool | None:
        """None where the figures agree, and so might those of one more case."""
        filled = {at: cell for at, cell in enumerate(row) if cell}
        title = min(filled)
        statistics = statistics_named(filled[title])
        if statistics and (trimmed(self.cells.iloc[:, title]) == filled.pop(title)).any():
            return False
        if not statistics and not all(re.search(r"\d", cell) for cell in filled.values()):
            return False
        filled = {at: cell for at, cell in filled.items() if re.search(r"\d", cell)}
        figures = numbers(pd.Series(filled, dtype="str"), decimal_comma=True, lenient=True)
        if figures.isna().all() or (not statistics and figures.isna().any()):
            return False
        # A verdict is a case's, never a summary's.
        if any(plain_word(cell) in VERDICT_WORDS for cell in row[title + 1 :] if cell):
            return False
        like_a_case = True
        for at, figure in zip(filled, figures, strict=True):
            own = self.values.get(at)
            columns = (
                [own] if own is not None else [*self.values.values(), np.ones(len(self.cells))]
            )
            if np.isnan(figure):
                continue
            if not any(_agrees(filled[at], figure, each, statistics or _ANY) for each in columns):
                return False
            if own is None or not ((own == figure).all() or (figure in (0, 1) and figure in own)):
                like_a_case = False
        texts = [at for at in range(title + 1, len(row)) if at not in self.values]
        lacks_text = any(not row[at] and self.cells.iloc[:, at].notna().all() for at in texts)
        return True if lacks_text or not like_a_case else None


def _agrees(
    cell: str,
    figure: float,
    values: Floats,
    statistics: Sequence[_Statistic],
) -> bool:
    """Whether a figure is one of these statistics, to the decimals that it is written with."""
    if len(values) < 2:
        return figure in values
    decimals = re.search(r"[.,](\d+)", cell)
    unit = 0.01 if "%" in cell else 1.0
    # A small whole number is exact: a score of 1 is not a mean of 0.6, rounded.
    digits = len(decimals[1]) if decimals else 0 if abs(figure) >= 10 * unit else 9
    with np.errstate(all="ignore"):
        expected = np.array([statistic(values) for statistic in statistics], dtype=float)
        slack = 0.501 * unit * 10.0**-digits + 1e-9 * abs(figure)
        return bool((np.abs(expected - figure) <= slack).any())
