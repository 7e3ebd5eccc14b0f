"""Refusals of numbers that a user typed into a call."""

import math
from numbers import Integral, Real

from digline.errors import DiglineError


def share_argument(name: str, value: object, *, ends: bool = True) -> float:
    """`value` as a share. `ends` says whether 0 and 1 themselves are allowed."""
    share = float(value) if isinstance(value, Real) else math.nan
    if not (0 <= share <= 1 if ends else 0 < share < 1):
        raise DiglineError(
            f"`{name}` must be a share {'from 0 to 1' if ends else 'between 0 and 1'}, "
            f"such as 0.05 for 5%; got {value!r}."
        )
    return share


def whole_argument(name: str, value: object) -> int:
    """`value` as a count of at least 1."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < 1:
        raise DiglineError(f"`{name}` must be a whole number, at least 1; got {value!r}.")
    return int(value)


def finite_argument(name: str, value: object) -> float:
    """`value` as a number on any scale."""
    if not isinstance(value, Real) or not math.isfinite(value):
        raise DiglineError(f"`{name}` must be a finite number; got {value!r}.")
    return float(value)
