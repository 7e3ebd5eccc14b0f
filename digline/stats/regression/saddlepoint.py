"""The tail of a permutation distribution, without drawing permutations."""

import math
from collections.abc import Iterator

import numpy as np

from digline.stats.arrays import SLACK, Floats
from digline.stats.quantiles import normal_quantile

# Elements at a time. Arrays of this size stay in the processor's cache, and their memory is reused.
_BLOCK = 1 << 16


def permutation_tail(
    table: Floats, inflation: float = 1.0, *, chances: Floats | None = None, step: float = math.nan
) -> Floats:
    """The chance of a sum as large as the first column's, if each row takes any of its values.

    Parameters
    ----------
    inflation
        How many times larger the true variance is than independent rows give.
    chances
        Of each value; by default they are equally likely.
    step
        Between the values that the sum can take; by default the smallest within a row.

    Returns
    -------
    The p-value, and the smallest one that these rows could have given.

    References
    ----------
    Davison and Hinkley (1988), Saddlepoint approximations in resampling methods, with the
    continuity correction of Daniels (1987), Tail probability approximations.

    Examples
    --------
    >>> signs = np.array([[1.0, -1.0]] * 9 + [[-1.0, 1.0]] * 2)  # the sign test gives 0.0327
    >>> permutation_tail(signs).round(3).tolist()
    [0.033, 0.0]
    """
    rows = _Rows(table, chances)
    log_smallest, least_step, at_maximum = 0.0, math.inf, True
    for values, prior in rows:
        below = values < -SLACK * rows.widest
        log_smallest += np.log((prior * ~below).sum(axis=0)).sum()
        least_step = min(least_step, -float(np.where(below, values, -np.inf).max()))
        at_maximum &= not below[0].any()
    if math.isinf(least_step):
        return np.ones(2)
    smallest = math.exp(log_smallest)
    if at_maximum:
        z = -normal_quantile(max(smallest, 1e-300))
    else:
        z = _saddlepoint_z(rows, least_step if math.isnan(step) else step)
    p_value = math.erfc(z / math.sqrt(2 * inflation)) / 2
    return np.array([max(p_value, smallest), smallest])


class _Rows:
    """The rows of a table in blocks, as columns whose largest value is 0, with their chances."""

    def __init__(self, table: Floats, chances: Floats | None) -> None:
        self._values, self._chances = np.ascontiguousarray(table.T), chances
        self._top = self._values.max(axis=0, initial=-np.inf)
        self.widest = float((self._top - self._values.min(axis=0, initial=np.inf)).max(initial=0))
        self.observed = float((self._values[0] - self._top).sum())

    def __iter__(self) -> Iterator[tuple[Floats, Floats | float]]:
        width, rows = self._values.shape
        size = max(_BLOCK // width, 1)
        for block in (slice(start, start + size) for start in range(0, rows, size)):
            prior = 1 / width if self._chances is None else self._chances[block].T
            yield self._values[:, block] - self._top[block], prior

    def cumulants(self, tilt: float) -> tuple[float, float, float]:
        """The sum's cumulant generating function at `tilt`, and its first two derivatives."""
        log_mass = mean = variance = 0.0
        for values, prior in self:
            weights = prior * np.exp(tilt * values)
            mass = weights.sum(axis=0)
            weights *= values
            means = weights.sum(axis=0) / mass
            log_mass += np.log(mass).sum()
            mean += means.sum()
            variance += (np.einsum("ij,ij->j", weights, values) / mass - means**2).sum()
        return log_mass, mean, max(variance, 1e-300)


def _saddlepoint_z(rows: _Rows, step: float) -> float:
    """For a sum on a lattice no coarser than `step`."""
    observed = rows.observed - step / 2
    _, mean, variance = rows.cumulants(0)
    z = float((observed - mean) / math.sqrt(variance))
    if z < 0.5:  # nowhere near a tail, and the saddlepoint is singular at the centre
        return z
    low, high, tilt = 0.0, math.inf, (observed - mean) / variance
    for _ in range(60):
        log_mass, mean, curve = rows.cumulants(tilt)
        slope = observed - mean
        if slope**2 < 1e-6 * curve:
            break
        low, high = (tilt, high) if slope > 0 else (low, tilt)
        newton = min(tilt + slope / curve, 4 * tilt)
        tilt = newton if low < newton < high else (low + high) / 2
    root = math.sqrt(2 * max(tilt * observed - log_mass, SLACK))
    scaled = 2 / step * math.sinh(tilt * step / 2) * math.sqrt(curve)
    return root + math.log(scaled / root) / root
