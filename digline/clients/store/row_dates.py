"""What a table's column of dates says of the day that was given for its run."""

from collections.abc import Sequence
from contextlib import suppress

import pandas as pd

from digline.display.wording import counted
from digline.errors import DiglineError
from digline.readers.dates import read_dates
from digline.runs.run import Run
from digline.runs.storage.records import in_utc


def _months_after_own(run: Run) -> pd.Series:
    """By case: how many months after the run's own its row is dated. Empty without dates."""
    if field := run.header.date_field:
        rows, own = run.payload[run.payload["field"] == field], in_utc(run.header.time)
        with suppress(DiglineError):  # a part of the column may not show that the day comes first
            at = read_dates(rows["text"]).set_axis(rows["case_id"]).dt
            return pd.Series(12 * (at.year - own.year) + at.month - own.month)
    return pd.Series([], dtype=int)


def check_row_dates(run: Run, extended: Sequence[Run], *, date_given: bool) -> list[str]:
    """Two months that are measured as one can hide a breach in either.

    `extended` are the stored runs of its month whose cases it has.
    """
    months = _months_after_own(run)
    if not date_given:
        spans = (
            f"Its dates span {months.nunique():,} months, and it counts for the last alone. For a "
            "run of each month, withdraw it and import the file with --by-month."
        )
        return [spans] * (months.nunique() > 1)
    later = months.index[months > 0].unique()
    for each in extended:
        later = later.difference(pd.Index(each.cases["case_id"]))
    if later.empty:
        return []
    rows = f"{counted(len(later), 'new case')} with a date after {run.header.time:%Y-%m}"
    if extended:
        raise DiglineError(
            f"The file has {rows}, which would join the stored run of that month. Import it with "
            "--by-month, or with the --date of its newest rows: late results go to their own "
            "month either way. Nothing was stored."
        )
    return [
        f"It has {rows}, which it counts for that month. For a run of each month, withdraw it and "
        "import the file with --by-month."
    ]
