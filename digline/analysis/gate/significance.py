"""The joint test of all checks, groups, aggregates, costs and retests, and each one's p-values."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from digline.analysis.alignment import Cases
from digline.analysis.gate.evidence.check import Evidence
from digline.analysis.gate.evidence.measures import Measure
from digline.runs.rules import Rules
from digline.stats.arrays import Floats, Ints
from digline.stats.regression import regression_test
from digline.stats.regression.hypotheses import Hypotheses
from digline.stats.regression.series import Series
from digline.stats.tuning import MOST_GROUPS, RETEST_SHARE, SIDE_TEST_SHARE, SMALLEST_GROUP


@dataclass(frozen=True, kw_only=True)
class Significance:
    """One check's p-values, adjusted for everything else that was tested."""

    mean_shift: list[float]
    """By measure."""
    collapse: float
    if_independent: float
    """Of its mean shift, had neighbouring cases not been taken to move together."""
    groups: Floats
    """By group; NaN where the group was not tested."""
    aggregates: list[float]
    retests: Floats
    """By case."""
    rise: float
    """For a check of unknown direction: of a loss, if lower were better."""
    share: float
    """The share of alpha that its mean shift had to itself."""
    collapses_needed: float
    """How many steady cases must fail outright for the test to see it; NaN where unknown."""

    @property
    def p_value(self) -> float:
        """The smallest of those for a loss, leaving the aggregates aside."""
        every = [*self.mean_shift, self.collapse, *self.groups, self.retests.min(initial=1)]
        return float(np.nanmin(every))


class _MeasureResult(NamedTuple):
    """Of one measure. Only a check's own measures have more than a mean shift."""

    mean_shift: float
    collapse: float = 1.0
    if_independent: float = 1.0
    groups: Floats | float = math.nan
    share: float = 1.0
    collapses_needed: float = math.nan


def joint_test(
    checks: Sequence[Evidence], spending: Sequence[Measure], cases: Cases, rules: Rules
) -> tuple[list[Significance], list[float]]:
    """What was sampled alike shares its permutations, and such families share alpha evenly.

    Retests take their part from a check only if they speak for chance in it. Otherwise a loss
    could be cleared by retests that repeat it, or that are of another check.

    Returns
    -------
    The significance of each check, and the p-value of each measure of spending.
    """
    retesting = _retests_can_tell(checks, rules)
    recovered = (check for check in checks if retesting and check.chance.recovered)
    ceding = {each for check in recovered for each in (*check.measures, *check.aggregates)}
    for_each_retest = retest_share(checks)
    own = [each for check in checks for each in check.measures]
    wholes = [each for check in checks for each in check.wholes]
    details = [each for check in checks for each in check.aggregates if each not in check.wholes]
    unknown = [
        each for check in checks if not check.direction_known for each in check.measures[-1:]
    ]
    kinds = own, wholes, [*details, *spending], unknown
    keys = dict.fromkeys(each.design.key for kind in kinds for each in kind)
    tested: dict[Measure, _MeasureResult] = {}
    rises: dict[Measure, float] = {}
    for key in keys:
        *family, rising = ([each for each in kind if each.design.key == key] for kind in kinds)
        tested |= _test_family(family, cases, rules, 1 / len(keys), ceding)
        rises |= _test_rises(rising, cases, rules.alpha, SIDE_TEST_SHARE / len(keys))

    def of(check: Evidence) -> Significance:
        parts = [tested[each] for each in check.measures] or [_MeasureResult(1.0)]
        groups = [np.broadcast_to(each.groups, len(cases.groups)) for each in parts]
        retests = np.where((check.chance.retests > 0) & retesting, check.chance.p_value, 1)
        return Significance(
            mean_shift=[tested[each].mean_shift for each in check.measures],
            collapse=min(each.collapse for each in parts),
            if_independent=min(each.if_independent for each in parts),
            groups=np.fmin.reduce(groups),
            aggregates=[tested[each].mean_shift for each in check.aggregates],
            retests=_adjust(retests, for_each_retest),
            rise=min((rises.get(each, 1.0) for each in check.measures), default=1.0),
            share=parts[0].share,
            collapses_needed=parts[0].collapses_needed,
        )

    return list(map(of, checks)), [tested[each].mean_shift for each in spending]


