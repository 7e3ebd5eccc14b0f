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
        return np.where(np.equal(bottom, 0), np.nan, np.divide(top, bottom))
