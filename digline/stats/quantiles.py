"""Normal and Student quantiles, without the quarter of a second that importing SciPy costs."""

import math
from statistics import NormalDist


def normal_quantile(probability: float) -> float:
    return NormalDist().inv_cdf(probability)


def student_quantile(probability: float, df: float) -> float:
    """Exact for 1 and 2 degrees of freedom, and a series (Fisher and Cornish, 1960) from 3."""
    if df < 2:
        return math.tan(math.pi * (probability - 0.5))
    if df < 3:
        return (2 * probability - 1) / math.sqrt(2 * probability * (1 - probability))
    z = normal_quantile(probability)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / df**power for power, term in enumerate(terms))
