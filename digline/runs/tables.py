"""The columns of a run's three tables, and integer views of them for fast arithmetic."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from digline.stats.arrays import Ints

Columns = Mapping[str, tuple[str, Any]]

# name: (dtype, value where the source has no such column)
VERDICTS: Columns = {
    "case_id": ("str", None),
    "check": ("str", "score"),
    "sample": ("int32", 0),
    "status": ("str", None),
    "score": ("float64", np.nan),
    "predicted": ("str", None),
    "cost": ("float64", np.nan),  # of the call, so repeated on each check of a sample
    "latency": ("float64", np.nan),  # seconds; repeated likewise
    "threshold": ("float64", np.nan),  # the one that this verdict was judged by
    "stated": ("bool", False),  # the source gave the status, rather than a rule of ours
    "judge_sample": ("int16", 0),  # repeats of the judge on one output
    "confirmation": ("bool", False),  # asked again after a failure, so outside every rate
    "criteria": ("str", None),  # a digest of what this check asks of this case
    "counts": ("str", None),  # of an answer's items: tp, fp and fn by field, as JSON
}
CASES: Columns = {
    "case_id": ("str", None),
    "label": ("str", None),
    "group": ("str", None),
    "cluster": ("str", None),
    "expectation": ("str", None),  # a digest of the case's own expected value or criteria
    "suspended": ("bool", False),  # the reason is payload, in the field "suspension"
}
# `check` and `sample` are missing where the text belongs to all of them. Fields with a meaning:
# input, context, expected, output, reason, error, suspension. Any other name is metadata.
PAYLOAD: Columns = {
    "case_id": ("str", None),
    "check": ("str", None),
    "sample": ("Int32", None),
    "field": ("str", None),
    "text": ("str", None),
}

_TEXT = pd.StringDtype("pyarrow", na_value=np.nan)
_MANY_NAMES = 1000  # whose hash table no longer fits the processor's nearest caches
_IN_MEMORY: WeakValueDictionary[str, Any] = WeakValueDictionary()

STATUSES = ("pass", "fail", "error", "scored", "unlabelled")
PASS, FAIL, ERROR, SCORED, UNLABELLED = range(len(STATUSES))


def conform(frame: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """`frame` with exactly these columns and types, and a fresh index."""
    given = frame.reset_index(drop=True)
    return pd.DataFrame(
        {
            name: _typed(given[name], dtype)
            if name in given
            else _constant(fill, dtype, len(given))
            for name, (dtype, fill) in columns.items()
        },
        index=given.index,
        copy=False,
    )


def _kind(dtype: str) -> Any:
    return _TEXT if dtype == "str" else pd.api.types.pandas_dtype(dtype)


def _typed(column: pd.Series, dtype: str) -> pd.Series:
    wanted = _kind(dtype)
    return column if column.dtype == wanted else column.astype(wanted)


@lru_cache(maxsize=16)
def _constant(value: Any, dtype: str, length: int) -> pd.Series:
    """Tables share it, and pandas copies it for one that is written to."""
    return pd.Series(_filled(value, dtype, length), copy=False)


def _filled(value: Any, dtype: str, length: int) -> Any:
    # NumPy's zeros take no memory until they are written to.
    if dtype == "str" and value is None:
        zeros = pa.py_buffer(np.zeros(length + 1, np.int64))
        return _text(pa.Array.from_buffers(pa.large_string(), length, [zeros] * 3, length))
    if dtype == "str":
        return _text(pa.repeat(pa.scalar(value, pa.large_string()), length))
    if dtype.islower():
        return np.full(length, value, dtype) if value else np.zeros(length, dtype)
    return pd.array([value] * length, _kind(dtype))


def _text(values: Any) -> Any:
    return pd.arrays.ArrowStringArray(values, dtype=_TEXT)  # type: ignore[call-arg]


def frame_of(rows: Sequence[Mapping[str, Any]], dtypes: Mapping[str, str]) -> pd.DataFrame:
    """A few records as a table with these columns and types, even if there are none."""
    columns = {
        name: pd.array([row[name] for row in rows], _kind(kind)) for name, kind in dtypes.items()
    }
    return pd.DataFrame(columns, copy=False)


def no_payload() -> pd.DataFrame:
    """The payload of a run that has none."""
    return conform(pd.DataFrame(), PAYLOAD)


def _arrow(names: Any) -> Any:
    if isinstance(names, pa.ChunkedArray):
        return names.cast(pa.large_string())
    if getattr(names, "dtype", None) == _TEXT:
        return getattr(names, "array", names).__arrow_array__()
    if not isinstance(names, pa.Array):
        names = pa.array(names, type=pa.large_string(), from_pandas=True)
    return _arrow(names if isinstance(names, pa.ChunkedArray) else pa.chunked_array([names]))


def encode(values: Any, names: Any) -> Ints:
    """The position of each text in `names`; -1 where it is missing or not among them."""
    values, names = _arrow(values), _arrow(names)
    if not len(names) or values.null_count == len(values):
        return np.full(len(values), -1, dtype=np.int32)
    if len(names) >= _MANY_NAMES and (found := _in_order(values, names)) is not None:
        return found
    found = pc.index_in(values, value_set=names, skip_nulls=True)
    return np.asarray(found.fill_null(-1), dtype=np.int32)


def _in_order(values: Any, names: Any) -> Ints | None:
    """`encode` without hashing, if the values go through the names in turn, as most ids do."""
    if len(values) < len(names) or values.null_count or values[-1] != names[-1]:
        return None
    moves_on = pc.not_equal(values[1:], values[:-1])
    if values[0] != names[0] or not values[1:].filter(moves_on).equals(names[1:]):
        return None
    return np.cumsum(np.r_[False, moves_on], dtype=np.int32)


def decode(codes: Ints, names: Any) -> pd.Series:
    """The inverse of `encode`."""
    return pd.Series(_text(_arrow(names).take(pa.array(codes, mask=codes < 0))), copy=False)


def shared(name: str, column: pd.Series) -> pd.Series:
    """The column of text, in the memory of the last one of this name if they are equal.

    Runs of one suite mostly have the same cases and checks, and Arrow's arrays never change.
    """
    values, last = _arrow(column), _IN_MEMORY.get(name)
    if last is not None and last.equals(values):
        return pd.Series(_text(last), copy=False)
    _IN_MEMORY[name] = values
    return column


def release_memory() -> None:
    """Give back what a large step has freed, which would otherwise stay with the process."""
    pa.default_memory_pool().release_unused()


def cluster_codes(cases: pd.DataFrame) -> Ints | None:
    """A code for each case's cluster, a case without one standing alone; None with no clusters."""
    if cases["cluster"].isna().all():
        return None
    codes, names = pd.factorize(cases["cluster"])
    alone = codes < 0
    codes[alone] = len(names) + np.arange(alone.sum())
    return codes
