"""How far two raters agree, and a rate corrected for the errors of the cheaper one."""

import math

import numpy as np

from digline.stats.arrays import SLACK, Floats, Ints, divide, dot, sum_rows, sums
from digline.stats.intervals import Estimate, effective_size, variance_of_sum, wilson

IMAGINED_VOTES = 10
MOST_ITERATIONS, CONVERGED = 100, 1e-4


def kappa(first: Ints, second: Ints, weight: Floats, unit: Ints) -> Estimate:
    """Cohen's (1960) kappa between two series of class codes, with its 95% interval.

    The interval is Wilson's for the share of agreement, at the number of cases that gives kappa
    its large-sample variance (Fleiss, Cohen and Everitt, 1969). Rows of one `unit` share a cluster.

    Examples
    --------
    >>> first, second = np.array([0, 0, 1, 1]), np.array([0, 1, 1, 1])
    >>> kappa(first, second, np.ones(4), np.arange(4)).value
    0.5
    """
    total, agreeing = float(weight.sum()), weight * (first == second)
    count, classes = float(agreeing.sum()), max(first.max(initial=0), second.max(initial=0)) + 1
    rows, columns = _margin(first, weight, classes), _margin(second, weight, classes)
    if not total or rows @ columns > 1 - SLACK:
        return Estimate(math.nan, math.nan, math.nan, count, total)
    clustered = np.bincount(unit, weight).max() > 1 + SLACK
    size = effective_size(agreeing, weight, unit) if clustered else total
    # Half a case in each cell of the two commonest classes keeps an empty cell from looking sure.
    one, other = np.argsort(rows + columns)[-2:]
    first, second = np.r_[first, one, one, other, other], np.r_[second, one, other, one, other]
    smoothed, efficiency = _smoothed(first, second, np.r_[weight, [0.5] * 4], classes)
    chance = float(rows @ columns)
    value, low, high = (np.r_[count / total, wilson(count / total, size * efficiency)] - chance) / (
        1 - chance
    )
    high = min(1.0, high + max(0.0, smoothed - value))
    return Estimate(float(value), max(-1.0, float(low)), float(high), count, total)


def _margin(codes: Ints, weight: Floats, classes: int) -> Floats:
    return divide(np.bincount(codes, weight, classes), weight.sum())


def _smoothed(first: Ints, second: Ints, weight: Floats, classes: int) -> tuple[float, float]:
    """Kappa, and its variance if chance agreement were known, over its real variance."""
    rows, columns = _margin(first, weight, classes), _margin(second, weight, classes)
    agreed = float(np.average(first == second, weights=weight))
    shortfall = (1 - agreed) / float(1 - rows @ columns)
    effect = (first == second) - shortfall * (columns[first] + rows[second])
    return 1 - shortfall, agreed * (1 - agreed) / float(np.cov(effect, aweights=weight, ddof=0))


def kappa_of_truth(case: Ints, rater: Ints, vote: Ints, agreed: Ints) -> float:
    """The expected kappa between each case's true class and its `agreed` one (-1 for none).

    The true classes are inferred from the votes by Dawid and Skene's (1979) EM algorithm, with
    one accuracy for each rater. It assumes that raters err independently.
    """
    cases, classes, raters = (
        len(agreed),
        int(vote.max(initial=0)) + 1,
        int(rater.max(initial=0)) + 1,
    )
    shared = np.bincount(case)[case] > 1  # a lone vote says nothing of its rater
    if classes < 2 or not shared.any():
        return math.nan
    place, fitted = case * classes + vote, np.unique(case[shared])
    belief = sums(place, np.ones(len(vote)), cases * classes).reshape(cases, classes)
    belief = np.nan_to_num(divide(belief, belief.sum(axis=1, keepdims=True)))
    accuracy = np.zeros(raters)
    for _ in range(MOST_ITERATIONS):
        right, before = belief[case[shared], vote[shared]], accuracy
        # A rater with few votes is taken to be like the others.
        accuracy = (sums(rater[shared], right, raters) + IMAGINED_VOTES * right.mean()) / (
            np.bincount(rater[shared], minlength=raters) + IMAGINED_VOTES
        )
        accuracy = accuracy.clip(1 / classes, 1 - SLACK)
        evidence = np.log(accuracy * (classes - 1) / (1 - accuracy))[rater]
        logs = sums(place, evidence, cases * classes).reshape(cases, classes)
        belief = (belief[fitted].mean(axis=0) + SLACK) * np.exp(logs - logs.max(axis=1)[:, None])
        belief /= belief.sum(axis=1, keepdims=True)
        if np.abs(accuracy - before).max() < CONVERGED:
            break
    joint = sum_rows(belief, agreed, classes)
    joint = divide(joint, joint.sum())
    chance = joint.sum(axis=0) @ joint.sum(axis=1)
    return float(divide(np.trace(joint) - chance, 1 - chance))


def corrected_rate(judged: Floats, truth: Floats, clusters: Ints | None = None) -> Estimate:
    """The share of true cases, from a judge's verdict on all and the `truth` of a random part.

    This is prediction-powered inference with the tuned weight of Angelopoulos, Duchi and Zrnic
    (2023), so a useless judge costs nothing. `truth` is NaN where it is unknown. The interval is
    Wilson's, at the number of labelled cases that would give the same variance.
    """
    known = ~np.isnan(truth)
    cases, labelled = len(judged), int(known.sum())
    if not labelled:
        return Estimate(math.nan, math.nan, math.nan, total=cases)
    said, actual = judged[known], truth[known]
    said_variance = float(said.var())
    covariance = float(np.mean((said - said.mean()) * (actual - actual.mean())))
    trust = float(np.clip(covariance / said_variance, -1, 1)) if said_variance > SLACK else 0.0
    value = float(np.clip(actual.mean() + trust * (judged.mean() - said.mean()), 0, 1))

    # One imagined mistake and one imagined success keep a few flawless labels from looking sure.
    missed = actual - trust * said
    missed -= missed.mean()
    unseen = (trust**2) * (1 - labelled / cases)
    residual = (dot(missed, missed) + unseen) / max(1, labelled - 2 * (labelled < cases))
    variance = residual / labelled + trust**2 * float(judged.var()) / cases
    size = float(np.clip(divide(value * (1 - value), variance), min(labelled, 1), cases))
    size = labelled if math.isnan(size) or value in (0, 1) else size
    if clusters is not None:
        influence = trust * (judged - judged.mean()) / cases
        influence[known] += missed / labelled
        present = len(np.unique(clusters[known]))
        effect = divide(variance_of_sum(influence, clusters, present), dot(influence, influence))
        size /= labelled / present if np.isnan(effect) else max(1.0, float(effect))
    low, high = wilson(value, size)
    return Estimate(value, float(low), float(high), value * cases, cases)
