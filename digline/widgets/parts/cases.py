"""A few cases of a run, as a widget opens them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from digline.runs.run import Run


def only_cases(run: Run, *case_ids: str) -> Run:
    """The run with only these few cases in its tables."""

    def rows(frame: pd.DataFrame) -> pd.DataFrame:
        # Slices are free, where a mask or `take` would copy a large payload's text.
        at = np.flatnonzero(frame["case_id"].isin(case_ids))
        stretches = np.split(at, np.flatnonzero(np.diff(at) > 1) + 1)
        slices = [frame.iloc[each[0] : each[-1] + 1] for each in stretches if len(each)]
        return pd.concat(slices or [frame.iloc[:0]], ignore_index=True)

    return replace(
        run,
        verdicts=rows(run.verdicts),
        cases=rows(run.cases),
        read_payload=lambda: rows(run.payload),
    )
