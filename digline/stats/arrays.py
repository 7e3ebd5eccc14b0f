"""Array types and arithmetic that the statistics share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

SLACK = 1e-9
"""Relative differences below this are rounding, not change."""


def divide(top: ArrayLike, bottom: ArrayLike) -> Floats:
    """`top / bottom`, undefined (NaN) where `bottom` is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        quotient = np.asarray(np.divide(top, bottom))
    undefined = np.equal(bottom, 0)
    return np.where(undefined, np.nan, quotient) if undefined.any() else quotient


def mean_of_known(values: Floats) -> float:
    """The mean of the values that are not NaN; NaN, with no warning, where there are none."""
    return float(divide(np.nansum(values), np.count_nonzero(~np.isnan(values))))


def one_where_known(values: Floats) -> Floats:
    """1 in place of each number; NaN stays NaN."""
    return values * 0 + 1


def squared_deviations(table: Floats, counts: Ints) -> Floats:
    """Each row's sum of squares about its own mean, given how many of its values are not NaN."""
    centre = divide(np.nansum(table, axis=1), counts)
    return np.asarray(np.nansum((table - centre[:, None]) ** 2, axis=1))


def mean_by_case(table: Floats) -> Floats:
    """The mean of each row's values that are not NaN."""
    columns = by_replicate(table)
    return divide(np.nansum(columns, axis=0), np.count_nonzero(~np.isnan(columns), axis=0))


def by_replicate(table: Floats) -> Floats:
    """Cases by replicates, transposed. NumPy is many times slower along a short last axis."""
    return np.ascontiguousarray(table.T)


def row_sums(table: Floats | Bools) -> Floats:
    """Each row's sum, several times faster than `sum` along a short last axis."""
    return np.asarray(np.einsum("ij->i", table, dtype=float))


def dot(first: Floats, second: Floats) -> float:
    """The sum of products. For long arrays `@` starts threads, which wait longer than they work."""
    return float(np.einsum("i,i->", first, second))


def sums(owner: Ints, values: Floats, owners: int = 0) -> Floats:
    """The values summed by owner."""
    return np.bincount(owner, values, owners).astype(float, copy=False)


def distinct(numbers: Ints) -> Ints:
    """The distinct numbers in order. `np.unique` hashes them first, which takes much longer."""
    ordered = np.sort(numbers)
    return np.concatenate([ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]])


def sums_by_pair(first: Ints, second: Ints, *values: Floats) -> tuple[Ints, list[Floats]]:
    """Each array summed over the distinct (first, second) pairs, and `first` for each pair."""
    width = int(second.max(initial=0)) + 1
    pairs, pair = np.unique(first.astype(np.int64) * width + second, return_inverse=True)
    return pairs // width, [sums(pair, each, len(pairs)) for each in values]


def sum_rows(table: Floats, owner: Ints, owners: int) -> Floats:
    """The rows of `table` summed by owner. Rows whose owner is -1 are left out."""
    return np.array([sums(owner + 1, column, owners + 1)[1:] for column in table.T]).T


def first_of_each(codes: Ints, owner: Ints, owners: int) -> Ints:
    """Each owner's first code that is not -1; -1 where it has none."""
    filled = np.flatnonzero(codes >= 0)
    place = np.full(owners, len(codes))
    np.minimum.at(place, owner[filled], filled)
    return np.asarray(np.append(codes, [-1])[place])