def _retests_can_tell(checks: Sequence[Evidence], rules: Rules) -> bool:
    """Whether there are retests that could be significant."""
    chances, level = [check.chance for check in checks], retest_share(checks) * rules.alpha
    telling = any(each.retests.any() and each.best_p_values[-1] <= level for each in chances)
    return telling and rules.margin is None


def _test_family(
    family: Sequence[list[Measure]],
    cases: Cases,
    rules: Rules,
    of_family: float,
    ceding: set[Measure],
) -> dict[Measure, _MeasureResult]:
    """The checks' own measures, the wholes and the details of one design, at a share of alpha.

    The measures in `ceding` leave a part of it to retests.
    """
    own, wholes, details = family
    design = next(each.design for kind in family for each in kind)
    whole_only = rules.margin is not None
    group = np.full(len(cases.groups) + 1, -1) if whole_only else _tested_groups(cases)
    tests = Hypotheses[Any](
        checks=[each.series for each in own],
        wholes=[each.series for each in wholes],
        metrics=[each.series for each in details],
        design=design,
        group=group[cases.group],
        cluster=cases.cluster,
        alpha=rules.alpha,
        collapses=not whole_only,
    )
    result = regression_test(tests)
    groups, of_details = result.split_subgroups(tests.n_groups)
    every = [*own, *wholes, *details]
    shares = np.array([of_family * (1 - RETEST_SHARE * (each in ceding)) for each in every])
    shifts = _adjust(np.r_[result.mean_shift, of_details], shares).tolist()
    found = dict(zip(every, map(_MeasureResult, shifts), strict=True))
    for at, each in enumerate(own):
        share = float(shares[at])
        one = each.series.one_collapse(design) if isinstance(each.series, Series) else 1
        found[each] = _MeasureResult(
            mean_shift=shifts[at],
            collapse=float(_adjust(result.collapse[at], share)),
            if_independent=(result.if_independent[at] if result.if_independent else 1) / share,
            groups=np.append(_adjust(groups[at], share), np.nan)[group[:-1]],
            share=result.mean_shift_share * share,
            collapses_needed=float(
                np.maximum(np.ceil(result.critical_collapse[at] / one - 0.1), 1)
            ),
        )
    return found


def _test_rises(
    measures: Sequence[Measure], cases: Cases, alpha: float, share: float
) -> dict[Measure, float]:
    """The p-value of each one's loss, if lower were better."""
    if not measures:
        return {}
    tests = Hypotheses[Any](
        checks=[each.series.reversed() for each in measures],
        design=measures[0].design,
        group=np.full_like(cases.group, -1),
        cluster=cases.cluster,
        alpha=alpha,
        collapses=False,
    )
    return dict(zip(measures, _adjust(regression_test(tests).mean_shift, share), strict=True))


def retest_share(checks: Sequence[Evidence]) -> float:
    """The share of alpha for the retests of one check."""
    return RETEST_SHARE / max(sum(bool(check.measures) for check in checks), 1)


def needs_no_retest(p_value: float, alpha: float) -> bool:
    """Whether a loss is significant even after retests have taken their share of alpha."""
    return p_value <= alpha * (1 - RETEST_SHARE)


def _adjust(p_values: Floats, share: Floats | float) -> Floats:
    return np.asarray(np.minimum(p_values / share, 1))


def _tested_groups(cases: Cases) -> Ints:
    """For each group, and lastly for no group: its number in the test, or -1."""
    sizes = np.bincount(cases.group[cases.group >= 0], minlength=len(cases.groups))
    largest = np.argsort(-sizes, kind="stable")[:MOST_GROUPS]
    largest = largest[(sizes[largest] >= SMALLEST_GROUP) & (sizes[largest] < len(cases.group))]
    numbers = np.full(len(sizes) + 1, -1)
    numbers[largest] = np.arange(len(largest))
    return numbers
