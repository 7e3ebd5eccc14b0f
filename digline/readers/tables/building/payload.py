"""A table's other columns as payload, with each text held once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from digline.display.progress import progress
from digline.readers.tables.cells import texts
from digline.readers.tables.table import for_rows
from digline.runs.tables import PAYLOAD, conform, no_payload


@progress("Reading the texts")
def table_payload(
    keys: pd.DataFrame, private: pd.DataFrame, fields: Sequence[tuple[str, str | None]]
) -> pd.DataFrame:
    """One row per text, filed under the case, the sample or the verdict, as far as it varies.

    Parameters
    ----------
    keys
        The `case_id`, and any of `check` and `sample`, of the run's rows.
    private
        Text columns, with those rows among theirs.
    fields
        For each column, its field, and its check if it belongs to one.
    """
    private = for_rows(private, keys)
    keys = keys.reset_index(drop=True)
    keys = keys if "sample" in keys else keys.assign(sample=0)
    grains = [["case_id"], ["case_id", "sample"]]
    firsts = [_first_of_each(keys[grain]) for grain in grains] if fields else []
    parts = [no_payload()]
    for at, (field, check) in enumerate(fields):
        text = texts(private.iloc[:, at]).reset_index(drop=True)
        owners, kept = keys, text.notna().to_numpy()
        finest = {"reason": 2, "error": 2, "output": 1}.get(field, 0)
        for grain, first in zip(grains[finest:], firsts[finest:], strict=True):
            leads = first == np.arange(len(text))
            if leads.all() or text.equals(text.take(first).reset_index(drop=True)):
                owners, kept = keys[grain], kept & leads
                break
        part = owners.assign(field=field, text=text, **({"check": check} if check else {}))
        parts.append(conform(part if kept.all() else part[kept], PAYLOAD))
    return pd.concat(parts, ignore_index=True)


def _first_of_each(keys: pd.DataFrame) -> np.ndarray:
    """For each row, the position of the first row with the same keys."""
    group = keys.groupby(list(keys), sort=False).ngroup().to_numpy()
    return np.unique(group, return_index=True)[1][group]
