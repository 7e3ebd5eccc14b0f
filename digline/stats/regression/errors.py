"""Whether more answers could not be judged than before."""

import math

from digline.stats.arrays import Floats, dot


def error_rise(errors: tuple[Floats, Floats], asked: tuple[Floats, Floats]) -> float:
    """One-sided p-value for more errors after than before, given both counts for each case.

    The Cochran-Mantel-Haenszel test, with continuity correction.
    """
    both = (asked[0] > 0) & (asked[1] > 0)
    total, wrong = (asked[0] + asked[1])[both], (errors[0] + errors[1])[both]
    share = asked[1][both] / total
    variance = float((wrong * share * (1 - share) * (total - wrong) / (total - 1)).sum())
    if not variance:
        return 1.0
    surplus = float(errors[1][both].sum() - dot(wrong, share)) - 0.5
    return math.erfc(surplus / math.sqrt(2 * variance)) / 2
