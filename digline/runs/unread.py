"""Columns that could hold results and were not read, and whether they moved between runs."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd
from pandas.util import hash_array

from digline.runs.header import SIDES, UnreadRole
from digline.stats.arrays import Bools, Ints

FAULT = 2**32 - 1
"""Stands in place of a digest where a case reports an error that its verdicts do not show."""


def no_unread() -> pd.DataFrame:
    """The `unread` table of a run whose source was read in full."""
    return pd.DataFrame(index=pd.Index([], name="case_id", dtype="str"))


def digest_columns(case_ids: pd.Series, columns: Mapping[str, pd.Series]) -> pd.DataFrame:
    """By case, a digest of how often each value occurs among its rows, for each column.

    The order of the rows and the number of repeats do not matter, nor whether a column is typed as
    numbers or as their text. Empty cells are left out.
    """
    if not columns:
        return no_unread()
    case, ids = pd.factorize(case_ids)
    digests = {name: _digests(case, len(ids), values) for name, values in columns.items()}
    return pd.DataFrame(digests, index=pd.Index(ids, name="case_id", dtype="str"))


def mark_faults(unread: pd.DataFrame, case_ids: pd.Series, name: str, at: Bools) -> pd.DataFrame:
    """The table with one more column, which marks the cases of the rows `at` fault, if any."""
    if not at.any():
        return unread
    ids = pd.Index(case_ids.dropna().unique(), name="case_id", dtype="str")
    marked = unread.reindex(ids)
    name = f"{name} (filled)" if name in marked else name
    marked[name] = ids.isin(case_ids[at]) * np.uint64(FAULT)
    return marked


def marks_faults(unread: pd.DataFrame, name: str) -> bool:
    """Whether a column is one of `mark_faults`, and so holds no digests."""
    return name in unread and bool((unread[name] == FAULT).any())


def _digests(case: Ints, cases: int, values: pd.Series) -> np.ndarray:
    value, distinct = pd.factorize(values)
    kept = (value >= 0) & (case >= 0)
    pairs, counts = np.unique(case[kept] * len(distinct) + value[kept], return_counts=True)
    owner, value = np.divmod(pairs, max(len(distinct), 1))
    share = counts / np.bincount(owner, counts, cases)[owner]
    numbers = pd.to_numeric(distinct.to_numpy(), errors="coerce").astype(float)
    # To twelve digits, which a spreadsheet keeps. Adding zero makes -0.0 the same as 0.0.
    mantissa, exponent = np.frexp(numbers)
    hashes = hash_array(np.ldexp(mantissa.round(12), exponent) + 0.0)
    words = np.isnan(numbers)
    hashes[words] = hash_array(distinct[words].to_numpy(dtype=object), categorize=False)
    digests = np.zeros(cases, dtype=np.uint64)
    np.add.at(digests, owner, hash_array(hashes[value] + np.uint64(3) * hash_array(share) + 1))
    return digests


def moved_columns(
    before: pd.DataFrame, after: pd.DataFrame, ignored: Collection[str] = ()
) -> list[str]:
    """The reference's unread columns that differ for some case of both sides, or that are gone.

    A column is also gone when the candidate reads it as a check, which has nothing to be compared
    with. One that only the candidate has cannot show a loss, unless it marks faults. Those count
    only where they are new.
    """
    old, new = before.align(after, join="inner", axis=0)

    def has_moved(name: str) -> bool:
        if marks_faults(after, name):
            known = before.index[before[name] == FAULT] if name in before else before.index[:0]
            return not after.index[after[name] == FAULT].isin(known).all()
        if name not in before or marks_faults(before, name):
            return False
        return name not in new or bool((old[name] != new[name]).any())

    names = dict.fromkeys(map(str, [*before, *after]))
    return [name for name in names if name not in ignored and has_moved(name)]


def columns_to_read(column: str, roles: Mapping[str, UnreadRole]) -> dict[UnreadRole, str]:
    """The roles to name so that an unread column is read with its partner; NAME where unknown."""
    sides = next((pair for pair in SIDES if roles.get(column) in pair), ())
    found = {role: name for name, role in roles.items()}
    return {side: column if side == roles[column] else found.get(side, "NAME") for side in sides}
