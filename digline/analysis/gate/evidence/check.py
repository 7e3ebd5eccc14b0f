"""Everything about one check that can be known before the joint test."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from digline.analysis.alignment import Cases
from digline.analysis.gate.evidence.chance import Chance, find_chance
from digline.analysis.gate.evidence.errors import Unlabelled, error_p_value
from digline.analysis.gate.evidence.measures import (
    Measure,
    check_measures,
    label_measures,
    lies_far_above,
)
from digline.analysis.gate.evidence.pairing import Pair
from digline.analysis.gate.evidence.transitions import Transitions, find_transitions
from digline.analysis.metrics import MEAN, PASS_RATE
from digline.analysis.metrics.contributions import tally_verdicts
from digline.runs.header import Repeat
from digline.runs.rules import CheckRule, Rules
from digline.stats.arrays import Bools, Floats, Ints, divide, mean_of_known, sums
from digline.stats.regression.design import Design
from digline.stats.regression.series import Series
from digline.stats.regression.unpaired import TwoSamples
from digline.stats.tuning import LARGE_FALL, MIN_REPLICATES, STRIKING_T


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """What is kept of a `Pair`, whose samples are too large to keep for every check."""

    name: str
    rule: CheckRule
    design: Design
    graded: bool
    scale: float
    flags: bool
    predicts_by_passing: bool
    mismatch: str | None
    direction_known: bool
    case: Ints
    common: Bools
    case_columns: dict[str, Any]
    group_columns: dict[str, Any]
    plunged_groups: Bools
    """Of the groups in `group_columns`: those whose pass rate fell too far for chance."""
    moved: Transitions
    chance: Chance
    stands_out: Bools
    """Its loss is far beyond its own measured noise."""
    measures: list[Measure]
    """The pass rate if there are verdicts, then the mean of graded scores."""
    aggregates: list[Measure]
    accuracy_apart: bool
    """Its verdicts do not say whether its predictions are right, so accuracy is a result too."""
    mix: str | None
    """`groups` or `classes`, where a change in their mix accounts for most of a fall."""
    hidden_fall: float
    """How far the cases that the reference could not judge pull the candidate's result down."""
    error_p_value: float
    error_samples: int

    @cached_property
    def wholes(self) -> list[Measure]:
        """The aggregates that are results as much as the check's own measures, and no detail."""
        whole = (each for each in self.aggregates if each.of_class is None)
        return [each for each in whole if each.of_items or self.accuracy_apart]

    @property
    def results(self) -> list[Measure]:
        """The measures that speak for the check's own verdicts."""
        return [*self.measures, *(each for each in self.wholes if not each.of_items)]

    def scale_of(self, measure: Measure) -> float:
        return self.scale if measure.metric is MEAN else 1.0


def gather_evidence(
    pair: Pair,
    cases: Cases,
    rules: Rules,
    positive: str | None,
    history: Sequence[Repeat],
    unlabelled: Unlabelled,
) -> Evidence:
    by_case = pair.failing_when_wrong()
    before, after = by_case.before, by_case.after
    apart = before is not pair.before or after is not pair.after
    moved = find_transitions(by_case, cases)
    measures = check_measures(pair, cases, history)
    groups = _by_group(pair, cases, moved.broke)
    return Evidence(
        name=pair.name,
        rule=pair.rule,
        design=pair.design,
        graded=pair.graded,
        scale=pair.scale,
        flags=pair.flags,
        mismatch=pair.mismatch,
        direction_known=pair.direction_known,
        predicts_by_passing=pair.predicts_by_passing,
        case=pair.case,
        common=pair.common,
        case_columns={
            "before": before.mean,
            "after": after.mean,
            "passed_before": _narrow(before.passed),
            "judged_before": _narrow(before.judged),
            "passed_after": _narrow(after.passed),
            "judged_after": _narrow(after.judged),
        },
        group_columns=groups,
        plunged_groups=_plunged_groups(pair, cases, groups),
        moved=moved,
        chance=find_chance(
            by_case if pair.paired else replace(by_case, paired=True), moved, by_score=not apart
        ),
        stands_out=_stands_out(pair, measures),
        measures=measures,
        aggregates=list(label_measures(pair, cases, positive, rules)),
        accuracy_apart=apart,
        mix=_mix(measures, cases),
        hidden_fall=_hidden_fall(by_case),
        error_p_value=error_p_value(pair, cases, unlabelled),
        error_samples=int((after.asked - after.judged)[~pair.set_aside].sum()),
    )


