"""One check on both sides of a comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from digline.analysis.alignment import Aligned, Cases, aligned
from digline.analysis.metrics import positive as rule_of
from digline.analysis.replicates import Replicates, Verdicts
from digline.runs.rules import CheckRule, Rules
from digline.runs.run import Run
from digline.runs.tables import ERROR, FAIL, PASS
from digline.stats.arrays import Bools, Floats, Ints
from digline.stats.regression.design import Design
from digline.stats.scales import outgrows, scale_bounds, scale_length


@dataclass(frozen=True, kw_only=True)
class Pair:
    """One check on both sides. Its arrays run over the cases that have the check."""

    name: str
    rule: CheckRule
    case: Ints
    """Positions among all cases."""
    before: Replicates
    after: Replicates
    retests: Replicates
    set_aside: Bools
    """Suspended, or judged under rules that cannot be brought back to the reference's."""
    paired: bool = True
    """False where the candidate is a fresh sample, so that no case is on both sides."""
    label: Ints | None = None
    """Where the check is held against the labels: that of each case, or -1."""
    predicts_by_passing: bool = False
    flags: bool = False
    """Its score only flags a class, so that it was read as right or wrong against the labels."""
    mismatch: str | None = None
    """The finding for a judge, direction, scale or threshold that does not fit the reference."""

    @cached_property
    def common(self) -> Bools:
        """The cases that are compared: judged under the same rules and, if paired, twice."""
        return self.compared(self.before.judged > 0, self.after.judged > 0)

    @cached_property
    def has_verdict(self) -> Bools:
        """The common cases that pass or fail, rather than only having a score."""
        return self.compared(~np.isnan(self.before.share), ~np.isnan(self.after.share))

    def compared(self, before: Bools, after: Bools) -> Bools:
        """Of the cases that have some result on each side, those that enter the comparison."""
        before, after = before & ~self.set_aside, after & ~self.set_aside
        return before & after if self.paired else (before | after) & before.any() & after.any()

    @cached_property
    def graded(self) -> bool:
        """Whether the scores say anything that pass and fail do not."""
        if self.before.graded or self.after.graded:
            return True
        if not self.after.rows.stated.any():
            return False
        # Zeros and ones say more, too, where a stated verdict goes with both.
        rows = Verdicts.join([self.before.rows, self.after.rows])
        scores = (rows.score[rows.status == status] for status in (PASS, FAIL))
        return any(len(each) and np.ptp(each) for each in scores)

    @cached_property
    def design(self) -> Design:
        return Design(self.before.runs, len(self.after.runs), self.paired)

    @cached_property
    def scale(self) -> float:
        """The length of the scale of `values`."""
        if not self.graded:
            return 1.0
        return scale_length(self.before.rows.score) or scale_length(self.after.rows.score)

    @property
    def direction_known(self) -> bool:
        stated = (self.label is not None and not self.graded) or self.before.rows.stated.any()
        return self.rule.direction is not None or bool(stated)

    def values(self, side: Replicates) -> Floats:
        """Each case's mean, turned so that higher is better."""
        return self.rule.sign * side.mean if self.graded else side.share

    def failing_when_wrong(self) -> "Pair":
        """The pair in which a wrong prediction fails, whatever a confidence beside it says."""
        label = self.label
        if label is None or self.predicts_by_passing or self.flags:
            return self

        # Where passing is predicting one class, failing is the right answer for the others.
        predicted, passed = self.before.rows.predicted, self.before.rows.status == PASS
        flagged = np.unique(predicted[passed])
        flagging = len(flagged) == 1 and (passed == (predicted == flagged[0])).all()
        flagging = flagging and not passed.all()

        def read(side: Replicates) -> Replicates:
            rows, right = side.rows, side.rows.predicted == label[side.rows.case]
            judged = (rows.status != ERROR) & (label[rows.case] >= 0)
            passes = right & (flagging or rows.status != FAIL)
            status = np.where(judged, np.where(passes, PASS, FAIL), rows.status)
            if (status == rows.status).all():
                return side
            return Replicates(replace(rows, status=status), side.cases)

        return replace(
            self, before=read(self.before), after=read(self.after), retests=read(self.retests)
        )


def pair_checks(
    reference: Sequence[Run], candidate: Run, cases: Cases, rules: Rules, positive: str | None
) -> Iterator[Pair]:
    """Each check in turn, so that only one is held in memory."""
    classifying = rule_of.classifying_checks(reference[0], cases.classes, positive)
    for check in aligned([*reference, candidate], cases):
        sides, rule = [Verdicts.join(check.rows[:-1]), check.rows[-1]], check.rule
        label, size = cases.label[check.case], len(check.case)
        mismatch, incomparable = _mismatch(check, *sides)
        set_aside = (cases.suspended | cases.redefined)[check.case] | incomparable
        classifies = check.name in classifying
        by_passing = classifies and all((rows.predicted < 0).all() for rows in sides)
        if classifies:
            sides = [rule_of.with_predictions(rows, cases.classes, positive) for rows in sides]
        flags = classifies and _flags(check.name, sides[0], label, cases, rules, positive)
        if flags:  # otherwise a false alarm that went away would be a case that broke
            (old, rule), (new, _) = (rule_of.right_or_wrong(rows, label, rule) for rows in sides)
            sides, set_aside = [old, new], set_aside | (label < 0)
        before, after = sides
        yield Pair(
            name=check.name,
            rule=rule,
            case=check.case,
            before=Replicates(before[~before.confirmation], size),
            after=Replicates(after[~after.confirmation], size),
            retests=Replicates(after[after.confirmation], size),
            set_aside=set_aside,
            paired=cases.paired,
            label=label if classifies else None,
            predicts_by_passing=by_passing,
            flags=flags,
            mismatch=mismatch,
        )


def _flags(
    name: str, rows: Verdicts, label: Ints, cases: Cases, rules: Rules, positive: str | None
) -> bool:
    """Whether passing the check is predicting the positive class, and nothing else."""
    if positive not in cases.classes or rules.check(name).flags is False:
        return False
    wanted, judged = cases.classes.get_loc(positive), rows[rows.status != ERROR]
    if ((judged.status == PASS) != (judged.predicted == wanted)).any():
        return False
    actual = np.where(label < 0, -1, label == wanted)
    rule_of.refuse_reversed(name, rules.check(name), rows, actual)
    return rule_of.declared_to_flag(name, rules) or rule_of.plainly_flags(
        name, str(positive), rows, actual
    )


def _mismatch(check: Aligned, before: Verdicts, after: Verdicts) -> tuple[str | None, bool]:
    """What does not match, and whether the scores then say nothing at all."""
    if check.other_judge:
        return "other_rules.judge", True
    if check.other_scale:
        return "other_scale.sides", True
    if check.other_direction:
        return "other_rules.direction", False
    old, new = (rows.score[~np.isnan(rows.score)] for rows in (before, after))
    for small, large, way in ((old, new, 1), (new, old, -1)):
        if outgrows(small, large):
            tops = scale_bounds(small)[1], scale_bounds(large)[1]
            percentages = tops == (1, 100) and bool((small % 1).any())
            # Any other fall that large is a loss on either reading.
            if percentages or way == check.rule.sign:
                return "other_scale.sides", percentages
    threshold = check.rule.threshold
    if threshold is None or before.stated.any() or not len(old):
        return None, False
    under = 0 < threshold < 1 and (np.median(old) > 10 or old.min() >= 1 < old.max())
    over = old.max() <= 1 < threshold and (check.rule.sign > 0 or 10 < threshold <= 100)
    return "other_scale.threshold" if under or over else None, False
