"""Two small tests beside the main one: a rise in errors, and failures that were confirmed."""

import math

import numpy as np

from digline.stats.arrays import Bools, Floats, Ints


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
    surplus = float(errors[1][both].sum() - wrong @ share) - 0.5
    return math.erfc(surplus / math.sqrt(2 * variance)) / 2


def false_confirmation(passed: int, failed: int, unstable: int) -> float:
    """A bound on the chance that some unchanged case passes so often, then fails so often.

    Only a case that can go either way does that, and such cases show themselves by varying in
    the reference: `unstable` did. Whatever their pass probabilities, the expected number of false
    confirmations is at most the largest ratio of the two chances, times the number that vary.
    """
    chance = np.linspace(0.005, 0.995, 199)
    varies = 1 - chance**passed - (1 - chance) ** passed
    ratio = chance**passed * (1 - chance) ** failed / varies
    return min(float(ratio.max()) * (unstable + 1), 1.0)


def enough_ways(before: Ints, after: Ints, least: int) -> Bools:
    """For each case, whether its own samples can be relabelled in at least so many ways."""
    width = int(after.max(initial=0)) + 1
    pairs, which = np.unique(before * width + after, return_inverse=True)
    ways = [math.comb(int(pair // width + pair % width), int(pair % width)) for pair in pairs]
    return np.array([each >= least for each in ways], dtype=bool)[which]
