"""One scale for the scores of each check in a table."""

import re

import numpy as np
import pandas as pd

from digline.errors import DiglineError
from digline.readers.tables.column import Column
from digline.readers.tables.vocabulary import STATED_SCALE
from digline.runs.direction import implied_direction
from digline.runs.rules import Scale

_IN_PERCENT = re.compile(r"[(\[]\s*%\s*[)\]]|%\s*$")


def scaled(rows: pd.DataFrame, column: Column) -> pd.DataFrame:
    """Under the header `score (%)`, 85 is the 0.85 that `85%` is, and so is a threshold of 85."""
    if not _IN_PERCENT.search(column.name) or column.sample.str.contains("%").any():
        return rows
    # A spreadsheet stores the cell that it shows as 85% as 0.85.
    shares = column.lies_within(0, 1) and (column.numbers % 1 > 0).any()
    if column.content != "numbers" or (shares and implied_direction(column.name) != "lower"):
        return rows
    rows = rows.assign(score=(rows["score"] / 100).round(12))
    if "threshold" in rows and (shares or rows["threshold"].max() > 1):
        rows["threshold"] = (rows["threshold"] / 100).round(12)
    return rows


def refuse_mixed_scales(verdicts: pd.DataFrame, source: str) -> None:
    """Refuse a check whose scores are partly shares, as 0.9, and partly per cents, as 90."""
    if "score" not in verdicts or not verdicts["score"].max() > 20:
        return
    by_check = verdicts["score"].groupby(verdicts.get("check", np.zeros(len(verdicts))))
    for _, scores in by_check:
        shares, percents = scores.between(0.2, 1, "neither"), scores.between(20, 100)
        apart = not (scores.between(1, 20, "neither") | (scores > 100)).any()
        if apart and min(shares.sum(), percents.sum()) >= max(2, len(scores) / 20):
            raise DiglineError(
                f"{source}, row {percents.idxmax()}: a score from 20 to 100, where row "
                f"{shares.idxmax()} gives the same check one below 1, with nothing in between. "
                "Write all its scores on one scale."
            )


def stated_scale(column: Column) -> Scale | None:
    """The ends of the scale in a header such as `Accuracy (1-5)`. `4/5` in a cell is a share."""
    found = STATED_SCALE.search(column.name)
    if not found or column.content != "numbers" or column.sample.str.contains("[%/]").any():
        return None
    return float(found["low"]) if found["low"] else None, float(found["high"])
