"""The verdicts that a table states, in a column of statuses or among its scores."""

import numpy as np
import pandas as pd

from digline.readers.tables import cells as read
from digline.readers.tables.column import Column
from digline.readers.tables.table import for_rows


def with_plain_statuses(rows: pd.DataFrame) -> pd.DataFrame:
    """`ok` leaves the verdict to the score or the prediction beside it; `partial` is no pass."""
    status = rows["status"]
    if "predicted" in rows and "score" not in rows:  # the label gives the score
        status = status.mask(status == "scored")
    ok, partial = status == "ok", status == "partial"
    if ok.any():
        decided = "predicted" in rows and ("label" in rows or not (status == "fail").any())
        if "score" in rows:
            graded = "threshold" not in rows and not rows["score"].dropna().isin([0, 1]).all()
            decided = not (graded and (status == "fail").any())
        status = status.mask(ok, None if decided else "pass")
    if partial.any():
        status = status.mask(partial, "fail")
        rows = rows if "score" in rows else rows.assign(score=np.where(partial, 0.5, np.nan))
    return rows.assign(status=status)


def with_stated_verdicts(rows: pd.DataFrame, scores: Column) -> pd.DataFrame:
    """`pass` among scores is a verdict, whichever way is better, and not the number 1."""
    if scores.plain_numbers is not None:
        return rows
    text = read.texts(for_rows(scores.cells, rows))
    words = text.str.contains(r"^[^\d.+-]")
    if not words.any():
        return rows
    stated = read.meanings(text.where(words), read.VERDICT_WORDS)
    score = rows["score"].where(stated.isna() | (stated == "partial"))
    stated = stated.mask(stated == "partial", "fail")
    return rows.assign(status=stated.fillna(rows.get("status", stated)), score=score)


def with_awaited(rows: pd.DataFrame, column: Column) -> pd.DataFrame:
    """A row that says `pending` awaits its verdict, unless it has a score or a status."""
    if column.awaited is None:
        return rows
    undecided = rows.filter(["status", "score"]).isna().all(axis=1)
    status = rows.get("status", pd.Series(None, rows.index, dtype="str"))
    return rows.assign(status=status.mask(undecided & for_rows(column.awaited, rows), "unlabelled"))