def _narrow(counts: Floats) -> Ints:
    return counts.astype(np.min_scalar_type(int(counts.max(initial=0))))


def _stands_out(pair: Pair, measures: Sequence[Measure]) -> Bools:
    found = np.zeros(len(pair.case), dtype=bool)
    if pair.design.before < MIN_REPLICATES:
        return found
    for series in (each.series for each in measures if isinstance(each.series, Series)):
        striking = series.case[series.case_t(pair.design) >= STRIKING_T]
        found[np.searchsorted(pair.case, striking)] = True
    return found & (pair.before.repeats >= MIN_REPLICATES)


def _hidden_fall(pair: Pair) -> float:
    before, after = pair.before, pair.after
    unmatched = (before.asked > 0) & (before.judged == 0) & (after.judged > 0) & ~pair.set_aside
    if not (pair.paired and unmatched.any() and pair.common.any()):
        return 0.0
    values = after.share if pair.has_verdict.any() else pair.values(after)
    return mean_of_known(values[pair.common]) - mean_of_known(values[pair.common | unmatched])


def _mix(measures: Sequence[Measure], cases: Cases) -> str | None:
    if measures and isinstance(samples := measures[0].series, TwoSamples):
        half = measures[0].loss.value / 2
        for name, strata in (("groups", cases.group), ("classes", cases.label)):
            if (strata >= 0).any() and samples.loss_within(strata[samples.case]) < half:
                return name
    return None


def _by_group(pair: Pair, cases: Cases, broke: Bools) -> dict[str, Any]:
    """The check's first measure, for each group that has a common case."""
    is_rate, groups = pair.has_verdict.any(), len(cases.groups)
    used = (pair.has_verdict if is_rate else pair.common) & (cases.group[pair.case] >= 0)
    code = cases.group[pair.case[used]]
    values = [(side.share if is_rate else side.mean)[used] for side in (pair.before, pair.after)]
    counts = [sums(code, ~np.isnan(each) * 1.0, groups) for each in values]
    old, new = (
        divide(sums(code, np.nan_to_num(each), groups), n)
        for each, n in zip(values, counts, strict=True)
    )
    sizes = counts[1].astype(int)
    every = {"group": np.arange(groups), "cases": sizes, "before": old, "after": new}
    every |= {"difference": new - old, "broke": np.bincount(code[broke[used]], minlength=groups)}
    return {name: values[sizes > 0] for name, values in every.items()}


def _plunged_groups(pair: Pair, cases: Cases, groups: dict[str, Any]) -> Bools:
    """As for a class, the intervals before and after lie over a tenth apart.

    A group may be one request that fails whole, which a group that rose as far shows.
    """
    used = pair.has_verdict & (cases.group[pair.case] >= 0)
    tolerance = pair.rule.tolerance or 0
    fell: Bools = groups["difference"] < -LARGE_FALL - (0 if pair.graded else tolerance)
    if pair.graded and tolerance:  # it is on the scale of the scores, and not of their pass rate
        loss = (pair.values(pair.before) - pair.values(pair.after))[used]
        past = sums(cases.group[pair.case[used]], loss - tolerance, len(cases.groups))
        fell &= past[groups["group"]] > 0
    if not (used.any() and fell.any()) or len(fell) < 2:
        return fell & False
    case = pair.case[used]
    clusters = None if cases.cluster is None else cases.cluster[case]
    old, new = (
        tally_verdicts(side)
        .contributions(PASS_RATE)[used]
        .estimate_slices(cases.group[case], len(cases.groups), clusters)
        .iloc[groups["group"]]
        for side in (pair.before, pair.after)
    )
    return fell & lies_far_above(old, new) & ~lies_far_above(new, old).any()
