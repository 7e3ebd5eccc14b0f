"""The optimism of a rate whose threshold was chosen on the same cases."""

import math
from collections.abc import Iterator

from digline.analysis.calibration.sweep.goal import Goal, estimate_optimism, price_errors
from digline.analysis.calibration.sweep.table import Scores
from digline.analysis.metrics import PRECISION, RECALL, Metric
from digline.analysis.metrics.answers import Answers
from digline.stats.arrays import SLACK

PRICES = (1, 2, 3, 5, 10)


def find_optimism(answers: Answers, metric: Metric, tuned: bool | None) -> float:
    """By how much the rate flatters its threshold, as `sweep` estimates it.

    Nothing records how a threshold was chosen. Unless `tuned` says otherwise, it counts as chosen
    on these cases when it is exactly their best one for a usual goal.
    """
    threshold = answers.run.header.rules.check(answers.check).threshold
    by_labels = metric.needs_labels and answers.positive is not None
    if tuned is False or not by_labels or threshold is None or answers.names_classes:
        return 0.0
    scores = Scores.of(answers.run, answers.check, answers.positive)
    if not scores.has_both_labels:
        return 0.0
    step, seen = scores.first_passing(threshold), scores.weights[:2].sum(axis=0) > 0
    step += int(seen[step:].argmax())
    fitting = (each for each in _usual_goals(scores, step) if each.best(scores.tally, seen) == step)
    goal = next(fitting, Goal() if tuned else None)
    return max(0.0, estimate_optimism(goal, scores, [metric])[metric]) if goal else 0.0


def _usual_goals(scores: Scores, step: int) -> Iterator[Goal]:
    yield Goal()
    for wanted, constraint in ((RECALL, PRECISION), (PRECISION, RECALL)):
        if (reached := float(constraint.value(scores.tally)[step])) > 0:
            yield Goal(wanted, constraint, math.floor(20 * reached + SLACK) / 20)
    for price in PRICES:
        yield from (Goal(price_errors(1, price)), Goal(price_errors(price, 1)))
